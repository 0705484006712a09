"""Fit an SVM one against one, or an SVR, for a series of C values."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
lazy import sklearn
lazy from sklearn.svm import SVC, SVR

from parabench_methods.learners.active_set import Unsettled, solve_dual
from parabench_methods.learners.kernels import Kernel, expand, gram_matrix
from parabench_methods.learners.machines import Machines, Solver
from parabench_methods.learners.newton import hinge_path
from parabench_methods.learners.posteriors import class_pairs

EPSILON = 0.1
"""SVR's tube, in standard deviations of the target."""


class HingeProblem:
    """One set of standardised features, under libsvm's objective. With `shared`, all fits draw on one Gram matrix."""

    def __init__(
        self, features: np.ndarray, targets: np.ndarray, classes: int, kernel: Kernel, solver: Solver, shared: bool
    ) -> None:
        self.features = features
        self.targets = targets
        self.classes = classes
        self.kernel = kernel
        self.solver = solver
        self.gram = gram_matrix(kernel, features) if shared and solver != "newton" else None

    def fit(self, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float]) -> Machines:
        if self.solver == "newton":
            return self._newton(rows, weights, costs)
        if self.solver == "active set":
            with suppress(Unsettled):
                return self._dual("active set", rows, weights, costs)
        return self._dual("libsvm", rows, weights, costs)

    def out_of_fold(self, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float], dev: np.ndarray) -> np.ndarray:
        """The decision values on `dev` of a fit on `rows`."""
        machines = self.fit(rows, weights, costs)
        basis, coefficients = machines.basis, machines.coefficients
        if basis is None:
            sums = self.features[dev] @ coefficients
        elif self.gram is not None:
            sums = self.gram[dev][:, basis] @ coefficients
        elif self.kernel == "linear":
            sums = self.features[dev] @ (self.features[basis].T @ coefficients)
        else:
            sums = expand(self.kernel, self.features[dev], self.features[basis], coefficients)
        return sums + machines.intercepts

    def _pairs(self, targets: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each pair of classes, which of `targets` belong to it, and their signs."""
        for first, second in zip(*class_pairs(self.classes), strict=True):
            members = np.flatnonzero((targets == first) | (targets == second))
            yield members, np.where(targets[members] == first, 1.0, -1.0)

    def _dual(self, solver: Solver, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float]) -> Machines:
        if self.gram is None:
            gram = gram_matrix(self.kernel, self.features[rows])
        else:
            gram = self.gram[rows].take(rows, axis=1)
        solve = self._libsvm if solver == "libsvm" else self._active_set
        fits, bounded = [], True
        for cost in costs:
            # Once no coefficient reaches its bound, a larger C has the same solution.
            if bounded:
                duals, intercepts = solve(gram, self.targets[rows], weights, cost)
                bounded = bool((np.abs(duals).max(1) > 0.999 * cost * weights).any())
            fits.append((duals, intercepts))
        coefficients = np.hstack([duals for duals, _ in fits]).astype(np.float32)
        used = coefficients.any(1)
        return Machines(solver, rows[used], coefficients[used], np.concatenate([b for _, b in fits]))

    def _active_set(
        self, gram: np.ndarray, targets: np.ndarray, weights: np.ndarray, cost: float
    ) -> tuple[np.ndarray, np.ndarray]:
        pairs = list(self._pairs(targets))
        duals, intercepts = np.zeros((len(gram), len(pairs))), np.zeros(len(pairs))
        for pair, (members, signs) in enumerate(pairs):
            own_gram = gram[members].take(members, axis=1)
            duals[members, pair], intercepts[pair] = solve_dual(own_gram, signs, cost * weights[members])
        return duals, intercepts

    def _libsvm(
        self, gram: np.ndarray, targets: np.ndarray, weights: np.ndarray, cost: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """(rows, pairs) coefficients, and an intercept per pair."""
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            if self.classes:
                model = SVC(kernel="precomputed", C=cost, random_state=0).fit(gram, targets, sample_weight=weights)
            else:
                model = SVR(kernel="precomputed", C=cost, epsilon=EPSILON).fit(gram, targets)
        packed = np.zeros((len(gram), len(model.dual_coef_)))
        packed[model.support_] = model.dual_coef_.T
        if self.classes <= 2:
            # For two classes scikit-learn flips libsvm's signs.
            sign = -1 if self.classes else 1
            return sign * packed, sign * model.intercept_
        first, second = class_pairs(self.classes)
        duals = packed[:, second - 1] * (targets[:, None] == first) + packed[:, first] * (targets[:, None] == second)
        return duals, model.intercept_

    def _newton(self, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float]) -> Machines:
        targets, paths = self.targets[rows], []
        if not self.classes:
            # The tube is two hinges per row, one for each side.
            signs = np.repeat([1.0, -1.0], len(rows))
            edges = signs * np.tile(targets, 2) - EPSILON
            paths.append(list(hinge_path(self.features[np.tile(rows, 2)], signs, edges, np.tile(weights, 2), costs)))
        for members, signs in self._pairs(targets):
            edges = np.ones(len(signs))
            paths.append(list(hinge_path(self.features[rows[members]], signs, edges, weights[members], costs)))
        fits = [fit for same_cost in zip(*paths, strict=True) for fit in same_cost]
        coefficients = np.column_stack([w for w, _ in fits]).astype(np.float32)
        return Machines("newton", None, coefficients, np.array([b for _, b in fits]))
