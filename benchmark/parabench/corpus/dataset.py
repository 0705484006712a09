"""A task's clips and folds: all that a run needs to know before it extracts."""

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
from parabench.contracts.protocols import Fold, Protocol, SpeakerFolds
from parabench.contracts.task import Corpus, Task
from parabench.contracts.task_card import TaskCard
from parabench.contracts.task_metric import metric_for
from parabench.corpus import guards
from parabench.corpus.audio_facts import sound_facts, source_of
from parabench.corpus.fetching import corpus_folder
from parabench.corpus.selection import select
from parabench.features.store import FeatureStore
from parabench.plugins.registry import registry
from parabench.util.errors import ParabenchError
from parabench.util.files import digest
from parabench.util.terminal import say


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
        speakers = {clip.speaker for clip in clips}
        return None not in speakers and len({(clip.speaker, clip.path) for clip in clips}) > len(speakers)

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


def read_corpus(task: Task, data: Path | None) -> Corpus:
    """The clips that the task and its options select."""
    registry()  # Loads the plugins, whose metrics a task may name.
    return select(task, task.read(corpus_folder(task, data)))


def load_dataset(task: Task, data: Path | None) -> Dataset:
    """The corpus under its task's protocol."""
    dataset = load_unsplit(task, data)
    return with_folds(dataset, dataset.protocol.folds(dataset.clips))


def load_unsplit(task: Task, data: Path | None) -> Dataset:
    """The corpus with its audio checked, and as yet without folds."""
    corpus = read_corpus(task, data)
    card = corpus.card or task.card
    guards.check_clips(corpus.clips, card)
    facts = sound_facts(corpus.clips, allow_empty=card.owners_splits)

    gaps = [*corpus.gaps, *guards.differences(corpus.clips, card)]
    present = {clip.label for clip in corpus.clips}
    if absent := [name for name in card.classes if name not in present]:
        gaps.append(f"scored without the classes {', '.join(absent)}")
    measured = {
        "classes": tuple(name for name in card.classes if name in present),
        "labels_vary_within_speaker": guards.labels_vary_within_speaker(corpus.clips, card),
    }
    card = card.model_copy(update=measured)
    sources = [source_of(*pair, normalise=card.normalise_amplitude) for pair in zip(corpus.clips, facts, strict=True)]
    name, protocol = corpus.name or task.name, _with_repeats(corpus.protocol, task)
    return in_content_order(
        Dataset(
            task, data, name, card, metric_for(card), corpus.clips, facts, sources, protocol, (), corpus.notes, gaps
        )
    )


def _with_repeats(protocol: Protocol, task: Task) -> Protocol:
    repeats = task.common_options().repeats
    if isinstance(protocol, SpeakerFolds):
        return replace(protocol, repeats=repeats or protocol.repeats)
    if repeats not in (None, 1):
        raise ParabenchError(
            f"repeats={repeats} deals the speakers anew, but the folds of this corpus are fixed. Leave it out."
        )
    return protocol


def in_content_order(dataset: Dataset) -> Dataset:
    """File names and row order often follow the labels. An order that the audio decides tells a method nothing."""
    keys = [(fact.content, clip.name) for fact, clip in zip(dataset.facts, dataset.clips, strict=True)]
    return with_rows(dataset, sorted(range(len(keys)), key=keys.__getitem__))


def with_rows(dataset: Dataset, rows: Sequence[int]) -> Dataset:
    """Only these clips of a dataset that has no folds yet."""
    return replace(
        dataset,
        clips=[dataset.clips[row] for row in rows],
        facts=[dataset.facts[row] for row in rows],
        sources=[dataset.sources[row] for row in rows],
    )


def with_folds(dataset: Dataset, folds: Sequence[Fold]) -> Dataset:
    """Give the dataset its folds, once they have passed the guards."""
    clips, card = dataset.clips, dataset.card
    guards.check_labels(clips, card, folds)
    drop = ",".join([*dataset.task.common_options().drop, "duplicates"])
    fix = () if dataset.training_corpora else ("--task-set", f"drop={drop}")
    notes = [*dataset.notes, *guards.check_leaks(clips, dataset.facts, card, folds, fix)]
    tested = [clips[row] for fold in folds if fold.repeat == 0 for row in fold.test.tolist()]
    if gaps := [*dataset.gaps, *_gaps_in_testing(tested, card)]:
        notes.insert(0, Note(text=f"Incomplete copy: {'; '.join(gaps)}."))
    return replace(dataset, folds=folds, notes=notes, gaps=gaps)


def _gaps_in_testing(tested: Sequence[Clip], card: TaskCard) -> list[str]:
    labels = [clip.label for clip in tested]
    unlabelled = labels.count(None)
    if unlabelled == len(labels):
        return []
    if unlabelled:
        return [f"{unlabelled} of {len(labels)} test clips have no label and are not scored"]
    untested = sorted(set(card.classes) - set(labels))
    return [f"no test clip is of class {', '.join(untested)}, so the score leaves it out"] if untested else []


def trainable_rows(dataset: Dataset) -> np.ndarray:
    """A mask of the clips that can be trained on, when none of the corpus is kept for testing."""
    anonymous = dataset.labelled & np.array([clip.speaker is None for clip in dataset.clips])
    if 0 < anonymous.sum() < dataset.labelled.sum():
        say(f"Leaving out {anonymous.sum()} clips without a speaker, which tuning could not keep apart.", "yellow")
        return dataset.labelled & ~anonymous
    return dataset.labelled
