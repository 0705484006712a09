"""The boards as CSV, JSON and LaTeX."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from typing import Any

import parabench as pb
from parabench_leaderboard.drawing.wording import as_quoted, quoted_command, score_of, span
from parabench_leaderboard.publishing.collection import stem
from parabench_leaderboard.ranking.overview import Matrix
from parabench_leaderboard.ranking.standings import Board, Standing, TaskBoards

COLUMNS = (
    *("task", "origin", "method", "variant", "metric", "score", "interval_low", "interval_high", "interval_over"),
    *("rank", "verdict", "to_leader", "to_leader_low", "to_leader_high"),
    *("fingerprint", "track", "complete", "departures", "protocol", "synthetic", "n_clips"),
    *("cost_seconds", "hardware", "created", "command", "source", "caveat"),
)

_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)
_LATEX_MARKS = r"Bold: best. $\dagger$: tied with the best (paired bootstrap over speakers). $\ddagger$: self-reported."
_LATEX_PREAMBLE = "% Needs \\usepackage{booktabs}.\n"


def records(tasks: Sequence[TaskBoards]) -> list[dict[str, Any]]:
    """One per ranked entry and per published figure. `origin` tells them apart."""
    rows: list[dict[str, Any]] = []
    for task in tasks:
        rows += [_measured(board, standing) for board in task.boards for standing in board.standings]
        about = {"task": task.name, "origin": "quoted", "metric": task.card.metric}
        rows += [
            about | {"method": figure.system, "score": figure.score, "source": figure.source, "caveat": figure.caveat}
            for figure in task.quoted
        ]
    return [{column: row.get(column) for column in COLUMNS} for row in rows]


def _measured(board: Board, standing: Standing) -> dict[str, Any]:
    result, gap = standing.result, standing.to_leader
    row = {column: getattr(result, column) for column in COLUMNS if column in pb.Result.model_fields}
    row |= result.provenance.model_dump(include={"cost_seconds", "hardware", "created"})
    row |= zip(("interval_low", "interval_high"), result.interval or (), strict=False)
    row |= zip(("to_leader_low", "to_leader_high"), (gap and gap.interval) or (), strict=False)
    return row | {
        "origin": "self-reported" if result.self_reported else "measured",
        "interval_over": result.bootstrap and f"{result.bootstrap.unit}s",
        "rank": standing.rank,
        "verdict": standing.verdict,
        "to_leader": gap and gap.value,
        "departures": "; ".join(board.departures),
        "command": quoted_command(result),
        "source": f"results/{stem(result)}.json",
    }


def as_json(rows: Sequence[dict[str, Any]]) -> str:
    return "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n"


def as_csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    writer.writerows([pb.spreadsheet_text(v) if isinstance(v, str) else v for v in row.values()] for row in rows)
    return text.getvalue()


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_ESCAPES)


def overview_latex(matrices: Sequence[Matrix]) -> str:
    tables = []
    for matrix in matrices:
        boards = [column.board for column in matrix.columns]
        names = [latex_text(column.task.name) + "$^*$" * (not column.board.standard) for column in matrix.columns]
        header = [["Method", *names], ["", *(_latex_metric(board.metric) for board in boards)]]
        body = [
            [_latex_entry(row.method, row.variant), *(_latex_score(cell) if cell else "--" for cell in row.cells)]
            for row in matrix.rows
        ]
        caption = f"{matrix.title}. {matrix.explanation} {_LATEX_MARKS}"
        caption += " $*$: an incomplete copy or another protocol." * any(not board.standard for board in boards)
        tables.append(_latex_table(caption, "r" * len(boards), header, body))
    return _LATEX_PREAMBLE + "\n".join(tables)


def task_latex(task: TaskBoards) -> str:
    return _LATEX_PREAMBLE + "\n".join(_task_tables(task))


def _task_tables(task: TaskBoards) -> Iterator[str]:
    title = latex_text(task.card.title)
    for board in task.boards:
        over_clips = board.leader.bootstrap and board.leader.bootstrap.unit == "clip"
        caption = f"{title}{' (synthetic audio, not speech)' * board.leader.synthetic}. {latex_text(board.title)}. "
        caption += "Intervals are over clips, and far too narrow. " * bool(over_clips) + _LATEX_MARKS
        body = [
            [_latex_entry(*standing.entry), _latex_score(standing), span(standing.result.interval, board.metric)]
            for standing in board.standings
        ]
        yield _latex_table(caption, "rc", [["Method", _latex_metric(board.metric), r"95\% interval"]], body)
    if task.quoted:
        body = [
            [latex_text(each.system), as_quoted(each.score, task.metric), latex_text(f"{each.source}. {each.caveat}")]
            for each in task.quoted
        ]
        header = [["System", _latex_metric(task.metric), "Source"]]
        yield _latex_table(
            f"{title}. Quoted figures, which parabench did not measure.", r"rp{0.45\linewidth}", header, body
        )


def _latex_entry(method: str, variant: str) -> str:
    return latex_text(method) + rf" {{\scriptsize {latex_text(variant)}}}" * bool(variant)


def _latex_metric(metric: pb.Metric) -> str:
    return metric.label + (r" $\uparrow$" if metric.higher_is_better else r" $\downarrow$")


def _latex_score(standing: Standing) -> str:
    text = pb.METRICS[standing.result.metric].format(score_of(standing.result))
    marks = r"\dagger" * (standing.verdict == "tied") + r"\ddagger" * standing.result.self_reported
    return (rf"\textbf{{{text}}}" if standing.rank == 1 else text) + f"$^{{{marks}}}$" * bool(marks)


def _latex_table(caption: str, columns: str, header: Sequence[list[str]], body: Sequence[list[str]]) -> str:
    def lines(rows: Sequence[list[str]]) -> list[str]:
        return [" & ".join(row) + r" \\" for row in rows]

    opening = [r"\begin{table*}", r"\centering\small", rf"\caption{{{caption}}}"]
    opening += [rf"\begin{{tabular}}{{p{{0.36\linewidth}}{columns}}}", r"\toprule"]
    closing = [r"\bottomrule", r"\end{tabular}", r"\end{table*}", ""]
    return "\n".join([*opening, *lines(header), r"\midrule", *lines(body), *closing])
