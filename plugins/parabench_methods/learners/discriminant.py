"""Linear discriminant analysis on a ridge model's outputs. Ridge shrinks hard classes most, and this restores them."""

import numpy as np


def fit_discriminant(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and offsets that turn (rows, classes) outputs into logits. `targets` are class indicators."""
    shares = weights / weights.sum()
    classes = targets.shape[1]
    priors = shares @ targets
    if not priors.all():
        # Nothing says where a class lies that these rows lack, so the largest output wins.
        return classes * np.eye(classes), np.zeros(classes)
    means = (targets.T * shares) @ outputs / priors[:, None]
    residuals = outputs - targets @ means
    covariance = (residuals.T * shares) @ residuals
    floor = 1e-2 * covariance.trace() / classes + 1e-9
    slopes = np.linalg.solve(covariance + floor * np.eye(classes), (means - 1 / classes).T)
    return slopes, np.log(priors) - ((means + 1 / classes) * slopes.T).sum(1) / 2
