"""Calibrated class posteriors, from logits or from the decision values of one-against-one classifiers."""

import numpy as np
lazy from scipy.special import softmax

_LEAST_SLOPE = 0.01
"""A classifier that is no better than chance says little, but is never turned upside down."""


def fit_temperature(logits: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> float:
    """The factor on out-of-fold logits that gives the likeliest softmax. It changes no decision."""
    logits = logits - logits.mean(1, keepdims=True)
    spread = logits.std() + 1e-12
    logits /= spread
    # One row's worth of doubt keeps the factor finite where every decision is right.
    wanted = weights @ logits[np.arange(len(labels)), labels] * len(labels) / (len(labels) + 1)
    low, high, factor = 0.0, np.inf, 1.0
    for _ in range(30):
        shares = softmax(factor * logits, axis=1)
        expected = np.einsum("ij,ij->i", shares, logits)
        variance = np.einsum("ij,ij,ij->i", shares, logits, logits) - expected**2
        step = (wanted - weights @ expected) / (weights @ variance + 1e-9)
        if abs(step) < 1e-3:
            break
        # Newton's step, unless it leaves the range known to hold the answer.
        low, high = (factor, high) if step > 0 else (low, factor)
        factor = factor + step if low < factor + step < high else (low + high) / 2
    return float(max(factor, _LEAST_SLOPE) / spread)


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
    margins /= spread
    target = (len(labels) + 1) / (len(labels) + 2)
    slope = 0.0
    for _ in range(30):
        right = 0.5 + 0.5 * np.tanh(slope * margins / 2)
        step = weights @ ((target - right) * margins) / (weights @ (right * (1 - right) * margins**2) + 1e-9)
        slope += step
        if abs(step) < 1e-4:
            break
    return float(max(slope, _LEAST_SLOPE) / spread)


def posteriors(decisions: np.ndarray, slope: float, classes: int) -> np.ndarray:
    """Couple the pairwise odds: p_i is proportional to 1 / (1 + the sum of the odds against i)."""
    first, second = class_pairs(classes)
    odds = np.exp(np.clip(slope * decisions.astype(float), -50, 50))
    identity = np.eye(classes)
    shares = 1 / (1 + (1 / odds) @ identity[first] + odds @ identity[second])
    return shares / shares.sum(1, keepdims=True)
