"""Tell whether two tasks, methods or extractors would behave alike, within one version of parabench."""

import hashlib
import io
import pickle
import uuid
from collections.abc import Mapping
from types import FunctionType
from typing import Any

from parabench.contracts.code_hash import code_hash
from parabench.contracts.component import Component
from parabench.util.files import digest

_VERSIONED_MODULES = ("builtins", "collections", "copyreg", "functools", "numpy", "scipy", "sklearn")


def identity(component: Component) -> str:
    """Equal only for components with the same code and the same options, objects included."""
    return digest(
        [component.name, code_hash(type(component))],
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
    except pickle.PicklingError, TypeError, AttributeError:
        return uuid.uuid4().hex
    return hashlib.sha256(buffer.getvalue()).hexdigest()
