"""The versions of the libraries that a result names."""

import importlib.metadata
import platform
from collections.abc import Iterable
from contextlib import suppress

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
    "av",
    "openvino",
)


def versions(more: Iterable[str] = ()) -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in (*_PACKAGES, *more):
        with suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found
