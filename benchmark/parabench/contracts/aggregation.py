"""The eleven aggregations of frames over time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import AfterValidator, Field

from parabench.contracts.component import CommaList

Aggregation = Literal["mean", "median", "std", "skew", "kurtosis", "min", "max", "p1", "p25", "p75", "p99"]
AGGREGATIONS: tuple[Aggregation, ...] = get_args(Aggregation)
Aggregations = Annotated[
    CommaList[Aggregation], Field(min_length=1), AfterValidator(lambda names: tuple(dict.fromkeys(names)))
]
"""The type of an option that lists aggregations."""

_QUANTILES = {"min": 0.0, "p1": 0.01, "p25": 0.25, "median": 0.5, "p75": 0.75, "p99": 0.99, "max": 1.0}
_MOMENTS = {"mean": 1, "std": 2, "skew": 3, "kurtosis": 4}
_CELLS_AT_ONCE = 1 << 20
"""Bounds the working copies, which for an hour of frames would take gigabytes."""


@dataclass(frozen=True)
class FrameSummary:
    """What the aggregations need of a stretch of frames. Stretches add up, so a long clip comes in windows.

    `std` divides by n, `kurtosis` is the excess, and percentiles interpolate linearly. Where a
    dimension is constant, as it is over one frame, its skew and kurtosis are 0.
    """

    count: float
    mean: np.ndarray
    central: Sequence[np.ndarray] = ()
    """Sums of the 2nd, 3rd and 4th powers of the deviations from the mean, as far as needed."""
    frames: Sequence[np.ndarray] = ()
    """The frames themselves, kept only for percentiles."""

    @staticmethod
    def needs(aggregations: Iterable[str]) -> tuple[int, bool]:
        """The highest power that these aggregations need, and whether they need the frames."""
        names = list(aggregations)
        return max(_MOMENTS.get(name, 1) for name in names), any(name in _QUANTILES for name in names)

    @classmethod
    def of(cls, frames: np.ndarray, aggregations: Iterable[str]) -> FrameSummary:
        """Summarise (time, dimensions) frames."""
        highest, keep = cls.needs(aggregations)
        step = max(1, _CELLS_AT_ONCE // max(1, frames.shape[1]))
        return cls.join(cls._of(frames[at : at + step], highest, keep) for at in range(0, max(1, len(frames)), step))

    @classmethod
    def _of(cls, frames: np.ndarray, highest: int, keep: bool) -> FrameSummary:
        central = []
        with np.errstate(invalid="ignore"):
            mean = frames.sum(axis=0, dtype=np.float64) / max(1, len(frames))
            if highest > 1:
                deviations = frames - mean
                central = [np.einsum("td,td->d", deviations, deviations)]
            if highest > 2:
                squares = deviations * deviations
                central += [np.einsum("td,td->d", squares, other) for other in (deviations, squares)[: highest - 2]]
        return cls(len(frames), mean, central, [frames] if keep else [])

    def __add__(self, other: FrameSummary) -> FrameSummary:
        count = self.count + other.count
        if not (self.count and other.count):
            return self if self.count else other
        mean = (self.count * self.mean.astype(float) + other.count * other.mean.astype(float)) / count
        central = [a + b for a, b in zip(self._about(mean), other._about(mean), strict=True)]
        return FrameSummary(count, mean, central, [*self.frames, *other.frames])

    def _about(self, centre: np.ndarray) -> list[np.ndarray]:
        shift, n = self.mean - centre, self.count
        s2, s3, s4 = (*self.central, 0, 0, 0)[:3]
        return [
            s2 + n * shift**2,
            s3 + 3 * shift * s2 + n * shift**3,
            s4 + 4 * shift * s3 + 6 * shift**2 * s2 + n * shift**4,
        ][: len(self.central)]

    @staticmethod
    def join(summaries: Iterable[FrameSummary]) -> FrameSummary:
        return reduce(FrameSummary.__add__, summaries)

    def aggregate(self, aggregations: Sequence[str]) -> dict[str, np.ndarray]:
        """One float32 vector per aggregation."""
        values = self._quantiles([name for name in aggregations if name in _QUANTILES])
        values |= {name: self._moment(_MOMENTS[name]) for name in aggregations if name in _MOMENTS}
        # A median or a skew would hide frames that hold NaN. The mean does not.
        sound = np.isfinite(self.mean)
        return {name: np.where(sound, values[name], np.nan).astype(np.float32) for name in aggregations}

    def _moment(self, order: int) -> np.ndarray:
        if order == 1:
            return self.mean
        std = np.sqrt(self.central[0] / self.count, dtype=np.float64)
        if order == 2:
            return std
        varies = std > 1e-6 * np.abs(self.mean) + 1e-30
        standardised = self.central[order - 2] / self.count / np.where(varies, std, 1) ** order
        if order == 4:
            standardised = standardised - 3
        return np.where(varies, standardised, 0)

    def _quantiles(self, names: Sequence[str]) -> dict[str, np.ndarray]:
        if not names:
            return {}
        count, width = sum(map(len, self.frames)), len(self.mean)
        below, share = np.divmod(np.array([_QUANTILES[name] for name in names]) * (count - 1), 1)
        below, step = below.astype(int), max(16, _CELLS_AT_ONCE // count)
        values = np.empty((width, len(names)))
        for at in range(0, width, step):
            # One sort serves every percentile, and it is fastest along contiguous rows.
            ordered = np.empty((min(step, width - at), count), np.float32)
            np.concatenate([frames[:, at : at + step].T for frames in self.frames], axis=1, out=ordered)
            ordered.sort(axis=1)
            low, high = ordered[:, below], ordered[:, np.minimum(below + 1, count - 1)]
            with np.errstate(invalid="ignore"):
                values[at : at + step] = low + share * (high - low)
        return dict(zip(names, values.T, strict=True))
