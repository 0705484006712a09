"""Features for a list of clips: from memory, from the cache, or else extracted."""

import json
import time
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from parabench.audio.decoding import Source
from parabench.compute.executors import Executor
from parabench.compute.runtime import Runtime
from parabench.contracts.code_hash import code_hash
from parabench.contracts.extractor import Extractor
from parabench.contracts.frames import Frames
from parabench.contracts.method import Method
from parabench.features.extraction import extract_remainder, extract_to_shards
from parabench.features.keys import key_settings
from parabench.features.shards import FRAMES, ShardFolder
from parabench.util.errors import ParabenchError
from parabench.util.files import atomic_write, digest, file_name
from parabench.util.locations import cache_root, writable
from parabench.util.terminal import progress

MEMORY_BYTES = 1 << 30
"""Features beyond this are read from the cache again when they are next needed."""
REMOTE_SHARDS = 32


class FeatureStore:
    """Each extractor runs once over all the sources, so that folds share its work.

    `expected` extractors are not run ahead. When one's pass is needed, the parts of all that share it come along.
    """

    def __init__(self, sources: Sequence[Source], runtime: Runtime, expected: Sequence[Extractor] = ()) -> None:
        self.sources, self.runtime, self._expected = sources, runtime, expected
        self.used: dict[Path, set[str]] = {}
        """The parts read so far, by folder."""
        self._root = cache_root()
        self._folders: dict[tuple[type, str], Path] = {}
        self._on_worker = False
        self._index()

    def _index(self) -> None:
        distinct = {source.key: source for source in self.sources}
        row_of = {key: row for row, key in enumerate(distinct)}
        self._distinct = list(distinct.values())
        self._rows = np.array([row_of[source.key] for source in self.sources], int)
        self.seconds = np.array([source.seconds for source in self.sources])
        self._extracting = 0.0
        self._opened: dict[Path, ShardFolder] = {}
        self._memory: dict[tuple[Path, str], np.ndarray] = {}
        self._mapped: dict[Path, dict[int, np.ndarray]] = {}
        self._derived: dict[tuple, tuple[FeatureStore, np.ndarray]] = {}

    def __getstate__(self) -> dict:
        return {key: getattr(self, key) for key in ("sources", "runtime", "_root", "_folders")}

    def __setstate__(self, state: dict) -> None:
        self.__dict__.update(state, used={}, _expected=(), _on_worker=True)
        self._index()

    @property
    def extraction_seconds(self) -> float:
        """Spent so far by this process, on the sources and on their chunks."""
        return self._extracting + sum(store.extraction_seconds for store, _ in self._derived.values())

    def folder(self, extractor: Extractor, *, frames: bool = False) -> Path:
        """Where the extractor's features or frames lie. It is named by all that changes them."""
        settings = json.dumps(key_settings(extractor, self.runtime, frames=frames), sort_keys=True)
        kind = type(extractor)
        if (kind, settings) not in self._folders:
            # A worker's __main__ is Dask, whose code says nothing of a class from the user's script.
            code = uuid.uuid4().hex if self._on_worker and kind.__module__ == "__main__" else code_hash(kind)
            parent = self._root / ("frames" if frames else "features")
            self._folders[kind, settings] = parent / f"{file_name(extractor.name)}-{digest(settings, code)}"
        return self._folders[kind, settings]

    def _shards(self, folder: Path) -> ShardFolder:
        if folder not in self._opened:
            self._opened[folder] = ShardFolder(folder, [source.key for source in self._distinct])
        return self._opened[folder]

    def prepare(self, extractors: Iterable[Extractor], executor: Executor | None = None) -> None:
        """Extract what the cache lacks. Extractors that differ only in their parts share one pass."""
        passes: dict[Path, tuple[Extractor, set[str]]] = {}
        for extractor in extractors:
            passes.setdefault(self.folder(extractor), (extractor, set()))[1].update(extractor.parts(self.runtime))
        for folder, (extractor, parts) in passes.items():
            self._fill(folder, extractor, parts, executor or Executor())

    def prepare_for(self, method: Method, executor: Executor | None = None) -> None:
        chunking = method.chunking()
        store = self.chunked(*chunking)[0] if chunking else self
        if method.reads_frames:
            for extractor in method.extractors():
                store._fill(store.folder(extractor, frames=True), extractor, [FRAMES], executor or Executor())
        else:
            store.prepare(method.extractors(), executor)

    def _covered(self, extractor: Extractor, rows: np.ndarray | None = None) -> np.ndarray:
        """A mask of the distinct sources that it runs on, which must include those in `rows`."""
        covered = np.array([extractor.runs_on(source.key) for source in self._distinct], bool)
        if rows is not None and not (covered.any() and covered[self._rows[rows]].all()):
            raise ParabenchError(f"{extractor.name} was asked for clips that its `runs_on` leaves out.")
        return covered

    def _fill(self, folder: Path, extractor: Extractor, parts: Iterable[str], executor: Executor) -> None:
        stored = self._shards(folder)
        stored.refresh()
        covered = self._covered(extractor)
        lacking = {part: missing for part in sorted(parts) if (missing := covered & ~stored.has(part)).any()}
        if not lacking:
            return
        started = time.perf_counter()
        todo = [self._distinct[row] for row in np.flatnonzero(np.any(list(lacking.values()), axis=0))]
        todo.sort(key=lambda source: (-source.seconds, source.key))
        with atomic_write(writable(folder) / "settings.json") as file:
            file.write(json.dumps(key_settings(extractor, self.runtime, frames=FRAMES in lacking)).encode())
        job = (folder, extractor, list(lacking), self.runtime)
        with progress(f"Extracting {extractor.name}", sum(source.seconds for source in todo)) as advance:
            if executor.remote:
                shards = [todo[first::REMOTE_SHARDS] for first in range(min(REMOTE_SHARDS, len(todo)))]
                for index, _ in executor.run(extract_remainder, [(*job, shard) for shard in shards]):
                    advance(sum(source.seconds for source in shards[index]))
            else:
                extract_to_shards(*job, todo, advance)
        self._extracting += time.perf_counter() - started
        stored.refresh()
        if not all(stored.has(part)[covered].all() for part in lacking):
            raise ParabenchError(
                f"The features just extracted are not in {folder}. Was the cache pruned meanwhile, "
                "or does a worker see another folder under that path?"
            )

    def read(self, extractor: Extractor, part: str, rows: np.ndarray) -> np.ndarray:
        """A fresh array of one part, for the sources in `rows`."""
        folder, covered = self.folder(extractor), self._covered(extractor, rows)
        self.used.setdefault(folder, set()).add(part)
        matrix = self._memory.pop((folder, part), None)
        while matrix is None:
            matrix = self._shards(folder).read(part)
            if not self._shards(folder).has(part)[covered].all():
                self.prepare([extractor, *(other for other in self._expected if self.folder(other) == folder)])
                matrix = None
        while self._memory and matrix.nbytes + sum(held.nbytes for held in self._memory.values()) > MEMORY_BYTES:
            # Folds ask for the parts in a cycle, where dropping the newest keeps the most hits.
            self._memory.popitem()
        self._memory[folder, part] = matrix
        return matrix[self._rows[rows]]

    def frames(self, extractor: Extractor, rows: np.ndarray) -> Frames:
        """The memory-mapped frames of the sources in `rows`."""
        folder, covered = self.folder(extractor, frames=True), self._covered(extractor, rows)
        self.used[folder] = {FRAMES}
        while len(self._mapped.get(folder, ())) < covered.sum():
            self._fill(folder, extractor, [FRAMES], Executor())
            self._mapped[folder] = self._shards(folder).map_frames()
        mapped = self._mapped[folder]
        return Frames([mapped[row] for row in self._rows[rows].tolist()])

    def cost(self, used: dict[Path, set[str]]) -> float:
        """The seconds that these features took to extract, whichever run did it."""
        if not self._derived:
            for folder in used:
                self._shards(folder).refresh()
            return sum(self._shards(folder).cost(parts) for folder, parts in used.items())
        # A short clip is its own chunk, and counts once.
        stores = [self, *(store for store, _ in self._derived.values())]
        keys = list({source.key for store in stores for source in store._distinct})
        return sum(ShardFolder(folder, keys).cost(parts) for folder, parts in used.items())

    def chunked(self, seconds: float, hop: float, shortest: float) -> tuple[FeatureStore, np.ndarray]:
        """A store of the sources' chunks, and for each chunk the row of its source."""
        if (seconds, hop, shortest) not in self._derived:
            cut = [_chunks(source, seconds, hop, shortest) for source in self.sources]
            store = FeatureStore([chunk for chunks in cut for chunk in chunks], self.runtime, self._expected)
            store._root, store._folders, store.used = self._root, self._folders, self.used
            store._on_worker = self._on_worker
            self._derived[seconds, hop, shortest] = (
                store,
                np.repeat(np.arange(len(cut)), [len(c) for c in cut]),
            )
        return self._derived[seconds, hop, shortest]


def _chunks(source: Source, seconds: float, hop: float, shortest: float) -> list[Source]:
    if source.seconds <= seconds:
        return [source]
    chunks, origin = [], source.start or 0.0
    for start in np.arange(0, source.seconds - seconds + hop, hop).tolist():
        end = min(start + seconds, source.seconds)
        if end - start >= shortest:
            key = digest(source.key, start, end)
            chunks.append(replace(source, start=origin + start, end=origin + end, seconds=end - start, key=key))
    return chunks
