"""The figures of a report's page. Each function gives none where the report has nothing to draw."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import parabench as pb
from parabench_leaderboard.drawing.geometry import (
    Chart,
    StripRow,
    Trace,
    dots_path,
    estimate_row,
    forest,
    line_path,
    linear_axis,
)
from parabench_leaderboard.reports.page import Figure

_MOST_FEATURES = 15


def roc(report: pb.Report) -> Iterator[Figure]:
    if report.roc.empty:
        return
    axis = linear_axis([0, 100])
    curve = line_path(axis, axis, 100 - report.roc["specificity"].to_numpy(), report.roc["sensitivity"].to_numpy())
    found = report.findings.metrics
    traces = [Trace("guide", line_path(axis, axis, [0, 100], [0, 100])), Trace("line", curve)]
    if "sensitivity" in found and "specificity" in found:
        point = dots_path(axis, axis, [100 - found["specificity"].score], [found["sensitivity"].score])
        traces.append(Trace("dots", point, 1))
    caption = f"For detecting `{report.findings.positive}`. The dot is where the method's own decisions lie."
    yield Figure(
        "ROC curve", Chart(axis, axis, "100 − specificity (%)", "sensitivity (%)", traces), caption, report.roc
    )


def calibration(report: pb.Report) -> Iterator[Figure]:
    if report.calibration.empty:
        return
    axis = linear_axis([0, 1])
    points = (axis, axis, report.calibration["probability"].to_numpy(), report.calibration["observed"].to_numpy())
    diagonal = Trace("guide", line_path(axis, axis, [0, 1], [0, 1]))
    traces = [diagonal, Trace("line", line_path(*points)), Trace("dots", dots_path(*points))]
    subject = report.findings.positive or "the predicted class"
    chart = Chart(axis, axis, f"probability given to {subject}", "share in which that was true", traces)
    caption = "A method whose probabilities can be read as risks follows the dashed line."
    yield Figure("Calibration", chart, caption, report.calibration)


def agreement(report: pb.Report) -> Iterator[Figure]:
    found = report.findings.metrics
    if "bias" not in found:
        return
    unit = report.result.card.unit
    pairs = (report.subjects if unit == "speaker" else report.clips)[["truth", "prediction"]].astype(float)
    means, errors = pairs.mean(axis=1).to_numpy(), (pairs["prediction"] - pairs["truth"]).to_numpy()
    levels = [found[name].score for name in ("lower_limit", "bias", "upper_limit")]
    x, y = linear_axis(means), linear_axis([*errors, *levels])
    guides = [Trace("guide", line_path(x, y, [x.low, x.high], [level, level])) for level in levels]
    traces = [*guides, Trace("cloud", dots_path(x, y, means, errors))]
    chart = Chart(x, y, "mean of truth and prediction", "prediction − truth", traces)
    caption = f"A Bland–Altman plot, with a dot per {unit}. The lines are the bias and the limits of agreement."
    yield Figure("Agreement", chart, caption, pairs)

    for name, title in {"mae": "Size of the error by range", "bias": "Bias by range"}.items():
        metric, rows = report.metric_by_name[name], []
        for label, score, low, high in report.errors[["range", name, f"{name}_low", f"{name}_high"]].to_numpy():
            estimate = pb.Estimate(score=score, interval=None if np.isnan(low) else (low, high))
            rows.append(estimate_row(label, estimate, metric.format))
        yield Figure(title, forest(rows, metric.label, 0), "The ranges are those of the true value.", report.errors)


def groups(report: pb.Report) -> Iterator[Figure]:
    metric, gaps = pb.metric_of(report.result), {gap.column: gap for gap in report.findings.gaps}
    for column in dict.fromkeys(group.column for group in report.findings.groups):
        own = [group for group in report.findings.groups if group.column == column]
        rows = [
            estimate_row(f"{g.value} ({g.n_speakers or g.n_clips})", g, metric.format, 0 if g.all_classes else 7)
            for g in own
        ]
        caption = f"Brackets count {'speakers' if own[0].n_speakers else 'clips'}. The dashed line is the whole score."
        if not all(group.all_classes for group in own):
            caption += " A grey group lacks a class, so its score cannot be compared."
        if gap := gaps.get(column):
            caption += f" The gap between `{gap.best}` and `{gap.worst}` is {gap.text(metric.format)}."
        plot = forest(rows, metric.label, report.result.score)
        yield Figure(f"By {column}", plot, caption, report.groups[report.groups["column"] == column])


def permutation(report: pb.Report) -> Iterator[Figure]:
    test, metric = report.permutation, pb.metric_of(report.result)
    if test is None:
        return
    scores = report.shuffled_scores[np.isfinite(report.shuffled_scores)]
    x = linear_axis([*scores, test.score])
    counts, edges = np.histogram(scores, bins=24, range=(x.low, x.high))
    y = linear_axis([0, int(counts.max())])
    steps = Trace("line", line_path(x, y, edges.repeat(2), np.pad(counts.repeat(2), 1)))
    mark = Trace("line", line_path(x, y, [test.score, test.score], [0, y.high]), 1)
    chart = Chart(x, y, metric.label, "shuffles", [steps, mark], ["shuffled labels", "true labels"])
    caption = f"{test.count:,} shuffles {test.shuffled}; p = {test.p:.2g}. Each score is of one deal of the speakers."
    yield Figure("On shuffled labels", chart, caption, pd.DataFrame({"score": report.shuffled_scores}))


def robustness(report: pb.Report) -> Iterator[Figure]:
    if not report.findings.robustness:
        return
    metric, own = pb.metric_of(report.result), report.findings.metrics[report.result.metric]
    rows = [estimate_row("as it is", own, metric.format)]
    for each in report.findings.robustness:
        rows.append(estimate_row(each.change, each, metric.format, colour=int(each.difference.excludes_zero)))
    plot = forest(rows, metric.label, own.score, ["no clear difference", "clearly different"])
    caption = "The models were trained on the audio as it is. Only the test audio was changed."
    yield Figure("On changed audio", plot, caption, report.robustness)


def learning_curve(report: pb.Report) -> Iterator[Figure]:
    if not report.findings.learning_curve:
        return
    points: dict[float, pb.Estimate] = {100 * point.fraction: point for point in report.findings.learning_curve}
    points.setdefault(100, report.findings.metrics[report.result.metric])
    shares, scores = list(points), [point.score for point in points.values()]
    x = linear_axis([0, 100])
    y = linear_axis([*scores, *(end for point in points.values() for end in point.interval or ())])
    bars = [Trace("guide", line_path(x, y, [at, at], point.interval)) for at, point in points.items() if point.interval]
    traces = [*bars, Trace("line", line_path(x, y, shares, scores)), Trace("dots", dots_path(x, y, shares, scores))]
    chart = Chart(x, y, "share of the training side (%)", pb.metric_of(report.result).label, traces)
    caption = "The test clips stay the same. Dashes are 95% intervals. If it still rises, more speakers would help."
    yield Figure("Learning curve", chart, caption, report.learning_curve)


def importances(report: pb.Report) -> Iterator[Figure]:
    leading = report.findings.importances[:_MOST_FEATURES]
    if not leading:
        return
    rows = [
        StripRow(each.feature, each.score, f"{each.score:z.4f}  {each.direction}", interval=each.interval)
        for each in leading
    ]
    label = "loss in AUC" if report.result.card.classes else "rise in RMSE"
    caption = (
        "What the held-out score loses when one feature is shuffled, and what a higher value makes the model predict. "
        "Features that carry the same information stand in for each other, so each of them seems to matter less."
    )
    yield Figure("Features that matter", forest(rows, label, 0), caption, report.importances)
