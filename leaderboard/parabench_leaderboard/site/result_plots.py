"""The plots of a result's page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

import parabench as pb
from parabench_leaderboard.drawing import geometry
from parabench_leaderboard.drawing.geometry import Chart, StripRow, Strips, Trace
from parabench_leaderboard.drawing.wording import counted

_LONGEST_TICK_LABEL = 5
_MOST_MARKED_POINTS = 30
_VALUE_BANDS = 4


@dataclass(frozen=True)
class MethodFigure:
    title: str
    caption: str
    plots: Sequence[tuple[str, Chart | Strips]]
    """One for all folds where they share their x values, or else one per fold, by its name."""


def scatter(result: pb.Result) -> Chart | None:
    if result.card.classes or not result.details:
        return None
    truth, predicted = np.array(result.details.truth), np.array(result.details.predicted)
    axis = geometry.linear_axis([truth.min(), truth.max(), predicted.min(), predicted.max()])
    ends = (axis.low, axis.high)
    traces = [
        Trace("guide", geometry.line_path(axis, axis, ends, ends)),
        Trace("cloud", geometry.dots_path(axis, axis, truth, predicted)),
    ]
    return Chart(axis, axis, "True value", "Predicted value", traces)


def spread(result: pb.Result, entry: pb.Entry) -> Strips | None:
    """The score over those of single seeds, deals, folds and speakers."""
    metric, score = result.scored.metric, result.scored.score
    # A speaker with a single scored unit is only right or wrong.
    by_speaker = result.details and result.card.unit == "clip" and not result.speakers_unchecked
    groups = {
        "seed": entry.scored.seed_scores if any(run is result for run in entry.runs) else (),
        "deal": result.repeat_scores,
        "fold": [fold.score for fold in result.folds if fold.score is not None],
        "speaker": list(result.details.speaker_scores.values()) if result.details and by_speaker else (),
    }
    rows = [
        StripRow(counted(len(scores), name), None, pb.span((min(scores), max(scores)), metric), scores)
        for name, scores in groups.items()
        if len(scores) > 1
    ]
    if not rows:
        return None
    axis = geometry.linear_axis([score, *(result.interval or ()), *(value for row in rows for value in row.others)])
    own = StripRow("This run", score, metric.format(score), interval=result.interval)
    return Strips(axis, metric.label, [own, *rows])


def feature_map(result: pb.Result) -> Chart | None:
    if not (result.details and result.details.embedding):
        return None
    points, truth = np.array(result.details.embedding), np.array(result.details.truth)
    if result.card.classes:
        members = {name: truth == name for name in result.card.classes}
    else:
        edges = np.unique(np.quantile(truth, np.linspace(0, 1, _VALUE_BANDS + 1)[1:-1]))
        bands = np.digitize(truth, edges)
        masks = [bands == band for band in np.unique(bands)]
        members = {f"{truth[mask].min():.3g} to {truth[mask].max():.3g}": mask for mask in masks}
    x, y = (geometry.linear_axis(column, steps=20) for column in points.T)
    x, y = geometry.Axis(x.low, x.high, ()), geometry.Axis(y.low, y.high, ())
    traces = [
        Trace("cloud", geometry.dots_path(x, y, points[mask, 0], points[mask, 1]), colour)
        for colour, mask in enumerate(members.values())
    ]
    return Chart(x, y, "", "", traces, list(members))


def method_figures(result: pb.Result) -> list[MethodFigure]:
    """Those of the first deal."""
    by_title: dict[str, list[tuple[str, pb.Figure]]] = {}
    for fold in result.folds:
        for figure in fold.figures if fold.repeat == 0 else ():
            if figure.x and figure.series:
                by_title.setdefault(figure.title, []).append((fold.name, figure))
    found = []
    for title, named in by_title.items():
        figures = [figure for _, figure in named]
        if len({(figure.x, tuple(figure.series)) for figure in figures}) == 1:
            caption = f"The mean of {len(figures)} folds; each fold is drawn faintly." if len(figures) > 1 else ""
            found.append(MethodFigure(title, caption, [("", _draw(figures))]))
        else:
            plots = [(name, _draw([figure])) for name, figure in named]
            found.append(MethodFigure(title, f"The folds differ. This is fold {named[0][0]}.", plots))
    return found


def _draw(figures: Sequence[pb.Figure]) -> Chart | Strips:
    """Figures with the same x values and series, as their mean. Long labels get a row each."""
    first = figures[0]
    series = {name: np.array([figure.series[name] for figure in figures]) for name in first.series}
    axis = geometry.linear_axis(end for folds in series.values() for end in (folds.min(), folds.max()))
    legend = list(series) if len(series) > 1 else []
    if first.kind == "bars" or max(map(len, first.x)) > _LONGEST_TICK_LABEL:
        decimals = 1 if axis.high - axis.low > 5 else 3
        rows = []
        for place, label in enumerate(first.x):
            for colour, folds in enumerate(series.values()):
                mean, each = float(folds[:, place].mean()), folds[:, place] if len(folds) > 1 else ()
                rows.append(StripRow("" if colour else label, mean, f"{mean:.{decimals}f}", each, colour))
        return Strips(axis, first.y_label, rows, legend, first.x_label)
    x, places, traces = geometry.label_axis(first.x), np.arange(len(first.x)), []
    for colour, folds in enumerate(series.values()):
        if len(folds) > 1:
            traces.append(Trace("faint", "".join(geometry.line_path(x, axis, places, each) for each in folds), colour))
        traces.append(Trace("line", geometry.line_path(x, axis, places, folds.mean(0)), colour))
        if len(places) <= _MOST_MARKED_POINTS:
            traces.append(Trace("dots", geometry.dots_path(x, axis, places, folds.mean(0)), colour))
    return Chart(x, axis, first.x_label, first.y_label, traces, legend)
