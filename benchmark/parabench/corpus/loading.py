"""Read a task's corpus, split it, and refuse it if it is damaged or leaks."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from parabench.audio.file_names import NoSuchAudioError
from parabench.contracts.clip import Clip, Note
from parabench.contracts.protocols import Fold, Protocol, SpeakerFolds
from parabench.contracts.task import Corpus, Task
from parabench.contracts.task_card import TaskCard
from parabench.contracts.task_metric import metric_for
from parabench.corpus import guards
from parabench.corpus.audio_facts import sound_facts, source_of
from parabench.corpus.dataset import Dataset
from parabench.corpus.fetching import corpus_folder
from parabench.corpus.selection import select
from parabench.plugins.registry import registry
from parabench.util.errors import ParabenchError
from parabench.util.terminal import say


def read_corpus(task: Task, data: Path | None) -> Corpus:
    """The clips that the task and its options select."""
    registry()  # Loads the plugins, whose metrics a task may name.
    return select(task, read_folder(task, corpus_folder(task, data)))


def read_folder(task: Task, folder: Path) -> Corpus:
    """As `task.read`. For a wrong folder, the task's layout says more than a pattern of names does."""
    try:
        return task.read(folder)
    except NoSuchAudioError:
        if not task.card.layout:
            raise
        raise ParabenchError(
            f"No audio file under {folder} is one of {task.name}. Is it the right corpus? Its files look like this:\n"
            + textwrap.indent(task.card.layout.strip("\n"), "  ")
        ) from None


def load_dataset(task: Task, data: Path | None, corpus: Corpus | None = None) -> Dataset:
    """The corpus under its task's protocol. Give `corpus` if it has been read already."""
    dataset = load_unsplit(task, data, corpus)
    return with_folds(dataset, dataset.protocol.folds(dataset.clips))


def load_unsplit(task: Task, data: Path | None, corpus: Corpus | None = None) -> Dataset:
    """The corpus with its audio checked, and as yet without folds."""
    corpus = corpus or read_corpus(task, data)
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
