"""The least-squares SVM, whose time grows with the clips and the classes, and not with their squares."""

from collections.abc import Sequence

import numpy as np

from parabench_methods.learners.discriminant import fit_discriminant
from parabench_methods.learners.kernels import Kernel, expand, nystroem_map
from parabench_methods.learners.machines import Machines, Solver
from parabench_methods.learners.ridge import Ridge, ridge_targets

LANDMARKS = 2048


class SquaresProblem:
    """Ridge regression with a penalty of 1 / C, onto all class indicators at once."""

    def __init__(self, features: np.ndarray, targets: np.ndarray, classes: int, kernel: Kernel) -> None:
        self.features = features
        self.classes = classes
        self.solver: Solver = "nystroem + least squares" if kernel == "rbf" else "least squares"
        self.landmarks = None
        if kernel == "rbf":
            self.landmarks = np.linspace(0, len(features) - 1, min(LANDMARKS, len(features))).astype(int)
            self.mapping = nystroem_map(features[self.landmarks])
            features = expand(kernel, features, features[self.landmarks], self.mapping)
        self.ridge = Ridge(features, ridge_targets(targets, classes))

    def fit(self, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float]) -> Machines:
        slopes, offsets = self._linear_maps(rows, weights, costs)
        coefficients = slopes if self.landmarks is None else self.mapping @ slopes
        return Machines(self.solver, self.landmarks, coefficients, offsets)

    def out_of_fold(self, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float], dev: np.ndarray) -> np.ndarray:
        slopes, offsets = self._linear_maps(rows, weights, costs)
        return self.ridge.features[dev] @ slopes + offsets.astype(np.float32)

    def _linear_maps(self, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float]) -> tuple[np.ndarray, ...]:
        slopes, offsets = self.ridge.fit(rows, weights, [1 / cost for cost in costs])
        if not self.classes:
            return slopes, offsets
        # Without the discriminant, a class that lies between two others would seldom win.
        targets = self.ridge.targets[rows]
        for start in range(0, len(offsets), self.classes):
            own = slice(start, start + self.classes)
            outputs = (self.ridge.features @ slopes[:, own])[rows] + offsets[own]
            turn, shift = fit_discriminant(outputs, targets, weights)
            slopes[:, own] = slopes[:, own] @ turn
            offsets[own] = offsets[own] @ turn + shift
        return slopes, offsets
