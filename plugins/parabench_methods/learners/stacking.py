"""Combine several ridge models, and calibrate the result, from their out-of-fold outputs."""

from typing import Any

import numpy as np


def fit_stack(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """`outputs` is (models, rows, outputs). One output is a value; several are class indicators."""
    from scipy.optimize import nnls

    shares = weights / weights.sum()
    mean, roots = shares @ targets, np.sqrt(shares)[:, None]
    fitted = nnls(((outputs - mean) * roots).reshape(len(outputs), -1).T, ((targets - mean) * roots).ravel())[0] + 1e-9
    # Halfway to equal weights, since few speakers stand behind the fitted ones.
    mixture = (fitted / fitted.sum() + 1 / len(fitted)) / 2
    if targets.shape[1] == 1:
        return {"mixture": mixture}
    return {"mixture": mixture, **_discriminant(np.tensordot(mixture, outputs, 1), targets, shares)}


def _discriminant(mixed: np.ndarray, targets: np.ndarray, shares: np.ndarray) -> dict[str, np.ndarray]:
    """LDA on the outputs. Ridge shrinks hard classes most on new speakers, and this restores them."""
    classes, priors = targets.shape[1], shares @ targets
    if not priors.all():
        # Nothing says where a class lies that the dev sides lack, so the largest output wins.
        return {"slopes": classes * np.eye(classes), "offsets": np.zeros(classes)}
    means = (targets.T * shares) @ mixed / priors[:, None]
    residuals = mixed - targets @ means
    covariance = (residuals.T * shares) @ residuals
    floor = 1e-2 * covariance.trace() / classes + 1e-9
    slopes = np.linalg.solve(covariance + floor * np.eye(classes), (means - 1 / classes).T)
    return {"slopes": slopes, "offsets": np.log(priors) - ((means + 1 / classes) * slopes.T).sum(1) / 2}


def predict_stack(stack: dict[str, Any], outputs: np.ndarray) -> np.ndarray:
    """Posteriors or values."""
    mixed = np.tensordot(stack["mixture"], outputs, 1)
    if "slopes" not in stack:
        return mixed[:, 0]
    logits = mixed @ stack["slopes"] + stack["offsets"]
    odds = np.exp(logits - logits.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)
