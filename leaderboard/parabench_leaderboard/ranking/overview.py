"""Entries by tasks, with an overall rank for those that cover every complete corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from parabench_leaderboard.drawing.wording import score_of
from parabench_leaderboard.ranking.standings import Board, Standing, TaskBoards, ranks

Entry = tuple[str, str]


@dataclass(frozen=True)
class Column:
    task: TaskBoards
    board: Board


@dataclass(frozen=True)
class Row:
    method: str
    variant: str
    cells: Sequence[Standing | None]
    rank: int | None
    mean_rank: float | None


@dataclass(frozen=True)
class Matrix:
    title: str
    explanation: str
    columns: Sequence[Column]
    rows: Sequence[Row]

    @property
    def ranked(self) -> bool:
        return any(row.rank for row in self.rows)


_KINDS = {
    (False, False): ("Methods by task", ""),
    (False, True): (
        "Methods that use the test audio as a whole",
        "These see all test clips at once, to standardise per speaker for instance, so they are ranked apart.",
    ),
    (True, False): ("Synthetic audio", "Made by code for trying things out. These scores say nothing about speech."),
    (True, True): ("Synthetic audio, used as a whole", "Not speech, and ranked apart from clip-by-clip methods."),
}
"""By whether the audio is synthetic, and whether the methods use the whole test set."""


def matrices(tasks: Sequence[TaskBoards]) -> list[Matrix]:
    """Within each kind, a task is represented by its first board."""
    found = []
    for kind, (title, explanation) in _KINDS.items():
        columns = []
        for task in tasks:
            boards = [board for board in task.boards if (board.leader.synthetic, board.whole_test_set) == kind]
            columns += [Column(task, board) for board in boards[:1]]
        if columns:
            columns.sort(key=lambda column: not column.board.standard)
            found.append(Matrix(title, explanation, columns, _rows([column.board for column in columns])))
    return found


def _rows(boards: Sequence[Board]) -> list[Row]:
    by_entry = [{standing.entry: standing for standing in board.standings} for board in boards]
    means = _mean_ranks([board for board in boards if board.standard and not board.leader.synthetic])
    order = sorted(means.values())
    rows = []
    for entry in sorted({entry for standings in by_entry for entry in standings}):
        mean, cells = means.get(entry), [standings.get(entry) for standings in by_entry]
        rows.append(Row(*entry, cells, None if mean is None else order.index(mean) + 1, mean))

    def place(row: Row) -> tuple:
        pairs = zip(row.cells, boards, strict=True)
        shares = [cell.rank / (len(board.standings) + 1) for cell, board in pairs if cell]
        return row.rank is None, row.rank, -len(shares), fmean(shares)

    return sorted(rows, key=place)


def _mean_ranks(boards: Sequence[Board]) -> dict[Entry, float]:
    """Only entries on all boards take part, and they are ranked among themselves."""
    scores = [{standing.entry: score_of(standing.result) for standing in board.standings} for board in boards]
    entries = sorted(set.intersection(*map(set, scores))) if len(boards) > 1 else []
    if len(entries) < 2:
        return {}
    places = [
        ranks([found[entry] for entry in entries], board.metric) for found, board in zip(scores, boards, strict=True)
    ]
    return dict(zip(entries, map(fmean, zip(*places, strict=True)), strict=True))
