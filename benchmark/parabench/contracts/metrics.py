"""The metrics by name, and how outputs are pooled over recordings and folds before one is applied."""

import numpy as np

from parabench.contracts.class_metrics import AUC, F1, UAR, Accuracy, Precision, Recall
from parabench.contracts.metric import METRICS, Metric
from parabench.contracts.totals import Totals, tally
from parabench.contracts.value_metrics import CCC, MAE, RMSE, Pearson, Spearman

__all__ = ["BUILT_IN", "METRICS", "Metric", "Totals", "fuse", "group_means", "level_folds", "measure", "tally"]

BUILT_IN: dict[str, type[Metric]] = {
    metric.name: metric for metric in (UAR, Accuracy, Precision, Recall, F1, AUC, RMSE, MAE, Pearson, CCC, Spearman)
}
METRICS.update({name: metric() for name, metric in BUILT_IN.items()})

_FOLLOWS_CLOSELY = 0.5


def measure(metric: str | Metric, truth: np.ndarray, outputs: np.ndarray, folds: np.ndarray | None = None) -> float:
    """The metric's value. Give each clip's fold where the outputs come from several models."""
    chosen = METRICS[metric] if isinstance(metric, str) else metric
    if chosen.compares_clips and folds is not None:
        outputs = level_folds(truth, outputs, folds)
    return float(chosen.value(truth, outputs))


def group_means(groups: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The groups in sorted order, and the mean of each one's rows of `values`."""
    names, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(names), *values.shape[1:]))
    np.add.at(sums, member, values)
    return names, (sums.T / sizes).T


def fuse(groups: np.ndarray, truth: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, ...]:
    """Average the outputs within each group. Returns the groups, their labels and their means."""
    names, means = group_means(groups, outputs)
    _, first = np.unique(groups, return_index=True)
    return names, truth[first], means


def level_folds(truth: np.ndarray, outputs: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Give every fold the same mean output, if the outputs mainly echo the labels of their training sides.

    A fold with high labels leaves low ones to train on. A model that has learned little therefore predicts low
    where the truth is high, and its pooled outputs correlate negatively. Other outputs are returned as they are.
    """
    _, fold, sizes = np.unique(folds, return_inverse=True, return_counts=True)
    if len(sizes) == 1:
        return outputs
    if outputs.ndim == 2:
        return np.column_stack([level_folds(truth == k, scores, folds) for k, scores in enumerate(outputs.T)])
    training_mean = (truth.sum() - np.bincount(fold, truth)) / (len(truth) - sizes)
    correlation = METRICS["pearson"].value
    if correlation(truth, outputs) >= 0 or correlation(training_mean[fold], outputs) < _FOLLOWS_CLOSELY:
        return outputs
    within = outputs - (np.bincount(fold, outputs) / sizes)[fold]
    # Rounding errors would still rank the folds.
    within[np.abs(within) < 1e-9 * np.abs(outputs).max()] = 0
    return outputs.mean() + within
