"""Standardising features, over all training clips or within each speaker."""

import numpy as np

type Scaler = dict[str, np.ndarray]

UNKNOWN_SPEAKER = -1
_PRIOR_CLIPS = 2.0
"""The training side's statistics count as this many clips, divided by the speaker's own. So a speaker
with one clip is not scaled to nothing, and one with many keeps no trace of an offset."""


def fit_scaler(features: np.ndarray) -> Scaler:
    """A constant dimension gets a scale of 0: it taught nothing, so it must not sway a prediction."""
    mean = features.mean(0, dtype=np.float64).astype(np.float32)
    centred = features - mean
    std = np.sqrt(np.einsum("ij,ij->j", centred, centred, dtype=np.float64) / len(features))
    varies = std > 1e-6 * np.abs(mean) + 1e-30
    return {"mean": mean, "scale": np.divide(1, std, out=np.zeros_like(std), where=varies).astype(np.float32)}


def scale(scaler: Scaler, features: np.ndarray) -> np.ndarray:
    scaled = np.subtract(features, scaler["mean"], dtype=np.float32)
    scaled *= scaler["scale"]
    return scaled


def scale_per_speaker(scaler: Scaler, features: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """Clips of an unknown speaker are standardised by the statistics of all the clips given."""
    scaled = scale(scaler, features)
    unknown = speakers == UNKNOWN_SPEAKER
    if unknown.any():
        scaled[unknown] = _by_own_statistics(scaled)[unknown]
    for speaker in np.unique(speakers[~unknown]):
        rows = np.flatnonzero(speakers == speaker)
        scaled[rows] = _by_own_statistics(scaled[rows])
    return scaled


def _by_own_statistics(scaled: np.ndarray) -> np.ndarray:
    prior = _PRIOR_CLIPS / len(scaled)
    count = len(scaled) + prior
    centred = scaled - scaled.sum(0) / count
    return centred / np.sqrt(((centred**2).sum(0) + prior) / count)
