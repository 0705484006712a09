"""Entries by tasks, with an overall rank for those that cover every complete corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import parabench as pb
from parabench_leaderboard.ranking.boards import TaskBoard
from parabench_leaderboard.ranking.tasks import TaskBoards

_KINDS = {
    (False, "clip-by-clip"): ("Methods by task", ""),
    (False, "whole-test-set"): (
        "Methods that use the test audio as a whole",
        "These see all test clips at once, to standardise per speaker for instance, so they are ranked apart.",
    ),
    (False, "undeclared"): (
        "Methods whose track is not declared",
        "Their authors did not say whether they saw all test clips at once, so they are ranked apart.",
    ),
    (True, "clip-by-clip"): (
        "Synthetic audio",
        "Made by code for trying things out. These scores say nothing about speech.",
    ),
    (True, "whole-test-set"): ("Synthetic audio, used as a whole", "Not speech, and ranked apart from other methods."),
    (True, "undeclared"): ("Synthetic audio, track not declared", "Not speech, and ranked apart from other methods."),
}
"""By whether the audio is synthetic, and by track."""


class System(NamedTuple):
    """What is the same about one method's entries on several tasks."""

    method: str
    variant: str
    self_reported: bool


@dataclass(frozen=True)
class Column:
    task: TaskBoards
    board: TaskBoard

    @property
    def marks(self) -> list[str]:
        """Those that the matrix's own title does not give."""
        marks = {
            "incomplete copy": not self.board.result.complete,
            "other protocol": bool(self.board.departures),
            "speakers not checked": self.board.result.speakers_unchecked,
        }
        return [text for text, holds in marks.items() if holds]


@dataclass(frozen=True)
class Row:
    system: System
    cells: Sequence[pb.Standing | None]
    rank: int | None
    mean_rank: float | None

    @property
    def results(self) -> list[pb.Result]:
        return [cell.entry.result for cell in self.cells if cell]


@dataclass(frozen=True)
class Matrix:
    title: str
    explanation: str
    columns: Sequence[Column]
    rows: Sequence[Row]

    @property
    def ranked(self) -> bool:
        return any(row.rank for row in self.rows)


def matrices(tasks: Sequence[TaskBoards]) -> list[Matrix]:
    """Within each kind, a task is represented by its first board. Cross-corpus boards have matrices of their own."""
    found = []
    for kind, (title, explanation) in _KINDS.items():
        columns = []
        for task in tasks:
            own = [board for board in task.boards if not board.result.trained_on]
            boards = [board for board in own if (board.result.synthetic, board.result.track) == kind]
            columns += [Column(task, board) for board in boards[:1]]
        if columns:
            columns.sort(key=lambda column: bool(column.marks))
            found.append(Matrix(title, explanation, columns, _rows([column.board for column in columns])))
    return found


def _by_system(board: TaskBoard) -> dict[System, pb.Standing]:
    results = ((standing, standing.entry.result) for standing in board.standings)
    return {System(result.method, result.variant, result.self_reported): standing for standing, result in results}


def _rows(boards: Sequence[TaskBoard]) -> list[Row]:
    standings = [_by_system(board) for board in boards]
    means = _mean_ranks([board for board in boards if board.counts_overall])
    order = sorted(means.values())
    rows = []
    for system in sorted({system for found in standings for system in found}):
        mean, cells = means.get(system), [found.get(system) for found in standings]
        rows.append(Row(system, cells, None if mean is None else order.index(mean) + 1, mean))

    def place(row: Row) -> tuple:
        pairs = zip(row.cells, boards, strict=True)
        shares = [cell.rank / (len(board.standings) + 1) for cell, board in pairs if cell]
        return row.rank is None, row.rank, -len(shares), fmean(shares)

    return sorted(rows, key=place)


def _mean_ranks(boards: Sequence[TaskBoard]) -> dict[System, float]:
    """Only systems on all boards take part, and they are ranked among themselves."""
    standings = [_by_system(board) for board in boards]
    systems = sorted(set.intersection(*map(set, standings))) if len(boards) > 1 else []
    if len(systems) < 2:
        return {}
    places = [
        pb.ranks([found[system].entry.score for system in systems], board.metric)
        for found, board in zip(standings, boards, strict=True)
    ]
    return dict(zip(systems, map(fmean, zip(*places, strict=True)), strict=True))
