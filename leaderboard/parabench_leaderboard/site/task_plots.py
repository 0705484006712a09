"""The plots of a task's page: the axis that its tables share, and score against cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import parabench as pb
from parabench_leaderboard.drawing import geometry
from parabench_leaderboard.drawing.geometry import Axis, Chart, Trace
from parabench_leaderboard.drawing.wording import score_of
from parabench_leaderboard.ranking.standings import Board, Standing, TaskBoards


@dataclass(frozen=True)
class Pin:
    standing: Standing
    x: float
    y: float
    colour: int


@dataclass(frozen=True)
class CostPlot:
    chart: Chart
    pins: Sequence[Pin]
    hardware: Sequence[str]


def score_axis(task: TaskBoards, metric: pb.Metric) -> Axis:
    """Covers every interval, published figure and chance level of the task in this metric."""
    boards = [board for board in task.boards if board.metric == metric]
    results = [standing.result for board in boards for standing in board.standings]
    values = [end for result in results for end in result.interval or (score_of(result),)]
    chances = [board.chance for board in boards]
    if metric == task.metric:
        values += [figure.score for figure in task.quoted]
        chances.append(task.chance)
    return geometry.linear_axis([*values, *(chance[0] for chance in chances if chance)])


def cost_plot(task: TaskBoards, board: Board) -> CostPlot | None:
    timed = [(cost, each) for each in board.standings if (cost := each.result.provenance.cost_seconds) is not None]
    if len(timed) < 2:
        return None
    timed.sort(key=lambda pair: (pair[0], pair[1].rank))
    x = geometry.time_axis([cost for cost, _ in timed])
    y = geometry.linear_axis(score_of(standing.result) for _, standing in timed)
    # A method keeps its colour in all of the task's plots.
    methods = list(dict.fromkeys(standing.result.method for each in task.boards for standing in each.standings))
    pins, steps, best = [], list[tuple[float, float]](), len(board.standings) + 1
    for cost, standing in timed:
        place, score = geometry.log_seconds(cost), score_of(standing.result)
        pins.append(Pin(standing, x.at(place), round(100 - y.at(score), 2), methods.index(standing.result.method)))
        if standing.rank < best:
            steps += [*((place, before) for _, before in steps[-1:]), (place, score)]
            best = standing.rank
    places, scores = zip(*steps, (x.high, steps[-1][1]), strict=True)
    frontier = Trace("guide", geometry.line_path(x, y, places, scores))
    shown = {standing.result.method for _, standing in timed}
    legend = [method if method in shown else "" for method in methods]
    chart = Chart(x, y, "Compute time (log scale)", board.metric.label, [frontier], legend)
    hardware = sorted({standing.result.provenance.hardware or "unknown hardware" for _, standing in timed})
    # The best are drawn last, on top.
    return CostPlot(chart, sorted(pins, key=lambda pin: -pin.standing.rank), hardware)
