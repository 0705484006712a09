"""Put into words what a run was: its options, its command and its packages."""

import importlib.metadata
import platform
import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from parabench.component import Component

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


def options_of(component: Component, *, only_chosen: bool = False) -> dict[str, Any]:
    return component.model_dump(mode="json", exclude_unset=only_chosen, fallback=repr)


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
