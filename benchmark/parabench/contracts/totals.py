"""Totals, which add up over clips.

One formula on them serves the score, each bootstrap replicate, and the check of a published result that holds
nothing per clip.
"""

import numpy as np

from parabench.contracts.metric import Metric, Resampler

type Totals = dict[str, np.ndarray]
"""Sums over the scored units; leading axes, if any, are replicates.

- `confusion` (k, k): true class by predicted class.
- `ranking` (k, 2): per class, the correctly ordered pairs of a member and a non-member, and all pairs.
- `moments` (6,): n, and the sums of y, p, y*y, p*p and y*p for true values y and predictions p.
"""

_MOST_CELLS_KEPT = 2_000_000


class TotalsMetric(Metric):
    """A metric that is a formula on one entry of the totals."""

    source: str

    def formula(self, totals: np.ndarray, /) -> np.ndarray:
        raise NotImplementedError

    def __call__(self, totals: Totals) -> np.ndarray:
        return self.formula(totals[self.source])

    def value(self, truth: np.ndarray, outputs: np.ndarray) -> float:
        return float(self.formula(tally(self.source, truth, outputs)))

    def resampler(self, truth: np.ndarray, outputs: np.ndarray, member: np.ndarray, groups: int) -> Resampler:
        if self.source == "ranking" or groups * outputs[0].size ** 2 > _MOST_CELLS_KEPT:
            return per_clip(lambda weights: self.formula(tally(self.source, truth, outputs, weights)), member)
        # These totals add up over speakers, so a replicate need not visit every clip.
        each = _tally_groups(self.source, truth, outputs, member, groups)
        return lambda counts: self.formula(np.tensordot(counts, each, 1))


def per_clip(weighted: Resampler, member: np.ndarray) -> Resampler:
    """Adapt a function of weights per clip to counts per group, taking few replicates at a time to save memory."""
    step = max(1, _MOST_CELLS_KEPT // len(member))

    def values(counts: np.ndarray) -> np.ndarray:
        return np.concatenate([weighted(counts[first : first + step, member]) for first in range(0, len(counts), step)])

    return values


def tally(source: str, truth: np.ndarray, outputs: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """One entry of the totals.

    `truth` holds class indices, with `outputs` (n, k) scores; or values, with `outputs` (n,).
    `weights` (replicates, n) says how often each unit counts, and adds a leading axis.
    """
    counts = np.ones(len(truth)) if weights is None else weights
    if source == "moments":
        return counts @ _moments(truth, outputs)
    k = outputs.shape[1]
    if source == "confusion":
        cells = truth * k + outputs.argmax(1)
        rows = [np.bincount(cells, row, k * k) for row in np.atleast_2d(counts)]
        return np.reshape(rows, (*counts.shape[:-1], k, k))
    return np.stack([_ordered_pairs(truth == c, outputs[:, c], counts) for c in range(k)], axis=-2)


def _tally_groups(source: str, truth: np.ndarray, outputs: np.ndarray, member: np.ndarray, groups: int) -> np.ndarray:
    if source == "moments":
        return np.column_stack([np.bincount(member, column, groups) for column in _moments(truth, outputs).T])
    k = outputs.shape[1]
    cells = (member * k + truth) * k + outputs.argmax(1)
    return np.bincount(cells, minlength=groups * k * k).reshape(groups, k, k).astype(float)


def _moments(truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    y, p = truth.astype(float), outputs.astype(float)
    return np.column_stack([np.ones(len(y)), y, p, y * y, p * p, y * p])


def _ordered_pairs(member: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    order = np.argsort(scores)
    ties = np.unique(scores[order], return_index=True)[1]
    members = np.add.reduceat((counts * member)[..., order], ties, axis=-1)
    others = np.add.reduceat((counts * ~member)[..., order], ties, axis=-1)
    ordered = (members * (others.cumsum(-1) - others / 2)).sum(-1)
    return np.stack([ordered, members.sum(-1) * others.sum(-1)], axis=-1)
