"""A linear SVM for more clips than dimensions, where libsvm needs millions of steps at large C.

It minimises libsvm's objective, |w|^2 / 2 + C * sum(weight * hinge), with a free intercept. The
hinge's corner is rounded over a narrow band, so that Newton's method applies. Only the rows within
that band enter the Hessian, and each C starts from the solution for the one before.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from parabench_methods.learners.ridge import solve_shifted

BAND = 0.05
_FIRST_COST = 1e-5
_STEPS = 200
_TOLERANCE = 1e-5


def hinge_path(
    features: np.ndarray, signs: np.ndarray, targets: np.ndarray, weights: np.ndarray, costs: Sequence[float]
) -> Iterator[tuple[np.ndarray, float]]:
    """(w, b) for each of the rising `costs`. A row's hinge is max(0, target - sign * (x.w + b))."""
    problem = _Problem(features, signs, targets, weights)
    reached = _FIRST_COST
    for cost in costs:
        while reached < cost / 1.001:
            problem.minimise(reached, 100 * _TOLERANCE)
            reached *= 10
        problem.minimise(cost, _TOLERANCE)
        reached = cost * 10
        yield problem.w.copy(), problem.b


class _Problem:
    def __init__(self, features: np.ndarray, signs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
        self.x, self.signs, self.weights = features, signs, weights
        self.w, self.b = np.zeros(features.shape[1]), 0.0
        self.shortfall = targets.astype(float)

    def minimise(self, cost: float, tolerance: float) -> None:
        costs = cost * self.weights
        for _ in range(_STEPS):
            share = _slope(self.shortfall)
            pull = costs * share * self.signs
            gradient_w, gradient_b = self.w - pull.astype(np.float32) @ self.x, -pull.sum()
            step_w, step_b = self._direction(costs, gradient_w, gradient_b)
            change = self.signs * (self.x @ step_w.astype(np.float32) + step_b)
            length = self._line_search(costs, step_w, change)
            self.w += length * step_w
            self.b += length * step_b
            self.shortfall -= length * change
            objective = self.w @ self.w / 2 + costs @ np.maximum(self.shortfall, 0)
            if -(gradient_w @ step_w + gradient_b * step_b) < tolerance * objective:
                return

    def _direction(self, costs: np.ndarray, gradient_w: np.ndarray, gradient_b: float) -> tuple[np.ndarray, float]:
        band = np.flatnonzero(np.abs(self.shortfall) < BAND)
        if not len(band):
            return -gradient_w, -gradient_b * 2 * BAND / costs.mean()
        # Centring the band's rows takes the intercept out of the system.
        curvature = costs[band] / (2 * BAND)
        rows = self.x[band]
        centre = (curvature / curvature.sum()).astype(np.float32) @ rows
        rows = (rows - centre) * np.sqrt(curvature)[:, None]
        wanted = centre * gradient_b - gradient_w
        if len(rows) < rows.shape[1]:
            step_w = wanted - solve_shifted(rows @ rows.T, 1, rows @ wanted) @ rows
        else:
            step_w = solve_shifted(rows.T @ rows, 1, wanted)
        return step_w, -gradient_b / curvature.sum() - centre @ step_w

    def _line_search(self, costs: np.ndarray, step_w: np.ndarray, change: np.ndarray) -> float:
        """The objective's derivative along the step rises piecewise linearly; find its root."""
        at_zero, rise, pulls = self.w @ step_w, step_w @ step_w, costs * change
        low, high, length = 0.0, np.inf, 1.0
        for _ in range(40):
            moved = self.shortfall - length * change
            derivative = at_zero + length * rise - pulls @ _slope(moved)
            low, high = (length, high) if derivative < 0 else (low, length)
            guess = length - derivative / (rise + (pulls * change) @ (np.abs(moved) < BAND) / (2 * BAND) + 1e-300)
            if abs(guess - length) < 1e-3 * length:
                break
            length = guess if low < guess < min(high, 4 * length) else min((low + high) / 2, 4 * length)
        return length


def _slope(shortfall: np.ndarray) -> np.ndarray:
    return np.clip(shortfall / (2 * BAND) + 0.5, 0, 1)
