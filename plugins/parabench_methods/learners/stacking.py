"""Combine several ridge models, and calibrate the result, from their out-of-fold outputs."""

from typing import Any

import numpy as np
lazy from scipy.optimize import nnls
lazy from scipy.special import softmax

from parabench_methods.learners.discriminant import fit_discriminant
from parabench_methods.learners.posteriors import fit_temperature

_MOST_NUMBERS = 1 << 20
"""Of each model's outputs, so many are plenty to find its weight."""
_USUAL_PERCENTILE = 95


def fit_stack(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """`outputs` is (models, rows, outputs). One output is a value; several are class indicators."""
    mixture = _mixture(outputs, targets, weights)
    if targets.shape[1] == 1:
        return {"mixture": mixture}
    slopes, offsets = zip(*(fit_discriminant(each, targets, weights) for each in outputs), strict=True)
    stack = {"mixture": mixture, "slopes": np.array(slopes), "offsets": mixture @ np.array(offsets)}
    # The discriminant takes the outputs for Gaussian, which makes it too sure of itself.
    temperature = fit_temperature(_logits(stack, outputs), targets.argmax(1), weights)
    return {"mixture": mixture, "slopes": temperature * stack["slopes"], "offsets": temperature * stack["offsets"]}


def _mixture(outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    rows = slice(None, None, 1 + targets.size // _MOST_NUMBERS)
    shares = weights / weights.sum()
    mean = shares @ targets
    roots = np.sqrt(shares[rows])[:, None]
    offered = (outputs[:, rows] - mean) * roots
    wanted = (targets[rows] - mean) * roots
    fitted = nnls(offered.reshape(len(outputs), -1).T, wanted.ravel())[0] + 1e-9
    # Halfway to equal weights, since few speakers stand behind the fitted ones.
    return (fitted / fitted.sum() + 1 / len(fitted)) / 2


def predict_stack(stack: dict[str, Any], outputs: np.ndarray) -> np.ndarray:
    """Posteriors or values."""
    if "slopes" not in stack:
        return stack["mixture"] @ outputs[..., 0]
    return softmax(_logits(stack, outputs), axis=1)


def _logits(stack: dict[str, Any], outputs: np.ndarray) -> np.ndarray:
    """`slopes` is a matrix for each model, or one for all."""
    return np.tensordot(stack["mixture"], outputs @ stack["slopes"], 1) + stack["offsets"]


def oddness(standardised: np.ndarray) -> np.ndarray:
    """How far each row lies from the training side's mean. A training row has about 1."""
    return np.einsum("ij,ij->i", standardised, standardised) / standardised.shape[1]


def fit_doubt(training_oddness: np.ndarray, judged: int) -> dict[str, float]:
    """However many of the `judged` out-of-fold decisions were right, the next one may be wrong."""
    return {"usual": float(np.percentile(training_oddness, _USUAL_PERCENTILE)), "most_trust": judged / (judged + 1)}


def with_doubt(doubt: dict[str, float], posteriors: np.ndarray, clip_oddness: np.ndarray) -> np.ndarray:
    """Move posteriors towards equal ones, as far as a clip is odder than is usual. No decision changes."""
    usual = doubt["usual"] + 1e-9
    trust = np.minimum(usual / np.maximum(clip_oddness, usual), doubt["most_trust"])[:, None]
    return trust * posteriors + (1 - trust) / posteriors.shape[1]
