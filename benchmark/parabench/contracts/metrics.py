"""Metrics, as functions of totals.

Totals add up over clips. One formula therefore serves the score, each bootstrap replicate, and the
check of a published result that holds nothing per clip.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Totals = dict[str, np.ndarray]
"""Sums over the scored units; leading axes, if any, are replicates.

- `confusion` (k, k): true class by predicted class.
- `ranking` (k, 2): per class, the correctly ordered pairs of a member and a non-member, and all pairs.
- `moments` (6,): n, and the sums of y, p, y*y, p*p and y*p for true values y and predictions p.
"""


@dataclass(frozen=True)
class Metric:
    label: str
    source: str
    """The entry of the totals that it needs."""
    formula: Callable[[np.ndarray], np.ndarray]
    bounds: tuple[float, float] = (0.0, 100.0)
    higher_is_better: bool = True
    decimals: int = 1

    @property
    def classification(self) -> bool:
        return self.source != "moments"

    def __call__(self, totals: Totals) -> np.ndarray:
        return self.formula(totals[self.source])

    def format(self, value: float) -> str:
        return f"{value:.{self.decimals}f}"


def _ratio(above: np.ndarray, below: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    return np.divide(above, below, out=np.full(np.shape(above), otherwise), where=below > 0)


def _hits(confusion: np.ndarray) -> np.ndarray:
    return np.diagonal(confusion, axis1=-2, axis2=-1)


def _macro(confusion: np.ndarray, below: np.ndarray) -> np.ndarray:
    """The mean of hits / `below`, in percent, over the classes that occur."""
    present = confusion.sum(-1) > 0
    return 100 * (_ratio(_hits(confusion), below) * present).sum(-1) / present.sum(-1)


def _auc(ranking: np.ndarray) -> np.ndarray:
    ordered, pairs = ranking[..., 0], ranking[..., 1]
    return _ratio(_ratio(ordered, pairs).sum(-1), (pairs > 0).sum(-1), otherwise=0.5)


def _rmse(moments: np.ndarray) -> np.ndarray:
    n, _, _, yy, pp, yp = np.moveaxis(moments, -1, 0)
    return np.sqrt(np.maximum(yy - 2 * yp + pp, 0) / n)


def _pearson(moments: np.ndarray) -> np.ndarray:
    """0 where either side is constant."""
    n, y, p, yy, pp, yp = np.moveaxis(moments, -1, 0)
    spread_y, spread_p = n * yy - y * y, n * pp - p * p
    varies = (spread_y > 1e-12 * n * yy) & (spread_p > 1e-12 * n * pp)
    return np.clip(_ratio(n * yp - y * p, np.sqrt(np.where(varies, spread_y * spread_p, 0))), -1, 1)


METRICS: dict[str, Metric] = {
    "uar": Metric("UAR", "confusion", lambda c: _macro(c, c.sum(-1))),
    "accuracy": Metric("Accuracy", "confusion", lambda c: 100 * _hits(c).sum(-1) / c.sum((-2, -1))),
    "precision": Metric("Precision", "confusion", lambda c: _macro(c, c.sum(-2))),
    "recall": Metric("Recall", "confusion", lambda c: _macro(c, c.sum(-1))),
    "f1": Metric("F1", "confusion", lambda c: _macro(c, (c.sum(-1) + c.sum(-2)) / 2)),
    "auc": Metric("AUC", "ranking", _auc, bounds=(0, 1), decimals=3),
    "rmse": Metric("RMSE", "moments", _rmse, bounds=(0, np.inf), higher_is_better=False, decimals=2),
    "pearson": Metric("Pearson r", "moments", _pearson, bounds=(-1, 1), decimals=3),
}


def tally(source: str, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """One entry of the totals.

    `truth` holds class indices, with `outputs` (n, k) scores; or values, with `outputs` (n,).
    `weights` (replicates, n) says how often each unit counts, and adds a leading axis.
    """
    counts = np.ones(len(truth)) if weights is None else weights
    if source == "moments":
        y, p = truth.astype(float), outputs.astype(float)
        return counts @ np.column_stack([np.ones(len(y)), y, p, y * y, p * p, y * p])
    k = outputs.shape[1]
    if source == "confusion":
        cells = truth * k + outputs.argmax(1)
        rows = [np.bincount(cells, row, k * k) for row in np.atleast_2d(counts)]
        return np.reshape(rows, (*counts.shape[:-1], k, k))
    return np.stack([_ordered_pairs(truth == c, outputs[:, c], counts) for c in range(k)], axis=-2)


def _ordered_pairs(member: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    order = np.argsort(scores)
    ties = np.unique(scores[order], return_index=True)[1]
    members = np.add.reduceat((counts * member)[..., order], ties, axis=-1)
    others = np.add.reduceat((counts * ~member)[..., order], ties, axis=-1)
    ordered = (members * (others.cumsum(-1) - others / 2)).sum(-1)
    return np.stack([ordered, members.sum(-1) * others.sum(-1)], axis=-1)


def measure(metric: str, truth: np.ndarray, outputs: np.ndarray) -> float:
    chosen = METRICS[metric]
    return float(chosen.formula(tally(chosen.source, truth, outputs)))


def fuse(groups: np.ndarray, truth: np.ndarray, outputs: np.ndarray) -> tuple[np.ndarray, ...]:
    """Average the outputs within each group. Returns the groups, their labels and their means."""
    names, first, member, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    sums = np.zeros((len(names), *outputs.shape[1:]))
    np.add.at(sums, member, outputs)
    return names, truth[first], (sums.T / sizes).T
