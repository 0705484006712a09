"""Ridge regression onto values or class indicators, for several penalties at once."""

from collections.abc import Sequence

import numpy as np

import parabench as pb


def ridge_targets(train: pb.TrainingSet) -> np.ndarray:
    """(clips, outputs): an indicator per class, or the values as one column."""
    classes = len(train.task.classes)
    return np.eye(classes)[train.labels] if classes else train.labels[:, None]


def solve_shifted(gram: np.ndarray, shift: float, right: np.ndarray) -> np.ndarray:
    """(gram + shift I)^-1 right. It overwrites `gram`."""
    from scipy.linalg import cho_factor, cho_solve

    gram[np.diag_indices_from(gram)] += shift
    return cho_solve(cho_factor(gram.T, overwrite_a=True, check_finite=False), right, check_finite=False)


def fit_ridge(
    features: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalties: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """(penalties, dimensions, outputs) coefficients, and (penalties, 1, outputs) intercepts.

    A penalty counts per dimension, so one value suits standardised features of any width. The system
    solved is as large as the rows or the dimensions, whichever are fewer.
    """
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    centre, mean = shares.astype(np.float32) @ features, shares @ targets
    rows = features - centre
    rows *= roots.astype(np.float32)
    wanted = ((targets - mean) * roots).astype(np.float32)
    dual = len(rows) < rows.shape[1]
    gram, right = (rows @ rows.T, wanted) if dual else (rows.T @ rows, rows.T @ wanted)
    solutions = [solve_shifted(gram.astype(float), penalty * rows.shape[1], right) for penalty in penalties]
    coefficients = np.array(solutions, np.float32)
    coefficients = rows.T @ coefficients if dual else coefficients
    return coefficients, (mean - centre @ coefficients)[:, None]
