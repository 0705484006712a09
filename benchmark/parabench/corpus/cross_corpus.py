"""Train on some corpora, and test on all labelled clips of another."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from parabench.contracts.clip import Clip, Note
from parabench.contracts.protocols import Fold, Split
from parabench.contracts.task import Task
from parabench.contracts.task_card import TaskCard
from parabench.contracts.task_metric import metric_for
from parabench.corpus import guards
from parabench.corpus.audio_facts import source_of
from parabench.corpus.dataset import Dataset
from parabench.corpus.loading import in_content_order, load_dataset, load_unsplit, trainable_rows, with_folds, with_rows
from parabench.corpus.task_lookup import TaskLike, find_task, resolve_task
from parabench.util.errors import ParabenchError, listing


class CorpusChoice(NamedTuple):
    """A task, and the folder that was given for it."""

    task: Task
    data: Path | None = None


def as_tasks(given: Any) -> Sequence[TaskLike]:
    """`train_on` is one task, or a list of them."""
    return given if isinstance(given, list | tuple) else [given]


def training_choices(train_on: TaskLike | Sequence[TaskLike], target: str | None) -> list[CorpusChoice]:
    """The tasks of `--train-on`. One that needs a target column and names none takes that of `--task`."""
    choices = []
    for task in as_tasks(train_on):
        kind, own_options = resolve_task(task)
        needs_target = "target" in kind.model_fields and "target" not in own_options
        choices.append(CorpusChoice(find_task(task, target if needs_target else None)))
    return choices


def load_for_run(tested: CorpusChoice, train_on: Sequence[CorpusChoice] = ()) -> Dataset:
    """The task under its own protocol or, with `train_on`, as the test side of other corpora."""
    if not train_on:
        return load_dataset(*tested)
    target = load_unsplit(*tested)
    others = sorted(map(_load_training_corpus, train_on), key=lambda corpus: corpus.name)
    _check_distinct([target, *others])
    target = with_rows(target, np.flatnonzero(target.labelled).tolist())
    others = [with_rows(other, np.flatnonzero(trainable_rows(other)).tolist()) for other in others]

    classes, notes = _shared_classes([target, *others])
    target, *others = (_with_classes(corpus, classes) for corpus in (target, *others))
    card = _card(target, others, classes)
    clips = [*target.clips, *(_named_by_corpus(clip, other.name) for other in others for clip in other.clips)]
    facts = [fact for corpus in (target, *others) for fact in corpus.facts]
    guards.check_clips(clips, card)
    joined = replace(
        target,
        card=card,
        metric=metric_for(card),
        clips=clips,
        facts=facts,
        sources=[source_of(*pair, normalise=card.normalise_amplitude) for pair in zip(clips, facts, strict=True)],
        notes=[*notes, *target.notes, *(note for other in others for note in other.notes)],
        gaps=[*target.gaps, *(f"in {other.name}, {gap}" for other in others for gap in other.gaps)],
        training_corpora=others,
    )
    joined = in_content_order(joined)
    return with_folds(joined, [_fold(joined)])


def _load_training_corpus(choice: CorpusChoice) -> Dataset:
    try:
        return load_unsplit(*choice)
    except ParabenchError as error:
        raise ParabenchError(
            f"{error}\nThis is about --train-on {choice.task.typed_name()}, which --data and --task-set do not "
            'reach. Give it a corpus file instead, with source = "..." and a line KEY = "VALUE" for each option.'
        ) from None


def _check_distinct(corpora: Sequence[Dataset]) -> None:
    names = [corpus.name for corpus in corpora]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ParabenchError(
            f"--task and --train-on name {', '.join(repeated)} twice. If these are different corpora, "
            "write a corpus file for each: its name is then the corpus's name."
        )
    # Ids of different corpora say nothing about each other, unless they are two selections from one corpus.
    owners: dict[tuple[str, Path], set[str]] = {}
    for corpus in corpora:
        for speaker, folder in {(clip.speaker, clip.path.absolute().parent) for clip in corpus.clips}:
            if speaker is not None:
                owners.setdefault((speaker, folder.resolve()), set()).add(corpus.name)
    if shared := {f"{who} ({', '.join(sorted(found))})" for (who, _), found in owners.items() if len(found) > 1}:
        raise ParabenchError(
            "These speakers are in several of the corpora, with the same id and audio in the same folder:"
            + listing(sorted(shared))
        )


def _shared_classes(corpora: Sequence[Dataset]) -> tuple[tuple[str, ...], list[Note]]:
    """The classes that all corpora have, in the first one's order, and a note on those that go."""
    if not any(corpus.card.classes for corpus in corpora):
        return (), []
    present = [{clip.label for clip in corpus.clips} for corpus in corpora]
    shared = tuple(name for name in corpora[0].card.classes if all(name in labels for labels in present))
    if len(shared) < 2:
        lines = (f"{corpus.name}: {', '.join(corpus.card.classes) or 'values, not classes'}" for corpus in corpora)
        raise ParabenchError(
            f"The corpora must share at least two classes by name. They have:{listing(lines)}\n"
            "Rename the classes of --task with --task-set labels=OLD:NEW,OLD:NEW, and those of any corpus with "
            "`labels` in a corpus file."
        )
    dropped = {corpus.name: [name for name in corpus.card.classes if name not in shared] for corpus in corpora}
    gone = "; ".join(f"{', '.join(names)} of {corpus}" for corpus, names in dropped.items() if names)
    return shared, [Note(text=f"Classes left out, since not every corpus has them: {gone}.")] if gone else []


def _with_classes(corpus: Dataset, classes: Sequence[str]) -> Dataset:
    return with_rows(corpus, [row for row, clip in enumerate(corpus.clips) if not classes or clip.label in classes])


def _named_by_corpus(clip: Clip, corpus: str) -> Clip:
    speaker = None if clip.speaker is None else f"{corpus}: {clip.speaker}"
    return replace(clip, name=f"{corpus}: {clip.name}", speaker=speaker)


def _card(target: Dataset, others: Sequence[Dataset], classes: tuple[str, ...]) -> TaskCard:
    corpora = [target, *others]
    tuned = "by holding out each of them in turn" if len(others) > 1 else "within it"
    changes = {
        "classes": classes,
        "positive_class": target.card.positive_class if target.card.positive_class in classes else "",
        "labels_vary_within_speaker": all(corpus.card.labels_vary_within_speaker for corpus in corpora),
        # One corpus's prompts mean nothing in another.
        "public_columns": (),
        "prompt_column": None,
        "protocol": "reconstructed",
        "protocol_notes": f"Trained on {' and '.join(other.name for other in others)}, and tuned {tuned}. "
        f"Tested on all labelled clips of {target.name}.",
        "owners_splits": False,
        "restricted": any(corpus.card.restricted for corpus in corpora),
        "synthetic": any(corpus.card.synthetic for corpus in corpora),
        "published": (),
    }
    return target.card.model_copy(update=changes)


def _fold(joined: Dataset) -> Fold:
    others = joined.training_corpora
    number_of = {_named_by_corpus(clip, other.name).name: n for n, other in enumerate(others) for clip in other.clips}
    numbers = np.array([number_of.get(clip.name, -1) for clip in joined.clips])
    if len(others) == 1:
        return others[0].protocol.fold("test", joined.clips, numbers < 0)
    train = np.flatnonzero(numbers >= 0)
    held_out = (numbers[train] == number for number in range(len(others)))
    tuning = tuple(Split(np.flatnonzero(~dev), np.flatnonzero(dev)) for dev in held_out)
    return Fold("test", train, np.flatnonzero(numbers < 0), tuning)
