"""The shortcut method's learner: a broken line for each number and a step for each category, added up.

It is fitted in closed form and tunes nothing. It is not scikit-learn's because every run fits it, and importing
scikit-learn alone takes longer than all its fits (benchmark/speed/bench_analysis.py).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

_KNOTS = np.linspace(0, 1, 7)
_MOST_CATEGORIES = 50
_RIDGE = 10.0
"""Weighs as much as this many clips, so it matters less the more there are."""

type Coding = dict[str, np.ndarray]


def fit_additive(variables: Sequence[np.ndarray], labels: np.ndarray, classes: int, *, balanced: bool) -> dict:
    """Linear discriminant analysis for `classes` classes, or ridge regression for none.

    Each variable holds a number or a text per clip. With `balanced`, all classes count as equally likely.
    """
    codings = [_coding(values) for values in variables]
    design = _design(codings, variables, len(labels))
    ridge = _RIDGE * np.eye(design.shape[1])
    if not classes:
        centred = design - design.mean(axis=0)
        weights = np.linalg.solve(centred.T @ centred + ridge, centred.T @ (labels - labels.mean()))
        return {"codings": codings, "weights": weights, "bias": labels.mean() - design.mean(axis=0) @ weights}

    members = np.eye(classes)[labels]
    counts = members.sum(axis=0)
    means = members.T @ design / counts[:, None]
    residuals = design - means[labels]
    shares = np.full(classes, 1 / classes) if balanced else counts / len(labels)
    covariance = (residuals.T * (shares / counts)[labels]) @ residuals + ridge / len(labels)
    centre = shares @ means
    weights = np.linalg.solve(covariance, (means - centre).T)
    bias = np.log(shares) - np.einsum("kd,dk->k", (means + centre) / 2, weights)
    return {"codings": codings, "weights": weights, "bias": bias}


def predict_additive(state: dict[str, Any], variables: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Probabilities per class, or values, for `count` clips."""
    sums = _design(state["codings"], variables, count) @ state["weights"] + state["bias"]
    if sums.ndim == 1:
        return sums
    # Rounding keeps arithmetic noise from picking a class where nothing tells them apart.
    odds = np.exp((sums - sums.max(axis=1, keepdims=True)).round(9))
    return odds / odds.sum(axis=1, keepdims=True)


def _coding(values: np.ndarray) -> Coding:
    """Knots at the numbers' quantiles, or the commonest categories. A column of numbers may have empty cells."""
    numbers = _numbers(values)
    known = np.sort(numbers[np.isfinite(numbers)])
    if len(known) and (values.dtype.kind != "U" or len(known) == (values != "").sum()):
        quantiles = known[(_KNOTS * (len(known) - 1)).round().astype(int)]
        return {"knots": np.unique(quantiles), "median": np.array(known[len(known) // 2])}
    categories, counts = np.unique(values, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
    return {"categories": categories[commonest[counts[commonest] > 1]]}


def _design(codings: Sequence[Coding], variables: Sequence[np.ndarray], count: int) -> np.ndarray:
    """A column per category, and one per stretch between two knots, along which it rises from 0 to 1."""
    blocks = [np.zeros((count, 0))]
    for coding, values in zip(codings, variables, strict=True):
        if "categories" in coding:
            blocks.append(values[:, None] == coding["categories"])
            continue
        numbers, knots = _numbers(values), coding["knots"]
        missing = ~np.isfinite(numbers)
        filled = np.where(missing, coding["median"], numbers)
        blocks.append(((filled[:, None] - knots[:-1]) / np.diff(knots)).clip(0, 1))
        if values.dtype.kind == "U":
            blocks.append(missing[:, None])
    return np.hstack(blocks)


def _numbers(values: np.ndarray) -> np.ndarray:
    """NaN for a text that is no number."""
    if values.dtype.kind != "U":
        return values.astype(float)
    texts, places = np.unique(values, return_inverse=True)
    return np.array([number_in(text) for text in texts.tolist()])[places]


def number_in(text: str) -> float:
    """NaN if the text is no number."""
    try:
        return float(text)
    except ValueError:
        return np.nan


def is_number(text: str) -> bool:
    return bool(np.isfinite(number_in(text)))
