"""Which results are ranked together, in what order, and which of them the leader really beats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

import parabench as pb
from parabench_leaderboard.drawing.wording import score_of
from parabench_leaderboard.publishing.cards import departures, installed_cards
from parabench_leaderboard.publishing.collection import entry_name, precedence, slug
from parabench_leaderboard.ranking.comparison import paired_difference

Verdict = Literal["leader", "tied", "behind", "no verdict", "only entry"]


@dataclass(frozen=True)
class Standing:
    """An entry's place on a board. An entry is a method with its variant."""

    result: pb.Result
    rank: int
    verdict: Verdict
    to_leader: pb.Difference | None
    superseded: Sequence[pb.Result]
    """The entry's other results, which do not count."""

    @property
    def entry(self) -> tuple[str, str]:
        return self.result.method, self.result.variant


@dataclass(frozen=True)
class Board:
    """Results with one fingerprint and one track, best first."""

    standings: Sequence[Standing]
    departures: tuple[str, ...]

    @property
    def leader(self) -> pb.Result:
        return self.standings[0].result

    @property
    def metric(self) -> pb.Metric:
        return pb.METRICS[self.leader.metric]

    @property
    def whole_test_set(self) -> bool:
        return self.leader.track == "whole-test-set"

    @property
    def standard(self) -> bool:
        """Whether it is the task as published figures mean it."""
        return self.leader.complete and not self.departures

    @property
    def title(self) -> str:
        parts = [
            *["incomplete copy"] * (not self.leader.complete),
            *self.departures,
            *["methods that use the test audio as a whole"] * self.whole_test_set,
        ]
        text = "; ".join(parts) or "complete corpus"
        return text[0].upper() + text[1:]

    @cached_property
    def chance(self) -> tuple[float, str] | None:
        return chance_level(self.leader.card, self.leader.total_arrays())


@dataclass(frozen=True)
class TaskBoards:
    name: str
    card: pb.TaskCard
    installed: bool
    boards: Sequence[Board]
    """The one that stands for the task comes first."""

    @property
    def slug(self) -> str:
        return slug(self.name)

    @property
    def metric(self) -> pb.Metric:
        return pb.METRICS[self.card.metric]

    @property
    def quoted(self) -> list[pb.Quoted]:
        return sorted(self.card.published, key=lambda figure: figure.score, reverse=self.metric.higher_is_better)

    @property
    def chance(self) -> tuple[float, str] | None:
        measured = (board.chance for board in self.boards if board.standard)
        return next(measured, None) or chance_level(self.card, {})


def chance_level(card: pb.TaskCard, totals: pb.Totals) -> tuple[float, str] | None:
    """The score to expect without hearing the audio, and how to get it. None where that needs the labels."""
    if card.metric in ("auc", "pearson"):
        return 0.5 if card.classes else 0.0, "guessing"
    if "moments" in totals:
        count, total, _, squares, *_ = totals["moments"]
        return float(np.sqrt(max(squares / count - (total / count) ** 2, 0))), "always the test labels' mean"
    if "confusion" not in totals:
        return (100 / len(card.classes), "guessing") if card.classes else None
    counts = totals["confusion"].sum(1)
    if card.metric == "accuracy":
        return float(100 * counts.max() / counts.sum()), "always the commonest class"
    return 100 / int(np.count_nonzero(counts)), "guessing"


def ranks(scores: Sequence[float], metric: pb.Metric) -> list[int]:
    """1 for the best. Equal scores share the better rank."""
    badness = np.round(scores, 9) * (-1 if metric.higher_is_better else 1)
    return (np.searchsorted(np.sort(badness), badness) + 1).tolist()


def rank_board(results: Iterable[pb.Result], departed: tuple[str, ...] = ()) -> Board:
    runs: dict[tuple[str, str], list[pb.Result]] = {}
    for result in sorted(results, key=precedence, reverse=True):
        runs.setdefault((result.method, result.variant), []).append(result)
    entries = sorted(runs.values(), key=lambda found: entry_name(found[0]))
    places = ranks([score_of(found[0]) for found in entries], pb.METRICS[entries[0][0].metric])
    (_, (leader, *older)), *others = sorted(zip(places, entries, strict=True), key=lambda pair: pair[0])
    standings = [Standing(leader, 1, "leader" if others else "only entry", None, older)]
    for place, (result, *older) in others:
        difference = paired_difference(result, leader, comparisons=len(others))
        verdict: Verdict = "no verdict" if difference.real is None else "behind" if difference.real else "tied"
        standings.append(Standing(result, place, verdict, difference, older))
    return Board(standings, departed)


def rank_tasks(results: Iterable[pb.Result]) -> list[TaskBoards]:
    """Every task that has results or published figures; the installed ones first."""
    installed = installed_cards()
    groups: dict[str, dict[tuple, list[pb.Result]]] = {name: {} for name, card in installed.items() if card.published}
    for result in results:
        key = (result.fingerprint, result.track, result.complete, result.synthetic, departures(result))
        groups.setdefault(result.task, {}).setdefault(key, []).append(result)
    tasks = []
    for name, grouped in sorted(groups.items()):
        boards = sorted((rank_board(found, key[-1]) for key, found in grouped.items()), key=_board_order)
        tasks.append(TaskBoards(name, installed.get(name) or boards[0].leader.card, name in installed, boards))
    return sorted(tasks, key=lambda task: not task.installed)


def _board_order(board: Board) -> tuple:
    leader = board.leader
    apart = (board.whole_test_set, bool(board.departures), not leader.complete, leader.synthetic)
    return (*apart, -leader.card.version, -len(board.standings), -leader.n_clips, leader.fingerprint)
