"""Compare a copy of a corpus with what its task expects."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parabench.audio.decoding import AudioFacts
from parabench.contracts.clip import Note
from parabench.contracts.component import Record
from parabench.corpus import guards
from parabench.corpus.audio_facts import inspect_clips
from parabench.corpus.dataset import load_dataset
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.util.errors import ParabenchError


class Count(Record):
    what: str
    found: int
    expected: int | None


class DataReport(Record):
    task: str
    folder: str
    usable: bool
    """Whether a run would accept it. If not, `problem` says why."""
    complete: bool
    problem: str = ""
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


def check_data(
    task: TaskLike,
    *,
    data: str | Path | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
) -> DataReport:
    """Do what `parabench data check` does: decode every clip and apply a run's guards. It downloads nothing."""
    chosen = find_task(task, target, task_options)
    given = Path(data) if data else chosen.default_folder() if chosen.downloads else None
    folder = chosen.locate(given)
    corpus = chosen.read(folder)
    card, found = corpus.card or chosen.card, inspect_clips(corpus.clips) if corpus.clips else []
    facts = [each for each in found if isinstance(each, AudioFacts)]
    verdict: dict[str, Any]
    try:
        dataset = load_dataset(chosen, given)
        verdict = {"complete": dataset.complete, "fingerprint": dataset.fingerprint, "notes": dataset.notes}
    except ParabenchError as error:
        verdict = {"complete": False, "problem": str(error), "notes": corpus.notes}
    return DataReport(
        task=corpus.name or chosen.name,
        folder=str(folder),
        usable="problem" not in verdict,
        counts=tuple(Count(what=what, found=n, expected=due) for what, n, due in guards.counts(corpus.clips, card)),
        hours=round(sum(each.seconds for each in facts) / 3600, 4),
        expected_hours=card.expected.hours,
        sample_rates=dict(Counter(each.rate for each in facts).most_common()),
        expected_sample_rates=card.expected.sample_rates,
        unlabelled=sum(clip.label is None for clip in corpus.clips),
        unreadable={str(c.path): why for c, why in zip(corpus.clips, found, strict=True) if isinstance(why, str)},
        **verdict,
    )
