"""Compare a copy of a corpus with what its task expects, and say what looks wrong in it."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parabench.contracts.clip import Note
from parabench.contracts.component import Record
from parabench.contracts.protocols import SpeakerFolds
from parabench.contracts.task import Corpus, Task
from parabench.corpus import guards, oddities
from parabench.corpus.audio_facts import inspect_clips
from parabench.corpus.faulty_clips import Inspected, copies, readable
from parabench.corpus.loading import load_dataset, read_folder
from parabench.corpus.selection import narrow
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.plugins.registry import registry
from parabench.readers.table_task import TableTask
from parabench.util.errors import ParabenchError, Problems, listing_all


class Count(Record):
    what: str
    found: int
    expected: int | None


class DataReport(Record):
    task: str
    folder: str
    usable: bool
    """Whether a run would accept it. If not, `problem` says why, and lists every case."""
    complete: bool
    problem: str = ""
    fix: tuple[str, ...] = ()
    """Words for the command that get past the problem, if there are any."""
    counts: tuple[Count, ...]
    hours: float
    expected_hours: float | None
    sample_rates: dict[int, int]
    """Clips per rate. Rates and hours inform; they do not decide `complete`."""
    expected_sample_rates: tuple[int, ...]
    unlabelled: int
    unreadable: dict[str, str]
    """The reason, by path."""
    fingerprint: str | None = None
    notes: tuple[Note, ...] = ()
    """The notes that a result would have, and what else looks wrong."""


def check_data(
    task: TaskLike,
    *,
    data: str | Path | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
) -> DataReport:
    """Do what `parabench data check` does: decode every clip and apply a run's guards. It downloads nothing."""
    registry()  # Loads the plugins, whose metrics a task may name.
    chosen = find_task(task, target, task_options)
    given = Path(data) if data else chosen.default_folder() if chosen.downloads else None
    folder = chosen.locate(given)
    with listing_all():
        corpus = _read(chosen, folder)
        verdict = _verdict(chosen, given, corpus)
    card, clips = corpus.card or chosen.card, corpus.clips
    found = inspect_clips(clips)
    facts = readable(found).values()
    verdict["notes"] = tuple(dict.fromkeys([*verdict["notes"], *_oddities(corpus, found)]))
    return DataReport(
        task=corpus.name or chosen.name,
        folder=str(folder),
        usable="problem" not in verdict,
        counts=tuple(Count(what=what, found=n, expected=due) for what, n, due in guards.counts(clips, card)),
        hours=round(sum(each.seconds for each in facts) / 3600, 4),
        expected_hours=card.expected.hours,
        sample_rates=dict(Counter(each.rate for each in facts).most_common()),
        expected_sample_rates=card.expected.sample_rates,
        unlabelled=sum(clip.label is None for clip in clips),
        unreadable={str(clip.path): why for clip, why in zip(clips, found, strict=True) if isinstance(why, str)},
        **verdict,
    )


def _read(task: Task, folder: Path) -> Corpus:
    """A user's table that gives no clips is a corpus with nothing but that problem."""
    try:
        return narrow(task, read_folder(task, folder))
    except ParabenchError as error:
        if not isinstance(task, TableTask):
            raise
        return Corpus([], SpeakerFolds(), problems=[error])


def _verdict(task: Task, data: Path | None, corpus: Corpus) -> dict[str, Any]:
    try:
        if corpus.problems:
            raise Problems(corpus.problems).combined()
        dataset = load_dataset(task, data, corpus)
    except ParabenchError as error:
        return {"complete": False, "problem": str(error), "fix": error.fix, "notes": corpus.notes}
    return {"complete": dataset.complete, "fingerprint": dataset.fingerprint, "notes": dataset.notes}


def _oddities(corpus: Corpus, facts: Inspected) -> list[Note]:
    clips = corpus.clips
    notes = [
        *oddities.silent_clips(clips, facts),
        *oddities.cancelling_channels(clips, facts),
        *oddities.far_out_values(clips),
        *oddities.far_out_lengths(clips, facts),
    ]
    if groups := sorted(" = ".join(sorted(clips[row].name for row in rows)) for rows in copies(clips, facts)):
        notes.append(Note(text=f"Recordings that are there several times: {len(groups)}.", names=tuple(groups)))
    return notes
