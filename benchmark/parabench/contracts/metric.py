"""The base class of metrics."""

import math
import warnings
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

type Resampler = Callable[[np.ndarray], np.ndarray]
"""From how often each group was drawn, (replicates, groups), to the metric's value in each replicate."""

METRICS: dict[str, Metric] = {}
"""By name: the built-in metrics, and those of the plugins that have been loaded."""


class Metric:
    """Turns true labels and outputs into one number. A subclass sets `name` and writes `value`."""

    name: str
    label: str = ""
    """How tables and plots call it. By default its name."""
    classification: bool = False
    """Whether it scores classes. Otherwise it scores numbers."""
    higher_is_better: bool = True
    bounds: tuple[float, float] = (-math.inf, math.inf)
    """The lowest and highest possible value. Intervals stay within them."""
    decimals: int = 3
    compares_clips: bool = False
    """Whether it holds one clip's output against another's, as a correlation or AUC does."""
    source: str | None = None
    """The entry of a result's totals from which it follows, if there is one."""

    def __init__(self) -> None:
        self.label = self.label or self.name

    def value(self, truth: np.ndarray, outputs: np.ndarray) -> float:
        """`truth` holds class indices, with `outputs` (clips, classes) scores; or both hold a number per clip."""
        raise NotImplementedError

    def value_or_nan(self, truth: np.ndarray, outputs: np.ndarray) -> float:
        """For a part of the test set, on which a metric may be undefined: it may hold a single class, say."""
        with warnings.catch_warnings(action="ignore"):
            try:
                return float(self.value(truth, outputs))
            except ValueError, ZeroDivisionError:
                return math.nan

    def resampler(self, truth: np.ndarray, outputs: np.ndarray, member: np.ndarray, groups: int) -> Resampler:
        """`member` gives each clip's group. Override this only for speed."""
        clips = np.arange(len(truth))

        def values(counts: np.ndarray) -> np.ndarray:
            drawn = (np.repeat(clips, row[member].astype(int)) for row in counts)
            return np.array([self.value_or_nan(truth[rows], outputs[rows]) for rows in drawn])

        return values

    def for_classes(self, classes: Sequence[str], positive_class: str) -> Self:
        """The metric as it applies to a task with these classes."""
        return self

    @classmethod
    def description(cls) -> str:
        """The first paragraph of the class's docstring, on one line."""
        return " ".join((cls.__doc__ or "").strip().split("\n\n")[0].split())

    def format(self, value: float) -> str:
        return f"{value:z.{self.decimals}f}"

    def format_difference(self, value: float) -> str:
        return f"{value:+.{self.decimals}f}" if value else self.format(0)
