"""The plots of what `parabench report` and `parabench audit` found."""

from collections.abc import Mapping, Sequence

import parabench as pb
from parabench_leaderboard.drawing import geometry
from parabench_leaderboard.drawing.geometry import StripRow, Strips
from parabench_leaderboard.drawing.wording import counted

_MOST_FEATURES = 10
_SHORTCUT_NAMES = {"channel": "recording channel", "all": "all four together"}
_MEASURES = {
    "sensitivity": ("Sensitivity", 1),
    "specificity": ("Specificity", 1),
    "ppv": ("Positive predictive value", 1),
    "npv": ("Negative predictive value", 1),
    "brier": ("Brier score", 3),
    "calibration_error": ("Calibration error", 3),
    "bias": ("Bias", 2),
    "lower_limit": ("Lower limit of agreement", 2),
    "upper_limit": ("Upper limit of agreement", 2),
}
"""The label and decimals of each measure that is not a metric."""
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
        if not group.all_classes:
            size += ", lacks a class"
        rows.setdefault(group.column, []).append(_row(f"{group.value} ({size})", group, group.text(metric.format)))
    return {column: _strips(found, metric.label, result.scored.score) for column, found in rows.items()}


def robustness(result: pb.Result, findings: pb.Findings) -> Strips:
    metric, rows = pb.metric_of(result), []
    for change in findings.robustness:
        difference = metric.format_difference(change.difference.score)
        if change.difference.interval:
            difference += f", {pb.span(change.difference.interval, metric, signs=True)}"
        rows.append(_row(change.change, change, f"{metric.format(change.score)} ({difference})"))
    return _strips(rows, metric.label, result.scored.score)


def learning_curve(result: pb.Result, findings: pb.Findings) -> Strips:
    metric = pb.metric_of(result)
    rows = [_row(f"{point.fraction:.0%}", point, point.text(metric.format)) for point in findings.learning_curve]
    return _strips(rows, metric.label, result.scored.score)


def importances(result: pb.Result, findings: pb.Findings) -> Strips:
    largest = sorted(findings.importances, key=lambda each: -each.score)[:_MOST_FEATURES]
    rows = [_row(each.feature, each, f"{each.score:.3f}") for each in largest]
    return _strips(rows, "Loss of AUC" if result.card.classes else "Rise of RMSE", 0)


def measures(result: pb.Result, found: Mapping[str, pb.Estimate]) -> list[tuple[str, str, str]]:
    """Each one's label, score and interval, as text."""
    shown = []
    for name, estimate in found.items():
        if name == result.metric or name in result.metrics:
            metric = pb.metric_of(result, name)
            label, decimals = metric.label, metric.decimals
        elif name.startswith("recall:"):
            label, decimals = f"Recall of {name.removeprefix('recall:')}", 1
        else:
            label, decimals = _MEASURES.get(name, (name, 3))
        interval = " to ".join(f"{end:.{decimals}f}" for end in estimate.interval or ())
        shown.append((label, f"{estimate.score:.{decimals}f}", interval))
    return shown


def _row(label: str, estimate: pb.Estimate, text: str, colour: int = 0) -> StripRow:
    return StripRow(label, estimate.score, text, colour=colour, interval=estimate.interval)


def _strips(rows: Sequence[StripRow], label: str, reference: float) -> Strips:
    values = (end for row in rows for end in (row.value, *(row.interval or ())) if end is not None)
    return Strips(geometry.linear_axis([reference, *values]), label, rows, reference=reference)
