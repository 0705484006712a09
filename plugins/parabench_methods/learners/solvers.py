"""Fit an SVM or SVR for a series of C values, by the solver that suits the problem's size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import sklearn
from sklearn.svm import SVC, SVR

from parabench_methods.learners.newton import hinge_path
from parabench_methods.learners.posteriors import class_pairs

EPSILON = 0.1
"""SVR's tube, in standard deviations of the target."""
LARGEST_GRAM = 12_000
LANDMARKS = 2048
_NEWTON_FROM = 1000
_ROWS_AT_ONCE = 2048


def kernel_matrix(kernel: str, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The RBF kernel's gamma is 1 / dimensions: scikit-learn's `scale` for standardised features."""
    products = left @ right.T
    if kernel == "rbf":
        products -= np.einsum("ij,ij->i", left, left)[:, None] / 2
        products -= np.einsum("ij,ij->i", right, right) / 2
        products *= 2 / left.shape[1]
        np.exp(products, out=products)
    return products


def expand(kernel: str, features: np.ndarray, basis: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """kernel(features, basis) @ coefficients, in bounded memory."""
    blocks = np.split(features, range(_ROWS_AT_ONCE, len(features), _ROWS_AT_ONCE))
    return np.concatenate([kernel_matrix(kernel, block, basis) @ coefficients for block in blocks])


def solver_for(kernel: str, rows: int, dimensions: int, classes: int) -> str:
    if rows > LARGEST_GRAM:
        return "newton" if kernel == "linear" else "nystroem + newton"
    per_problem = 2 * rows / max(classes, 2)
    return "newton" if kernel == "linear" and per_problem > max(_NEWTON_FROM, 2 * dimensions) else "libsvm"


@dataclass(frozen=True)
class Machines:
    """Decision values are kernel(x, basis) @ coefficients + intercepts, for each C and class pair."""

    solver: str
    basis: np.ndarray | None
    """Rows of the training features; None if the coefficients are weights on the features themselves."""
    coefficients: np.ndarray
    """(basis or dimensions, costs * pairs)."""
    intercepts: np.ndarray


class Problem:
    """One set of standardised features. With `shared`, all its fits draw on one Gram matrix."""

    def __init__(self, features: np.ndarray, targets: np.ndarray, classes: int, kernel: str, shared: bool) -> None:
        self.features, self.targets, self.classes, self.kernel = features, targets, classes, kernel
        shared = shared and solver_for(kernel, len(features), features.shape[1], classes) == "libsvm"
        self.gram = kernel_matrix(kernel, features, features) if shared else None

    def decide(self, machines: Machines, rows: np.ndarray) -> np.ndarray:
        basis, coefficients = machines.basis, machines.coefficients
        if basis is None:
            sums = self.features[rows] @ coefficients
        elif self.gram is not None:
            sums = self.gram[rows][:, basis] @ coefficients
        elif self.kernel == "linear":
            sums = self.features[rows] @ (self.features[basis].T @ coefficients)
        else:
            sums = expand(self.kernel, self.features[rows], self.features[basis], coefficients)
        return sums + machines.intercepts

    def fit(self, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float]) -> Machines:
        solver = solver_for(self.kernel, len(rows), self.features.shape[1], self.classes)
        if solver == "libsvm":
            return self._libsvm(rows, weights, costs)
        if self.kernel == "linear":
            return Machines(solver, None, *self._newton(self.features[rows], rows, weights, costs))
        landmarks = rows[np.linspace(0, len(rows) - 1, LANDMARKS).astype(int)]
        basis = self.features[landmarks]
        values, vectors = np.linalg.eigh(kernel_matrix(self.kernel, basis, basis).astype(float))
        whiten = (vectors[:, values > 1e-4] / np.sqrt(values[values > 1e-4])).astype(np.float32)
        mapped = expand(self.kernel, self.features[rows], basis, whiten)
        coefficients, intercepts = self._newton(mapped, rows, weights, costs)
        return Machines(solver, landmarks, whiten @ coefficients, intercepts)

    def _libsvm(self, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float]) -> Machines:
        if self.gram is None:
            chosen = self.features[rows]
            gram = kernel_matrix(self.kernel, chosen, chosen).astype(float)
        else:
            gram = self.gram[rows].take(rows, axis=1).astype(float)
        fits, bounded = [], True
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            for cost in costs:
                # Once no coefficient reaches its bound, a larger C has the same solution.
                if bounded:
                    duals, intercepts = self._libsvm_duals(gram, self.targets[rows], weights, cost)
                    bounded = bool((np.abs(duals).max(1) > 0.999 * cost * weights).any())
                fits.append((duals, intercepts))
        coefficients = np.hstack([duals for duals, _ in fits]).astype(np.float32)
        used = coefficients.any(1)
        return Machines("libsvm", rows[used], coefficients[used], np.concatenate([b for _, b in fits]))

    def _libsvm_duals(
        self, gram: np.ndarray, targets: np.ndarray, weights: np.ndarray, cost: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """(rows, pairs) coefficients, and an intercept per pair."""
        if not self.classes:
            model = SVR(kernel="precomputed", C=cost, epsilon=EPSILON).fit(gram, targets)
        else:
            model = SVC(kernel="precomputed", C=cost, random_state=0).fit(gram, targets, sample_weight=weights)
        packed = np.zeros((len(gram), len(model.dual_coef_)))
        packed[model.support_] = model.dual_coef_.T
        if self.classes <= 2:
            # For two classes scikit-learn flips libsvm's signs.
            sign = -1 if self.classes else 1
            return sign * packed, sign * model.intercept_
        first, second = class_pairs(self.classes)
        duals = packed[:, second - 1] * (targets[:, None] == first) + packed[:, first] * (targets[:, None] == second)
        return duals, model.intercept_

    def _newton(
        self, features: np.ndarray, rows: np.ndarray, weights: np.ndarray, costs: Sequence[float]
    ) -> tuple[np.ndarray, np.ndarray]:
        targets, paths = self.targets[rows], []
        if not self.classes:
            # The tube is two hinges per row, one for each side.
            signs = np.repeat([1.0, -1.0], len(rows))
            edges = signs * np.tile(targets, 2) - EPSILON
            paths.append(list(hinge_path(np.tile(features, (2, 1)), signs, edges, np.tile(weights, 2), costs)))
        for first, second in zip(*class_pairs(self.classes), strict=True):
            pair = np.isin(targets, (first, second))
            signs = np.where(targets[pair] == first, 1.0, -1.0)
            chosen = features if pair.all() else features[pair]
            paths.append(list(hinge_path(chosen, signs, np.ones(len(signs)), weights[pair], costs)))
        fits = [fit for same_cost in zip(*paths, strict=True) for fit in same_cost]
        return np.column_stack([w for w, _ in fits]).astype(np.float32), np.array([b for _, b in fits])
