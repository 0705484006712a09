"""Ridge regression onto values or class indicators, for several penalties at once."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.linalg import cho_factor, cho_solve

_ROWS_AT_ONCE = 2048
_LEAST_SHIFT = 1e-6
"""As a share of the Gram matrix's trace. Less would drown in the rounding of its entries."""


def ridge_targets(labels: np.ndarray, classes: int) -> np.ndarray:
    """(clips, outputs): an indicator per class, or the values as one column."""
    return np.eye(classes)[labels] if classes else labels[:, None]


def solve_shifted(gram: np.ndarray, shift: float | np.ndarray, right: np.ndarray) -> np.ndarray:
    """(gram + diag(shift))^-1 right. It overwrites `gram`."""
    gram[np.diag_indices_from(gram)] += shift
    # The lower triangle of a matrix in Fortran's order is the fastest way through LAPACK.
    factor = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return cho_solve(factor, right, check_finite=False)


class Ridge:
    """Fits on any rows of one matrix of standardised features. Where rows are few, all fits share one Gram matrix."""

    def __init__(self, features: np.ndarray, targets: np.ndarray) -> None:
        self.features = features
        self.targets = targets
        self.gram = features @ features.T if len(features) < 1.5 * features.shape[1] else None

    def fit(self, rows: np.ndarray, weights: np.ndarray, penalties: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
        """(dimensions, penalties * outputs) slopes, and an offset for each column. The offsets are not penalised."""
        mean = np.average(self.targets[rows], 0, weights)
        centred = (self.targets[rows] - mean).astype(np.float32)
        if self.gram is None:
            slopes, offsets = self._by_dimensions(rows, weights, centred, penalties)
        else:
            slopes, offsets = self._by_rows(self.gram[rows].take(rows, axis=1), rows, weights, centred, penalties)
        return slopes, offsets + np.tile(mean, len(penalties))

    def _by_rows(
        self, gram: np.ndarray, rows: np.ndarray, weights: np.ndarray, targets: np.ndarray, penalties: Sequence[float]
    ) -> tuple[np.ndarray, np.ndarray]:
        # The solution for a column of ones gives the offset at which the rows' coefficients sum to 0.
        right = np.column_stack([targets, np.ones(len(rows), np.float32)])
        least = _LEAST_SHIFT * gram.trace()
        coefficients = np.zeros((len(self.features), len(penalties), targets.shape[1]), np.float32)
        offsets = []
        for place, penalty in enumerate(penalties):
            solved = solve_shifted(gram.copy(), np.maximum(penalty / weights, least), right)
            for_targets, for_ones = solved[:, :-1], solved[:, -1:]
            offsets.append(for_targets.sum(0) / for_ones.sum())
            coefficients[rows, place] = for_targets - for_ones * offsets[-1]
        return self.features.T @ coefficients.reshape(len(self.features), -1), np.concatenate(offsets)

    def _by_dimensions(
        self, rows: np.ndarray, weights: np.ndarray, targets: np.ndarray, penalties: Sequence[float]
    ) -> tuple[np.ndarray, np.ndarray]:
        shares = np.zeros(len(self.features), np.float32)
        shares[rows] = weights / weights.sum()
        centre = shares @ self.features
        roots = np.sqrt(weights, dtype=np.float32)[:, None]
        gram = np.zeros((len(centre), len(centre)))
        right = np.zeros((len(centre), targets.shape[1]))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            weighted = (self.features[rows[block]] - centre) * roots[block]
            gram += weighted.T @ weighted
            right += weighted.T @ (targets[block] * roots[block])
        least = _LEAST_SHIFT * gram.trace()
        slopes = np.hstack([solve_shifted(gram.copy(), max(penalty, least), right) for penalty in penalties])
        return slopes.astype(np.float32), -centre @ slopes
