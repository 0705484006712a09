"""The plots of what `parabench report` and `parabench audit` found."""

from collections.abc import Iterable, Sequence

import parabench as pb
from parabench_leaderboard.drawing import geometry
from parabench_leaderboard.drawing.geometry import StripRow, Strips
from parabench_leaderboard.drawing.wording import counted, score_of, signed, span

_MOST_FEATURES = 10
_SHORTCUT_NAMES = {"channel": "recording channel", "all": "all four together"}
_FLAGGED, _PLAIN = 1, 7
"""Colours."""


def audit(result: pb.Result) -> Strips | None:
    if not (result.findings and result.findings.audit):
        return None
    found, metric = result.findings.audit, pb.metric_of(result)
    rows = []
    for shortcut in found.shortcuts:
        name = _SHORTCUT_NAMES.get(shortcut.name, shortcut.name.replace("column:", "column "))
        text = shortcut.text(metric.format)
        if shortcut.flagged:
            rows.append(_row(f"{name} (beats chance)", shortcut, text, _FLAGGED))
        else:
            rows.append(_row(name, shortcut, text, _PLAIN))
    return _strips(rows, metric.label, found.chance)


def groups(result: pb.Result, findings: pb.Findings) -> dict[str, Strips]:
    """By column."""
    metric, rows = pb.metric_of(result), dict[str, list[StripRow]]()
    for group in findings.groups:
        size = counted(group.n_speakers, "speaker") if group.n_speakers else counted(group.n_clips, "clip")
        rows.setdefault(group.column, []).append(_row(f"{group.value} ({size})", group, group.text(metric.format)))
    return {column: _strips(found, metric.label, score_of(result)) for column, found in rows.items()}


def robustness(result: pb.Result, findings: pb.Findings) -> Strips:
    metric, rows = pb.metric_of(result), []
    for change in findings.robustness:
        difference = signed(change.difference.score, metric)
        if change.difference.interval:
            difference += f", {span(change.difference.interval, metric, signs=True)}"
        rows.append(_row(change.change, change, f"{metric.format(change.score)} ({difference})"))
    return _strips(rows, metric.label, score_of(result))


def learning_curve(result: pb.Result, findings: pb.Findings) -> Strips:
    metric = pb.metric_of(result)
    rows = [_row(f"{point.fraction:.0%}", point, point.text(metric.format)) for point in findings.learning_curve]
    return _strips(rows, metric.label, score_of(result))


def importances(result: pb.Result, findings: pb.Findings) -> Strips:
    largest = sorted(findings.importances, key=lambda each: -each.score)[:_MOST_FEATURES]
    rows = [_row(each.feature, each, f"{each.score:.3f}") for each in largest]
    return _strips(rows, "Loss of AUC" if result.card.classes else "Rise of RMSE", 0)


def _row(label: str, estimate: pb.Estimate, text: str, colour: int = 0) -> StripRow:
    return StripRow(label, estimate.score, text, colour=colour, interval=estimate.interval)


def _strips(rows: Sequence[StripRow], label: str, reference: float) -> Strips:
    values: Iterable[float] = (end for row in rows for end in (row.value, *(row.interval or ())) if end is not None)
    return Strips(geometry.linear_axis([reference, *values]), label, rows, reference=reference)
