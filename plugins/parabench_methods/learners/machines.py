"""What every solver of the SVM gives."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

type Solver = Literal["active set", "libsvm", "newton", "least squares", "nystroem + least squares"]


@dataclass(frozen=True)
class Machines:
    """Decision values are kernel(x, basis) @ coefficients + intercepts.

    Each C has a column per pair of classes; by least squares, per class; for values, one.
    """

    solver: Solver
    basis: np.ndarray | None
    """Rows of the training features; None if the coefficients are weights on the features themselves."""
    coefficients: np.ndarray
    intercepts: np.ndarray
