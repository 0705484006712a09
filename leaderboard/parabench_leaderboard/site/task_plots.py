"""The plots of a task's page: the axis that its tables share, and score against cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import parabench as pb
from parabench_leaderboard.drawing import geometry
from parabench_leaderboard.drawing.geometry import Axis, Chart, Trace
from parabench_leaderboard.drawing.labels import Point, label_offsets
from parabench_leaderboard.ranking.boards import TaskBoard
from parabench_leaderboard.ranking.tasks import TaskBoards
from parabench_leaderboard.site.run_facts import cost_of


@dataclass(frozen=True)
class Pin:
    standing: pb.Standing
    place: Point
    label_offset: Point | None
    colour: int


@dataclass(frozen=True)
class CostPlot:
    chart: Chart
    pins: Sequence[Pin]
    hardware: Sequence[str]


def score_axis(task: TaskBoards, metric: pb.Metric) -> Axis:
    """Covers every interval, published figure and baseline of the task in this metric."""
    boards = [board for board in task.boards if board.metric.name == metric.name]
    entries = [standing.entry for board in boards for standing in board.standings]
    values = [end for entry in entries for end in entry.interval or (entry.score,)]
    baselines = [baseline for board in boards for baseline in (board.chance, board.shortcut)]
    if metric.name == task.metric.name:
        values += [figure.score for figure in task.quoted]
        baselines.append(task.chance)
    return geometry.linear_axis([*values, *(baseline.score for baseline in baselines if baseline)])


def cost_plot(task: TaskBoards, board: TaskBoard) -> CostPlot | None:
    timed = [(cost, each) for each in board.standings if (cost := cost_of(each.entry)) is not None]
    if len(timed) < 2:
        return None
    x = geometry.time_axis([cost for cost, _ in timed])
    y = geometry.linear_axis(standing.entry.score for _, standing in timed)

    # The frontier holds each entry that no quicker one beats.
    frontier: list[tuple[float, pb.Standing]] = []
    steps: list[Point] = []
    for cost, standing in sorted(timed, key=lambda pair: (pair[0], pair[1].rank)):
        if not frontier or standing.rank < frontier[-1][1].rank:
            frontier.append((cost, standing))
            place = geometry.log_seconds(cost)
            steps += [*((place, before) for _, before in steps[-1:]), (place, standing.entry.score)]
    places, scores = zip(*steps, (x.high, steps[-1][1]), strict=True)
    line = Trace("guide", geometry.line_path(x, y, places, scores))

    # Those on the frontier get the first choice of a place for their label.
    ordered = [*reversed(frontier), *(pair for pair in timed if pair not in frontier)]
    points = [(x.at(geometry.log_seconds(cost)), round(100 - y.at(each.entry.score), 2)) for cost, each in ordered]
    offsets = label_offsets(points, [str(standing.rank) for _, standing in ordered])
    # A method keeps its colour in all of the task's plots.
    methods = list(dict.fromkeys(each.entry.result.method for board in task.boards for each in board.standings))
    pins = [
        Pin(standing, point, offset, methods.index(standing.entry.result.method))
        for (_, standing), point, offset in zip(ordered, points, offsets, strict=True)
    ]
    results = [standing.entry.result for _, standing in timed]
    shown = {result.method for result in results}
    legend = [method if method in shown else "" for method in methods]
    chart = Chart(x, y, "Compute time (log scale)", board.metric.label, [line], legend)
    hardware = sorted({result.provenance.hardware or "unknown hardware" for result in results})
    # The first are drawn last, on top.
    return CostPlot(chart, pins[::-1], hardware)
