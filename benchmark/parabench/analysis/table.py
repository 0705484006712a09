"""`table`: a paper's tables from a folder of results."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from parabench.analysis.table_latex import as_latex
from parabench.analysis.table_layout import Sheet, as_markdown, as_text
from parabench.analysis.table_sheets import board_sheet, matrix_sheet
from parabench.results.cross_corpus import CrossCorpus, cross_corpus
from parabench.results.ranking import Board, Standing, boards
from parabench.results.result_files import ResultSources, load_results
from parabench.results.wording import corpus_marks, entry_name, method_marks
from parabench.util.errors import ParabenchError
from parabench.util.files import spreadsheet_text
from parabench.util.terminal import say


@dataclass(frozen=True)
class ScoreTable:
    boards: Sequence[Board]
    matrices: Sequence[CrossCorpus]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """One per entry, board after board."""
        return [_row(board, standing) for board in self.boards for standing in board.standings]

    def sheets(self) -> list[Sheet]:
        """A cross-corpus result that has no rival is shown only in its matrix."""
        in_matrix = {entry.result.run_id for matrix in self.matrices for entry in matrix.cells.values()}

        def only_in_matrix(board: Board) -> bool:
            first = board.standings[0].entry.result
            return len(board.standings) == 1 and bool(first.trained_on) and first.run_id in in_matrix

        shown = [board for board in self.boards if not only_in_matrix(board)]
        return [*(board_sheet(board, shown) for board in shown), *map(matrix_sheet, self.matrices)]

    def text(self) -> str:
        return as_text(self.sheets())

    __str__ = __repr__ = text

    def markdown(self) -> str:
        return as_markdown(self.sheets())

    _repr_markdown_ = markdown

    def latex(self) -> str:
        return as_latex(self.sheets())

    def csv(self) -> str:
        """`rows`, with each interval in two columns."""
        rows, text = [_flat(row) for row in self.rows], io.StringIO()
        writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def fields(self) -> dict[str, Any]:
        """What `--json` prints."""
        matrices = [
            {
                "method": matrix.name,
                "cells": [
                    {"trained_on": list(sources), "task": task, **entry.scored.fields()}
                    for (sources, task), entry in sorted(matrix.cells.items())
                ],
            }
            for matrix in self.matrices
        ]
        return {"rows": self.rows, "cross_corpus": matrices}


def table(results: ResultSources = "results") -> ScoreTable:
    """Do what `parabench table` does. Give results, their files, or folders that hold them at any depth."""
    loaded = load_results(results)
    if all(result.score is None for result in loaded):
        raise ParabenchError("None of these results has a score: they ran without test labels.")
    for result in loaded:
        if result.score is None:
            say(f"Skipped {entry_name(result)} on {result.task}: it ran without test labels.", "yellow")
    return ScoreTable(boards(loaded), cross_corpus(loaded))


def _row(board: Board, standing: Standing) -> dict[str, Any]:
    entry, gap = standing.entry, standing.to_leader
    result = entry.result
    return {
        "task": board.result.task,
        "trained_on": list(result.trained_on),
        "method": result.method,
        "variant": result.variant,
        "metric": result.metric,
        **entry.scored.fields(),
        "seeds": entry.seeds,
        "sd": entry.sd,
        "depends_on_seed": entry.depends_on_seed,
        "deals": len(result.repeat_scores) or 1,
        "rank": standing.rank,
        "verdict": standing.verdict,
        "to_leader": gap and gap.value,
        "to_leader_interval": gap and gap.interval and list(gap.interval),
        "p": gap and gap.p,
        "n_clips": result.n_clips,
        "track": result.track,
        "seen_corpora": "not declared" if result.seen_corpora is None else list(result.seen_corpora),
        "remarks": [*corpus_marks(result), *method_marks(result)],
        "fingerprint": result.fingerprint,
    }


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    flat = {}
    for key, value in row.items():
        if key.endswith("interval"):
            flat[f"{key}_low"], flat[f"{key}_high"] = value or (None, None)
        elif isinstance(value, list):
            flat[key] = spreadsheet_text("; ".join(value))
        else:
            flat[key] = spreadsheet_text(value) if isinstance(value, str) else value
    return flat
