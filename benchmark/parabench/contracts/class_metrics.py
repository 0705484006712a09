"""The built-in metrics for classes."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from parabench.contracts.totals import TotalsMetric


class _Percentage(TotalsMetric):
    classification = True
    source = "confusion"
    bounds = (0.0, 100.0)
    decimals = 1


class UAR(_Percentage):
    """Unweighted average recall: the mean of the classes' recalls, in percent."""

    name = "uar"
    label = "UAR"

    def formula(self, confusion: np.ndarray) -> np.ndarray:
        return _mean_over_classes(confusion, ratio(_hits(confusion), confusion.sum(-1)))


class Recall(UAR):
    """Another name for UAR."""

    name = "recall"
    label = "Recall"


class Accuracy(_Percentage):
    """The share of right decisions, in percent."""

    name = "accuracy"
    label = "Accuracy"

    def formula(self, confusion: np.ndarray) -> np.ndarray:
        return ratio(100 * _hits(confusion).sum(-1), confusion.sum((-2, -1)), otherwise=np.nan)


class Precision(_Percentage):
    """The mean of the classes' precisions, in percent."""

    name = "precision"
    label = "Precision"

    def formula(self, confusion: np.ndarray) -> np.ndarray:
        return _mean_over_classes(confusion, ratio(_hits(confusion), confusion.sum(-2)))


class F1(_Percentage):
    """The F1 of the task's positive class if it names one, or else the mean of the classes' F1, in percent."""

    name = "f1"
    label = "F1"
    positive: int | None = None

    def for_classes(self, classes: Sequence[str], positive_class: str) -> Self:
        if positive_class not in classes:
            return self
        metric = type(self)()
        metric.positive, metric.label = classes.index(positive_class), f"F1 of {positive_class}"
        return metric

    def formula(self, confusion: np.ndarray) -> np.ndarray:
        each = ratio(2 * _hits(confusion), confusion.sum(-1) + confusion.sum(-2))
        if self.positive is None:
            return _mean_over_classes(confusion, each)
        return 100 * each[..., self.positive]


class AUC(TotalsMetric):
    """The area under the ROC curve of each class against the rest, averaged."""

    name = "auc"
    label = "AUC"
    classification = True
    compares_clips = True
    source = "ranking"
    bounds = (0.0, 1.0)

    def formula(self, ranking: np.ndarray) -> np.ndarray:
        ordered, pairs = ranking[..., 0], ranking[..., 1]
        return ratio(ratio(ordered, pairs).sum(-1), (pairs > 0).sum(-1), otherwise=0.5)


def ratio(above: np.ndarray, below: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    return np.divide(above, below, out=np.full(np.shape(above), otherwise), where=below > 0)


def _hits(confusion: np.ndarray) -> np.ndarray:
    return np.diagonal(confusion, axis1=-2, axis2=-1)


def _mean_over_classes(confusion: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """In percent, over the classes that occur."""
    present = confusion.sum(-1) > 0
    return ratio(100 * (shares * present).sum(-1), present.sum(-1), otherwise=np.nan)
