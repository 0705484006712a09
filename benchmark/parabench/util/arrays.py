"""Store nested dicts, lists, scalars, arrays and tensors without pickle, so that loading runs no code."""

import errno
import io
import json
import math
import mmap
import struct
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
lazy import torch

from parabench.util.errors import ParabenchError
from parabench.util.files import atomic_write

DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, KeyError, EOFError, OSError, RuntimeError)
"""What numpy and zipfile raise on a missing, cut or altered archive."""
_ZIP_HEADER = struct.Struct("<26xHH")
"""What stands before each member. It ends with the lengths of the name and the extra field that follow."""


class Damaged(Exception):
    """An archive of arrays is missing, cut or altered."""


def save_state(path: Path, state: Any) -> None:
    """Write `state` atomically. Keys must be text; tuples come back as lists, and tensors on the CPU."""
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if "torch" in sys.modules and isinstance(value, torch.Tensor):
            return _tensor_node(value)
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise ParabenchError(
                f"A {type(value).__name__} cannot be saved: only dicts, lists, numbers, text, "
                "numeric arrays and tensors load without running code."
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
            return json.loads(read_array(archive, "tree").tobytes(), object_hook=partial(_restored, archive))
    except Damaged:
        return None


def _tensor_node(tensor: torch.Tensor) -> dict[str, Any]:
    tensor = tensor.detach().cpu()
    # numpy has no bfloat16, so those go as their bits.
    is_bfloat = tensor.dtype == torch.bfloat16
    values = tensor.view(torch.int16) if is_bfloat else tensor
    return {"__tensor__": values.numpy(), "bfloat16": is_bfloat}


def _restored(archive: zipfile.ZipFile, node: dict[str, Any]) -> Any:
    if "__array__" in node:
        return read_array(archive, node["__array__"])
    if "__tensor__" in node:
        tensor = torch.from_numpy(node["__tensor__"])
        return tensor.view(torch.bfloat16) if node["bfloat16"] else tensor
    return node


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


def map_array(path: Path, name: str) -> np.ndarray:
    """A read-only array that stays on the disk. np.load cannot map the members of an archive."""
    with open_arrays(path) as archive, path.open("rb") as file:
        with archive.open(f"{name}.npy") as member:
            while member.read(1 << 22):  # Checks the CRC.
                pass
            member.seek(0)
            np.lib.format.read_magic(member)
            shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
            numpy_header = member.tell()
        # A map that kept its descriptor would use up the process's share on a large corpus.
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False)
        start = archive.getinfo(f"{name}.npy").header_offset
        zip_header = _ZIP_HEADER.size + sum(_ZIP_HEADER.unpack_from(mapped, start))
        values = np.frombuffer(mapped, dtype, math.prod(shape), start + zip_header + numpy_header)
        return values.reshape(shape, order="F" if by_columns else "C")
