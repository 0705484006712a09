"""Intervals and paired comparisons, from a bootstrap over speakers."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from parabench.component import Record
from parabench.metrics import METRICS, tally

REPLICATES = 2000
_NORMAL_975 = 1.959964
_CELLS_AT_ONCE = 4_000_000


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

    def interval(self, score: float, metric: str) -> tuple[float, float]:
        """The 95% interval around `score`."""
        low, high = np.clip(self._widened(score, np.array(self.replicates), 0.05), *METRICS[metric].bounds)
        return float(low), float(high)

    def difference(self, other: "Bootstrap", value: float, comparisons: int = 1) -> Difference:
        """The interval of `value`, this score minus the other, Bonferroni-adjusted for `comparisons`."""
        paired = np.array(self.replicates) - np.array(other.replicates)
        low, high = self._widened(value, paired, 0.05 / comparisons)
        return Difference(value, (low, high), not low <= 0 <= high if self.unit == "speaker" else None)

    def _widened(self, estimate: float, replicates: np.ndarray, alpha: float) -> tuple[float, float]:
        # With few speakers, percentiles are too narrow twice over: resampling shrinks the variance,
        # and that variance is itself uncertain. Stretch them as a t interval stretches a z interval.
        from scipy.special import stdtrit

        freedom = max(self.groups - self.strata, 1)
        stretch = np.sqrt(self.groups / freedom) * stdtrit(freedom, 1 - alpha / 2) / _NORMAL_975
        below, above = np.percentile(replicates - estimate, [2.5, 97.5])
        return float(estimate + stretch * min(below, 0)), float(estimate + stretch * max(above, 0))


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
    pools = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    if len(pools) == len(first):
        pools = [np.arange(len(first))]
    # RandomState's stream is frozen, so results made under different numpy versions still pair up.
    random = np.random.RandomState(seed)
    chosen, step, replicates = METRICS[metric], max(1, _CELLS_AT_ONCE // len(truth)), []
    for done in range(0, REPLICATES, step):
        counts = np.zeros((min(step, REPLICATES - done), len(first)))
        for row in counts:
            for pool in pools:
                row[pool] = np.bincount(random.randint(len(pool), size=len(pool)), minlength=len(pool))
        replicates.append(chosen.formula(tally(chosen.source, truth, outputs, counts[:, member])))
    rounded = tuple(float(f"{value:.6g}") for value in np.concatenate(replicates))
    return Bootstrap(unit=unit, groups=len(first), strata=len(pools), replicates=rounded)
