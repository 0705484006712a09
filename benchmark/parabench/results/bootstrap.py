"""Intervals and paired comparisons, from a bootstrap over speakers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, PositiveInt
lazy from scipy.special import stdtrit

from parabench.contracts.component import Record
from parabench.contracts.metrics import METRICS, tally

REPLICATES = 2000
_NORMAL_975 = 1.959964
_CELLS_AT_ONCE = 2_000_000
_MOST_GROUPS_TALLIED = 10_000


@dataclass(frozen=True)
class Difference:
    """One score minus another."""

    value: float
    interval: tuple[float, float] | None
    real: bool | None
    """Whether the interval excludes 0. None where no verdict can be given: there are no speaker ids."""


class Bootstrap(Record):
    """A score's replicates. Results with one fingerprint drew the same speakers, so theirs pair up."""

    unit: Literal["speaker", "clip"]
    groups: int = Field(ge=2)
    strata: int = Field(ge=1)
    replicates: tuple[float, ...] = Field(min_length=REPLICATES, max_length=REPLICATES)
    sizes: tuple[PositiveInt, ...] = ()
    """The groups in each stratum, if there are several."""
    evenness: float = Field(default=1.0, gt=0, le=1)
    """Where some groups weigh more in the score than others, they count as this share of their number (Kish)."""

    def interval(self, score: float, metric: str) -> tuple[float, float]:
        """The 95% interval around `score`."""
        low, high = np.clip(self._widened(score, np.array(self.replicates), 0.05), *METRICS[metric].bounds)
        return float(low), float(high)

    def difference(self, other: Bootstrap, value: float, comparisons: int = 1) -> Difference:
        """The interval of `value`, this score minus the other, Bonferroni-adjusted for `comparisons`."""
        paired = np.array(self.replicates) - np.array(other.replicates)
        low, high = self._widened(value, paired, 0.05 / comparisons)
        return Difference(value, (low, high), not low <= 0 <= high if self.unit == "speaker" else None)

    def _widened(self, estimate: float, replicates: np.ndarray, alpha: float) -> tuple[float, float]:
        # With few speakers, percentiles are too narrow twice over: resampling shrinks the variance,
        # and that variance is itself uncertain. Stretch them as a t interval stretches a z interval.
        # Classes weigh alike, so a small one brings most of the variance and few degrees of freedom (Welch).
        sizes = np.array(self.sizes or [self.groups], float)
        sizes = np.maximum(self.evenness * sizes, np.minimum(sizes, 2))
        shares = 1 / sizes
        shrinkage = (shares * (1 - shares)).sum() / shares.sum() or 1
        freedom = shares.sum() ** 2 / (shares**2 / np.maximum(sizes - 1, 1)).sum()
        stretch = stdtrit(max(freedom, 1), 1 - alpha / 2) / _NORMAL_975 / np.sqrt(shrinkage)
        # The short tail of skewed replicates errs most, so neither side is less than a normal one.
        normal = _NORMAL_975 * replicates.std()
        below, above = np.percentile(replicates - estimate, [2.5, 97.5])
        return float(estimate + stretch * min(below, -normal)), float(estimate + stretch * max(above, normal))


def resample(
    metric: str,
    truth: np.ndarray,
    outputs: np.ndarray,
    groups: np.ndarray,
    *,
    unit: Literal["speaker", "clip"],
    stratified: bool,
    seed: int,
) -> Bootstrap | None:
    """Draw `groups` with replacement, within each class if `stratified`. None if there is only one."""
    _, first, member = np.unique(groups, return_index=True, return_inverse=True)
    if len(first) < 2:
        return None
    strata = truth[first] if stratified else np.zeros(len(first))
    # In the order of their first groups, so that the draws do not depend on the order of the classes.
    pools = sorted((np.flatnonzero(strata == stratum) for stratum in np.unique(strata)), key=lambda pool: pool[0])
    if len(pools) == len(first):
        pools = [np.arange(len(first))]
    # RandomState's stream is frozen, so results made under different numpy versions still pair up.
    streams = [np.random.RandomState([seed, number]) for number in range(len(pools))]
    chosen, replicates = METRICS[metric], []
    width, totals = _totals_by_count(chosen.source, truth, outputs, member)
    step = max(1, _CELLS_AT_ONCE // width)
    for done in range(0, REPLICATES, step):
        counts = np.zeros((min(step, REPLICATES - done), len(first)))
        for pool, stream in zip(pools, streams, strict=True):
            counts[:, pool] = _draw(stream, len(counts), len(pool))
        replicates.append(chosen.formula(totals(counts)))
    rounded = tuple(float(f"{value:.6g}") for value in np.concatenate(replicates).tolist())
    sizes = tuple(map(len, pools)) if len(pools) > 1 else ()
    evenness = _evenness(metric, truth, member, pools)
    return Bootstrap(
        unit=unit, groups=len(first), strata=len(pools), replicates=rounded, sizes=sizes, evenness=evenness
    )


def _evenness(metric: str, truth: np.ndarray, member: np.ndarray, pools: list[np.ndarray]) -> float:
    classes_weigh_alike = METRICS[metric].classification and metric != "accuracy"
    weights = np.bincount(member, 1 / np.bincount(truth)[truth] if classes_weigh_alike else None)
    squared_shares = sum(((weights[pool] / weights[pool].sum()) ** 2).sum() for pool in pools)
    return float(f"{sum(1 / len(pool) for pool in pools) / squared_shares:.2g}")


def _draw(stream: np.random.RandomState, rows: int, size: int) -> np.ndarray:
    """Per row, how often each of `size` groups comes up in `size` draws."""
    draws = stream.randint(size, size=(rows, size)) + size * np.arange(rows)[:, None]
    return np.bincount(draws.ravel(), minlength=rows * size).reshape(rows, size)


def _totals_by_count(
    source: str, truth: np.ndarray, outputs: np.ndarray, member: np.ndarray
) -> tuple[int, Callable[[np.ndarray], np.ndarray]]:
    """The cells that one replicate takes, and a function from how often each group counts to the totals."""
    groups, cells = member.max() + 1, outputs[0].size ** 2
    if source == "ranking" or groups > _MOST_GROUPS_TALLIED or groups * cells > _CELLS_AT_ONCE:
        return max(len(truth), cells), lambda counts: tally(source, truth, outputs, counts[:, member])
    # These totals add up over speakers, so a replicate need not visit every clip.
    by_group = np.split(np.argsort(member), np.bincount(member).cumsum()[:-1])
    each = np.array([tally(source, truth[rows], outputs[rows]) for rows in by_group])
    return max(groups, cells), lambda counts: np.tensordot(counts, each, 1)
