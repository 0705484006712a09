"""Kernel matrices, and sums over them in bounded memory."""

from collections.abc import Callable
from typing import Literal

import numpy as np
lazy from scipy.linalg import cholesky, solve_triangular

import parabench as pb

Kernel = Literal["linear", "rbf"]

_ROWS_AT_ONCE = 1024
_JITTER = 1e-3
"""Keeps the landmarks' matrix invertible where two of them are equal."""


def kernel_matrix(kernel: Kernel, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The RBF kernel's gamma is 1 / dimensions: scikit-learn's `scale` for standardised features."""
    products = left @ right.T
    if kernel == "rbf":
        products -= np.einsum("ij,ij->i", left, left)[:, None] / 2
        products -= np.einsum("ij,ij->i", right, right) / 2
        products *= 2 / left.shape[1]
        np.exp(products, out=products)
    return products


def gram_matrix(kernel: Kernel, features: np.ndarray) -> np.ndarray:
    """The kernel between all rows, in the double precision that libsvm takes."""
    gram = np.empty((len(features), len(features)))

    def fill(block: slice) -> None:
        values = kernel_matrix(kernel, features[block], features[: block.stop])
        gram[: block.stop, block] = values.T
        gram[block, : block.stop] = values

    _for_each_block(len(features), fill)
    return gram


def expand(kernel: Kernel, features: np.ndarray, basis: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """kernel(features, basis) @ coefficients."""
    sums = np.empty((len(features), coefficients.shape[1]), np.result_type(features, coefficients))

    def fill(block: slice) -> None:
        sums[block] = kernel_matrix(kernel, features[block], basis) @ coefficients

    _for_each_block(len(features), fill)
    return sums


def nystroem_map(landmarks: np.ndarray) -> np.ndarray:
    """The coefficients with which `expand` gives features whose products approximate the RBF kernel.

    scikit-learn's `Nystroem` takes an SVD here, and holds all rows' kernel values at once.
    """
    identity = np.eye(len(landmarks))
    root = cholesky(gram_matrix("rbf", landmarks) + _JITTER * identity, check_finite=False)
    return solve_triangular(root, identity, check_finite=False).astype(np.float32)


def _for_each_block(rows: int, work: Callable[[slice], None]) -> None:
    if rows <= _ROWS_AT_ONCE:
        work(slice(0, rows))
    else:
        list(pb.thread_map(work, (slice(start, start + _ROWS_AT_ONCE) for start in range(0, rows, _ROWS_AT_ONCE))))
