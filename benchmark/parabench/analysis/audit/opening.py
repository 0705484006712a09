"""Open a corpus for an audit. Faults for which a run would refuse it are noted and stepped around."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from parabench.analysis.audit.faults import Faults, find_faults
from parabench.analysis.wording import counted
from parabench.contracts.clip import Clip
from parabench.contracts.task import Corpus, Task
from parabench.contracts.task_card import TaskCard
from parabench.corpus.dataset import Dataset
from parabench.corpus.fetching import corpus_folder
from parabench.corpus.loading import load_dataset, read_folder
from parabench.corpus.selection import narrow
from parabench.plugins.registry import registry
from parabench.util.errors import ParabenchError, Problems, task_set

_FAULTS_OF_THE_CORPUS = {"drop", "speakers", "similar_ids", "unknown_ids", "shared_ids"}
"""A problem that one of these options mends lies in the corpus. Any other is a mistake in the command."""


@dataclass(frozen=True)
class Opened:
    name: str
    card: TaskCard
    clips: Sequence[Clip]
    """All that the corpus lists."""
    usable_clips: Sequence[Clip]
    faults: Faults
    dataset: Dataset | None
    """None if it cannot be split into sound folds."""
    remarks: Sequence[str]
    notes: Sequence[str]
    """Those that a result on the corpus would carry."""


def open_corpus(task: Task, data: Path | None) -> Opened:
    registry()  # Loads the plugins, whose metrics a task may name.
    corpus = narrow(task, read_folder(task, corpus_folder(task, data)))
    assumed, remarks = _assumptions(corpus)
    faults, dataset = find_faults(corpus.clips), None
    try:
        dataset, assumed = _load(task, data, assumed, faults)
    except ParabenchError as error:
        remarks.append(f"No shortcut could be scored, and a run would be refused too. {error}")
    if dataset and assumed:
        remarks.append(
            f"A run refuses the corpus as it is. The scores are for {counted(len(dataset.clips), 'clip')}, "
            f"as with `{shlex.join(task_set(**assumed))}`."
        )
    clips, usable = corpus.clips, dataset.clips if dataset else corpus.clips
    if assumed.get("speakers", getattr(task, "speakers", "")) == "one-per-file":
        clips, usable = ([replace(clip, speaker=None) for clip in each] for each in (clips, usable))
    card = dataset.card if dataset else corpus.card or task.card
    # What was assumed here is told in the remarks, and was not stated by the user.
    notes = [note.text for note in (dataset.notes if dataset and not assumed else corpus.notes)]
    return Opened(corpus.name or task.name, card, clips, usable, faults, dataset, remarks, notes)


def _assumptions(corpus: Corpus) -> tuple[dict[str, str], list[str]]:
    """The options that get past the corpus's problems, and a sentence for each doubt about its speaker ids."""
    assumed: dict[str, str] = {}
    remarks, mistakes = [], Problems()
    for problem in corpus.problems:
        options = {key: value for key, _, value in (word.partition("=") for word in problem.fix[1::2])}
        if not options or options.keys() - _FAULTS_OF_THE_CORPUS:
            mistakes.append(problem)
        elif options.keys().isdisjoint(["drop", "speakers"]):
            cause = re.split(r"(?<=\.) ", str(problem), maxsplit=1)[0]
            remarks.append(cause.replace("These speaker ids", "Some speaker ids"))
        assumed |= options
    if mistakes:
        raise mistakes.combined()
    return assumed, remarks


def _load(task: Task, data: Path | None, assumed: dict[str, str], faults: Faults) -> tuple[Dataset, dict[str, str]]:
    """The dataset that a run would use or, if a run refuses it, the dataset without its faulty clips."""
    try:
        return load_dataset(task.with_options(assumed), data), assumed
    except ParabenchError:
        found = {"unreadable": len(faults.unreadable), "duplicates": len(faults.duplicates)}
        if not any(found.values()):
            raise
    drop = dict.fromkeys([*task.common_options().drop, *(kind for kind, count in found.items() if count)])
    assumed = assumed | {"drop": ",".join(drop)}
    return load_dataset(task.with_options(assumed), data), assumed
