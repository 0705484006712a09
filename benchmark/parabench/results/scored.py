"""A score with its uncertainty: its interval, and its paired difference from another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
lazy from scipy.special import stdtr, stdtrit

from parabench.contracts.metrics import Metric
from parabench.results.bootstrap import Bootstrap

ALPHA = 0.05
_NORMAL_975 = 1.959964


@dataclass(frozen=True)
class Difference:
    """One score minus another."""

    value: float
    interval: tuple[float, float] | None
    real: bool | None
    """Whether the interval excludes 0. None where no verdict can be given: there are no speaker ids."""
    p: float | None = None
    """Adjusted as the interval is, so it is below 0.05 exactly where the difference is `real`."""


@dataclass(frozen=True)
class Scored:
    """A score, and all that its uncertainty follows from."""

    metric: Metric
    score: float
    bootstrap: Bootstrap | None
    repeat_scores: tuple[float, ...] = ()
    """The score of each deal of the speakers into folds."""
    seed_scores: tuple[float, ...] = ()

    @classmethod
    def over_seeds(cls, runs: Sequence[Self]) -> Self:
        """The mean of runs that differ in their seed alone."""
        first, scores = runs[0], tuple(run.score for run in runs)
        if len(runs) == 1:
            return first
        bootstrap = None
        if drawn := [run.bootstrap for run in runs if run.bootstrap]:
            replicates = np.mean([each.replicates for each in drawn], axis=0)
            bootstrap = drawn[0].model_copy(update={"replicates": tuple(replicates.tolist())})
        per_deal = np.mean([run.repeat_scores or (run.score,) for run in runs], axis=0)
        return cls(first.metric, float(np.mean(scores)), bootstrap, tuple(per_deal.tolist()), scores)

    @cached_property
    def interval(self) -> tuple[float, float] | None:
        """The 95% interval. It covers the choice of test speakers, the deals and the seeds."""
        if self.bootstrap is None:
            return None
        error = _standard_error(self.bootstrap, self._deviations, [self.repeat_scores, self.seed_scores])
        low, high = error.interval(self.score, ALPHA)
        ends = [low, high, *self.repeat_scores, *self.seed_scores]
        if decisions := self.bootstrap.decisions:
            # A metric that the replicates underrate is also underrated by the test set, as CCC is with few speakers.
            bias = float(self._deviations.mean())
            ends += [low - bias, high - bias]
            ends += self._ends_near_bounds(low, high, decisions)
        low, high = np.clip([min(ends), max(ends)], *self.metric.bounds).tolist()
        return low, high

    def minus(self, other: Scored, comparisons: int = 1) -> Difference:
        """The paired difference from a score on the same speakers, Bonferroni-adjusted for `comparisons`."""
        value = self.score - other.score
        if self.bootstrap is None or other.bootstrap is None:
            return Difference(value, None, None)
        spreads = [self.seed_scores, other.seed_scores]
        if len(self.repeat_scores) == len(other.repeat_scores):
            spreads.append(tuple(np.subtract(self.repeat_scores, other.repeat_scores)))
        else:
            spreads += [self.repeat_scores, other.repeat_scores]
        # Two systems that agree on every decision here might not on the next (Agresti and Min).
        decisions = self.bootstrap.decisions or other.bootstrap.decisions
        one_decision = self._range / decisions if decisions and self._is_share else 0.0
        error = _standard_error(self.bootstrap, self._deviations - other._deviations, spreads, one_decision)
        low, high = error.interval(value, ALPHA / comparisons)
        interval = max(low, -self._range), min(high, self._range)
        if self.bootstrap.unit == "clip":
            return Difference(value, interval, None)
        p = min(1.0, error.p(value) * comparisons)
        return Difference(value, interval, p < ALPHA, p)

    def fields(self) -> dict[str, Any]:
        """As `--json` prints a scored value."""
        return {"score": self.score, "interval": self.interval and list(self.interval)}

    @cached_property
    def _deviations(self) -> np.ndarray:
        return np.array(self.bootstrap.replicates if self.bootstrap else ()) - self.score

    @property
    def _range(self) -> float:
        return self.metric.bounds[1] - self.metric.bounds[0]

    @property
    def _is_share(self) -> bool:
        return self.metric.classification and math.isfinite(self._range)

    def _ends_near_bounds(self, low: float, high: float, decisions: float) -> list[float]:
        """A score that luck has put near a bound also varies too little, so its interval must reach further inward."""
        floor, reach = self.metric.bounds[0], (high - low) / 2
        if math.isfinite(self._range) and (self._is_share or np.ptp(self._deviations) < 1e-9):
            share = (self.score - floor) / self._range
            if reach > 0 and 0 < share < 1:
                # As many independent decisions as would give this reach (Korn and Graubard).
                decisions = min(decisions, share * (1 - share) * (_NORMAL_975 * self._range / reach) ** 2)
            return [floor + self._range * end for end in _wilson(share, decisions)]
        if math.isfinite(floor) and math.isinf(self._range) and self.score > floor:
            # An error's uncertainty grows with its true size, and the upper end is judged at that size.
            size = self.score - floor
            return [floor + size / max(1 - (high - self.score) / size, 0.25)]
        return []


def _wilson(share: float, trials: float) -> tuple[float, float]:
    pseudo = _NORMAL_975**2 / trials
    reach = math.sqrt(max(pseudo * share * (1 - share), 0) + pseudo**2 / 4)
    return (share + pseudo / 2 - reach) / (1 + pseudo), (share + pseudo / 2 + reach) / (1 + pseudo)


@dataclass(frozen=True)
class _StandardError:
    """One for each side of an estimate, since replicates may be skewed."""

    below: float
    above: float
    freedom: float

    def interval(self, estimate: float, alpha: float) -> tuple[float, float]:
        t = float(stdtrit(self.freedom, 1 - alpha / 2))
        return estimate - t * self.below, estimate + t * self.above

    def p(self, estimate: float) -> float:
        towards_zero = self.below if estimate > 0 else self.above
        if not towards_zero:
            return 0.0 if estimate else 1.0
        return float(2 * stdtr(self.freedom, -abs(estimate) / towards_zero))


def _standard_error(
    drawn: Bootstrap, deviations: np.ndarray, spreads: Sequence[Sequence[float]], least: float = 0.0
) -> _StandardError:
    """From the replicates' `deviations` from the estimate, and the scores of each set of reruns that it averages."""
    # With few speakers, percentiles are too narrow twice over: resampling shrinks the variance,
    # and that variance is itself uncertain. Stretch them as a t interval stretches a z interval.
    # Classes weigh alike, so a small one brings most of the variance and few degrees of freedom (Welch).
    sizes = np.array(drawn.sizes or [drawn.groups], float)
    sizes = np.maximum(drawn.evenness * sizes, np.minimum(sizes, 2))
    shares = 1 / sizes
    shrinkage = (shares * (1 - shares)).sum() / shares.sum() or 1
    freedom = max(1, shares.sum() ** 2 / (shares**2 / np.maximum(sizes - 1, 1)).sum())
    # The short tail of skewed replicates errs most, so neither side is less than a normal one.
    tails = np.percentile(deviations, [2.5, 97.5]) * [-1, 1] / _NORMAL_975
    variances = np.maximum(tails, deviations.std()) ** 2 / shrinkage + least**2

    reruns = [(np.var(scores, ddof=1) / len(scores), len(scores) - 1) for scores in spreads if len(scores) > 1]
    if added := sum(variance for variance, _ in reruns):
        parts = [(variances.mean(), freedom), *reruns]
        combined = (variances.mean() + added) ** 2 / sum(variance**2 / count for variance, count in parts)
        freedom = min(freedom, combined)
    below, above = np.sqrt(variances + added).tolist()
    return _StandardError(below, above, float(freedom))
