"""libsvm's solution of a small two-class problem, by a primal-dual active set method.

It guesses which coefficients lie on their bounds, solves for the others, and guesses again. That is no faster
than libsvm, but importing scikit-learn takes longer than all the rest of a small run on cached features
(benchmark/speed/bench_peer.py).
"""

import numpy as np

_STEP_SIZES = np.repeat([0.1, 0.3, 0.03, 0.1], 20)
"""Short steps keep a coefficient from jumping from bound to bound. A change of size breaks out of a circle."""
_TOLERANCE = 1e-5


class Unsettled(Exception):
    """The guesses went in circles. That is rare where the Gram matrix has full rank."""


def solve_dual(gram: np.ndarray, signs: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, float]:
    """A signed coefficient per row, at most that row's cost in size, and the intercept."""
    low, high = np.minimum(signs * costs, 0), np.maximum(signs * costs, 0)
    coefficients, intercept = np.zeros(len(gram)), None
    for step in _STEP_SIZES * len(gram) / (gram.trace() or 1):
        # The solution is the point that a step down the gradient, held within the bounds, leaves in place.
        moved = coefficients + step * (signs - gram @ coefficients)
        shift = _balancing_shift(moved, low, high) if intercept is None else step * intercept
        bounded = (moved - shift).clip(low, high)
        if np.abs(bounded - coefficients).max() < _TOLERANCE * min(step, costs.min()):
            return bounded, _balancing_shift(moved, low, high) / step
        free = np.flatnonzero((low < bounded) & (bounded < high))
        if len(free):
            coefficients, intercept = _solve_free(gram, signs, bounded, free)
        else:
            coefficients, intercept = (moved - _balancing_shift(moved, low, high)).clip(low, high), None
    raise Unsettled


def _balancing_shift(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """The shift at which (values - shift).clip(low, high) sums to 0. If a whole range does, its middle."""
    corners = np.concatenate([values - high, values - low])
    order = corners.argsort()
    corners = corners[order]
    # From one corner to the next, the sum falls by as many values as are not clipped there.
    unclipped = np.where(order < len(values), 1, -1).cumsum()
    fallen = np.append(0, np.cumsum(unclipped[:-1] * np.diff(corners)))
    first, last = np.interp(high.sum() * np.array([1 - 1e-9, 1 + 1e-9]), fallen, corners)
    return (first + last) / 2


def _solve_free(
    gram: np.ndarray, signs: np.ndarray, coefficients: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, float]:
    """Put the free rows exactly on the margin, with coefficients that sum to 0."""
    rows = gram[free]
    system = np.ones((len(free) + 1, len(free) + 1))
    system[:-1, :-1] = rows[:, free]
    system[-1, -1] = 0
    wanted = np.append(signs[free] - rows @ coefficients, -coefficients.sum())
    try:
        change = np.linalg.solve(system, wanted)
    except np.linalg.LinAlgError:
        raise Unsettled from None
    coefficients[free] += change[:-1]
    return coefficients, change[-1]
