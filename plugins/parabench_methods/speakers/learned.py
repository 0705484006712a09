"""Clustering in a space learned from the training speakers.

Within one speaker, clips differ by label and by text. Shrinking the directions in which they do so
(within-class covariance normalisation) leaves the voice.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from scipy.cluster.hierarchy import fcluster, ward
lazy from scipy.spatial.distance import pdist

from parabench_methods.learners.scaling import fit_scaler, scale

_SAMPLE = 2000
"""The most clips that enter a square matrix. They come in an order unrelated to speakers and labels."""
_SHRINKAGE = 0.1
_SPARE_COMPONENTS = 12
_REFINEMENTS = 5


def fit_voice_space(features: np.ndarray, speakers: np.ndarray) -> dict[str, Any]:
    scaler = fit_scaler(features)
    residuals = scale(scaler, features[:_SAMPLE])
    for speaker in np.unique(speakers[:_SAMPLE]):
        own = speakers[:_SAMPLE] == speaker
        residuals[own] -= residuals[own].mean(0)
    energies, mixtures = np.linalg.eigh((residuals @ residuals.T).astype(float))
    kept = energies > 1e-5 * energies[-1] + 1e-9
    floor = _SHRINKAGE * energies.sum() / features.shape[1]
    energies = energies[kept]
    # Taking away x D' D shrinks each of those directions by the root of floor / (energy + floor).
    lengths = np.sqrt((1 - np.sqrt(floor / (energies + floor))) / energies)
    return {"scaler": scaler, "directions": (mixtures[:, kept] * lengths).T.astype(np.float32) @ residuals}


def cluster_in_spaces(spaces: Sequence[dict[str, Any]], views: Sequence[np.ndarray], count: int) -> np.ndarray:
    """A cluster number per clip: Ward's method on the leading components, then refinement in the full space."""
    points = np.hstack([_project(space, view) for space, view in zip(spaces, views, strict=True)])
    sample = points[: max(_SAMPLE, count)]
    energies, components = np.linalg.eigh((sample @ sample.T).astype(float))
    leading = (components * np.sqrt(energies.clip(0)))[:, -count - _SPARE_COMPONENTS :]
    clusters = fcluster(ward(pdist(_unit(leading))), count, "maxclust")
    for _ in range(_REFINEMENTS):
        clusters = np.unique(clusters, return_inverse=True)[1]
        # A clip's mean similarity to each cluster's other clips.
        own = np.zeros((len(points), clusters.max() + 1), np.float32)
        own[np.arange(len(clusters)), clusters] = 1
        totals = points @ (own.T @ points).T - own * len(views)
        clusters = (totals / np.maximum(own.sum(0) - own, 1)).argmax(1)
    return clusters


def _project(space: dict[str, Any], features: np.ndarray) -> np.ndarray:
    points = scale(space["scaler"], features)
    points -= points.mean(0)
    points -= (points @ space["directions"].T) @ space["directions"]
    return _unit(points)


def _unit(points: np.ndarray) -> np.ndarray:
    return points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)
