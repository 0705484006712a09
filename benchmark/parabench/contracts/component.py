"""What tasks, methods and extractors have in common: a name and typed options."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from parabench.contracts.code_hash import OWN_PACKAGES, code_hash
from parabench.util.errors import ParabenchError, unknown_name

T = TypeVar("T")


def _split_commas(value: Any) -> Any:
    if isinstance(value, str):
        value = [item.strip() for item in value.split(",") if item.strip()]
    return value if isinstance(value, list | tuple) else [value]


CommaList = Annotated[tuple[T, ...], BeforeValidator(_split_commas)]
"""An option of several values, written `a,b,c` on the command line."""


def option(default: Any, help: str, **bounds: Any) -> Any:
    """Declare an option with its help text. `bounds` are pydantic's: `gt`, `ge`, `le`, `min_length`."""
    return Field(default, description=help, **bounds)


class Record(BaseModel):
    """Immutable, validated data."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


class Component(Record):
    """Its fields are its options. The constructor checks and stores them, and does no work."""

    model_config = ConfigDict(arbitrary_types_allowed=True, protected_namespaces=())

    name: ClassVar[str]

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        # Hash a plugin's code as it loads. After an edit, the file is no longer what this process runs.
        if cls.__module__.partition(".")[0] not in OWN_PACKAGES:
            code_hash(cls)

    def __init__(self, **options: Any) -> None:
        known = type(self).model_fields
        for key in options.keys() - known.keys():
            raise unknown_name(f"{self.name} option", key, known)
        # `none` is how a command line, and a result's own command, says None.
        unset = [key for key, value in options.items() if isinstance(value, str) and value == "none"]
        try:
            super().__init__(**options | {key: None for key in unset if known[key].default is None})
        except ValidationError as error:
            raise ParabenchError(_explain(self.name, options, error)) from None

    @classmethod
    def description(cls) -> str:
        """The first paragraph of the class's docstring, on one line."""
        return " ".join((cls.__doc__ or "").strip().split("\n\n")[0].split())

    def chosen_options(self) -> dict[str, Any]:
        """The options that were given, as opposed to left at their defaults."""
        return {key: getattr(self, key) for key in type(self).model_fields if key in self.model_fields_set}

    def with_options(self, options: Mapping[str, Any]) -> Self:
        return type(self)(**{**self.chosen_options(), **options})

    def with_defaults(self, options: Mapping[str, Any]) -> Self:
        """A copy that takes `options` wherever none was given."""
        return type(self)(**{**options, **self.chosen_options()})

    def models(self) -> tuple[str, ...]:
        """Hub names or folders of the pretrained models in use. Their revisions enter every key."""
        return ()


def _explain(name: str, options: Mapping[str, Any], error: ValidationError) -> str:
    reasons: dict[str, list[str]] = {}
    for problem in error.errors():
        key = str(problem["loc"][0]) if problem["loc"] else ""
        reasons.setdefault(key, []).append(problem["msg"].removeprefix("Value error, "))
    lines = []
    for key, messages in reasons.items():
        subject = f"option {key}={options[key]}" if key in options else f"option {key}" if key else "options"
        lines.append(f"{name}: bad {subject}: {'; or '.join(dict.fromkeys(messages))}.")
    return "\n".join(lines)
