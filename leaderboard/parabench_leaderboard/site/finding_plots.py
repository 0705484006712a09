"""The plots of what `parabench report` and `parabench audit` found."""

from collections.abc import Mapping

import parabench as pb
from parabench_leaderboard.drawing.geometry import StripRow, Strips, estimate_row, forest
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
        if shortcut.flagged:
            rows.append(estimate_row(f"{name} (beats chance)", shortcut, metric.format, _FLAGGED))
        else:
            rows.append(estimate_row(name, shortcut, metric.format, _PLAIN))
    return forest(rows, metric.label, found.chance)


def groups(result: pb.Result, findings: pb.Findings) -> dict[str, Strips]:
    """By column."""
    metric, rows = pb.metric_of(result), dict[str, list[StripRow]]()
    for group in findings.groups:
        size = counted(group.n_speakers, "speaker") if group.n_speakers else counted(group.n_clips, "clip")
        if not group.all_classes:
            size += ", lacks a class"
        rows.setdefault(group.column, []).append(estimate_row(f"{group.value} ({size})", group, metric.format))
    return {column: forest(found, metric.label, result.scored.score) for column, found in rows.items()}


def robustness(result: pb.Result, findings: pb.Findings) -> Strips:
    metric, rows = pb.metric_of(result), []
    for change in findings.robustness:
        difference = metric.format_difference(change.difference.score)
        if change.difference.interval:
            difference += f", {pb.span(change.difference.interval, metric, signs=True)}"
        text = f"{metric.format(change.score)} ({difference})"
        rows.append(StripRow(change.change, change.score, text, interval=change.interval))
    return forest(rows, metric.label, result.scored.score)


def learning_curve(result: pb.Result, findings: pb.Findings) -> Strips:
    metric = pb.metric_of(result)
    rows = [estimate_row(f"{point.fraction:.0%}", point, metric.format) for point in findings.learning_curve]
    return forest(rows, metric.label, result.scored.score)


def importances(result: pb.Result, findings: pb.Findings) -> Strips:
    largest = sorted(findings.importances, key=lambda each: -each.score)[:_MOST_FEATURES]
    rows = [StripRow(each.feature, each.score, f"{each.score:z.3f}", interval=each.interval) for each in largest]
    return forest(rows, "Loss of AUC" if result.card.classes else "Rise of RMSE", 0)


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
