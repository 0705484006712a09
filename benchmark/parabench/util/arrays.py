"""Store nested dicts, lists, scalars and arrays without pickle, so that loading runs no code."""

import errno
import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from parabench.util.errors import ParabenchError
from parabench.util.files import atomic_write

DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, OSError, RuntimeError)
"""What numpy and zipfile raise on a missing, cut or altered archive."""


class Damaged(Exception):
    """An archive of arrays is missing, cut or altered."""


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
        with open_arrays(path) as archive:
            return json.loads(
                read_array(archive, "tree").tobytes(),
                object_hook=lambda node: read_array(archive, node["__array__"]) if "__array__" in node else node,
            )
    except Damaged:
        return None


@contextmanager
def open_arrays(path: Path) -> Iterator[zipfile.ZipFile]:
    """Open an `.npz`. A passing fault, such as a denied permission, stays an OSError: the file may be sound."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except DAMAGE as error:
        # An altered offset makes zipfile seek before the start, and bz2 reports bad data with no number.
        if getattr(error, "errno", None) in (errno.ENOENT, errno.EISDIR, errno.EINVAL, None):
            raise Damaged(path) from error
        raise


def read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    # Reading the member whole checks its CRC before numpy trusts its header, which np.load does not.
    return np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")))
