"""Bottom-up clustering with one Gaussian per cluster, by the generalised likelihood ratio (GLR)."""

import numpy as np

from parabench_methods.speakers.voice import VARIANCE_FLOOR

_MOST_MERGED = 1000
"""Merging takes time in the square of the clips, so any further ones join their closest cluster."""


def spread(scatters: np.ndarray) -> np.ndarray:
    """n ln det(covariance) / 2 for each of `Voice`'s scatter matrices. GLR is what a merge adds to it."""
    counts = scatters[..., :1, :1]
    floor = np.diag([0] + [VARIANCE_FLOOR] * (scatters.shape[-1] - 1))
    # By the Schur complement, the covariance has the determinant of the whole matrix over its count.
    roots = np.linalg.cholesky(scatters / counts + floor).diagonal(axis1=-2, axis2=-1)
    return counts[..., 0, 0] * np.log(roots).sum(-1)


def cluster_by_glr(scatters: np.ndarray, count: int) -> np.ndarray:
    """A cluster number per clip."""
    first, rest = np.split(scatters, [max(_MOST_MERGED, count)])
    clusters = _merge(first.copy(), count)
    sums = np.stack([first[clusters == cluster].sum(0) for cluster in range(count)])
    own = spread(sums)
    return np.append(clusters, [(spread(sums + scatter) - own).argmin() for scatter in rest]).astype(int)


def _merge(scatters: np.ndarray, count: int) -> np.ndarray:
    clusters, own = np.arange(len(scatters)), spread(scatters)
    distances = np.full((len(scatters),) * 2, np.inf)

    def measure(row: int, others: np.ndarray) -> None:
        ratios = spread(scatters[row] + scatters[others]) - own[row] - own[others]
        distances[row, others] = distances[others, row] = ratios

    for row in range(1, len(scatters)):
        measure(row, np.arange(row))
    for _ in range(len(scatters) - count):
        kept, gone = divmod(int(distances.argmin()), len(distances))
        scatters[kept] += scatters[gone]
        own[kept] = spread(scatters[kept])
        clusters[clusters == gone] = kept
        distances[gone] = distances[:, gone] = np.inf
        measure(kept, np.setdiff1d(clusters, kept))
    return np.unique(clusters, return_inverse=True)[1]
