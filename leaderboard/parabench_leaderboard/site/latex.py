"""The overview and the tasks' tables for a paper. The core lays them out, so that they fit the page."""

from collections.abc import Sequence
from dataclasses import replace

import parabench as pb
from parabench_leaderboard.drawing.wording import PER_UNIT, quoted_text
from parabench_leaderboard.ranking.overview import Column, Matrix
from parabench_leaderboard.ranking.tasks import TaskBoards


def overview_latex(matrices: Sequence[Matrix], across: Sequence[pb.CrossCorpus]) -> str:
    return pb.as_latex([*map(_overview_sheet, matrices), *map(pb.matrix_sheet, across)])


def task_latex(task: TaskBoards) -> str:
    sheets = [replace(pb.board_sheet(board.ranked), title=f"{task.card.title}. {board.title}") for board in task.boards]
    for unit, figures in task.quoted_by_unit.items():
        rows = [[each.system, quoted_text(each, task.metric), f"{each.source}. {each.caveat}"] for each in figures]
        title = f"{task.card.title}. Quoted figures, scored {PER_UNIT[unit]}, which parabench did not measure"
        sheets.append(pb.Sheet(title, ["System", pb.metric_heading(task.metric), "Source"], rows, text_columns=(0, 2)))
    return pb.as_latex(sheets)


def _overview_sheet(matrix: Matrix) -> pb.Sheet:
    header = ["Method", *(f"{each.task.name} {pb.metric_heading(each.board.metric)}" for each in matrix.columns)]
    rows = []
    for row in matrix.rows:
        scores = (pb.score_cell(cell) if cell else pb.Cell("–") for cell in row.cells)
        rows.append([pb.Cell(row.system.method, detail=row.system.variant), *scores])
    notes = [matrix.explanation, *pb.mark_notes(cell for row in rows for cell in row), *map(_caveat, matrix.columns)]
    return pb.Sheet(matrix.title, header, rows, [note for note in notes if note])


def _caveat(column: Column) -> str:
    return f"{column.task.name}: {'; '.join(column.marks)}." if column.marks else ""
