"""A task's clips and folds: all that a run needs to know before it extracts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from parabench.audio.decoding import AudioFacts, Source
from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Clip, Note
from parabench.contracts.method_inputs import Clips, TrainingSet
from parabench.contracts.metric import Metric
from parabench.contracts.protocols import Fold, Protocol
from parabench.contracts.task import Task
from parabench.contracts.task_card import TaskCard
from parabench.features.store import FeatureStore
from parabench.util.files import digest

_LEAST_GROUPED_SHARE = 0.1
"""Of the files, this share must have a speaker with several, or the ids are hardly more than file names."""


@dataclass(frozen=True)
class Dataset:
    task: Task
    data: Path | None
    name: str
    card: TaskCard
    """With only the classes that this copy has."""
    metric: Metric
    clips: Sequence[Clip]
    facts: Sequence[AudioFacts]
    sources: Sequence[Source]
    protocol: Protocol
    folds: Sequence[Fold]
    notes: Sequence[Note]
    gaps: Sequence[str]
    """How this copy differs from the owners' counts."""
    training_corpora: Sequence[Dataset] = ()
    """The other corpora whose clips make up the training side, in a run across corpora."""

    @property
    def complete(self) -> bool:
        return not self.gaps

    @property
    def trained_on(self) -> tuple[str, ...]:
        return tuple(corpus.name for corpus in self.training_corpora)

    @cached_property
    def labelled(self) -> np.ndarray:
        return np.array([clip.label is not None for clip in self.clips])

    @cached_property
    def labels(self) -> np.ndarray:
        """Class indices or values; 0 where a clip is not labelled."""
        if not self.card.classes:
            return np.array([clip.label or 0.0 for clip in self.clips], float)
        index: dict = {name: place for place, name in enumerate(self.card.classes)}
        return np.array([index.get(clip.label, 0) for clip in self.clips])

    @cached_property
    def test_rows(self) -> np.ndarray:
        """The test clips of each fold in turn."""
        return np.concatenate([fold.test for fold in self.folds])

    @property
    def repeats(self) -> int:
        """How many deals of the speakers the folds hold."""
        return 1 + max(fold.repeat for fold in self.folds)

    def first_deal(self) -> Dataset:
        """The dataset as `repeats=1` gives it."""
        return replace(self, folds=[fold for fold in self.folds if fold.repeat == 0])

    @cached_property
    def speakers_checked(self) -> bool:
        """Whether keeping the speakers apart did anything. Ids that only tell the files apart prove nothing."""
        clips = [self.clips[row] for row in self.test_rows] if self.training_corpora else self.clips
        files = Counter(speaker for speaker, _ in {(clip.speaker, clip.path) for clip in clips})
        grouped = sum(count for count in files.values() if count > 1)
        return None not in files and grouped >= _LEAST_GROUPED_SHARE * files.total()

    @cached_property
    def secret(self) -> str:
        """A hash of everything that decides a score's meaning. Only holders of the labels can compute it."""
        entries = [
            (without_audio_suffix(c.name), _plain(c.label), c.speaker, _plain(c.start), _plain(c.end))
            for c in self.clips
        ]
        order = sorted(range(len(entries)), key=lambda row: repr(entries[row]))
        place = np.argsort(order)
        sides = [
            [digest(np.sort(place[rows]).tolist()) for rows in (f.test, *(f.train[s.dev] for s in f.tuning))]
            for f in self.folds
        ]
        rules = self.card.model_dump(include={"version", "metric", "unit", "normalise_amplitude"})
        if self.card.metric == "f1" and self.card.positive_class:
            rules["positive_class"] = self.card.positive_class
        if self.metric.compares_clips and len(self.folds) > 1:
            rules["pooling"] = "levelled folds"
        if channels := sorted((clip.name, clip.channel) for clip in self.clips if clip.channel is not None):
            rules["channels"] = [(without_audio_suffix(name), channel) for name, channel in channels]
        return digest(rules, [entries[row] for row in order], sorted(sides))

    @property
    def fingerprint(self) -> str:
        """Equal for runs whose scores may be ranked together."""
        return digest(self.secret)[:16]

    def view(self, store: FeatureStore, rows: np.ndarray) -> Clips:
        columns = {
            name: np.array([self.clips[row].columns.get(name, "") for row in rows], str)
            for name in self.card.public_columns
        }
        return Clips(store, rows, self.card, columns)

    def training_set(
        self, store: FeatureStore, fold: Fold, seed: int, scratch: Path, folds_left: int = 1
    ) -> TrainingSet:
        ids = [self.clips[row].speaker for row in fold.train.tolist()]
        numbers: dict[str | None, int] = {}
        speakers = None if None in ids else np.array([numbers.setdefault(name, len(numbers)) for name in ids])
        columns, labels = self.view(store, fold.train).columns, self.labels[fold.train]
        return TrainingSet(
            store, fold.train, self.card, columns, labels, speakers, fold.tuning, seed, scratch, folds_left, self.metric
        )


def _plain(value: str | float | None) -> str | float | None:
    """3, 3.0 and numpy's 3 are one value."""
    return value if value is None else str(value) if isinstance(value, str) else float(value)
