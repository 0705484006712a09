"""Axes and shapes for the templates to draw. Positions are percentages, so a plot stretches and its text does not."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

import parabench as pb

_FARTHEST = 1e100
_CHARACTERS_ON_A_SHORT_AXIS = 26
_TIME_TICKS = {
    0.1: "0.1 s",
    1: "1 s",
    10: "10 s",
    60: "1 min",
    600: "10 min",
    3600: "1 h",
    36000: "10 h",
    360000: "100 h",
}

type Values = Sequence[float] | np.ndarray


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @property
    def crowded(self) -> bool:
        """Whether its labels could touch where it is drawn short."""
        longest = max((len(label) for _, label in self.ticks), default=0)
        return len(self.ticks) * (longest + 1) > _CHARACTERS_ON_A_SHORT_AXIS

    def at(self, value: float) -> float:
        return round(100 * (min(max(value, self.low), self.high) - self.low) / (self.high - self.low), 2)

    def shares(self, values: Values) -> np.ndarray:
        return (np.clip(values, self.low, self.high) - self.low) / (self.high - self.low)


def linear_axis(values: Iterable[float], steps: int = 5) -> Axis:
    """From one round number to another, around all the values."""
    found = np.clip(list(values), -_FARTHEST, _FARTHEST)
    low, high = float(found.min()), float(found.max())
    if high - low <= 1e-6 * max(abs(high), 1e-6):
        margin = abs(high) / 10 if abs(high) > 1e-6 else 1
        low, high = (low - margin if low else 0), high + margin
    rough = (high - low) / steps
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough * 0.9)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return Axis(first * step, last * step, [(n * step, f"{n * step:g}") for n in range(first, last + 1)])


def label_axis(labels: Sequence[str], most: int = 13) -> Axis:
    """Places 0, 1, 2... for the labels, of which at most `most` are shown."""
    fitting = 2 * _CHARACTERS_ON_A_SHORT_AXIS // (max(map(len, labels)) + 2)
    every = math.ceil(len(labels) / max(min(most, fitting), 1))
    return Axis(-0.4, len(labels) - 0.6, list(enumerate(labels))[::every])


def log_seconds(seconds: float) -> float:
    return math.log10(max(seconds, min(_TIME_TICKS)))


def time_axis(seconds: Sequence[float]) -> Axis:
    """For `log_seconds`."""
    low, high = log_seconds(min(seconds)) - 0.25, log_seconds(max(seconds)) + 0.25
    ticks = [(log_seconds(value), label) for value, label in _TIME_TICKS.items()]
    low = min(low, max(place for place, _ in ticks if place <= low + 0.25) - 0.1)
    high = max(high, min((place for place, _ in ticks if place >= high - 0.25), default=high))
    return Axis(low, high, [(place, label) for place, label in ticks if low <= place <= high])


@dataclass(frozen=True)
class Trace:
    style: Literal["line", "faint", "guide", "dots", "cloud"]
    path: str
    """SVG path data in a square of side 1000."""
    colour: int = 0


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    x_label: str
    y_label: str
    traces: Sequence[Trace]
    legend: Sequence[str] = ()
    """The names of the colours, in order. An empty name skips its colour."""


@dataclass(frozen=True)
class StripRow:
    label: str
    value: float | None
    text: str
    others: Values = ()
    """Drawn faintly beside `value`: single folds, or speakers."""
    colour: int = 0
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Strips:
    """Labelled rows of dots on one axis."""

    axis: Axis
    label: str
    rows: Sequence[StripRow]
    legend: Sequence[str] = ()
    heading: str = ""
    """What the rows' labels are."""
    reference: float | None = None
    """Drawn as a dashed line through all rows: chance, or the score that the rows are compared with."""


def estimate_row(label: str, estimate: pb.Estimate, show: Callable[[float], str], colour: int = 0) -> StripRow:
    return StripRow(label, estimate.score, estimate.text(show), colour=colour, interval=estimate.interval)


def forest(rows: Sequence[StripRow], label: str, reference: float | None = None, legend: Iterable[str] = ()) -> Strips:
    """The rows on an axis that holds all their intervals, and the reference."""
    values = [value for row in rows for value in (row.value, *(row.interval or ())) if value is not None]
    axis = linear_axis(values if reference is None else [*values, reference], steps=4)
    return Strips(axis, label, rows, legend=list(legend), reference=reference)


def _points(x: Axis, y: Axis, xs: Values, ys: Values) -> list[str]:
    across, down = np.rint([1000 * x.shares(xs), 1000 - 1000 * y.shares(ys)]).astype(int).tolist()
    return [f"{left} {top}" for left, top in zip(across, down, strict=True)]


def line_path(x: Axis, y: Axis, xs: Values, ys: Values) -> str:
    return "M" + "L".join(_points(x, y, xs, ys))


def dots_path(x: Axis, y: Axis, xs: Values, ys: Values) -> str:
    """Each dot is a tiny stroke with a round cap, which is far smaller than an element per point."""
    return "".join(f"M{point}h.01" for point in dict.fromkeys(_points(x, y, xs, ys)))
