"""A task's corpus, read, split and checked: all that a run needs to know before it extracts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from parabench.audio.decoding import Source
from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Clip, Note
from parabench.contracts.method_inputs import Clips, TrainingSet
from parabench.contracts.protocols import Fold, Protocol
from parabench.contracts.task import Corpus, Task
from parabench.contracts.task_card import TaskCard
from parabench.corpus import guards
from parabench.corpus.audio_facts import sound_facts, source_of
from parabench.corpus.fetching import corpus_folder
from parabench.features.store import FeatureStore
from parabench.util.errors import ParabenchError, listing
from parabench.util.files import digest

_UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Dataset:
    task: Task
    name: str
    card: TaskCard
    """With only the classes that this copy has."""
    clips: Sequence[Clip]
    sources: Sequence[Source]
    protocol: Protocol
    folds: Sequence[Fold]
    notes: Sequence[Note]
    complete: bool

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
        speakers = {clip.speaker for clip in self.clips}
        return None not in speakers and len({(clip.speaker, clip.path) for clip in self.clips}) > len(speakers)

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
        ids = [self.clips[row].speaker for row in fold.train]
        numbers: dict[str | None, int] = {}
        speakers = None if None in ids else np.array([numbers.setdefault(name, len(numbers)) for name in ids])
        columns, labels = self.view(store, fold.train).columns, self.labels[fold.train]
        return TrainingSet(
            store, fold.train, self.card, columns, labels, speakers, fold.tuning, seed, scratch, folds_left
        )


def _plain(value: str | float | None) -> str | float | None:
    """3, 3.0 and numpy's 3 are one value."""
    return value if value is None else str(value) if isinstance(value, str) else float(value)


def read_corpus(task: Task, data: Path | None) -> Corpus:
    """The task's clips, before any audio is opened."""
    return task.read(corpus_folder(task, data))


def load_dataset(task: Task, data: Path | None) -> Dataset:
    """Read the corpus, and refuse it if it is damaged or leaks."""
    corpus = read_corpus(task, data)
    card = corpus.card or task.card
    guards.check_clips(corpus.clips, card)
    if garbled := [ascii(clip.name) for clip in corpus.clips if _UNDECODED.search(clip.name)]:
        raise ParabenchError(f"These names are not valid UTF-8, so no result could hold them:{listing(garbled)}")
    facts = sound_facts(corpus.clips, allow_empty=card.owners_splits)

    # File names and row order often follow the labels. Content order tells a method nothing.
    pairs = sorted(zip(facts, corpus.clips, strict=True), key=lambda pair: (pair[0].content, pair[1].name))
    facts, clips = [fact for fact, _ in pairs], [clip for _, clip in pairs]
    folds = corpus.protocol.folds(clips)

    differences = guards.differences(clips, card)
    present = {clip.label for clip in clips}
    if absent := [name for name in card.classes if name not in present]:
        differences.append(f"scored without the classes {', '.join(absent)}")
    card = card.model_copy(update={"classes": tuple(name for name in card.classes if name in present)})
    guards.check_labels(clips, card, folds)
    tested = [clips[row].label for fold in folds for row in fold.test]
    if 0 < tested.count(None) < len(tested):
        differences.append(f"{tested.count(None)} of {len(tested)} test clips have no label and are not scored")
    elif any(label is not None for label in tested) and (untested := sorted(set(card.classes) - set(tested))):
        differences.append(f"no test clip is of class {', '.join(untested)}, so the score leaves it out")

    notes = [*corpus.notes, *guards.check_leaks(clips, facts, card, folds)]
    if differences:
        notes.insert(0, Note(text=f"Incomplete copy: {'; '.join(differences)}."))
    sources = [source_of(c, f, normalise=card.normalise_amplitude) for c, f in zip(clips, facts, strict=True)]
    name = corpus.name or task.name
    return Dataset(task, name, card, clips, sources, corpus.protocol, folds, notes, complete=not differences)
