"""Class posteriors from the decision values of one-against-one classifiers."""

import numpy as np


def class_pairs(classes: int) -> tuple[np.ndarray, np.ndarray]:
    """In libsvm's order. A positive decision value speaks for the first of a pair."""
    first, second = np.triu_indices(classes, 1)
    return first, second


def fit_slope(decisions: np.ndarray, labels: np.ndarray, weights: np.ndarray, classes: int) -> float:
    """The slope of Platt's sigmoid, shared by all pairs, from out-of-fold decision values.

    It has no offset, which would move the boundary that the class weights put in place.
    """
    first, second = class_pairs(classes)
    sides = (labels[:, None] == first).astype(float) - (labels[:, None] == second)
    margins = (decisions * sides)[sides != 0]
    weights = np.repeat(weights, classes - 1)
    spread = np.sqrt(np.mean(margins**2)) + 1e-12
    margins, slope, target = margins / spread, 0.0, (len(labels) + 1) / (len(labels) + 2)
    for _ in range(30):
        right = 0.5 + 0.5 * np.tanh(slope * margins / 2)
        step = weights @ ((target - right) * margins) / (weights @ (right * (1 - right) * margins**2) + 1e-9)
        slope += step
        if abs(step) < 1e-4:
            break
    # A classifier that is no better than chance says little, but is never turned upside down.
    return float(max(slope, 0.01) / spread)


def posteriors(decisions: np.ndarray, slope: float, classes: int) -> np.ndarray:
    """Couple the pairwise odds: p_i is proportional to 1 / (1 + the sum of the odds against i)."""
    first, second = class_pairs(classes)
    odds = np.exp(np.clip(slope * decisions.astype(float), -50, 50))
    identity = np.eye(classes)
    shares = 1 / (1 + (1 / odds) @ identity[first] + odds @ identity[second])
    return shares / shares.sum(1, keepdims=True)
