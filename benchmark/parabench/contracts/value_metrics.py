"""The built-in metrics for numbers."""

import math
from functools import partial

import numpy as np

from parabench.contracts.class_metrics import ratio
from parabench.contracts.metric import Metric, Resampler
from parabench.contracts.totals import TotalsMetric, per_clip


class RMSE(TotalsMetric):
    """The root of the mean squared error."""

    name = "rmse"
    label = "RMSE"
    source = "moments"
    higher_is_better = False
    bounds = (0.0, math.inf)
    decimals = 2

    def formula(self, moments: np.ndarray) -> np.ndarray:
        n, _, _, yy, pp, yp = np.moveaxis(moments, -1, 0)
        return np.sqrt(ratio(np.maximum(yy - 2 * yp + pp, 0), n, otherwise=np.nan))


class MAE(Metric):
    """The mean absolute error."""

    name = "mae"
    label = "MAE"
    higher_is_better = False
    bounds = (0.0, math.inf)
    decimals = 2

    def value(self, truth: np.ndarray, outputs: np.ndarray) -> float:
        return float(np.abs(truth - outputs).mean())

    def resampler(self, truth: np.ndarray, outputs: np.ndarray, member: np.ndarray, groups: int) -> Resampler:
        errors = np.bincount(member, np.abs(truth - outputs), groups)
        sizes = np.bincount(member, minlength=groups)
        return lambda counts: ratio(counts @ errors, counts @ sizes, otherwise=np.nan)


class Pearson(TotalsMetric):
    """Pearson's correlation. It is 0 where either side is constant."""

    name = "pearson"
    label = "Pearson r"
    source = "moments"
    compares_clips = True
    bounds = (-1.0, 1.0)

    def formula(self, moments: np.ndarray) -> np.ndarray:
        return _correlation(*np.moveaxis(moments, -1, 0))


class CCC(TotalsMetric):
    """Lin's concordance correlation, which also counts errors of level and scale."""

    name = "ccc"
    label = "CCC"
    source = "moments"
    compares_clips = True
    bounds = (-1.0, 1.0)

    def formula(self, moments: np.ndarray) -> np.ndarray:
        n, y, p, yy, pp, yp = np.moveaxis(moments, -1, 0)
        return np.clip(ratio(2 * (n * yp - y * p), n * (yy + pp) - 2 * y * p), -1, 1)


class Spearman(Metric):
    """Spearman's rank correlation. It is 0 where either side is constant."""

    name = "spearman"
    label = "Spearman rho"
    compares_clips = True
    bounds = (-1.0, 1.0)

    def value(self, truth: np.ndarray, outputs: np.ndarray) -> float:
        return float(_rank_correlation(truth, outputs, np.ones((1, len(truth))))[0])

    def resampler(self, truth: np.ndarray, outputs: np.ndarray, member: np.ndarray, groups: int) -> Resampler:
        return per_clip(partial(_rank_correlation, truth, outputs), member)


def _correlation(*moments: np.ndarray) -> np.ndarray:
    n, y, p, yy, pp, yp = moments
    spread_y, spread_p = n * yy - y * y, n * pp - p * p
    varies = (spread_y > 1e-12 * n * yy) & (spread_p > 1e-12 * n * pp)
    return np.clip(ratio(n * yp - y * p, np.sqrt(np.where(varies, spread_y * spread_p, 0))), -1, 1)


def _rank_correlation(truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    y, p = _ranks(truth, weights), _ranks(outputs, weights)
    weighted_y, weighted_p = weights * y, weights * p
    sums = [weights.sum(1), weighted_y.sum(1), weighted_p.sum(1)]
    return _correlation(*sums, np.vecdot(weighted_y, y), np.vecdot(weighted_p, p), np.vecdot(weighted_y, p))


def _ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each value's rank in each replicate, where it occurs `weights` times. Equal values share their mean rank."""
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    per_level = np.add.reduceat(weights[:, np.argsort(level)], sizes.cumsum() - sizes, axis=1)
    return (per_level.cumsum(1) - per_level / 2)[:, level]
