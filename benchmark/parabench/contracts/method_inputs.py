"""What a method sees of a corpus: audio and features, and on the training side also labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from parabench.audio.decoding import Source
from parabench.compute.runtime import Runtime
from parabench.contracts.extractor import Extractor
from parabench.contracts.frames import Frames
from parabench.contracts.metrics import Metric, fuse, measure
from parabench.contracts.protocols import Split
from parabench.contracts.task_card import TaskCard
from parabench.contracts.task_metric import metric_for


class FeatureSource(Protocol):
    """What `Clips` needs of the feature cache."""

    sources: Sequence[Source]
    seconds: np.ndarray
    runtime: Runtime

    def read(self, extractor: Extractor, part: str, rows: np.ndarray) -> np.ndarray: ...

    def frames(self, extractor: Extractor, rows: np.ndarray) -> Frames: ...

    def chunked(self, seconds: float, hop: float, shortest: float) -> tuple[FeatureSource, np.ndarray]: ...


@dataclass(frozen=True, eq=False)
class Clips:
    """Clips without names or labels, in an order that their audio alone decides."""

    _store: FeatureSource
    _rows: np.ndarray
    task: TaskCard
    """Its `classes` give the order of the score columns."""
    columns: Mapping[str, np.ndarray]
    """The columns that the task makes public."""

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def runtime(self) -> Runtime:
        return self._store.runtime

    @property
    def ids(self) -> list[str]:
        """Opaque ids, equal for equal audio."""
        return [source.key for source in sources_of(self)]

    @property
    def seconds(self) -> np.ndarray:
        return self._store.seconds[self._rows]

    def waveform(self, index: int) -> np.ndarray:
        """One clip as mono float32 at 16 kHz."""
        return self._store.sources[self._rows[index]].load()

    def parts(self, extractor: Extractor) -> Iterator[tuple[str, np.ndarray]]:
        """Each of the extractor's parts by name, one row per clip. They are read one at a time."""
        for part in extractor.parts(self.runtime):
            yield part, self._store.read(extractor, part, self._rows)

    def features(self, extractor: Extractor) -> np.ndarray:
        """The extractor's output, one row per clip, its parts side by side."""
        parts = [values for _, values in self.parts(extractor)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def frames(self, extractor: Extractor) -> Frames:
        """The extractor's frames of each clip, unpooled. They stay on the disk until they are used."""
        return self._store.frames(extractor, self._rows)

    def subset(self, rows: np.ndarray) -> Clips:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Clips(self._store, self._rows[rows], self.task, columns)

    def chunks(self, seconds: float, hop: float, shortest: float) -> tuple[Clips, np.ndarray]:
        """Overlapping pieces of the clips, and the index of each one's clip. A short clip stays whole."""
        store, source_rows = self._store.chunked(seconds, hop, shortest)
        first, last = np.searchsorted(source_rows, self._rows), np.searchsorted(source_rows, self._rows + 1)
        counts = last - first
        owners = np.repeat(np.arange(len(self)), counts)
        place_in_clip = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        rows = first[owners] + place_in_clip
        return replace(self.subset(owners), _store=store, _rows=rows), owners


def sources_of(clips: Clips) -> list[Source]:
    """For the core's own methods. It is no part of `Clips`, since a file's name often gives its label away."""
    sources = clips._store.sources
    return [sources[row] for row in clips._rows.tolist()]


@dataclass(frozen=True, eq=False)
class TrainingSet(Clips):
    labels: np.ndarray
    """Indices into `task.classes`, or the values of a regression task."""
    speakers: np.ndarray | None
    """A number per speaker; None where the corpus has no speaker ids."""
    tuning: Sequence[Split]
    """The only splits on which anything may be chosen or calibrated."""
    seed: int
    scratch: Path
    """A folder for checkpoints. It outlives a kill, and goes when the run is done."""
    folds_left: int = 1
    """This fold and those after it, for estimates of time."""
    _metric: Metric | None = None
    """Handed along, since a cluster's workers load no metric plugins."""

    @property
    def metric(self) -> Metric:
        return self._metric or metric_for(self.task)

    def tuning_score(self, outputs: np.ndarray, splits: Sequence[Split] | None = None) -> float:
        """The task's metric for the outputs on each split's `dev` rows, concatenated in that order."""
        splits = self.tuning if splits is None else splits
        rows = np.concatenate([split.dev for split in splits])
        truth = self.labels[rows]
        folds = np.repeat(np.arange(len(splits)), [len(split.dev) for split in splits])
        if self.task.unit == "speaker" and self.speakers is not None:
            units = folds * (self.speakers.max() + 1) + self.speakers[rows]
            _, first, outputs = fuse(units, np.arange(len(rows)), outputs)
            truth, folds = truth[first], folds[first]
        return measure(self.metric, truth, outputs, folds)

    def best(self, scores: Sequence[float]) -> int:
        """The index of the best score by the task's metric; of equal ones, the first."""
        rounded = np.round(scores, 9)
        return int(rounded.argmax() if self.metric.higher_is_better else rounded.argmin())
