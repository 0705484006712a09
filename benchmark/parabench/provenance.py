"""Put into words what a run was: its options, its command and its packages."""

import hashlib
import importlib.metadata
import io
import pickle
import platform
import shlex
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from types import FunctionType
from typing import Any

from parabench.codeprint import codeprint
from parabench.component import Component
from parabench.files import digest

_PACKAGES = (
    "parabench",
    "numpy",
    "scipy",
    "scikit-learn",
    "torch",
    "transformers",
    "librosa",
    "soundfile",
    "soxr",
)
_VERSIONED_MODULES = ("builtins", "collections", "copyreg", "functools", "numpy", "scipy", "sklearn")


def options_of(component: Component, *, only_chosen: bool = False) -> dict[str, Any]:
    """The options as JSON values. Objects, which only Python can pass, are described in words."""
    options = component.model_dump(mode="json", exclude_unset=only_chosen, fallback=_one_line)
    for key, nested in component:
        if isinstance(nested, Component) and key in options:
            words = ", ".join(option_words(options_of(nested, only_chosen=True)))
            options[key] = f"{nested.name}({words})" if words else nested.name
    return options


def identity(component: Component) -> str:
    """Equal only for components with the same code and the same options, objects included."""
    return digest(
        [component.name, codeprint(type(component))],
        component.model_dump(mode="json", fallback=_object_hash),
        nested_identities(component),
    )


def nested_identities(value: Any) -> list[str]:
    """Of the components among a component's options, at any depth. A dump leaves out their class."""
    if isinstance(value, Component | Mapping):
        value = list(dict(value).values())
    members = value if isinstance(value, list | tuple) else ()
    return [
        found
        for each in members
        for found in ([identity(each)] if isinstance(each, Component) else nested_identities(each))
    ]


def _one_line(value: Any) -> str:
    return " ".join(repr(value).split())


class _HashingPickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> str | None:
        # A pickle holds only the name of a class or function, which says nothing once its code is edited.
        is_code = isinstance(value, type | FunctionType)
        if is_code and str(value.__module__).partition(".")[0] not in _VERSIONED_MODULES:
            return uuid.uuid4().hex
        return None


def _object_hash(value: Any) -> str:
    """Covers all that the object holds, where a repr is cut short. Random if that cannot be known."""
    buffer = io.BytesIO()
    try:
        _HashingPickler(buffer).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError):
        return uuid.uuid4().hex
    return hashlib.sha256(buffer.getvalue()).hexdigest()


def option_words(options: Mapping[str, Any]) -> list[str]:
    """`key=value`, as `--set` takes it."""

    def text(value: Any) -> str:
        if isinstance(value, list | tuple):
            return ",".join(map(text, value))
        return str(value).lower() if isinstance(value, bool) or value is None else str(value)

    return [f"{key}={text(value)}" for key, value in options.items()]


def flags(flag: str, options: Mapping[str, Any]) -> list[str]:
    return [word for setting in option_words(options) for word in (flag, setting)]


def command_line(*words: str) -> str:
    return shlex.join(["parabench", *words])


def versions(more: Iterable[str] = ()) -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in (*_PACKAGES, *more):
        with suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
