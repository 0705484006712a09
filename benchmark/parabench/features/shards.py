"""The cache's storage: arrays looked up by clip key and part name.

A shard is an `.npz` of a few seconds' work, written once under a
unique name. Writers therefore need no lock, also on a network file system.
"""

import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from parabench.util.arrays import Damaged, map_array, open_arrays, read_array
from parabench.util.errors import ParabenchError
from parabench.util.files import atomic_write, remove_partials
from parabench.util.locations import readable, writable

SHARD_SECONDS = 4.0
"""The most work that a killed run loses."""
SHARD_BYTES = 64 << 20
FRAMES = "_frames"
"""The one part whose length differs between keys. A shard holds its rows end to end."""


class _Shard(NamedTuple):
    parts: frozenset[str]
    places: np.ndarray
    """The shard's rows that are wanted."""
    rows: np.ndarray
    """Where those go among the folder's keys."""
    seconds: float
    """What one row cost to compute."""


class ShardFolder:
    """A view of `folder` for a fixed list of distinct keys."""

    def __init__(self, folder: Path, keys: Sequence[str]) -> None:
        self.folder = folder
        self._row_of = {key.encode(): row for row, key in enumerate(keys)}
        self._shards: dict[Path, _Shard] = {}
        self._damaged: set[Path] = set()
        self.refresh()

    def refresh(self) -> None:
        """Take note of shards written since the last look, by anyone."""
        paths = {path for folder in readable(self.folder) for path in folder.glob("*.npz")}
        for path in sorted(paths - self._shards.keys() - self._damaged):
            try:
                with open_arrays(path) as shard:
                    rows = np.array([self._row_of.get(key, -1) for key in read_array(shard, "_keys").tolist()])
                    places = np.flatnonzero(rows >= 0)
                    seconds = float(read_array(shard, "_seconds")) / len(rows)
                    parts = frozenset(name.removesuffix(".npy") for name in shard.namelist())
                    self._shards[path] = _Shard(parts, places, rows[places], seconds)
            except Damaged:
                self._discard(path)

    def _discard(self, path: Path) -> None:
        self._shards.pop(path, None)
        self._damaged.add(path)
        with suppress(OSError):  # The cache may be read-only.
            path.unlink()

    def has(self, part: str) -> np.ndarray:
        """A mask over the keys."""
        found = np.zeros(len(self._row_of), bool)
        for shard in self._shards.values():
            if part in shard.parts:
                found[shard.rows] = True
        return found

    def cost(self, parts: Iterable[str]) -> float:
        """The seconds that it once took to compute these parts, counting each key's dearest pass."""
        dearest = np.zeros(len(self._row_of))
        for part in parts:
            cheapest = np.full(len(dearest), np.inf)
            for shard in self._shards.values():
                if part in shard.parts:
                    cheapest[shard.rows] = np.minimum(cheapest[shard.rows], shard.seconds)
            dearest = np.maximum(dearest, np.nan_to_num(cheapest, posinf=0))
        return float(dearest.sum())

    def read(self, part: str) -> np.ndarray | None:
        """One row per key, zero where `has` is false afterwards. A damaged shard is deleted."""
        matrix, filled = None, np.zeros(len(self._row_of), bool)
        for path, shard in list(self._shards.items()):
            if part not in shard.parts or filled[shard.rows].all():
                continue
            try:
                with open_arrays(path) as archive:
                    values = read_array(archive, part)
            except Damaged:
                self._discard(path)
                continue
            if matrix is None:
                matrix = np.zeros((len(filled), *values.shape[1:]), values.dtype)
            if values.shape[1:] != matrix.shape[1:]:
                raise ParabenchError(
                    f"The features in {self.folder} have the shapes {matrix.shape[1:]} and {values.shape[1:]}. "
                    "An extractor must give one shape for all clips."
                )
            matrix = matrix.astype(np.result_type(matrix, values), copy=False)
            matrix[shard.rows], filled[shard.rows] = values[shard.places], True
        return matrix

    def map_frames(self) -> dict[int, np.ndarray]:
        """The memory-mapped frames of each key that has some, by its row. A damaged shard is deleted."""
        frames: dict[int, np.ndarray] = {}
        for path, shard in list(self._shards.items()):
            if frames.keys() >= set(shard.rows.tolist()):
                continue
            try:
                with open_arrays(path) as archive:
                    ends = read_array(archive, "_ends")
                clips = np.split(map_array(path, FRAMES), ends[:-1])
            except Damaged:
                self._discard(path)
                continue
            frames.update(zip(shard.rows.tolist(), [clips[place] for place in shard.places], strict=True))
        return frames


def write_shards(folder: Path, entries: Iterable[tuple[str, Mapping[str, np.ndarray]]]) -> None:
    """Store (key, parts) as they come. What has come is kept even if `entries` raises."""
    folder = writable(folder)
    remove_partials(folder, older_than=3600)
    pending: dict[str, Mapping[str, np.ndarray]] = {}
    size, since = 0, time.perf_counter()

    def flush() -> None:
        nonlocal pending, size, since
        batch, pending, size = pending, {}, 0
        parts = _joined(list(batch.values()))
        seconds, since = time.perf_counter() - since, time.perf_counter()
        with atomic_write(folder / f"{uuid.uuid4().hex}.npz") as file:
            np.savez(file, _keys=np.array(list(batch), "S"), _seconds=seconds, **parts)

    try:
        for key, entry in entries:
            pending[key] = entry
            size += sum(values.nbytes for values in entry.values())
            if size > SHARD_BYTES or time.perf_counter() - since > SHARD_SECONDS:
                flush()
    finally:
        if pending:
            flush()


def _joined(entries: Sequence[Mapping[str, np.ndarray]]) -> dict[str, Any]:
    if FRAMES in entries[0]:
        clips = [entry[FRAMES] for entry in entries]
        return {FRAMES: np.concatenate(clips), "_ends": np.cumsum([len(clip) for clip in clips])}
    return {part: np.stack([entry[part] for entry in entries]) for part in entries[0]}
