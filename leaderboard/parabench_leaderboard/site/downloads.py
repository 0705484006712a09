"""The boards as CSV and JSON."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

import parabench as pb
from parabench_leaderboard.publishing.collection import stem
from parabench_leaderboard.ranking.boards import TaskBoard
from parabench_leaderboard.ranking.tasks import TaskBoards
from parabench_leaderboard.site.run_facts import cost_of, quoted_command

COLUMNS = (
    *("task", "origin", "method", "variant", "metric", "score", "interval_low", "interval_high", "interval_over"),
    *("rank", "verdict", "to_leader", "to_leader_low", "to_leader_high"),
    *("fingerprint", "track", "complete", "departures", "protocol", "synthetic", "n_clips"),
    *("cost_seconds", "hardware", "created", "command", "source", "caveat"),
    *("unit", "sd", "seeds", "deals", "trained_on", "models", "shortcut", "remarks"),
)
_AS_IN_THE_RESULT = (
    *("method", "variant", "metric", "fingerprint", "track"),
    *("complete", "protocol", "synthetic", "n_clips"),
)


def records(tasks: Sequence[TaskBoards]) -> list[dict[str, Any]]:
    """One per ranked entry and per published figure. `origin` tells them apart."""
    rows: list[dict[str, Any]] = []
    for task in tasks:
        found = [_measured(board, standing) for board in task.boards for standing in board.standings]
        for unit, figures in task.quoted_by_unit.items():
            found += [_quoted(figure) | {"metric": task.card.metric, "unit": unit} for figure in figures]
        rows += [row | {"task": task.name} for row in found]
    return [{column: row.get(column) for column in COLUMNS} for row in rows]


def _quoted(figure: pb.Quoted) -> dict[str, Any]:
    return {"origin": "quoted", "method": figure.system} | figure.model_dump(exclude={"system"})


def _measured(board: TaskBoard, standing: pb.Standing) -> dict[str, Any]:
    entry, gap = standing.entry, standing.to_leader
    result = entry.result
    row = {column: getattr(result, column) for column in _AS_IN_THE_RESULT}
    row |= zip(("interval_low", "interval_high"), entry.interval or (), strict=False)
    row |= zip(("to_leader_low", "to_leader_high"), (gap and gap.interval) or (), strict=False)
    return row | {
        "origin": "self-reported" if result.self_reported else "measured",
        "score": entry.score,
        "interval_over": pb.drawn_text(result).partition(" ")[2] or None,
        "rank": standing.rank,
        "verdict": standing.verdict,
        "to_leader": gap and gap.value,
        "departures": "; ".join(board.departures),
        "cost_seconds": cost_of(entry),
        "hardware": result.provenance.hardware,
        "created": result.provenance.created,
        "command": quoted_command(result),
        "source": f"results/{stem(result)}.json",
        "unit": result.card.unit,
        "sd": entry.sd,
        "seeds": entry.seeds,
        "deals": len(result.repeat_scores) or 1,
        "trained_on": "; ".join(result.trained_on),
        "models": "; ".join(result.provenance.models),
        "shortcut": board.shortcut and board.shortcut.score,
        "remarks": "; ".join([*pb.corpus_marks(result), *pb.method_marks(result)]),
    }


def as_json(rows: Sequence[dict[str, Any]]) -> str:
    return "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n"


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows([pb.spreadsheet_text(v) if isinstance(v, str) else v for v in row.values()] for row in rows)
    return text.getvalue()
