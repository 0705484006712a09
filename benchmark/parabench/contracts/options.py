"""A component's options as JSON values, and as the words of a command."""

from collections.abc import Mapping
from typing import Any

from parabench.contracts.component import Component


def options_of(component: Component, *, only_chosen: bool = False) -> dict[str, Any]:
    """The options as JSON values. Objects, which only Python can pass, are described in words."""
    options = component.model_dump(mode="json", exclude_unset=only_chosen, fallback=_one_line)
    for key, nested in component:
        if isinstance(nested, Component) and key in options:
            words = ", ".join(option_words(options_of(nested, only_chosen=True)))
            options[key] = f"{nested.name}({words})" if words else nested.name
    return options


def _one_line(value: Any) -> str:
    return " ".join(repr(value).split())


def option_words(options: Mapping[str, Any]) -> list[str]:
    """`key=value`, as `--set` takes it."""

    def text(value: Any) -> str:
        if isinstance(value, list | tuple):
            return ",".join(map(text, value))
        return str(value).lower() if isinstance(value, bool) or value is None else str(value)

    return [f"{key}={text(value)}" for key, value in options.items()]


def flags(flag: str, options: Mapping[str, Any]) -> list[str]:
    return [word for setting in option_words(options) for word in (flag, setting)]
