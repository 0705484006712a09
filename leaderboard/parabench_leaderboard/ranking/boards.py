"""A task's boards as the site lists them: their order, their baselines, and titles that tell them apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

import parabench as pb
from parabench_leaderboard.drawing.wording import counted, setting
from parabench_leaderboard.publishing.cards import departures

_SELECTING_OPTIONS = ("where", "labels", "drop")


class Chance(NamedTuple):
    score: float
    how: str


@dataclass(frozen=True)
class TaskBoard:
    ranked: pb.Board
    result: pb.Result
    """It stands for all that the entries share."""
    departures: tuple[str, ...]
    """From the installed task's protocol."""
    title: str

    @property
    def standings(self) -> Sequence[pb.Standing]:
        return self.ranked.standings

    @property
    def metric(self) -> pb.Metric:
        return self.ranked.metric

    @property
    def anchor(self) -> str:
        return f"board-{pb.digest(self.result.fingerprint, self.result.track, self.title)[:6]}"

    @property
    def standard(self) -> bool:
        """Whether it is the task as published figures mean it."""
        return self.result.complete and not self.departures and not self.result.trained_on

    @property
    def counts_overall(self) -> bool:
        return self.standard and not self.result.synthetic and not self.result.speakers_unchecked

    @property
    def marks(self) -> list[str]:
        """What must stand beside each of its scores, where the title does not."""
        marks = pb.corpus_marks(self.result)
        return [*marks, "other protocol"] if self.departures else marks

    @cached_property
    def runs(self) -> list[pb.Result]:
        """Those that do not count too, the newest first."""
        entries = [standing.entry for standing in self.standings]
        runs = (run for entry in entries for run in (*entry.runs, *entry.superseded))
        return sorted(runs, key=lambda run: run.provenance.created, reverse=True)

    @cached_property
    def card(self) -> pb.TaskCard:
        """Of the newest run that credits the corpus, if any does."""
        return next((run.card for run in self.runs if run.card.citation or run.card.url), self.result.card)

    @cached_property
    def chance(self) -> Chance | None:
        return chance_level(self.result.card, self.result.total_arrays())

    @cached_property
    def shortcut(self) -> pb.Estimate | None:
        """What duration, level, silence and channel alone score under these folds."""
        for run in self.runs:
            if run.shortcut:
                return run.shortcut
            if pb.entry_name(run) == pb.Shortcut.name and not run.self_reported:
                return pb.Estimate(score=run.scored.score, interval=run.interval)
        return None

    @cached_property
    def audited(self) -> pb.Result | None:
        """The run that holds the corpus's audit."""
        return next((run for run in self.runs if run.findings and run.findings.audit), None)


def chance_level(card: pb.TaskCard, totals: pb.Totals) -> Chance | None:
    """The score to expect without hearing the audio. None where that needs the labels, or is not known."""
    counts = totals["confusion"].sum(1) if "confusion" in totals else None
    match card.metric:
        case "auc":
            return Chance(0.5, "guessing")
        case "pearson" | "spearman" | "ccc":
            return Chance(0.0, "guessing")
        case "rmse" if "moments" in totals:
            count, total, _, squares, *_ = totals["moments"]
            variance = max(squares / count - (total / count) ** 2, 0)
            return Chance(float(np.sqrt(variance)), "always the test labels' mean")
        case "accuracy" if counts is not None:
            return Chance(float(100 * counts.max() / counts.sum()), "always the commonest class")
        case "uar" | "accuracy":
            classes = len(card.classes) if counts is None else int(np.count_nonzero(counts))
            return Chance(100 / classes, "guessing")
    return None


def task_boards(task: str, boards: Sequence[pb.Board]) -> list[TaskBoard]:
    """The boards of one task, the plainest first."""
    results = [board.result for board in boards]
    departed = [departures(task, result) for result in results]
    marks = [[*pb.corpus_marks(result), *found] for result, found in zip(results, departed, strict=True)]
    listed = []
    for board, result, found, own_marks in zip(boards, results, departed, marks, strict=True):
        namesakes = [other for other, others in zip(results, marks, strict=True) if others == own_marks]
        # A user's own selection from a corpus that the site does not know is not the whole of it.
        selects = any(result.provenance.task_options.get(key) for key in _SELECTING_OPTIONS)
        plain = "selected clips" if selects else "complete corpus"
        title = "; ".join([*(own_marks or [plain]), *_distinctions(result, namesakes)])
        listed.append(TaskBoard(board, result, found, title[0].upper() + title[1:]))
    return sorted(listed, key=_order)


def _distinctions(result: pb.Result, namesakes: Sequence[pb.Result]) -> list[str]:
    """How a board differs from the others that would have its title. `namesakes` includes its own result."""
    own, all_facts = _facts(result), [_facts(other) for other in namesakes]
    differing = [text for key, text in own.items() if any(facts.get(key) != text for facts in all_facts)]
    if all_facts.count(own) > 1:
        last_run = result.provenance.created[:10]
        differing.append(f"clips, labels and splits {result.fingerprint[:8]}, last run on {last_run}")
    return differing


def _facts(result: pb.Result) -> dict[str, str]:
    deals, options = len(result.repeat_scores) or 1, result.provenance.task_options
    facts = {
        "clips": counted(result.n_clips, "clip"),
        "classes": counted(len(result.card.classes), "class", "classes"),
        "metric": f"scored by {pb.metric_of(result).label}",
        "unit": f"scored per {result.card.unit}",
        "folds": counted(len(result.folds) // deals, "fold"),
        "deals": counted(deals, "deal"),
        "version": f"version {result.card.version}",
    }
    shown = ("target", *_SELECTING_OPTIONS, "speaker_column", "normalise_amplitude")
    return facts | {f"option {key}": f"{key}={setting(options[key])}" for key in shown if options.get(key)}


def _order(board: TaskBoard) -> tuple:
    result = board.result
    apart = (result.trained_on, result.track != "clip-by-clip", bool(board.departures), not result.complete)
    size = (-result.card.version, -len(board.standings), -result.n_clips)
    return *apart, result.synthetic, result.speakers_unchecked, *size, result.fingerprint, result.track
