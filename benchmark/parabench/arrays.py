"""Store nested dicts, lists, scalars and arrays without pickle, so that loading runs no code."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from parabench.errors import ParabenchError
from parabench.files import atomic_write

DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, OSError, RuntimeError)
"""What numpy and zipfile raise on a missing, cut or altered archive. Each member has a CRC."""


def save_state(path: Path, state: Any) -> None:
    """Write `state` atomically. Keys must be text; tuples come back as lists."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise ParabenchError(
                f"A {type(value).__name__} cannot be saved: only dicts, lists, numbers, text and "
                "numeric arrays load without running code."
            )
        arrays[name := f"array{len(arrays)}"] = value
        return {"__array__": name}

    tree = json.dumps(state, default=set_aside).encode()
    with atomic_write(path) as file:
        np.savez(file, tree=np.frombuffer(tree, np.uint8), **arrays)


def load_state(path: Path) -> Any | None:
    """What `save_state` wrote, or None if the file is missing or damaged."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return json.loads(
                archive["tree"].tobytes(),
                object_hook=lambda node: archive[node["__array__"]] if "__array__" in node else node,
            )
    except DAMAGE:
        return None
