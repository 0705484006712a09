"""Which solver suits an SVM of a given size."""

import numpy as np

from parabench_methods.learners.cores import threads_for
from parabench_methods.learners.hinge import HingeProblem
from parabench_methods.learners.kernels import Kernel
from parabench_methods.learners.least_squares import LANDMARKS, SquaresProblem
from parabench_methods.learners.machines import Solver

type Problem = HingeProblem | SquaresProblem

LARGEST_GRAM = 12_000
MOST_PAIRED_CLASSES = 20
"""Time and memory of one against one grow with the square of the classes."""
_NEWTON_FROM = 1000
_SMALL_ROWS = 600


def solver_for(kernel: Kernel, rows: int, dimensions: int, classes: int, few_machines: bool = False) -> Solver:
    """With `few_machines` to fit, importing scikit-learn for a small problem would cost more than libsvm saves."""
    if kernel == "rbf" and (classes > MOST_PAIRED_CLASSES or rows > LARGEST_GRAM):
        return "nystroem + least squares"
    if classes > MOST_PAIRED_CLASSES:
        return "least squares"
    rows_per_pair = 2 * rows / max(classes, 2)
    if kernel == "linear" and (rows > LARGEST_GRAM or rows_per_pair > max(_NEWTON_FROM, 2 * dimensions)):
        return "newton"
    small = few_machines and rows <= _SMALL_ROWS and classes > 0
    full_rank = kernel == "rbf" or dimensions > rows_per_pair
    return "active set" if small and full_rank else "libsvm"


def by_least_squares(solver: str) -> bool:
    """If so, there is a decision value per class, and not per pair of classes."""
    return solver.endswith("least squares")


def threads_of(solver: Solver, rows: int) -> int:
    """How many fits on that many rows run at once."""
    if solver == "active set":
        # Its steps are so short that threads would only fight over the interpreter.
        return 1
    return threads_for(LANDMARKS if solver == "nystroem + least squares" else rows)


def pose(
    solver: Solver, features: np.ndarray, targets: np.ndarray, classes: int, kernel: Kernel, shared: bool
) -> Problem:
    if by_least_squares(solver):
        return SquaresProblem(features, targets, classes, kernel)
    return HingeProblem(features, targets, classes, kernel, solver, shared)
