"""Mel filters. librosa's are the same, but slow to import: see the `librosa` benchmark."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import parabench as pb

_NYQUIST = pb.SAMPLE_RATE / 2


def htk_filters(fft_size: int, bands: int) -> np.ndarray:
    return _triangles(_htk_edges(bands), fft_size)


def htk_centres(bands: int) -> np.ndarray:
    """In hertz."""
    return _htk_edges(bands)[1:-1]


def _htk_edges(bands: int) -> np.ndarray:
    return np.geomspace(700, 700 + _NYQUIST, bands + 2) - 700


def slaney_filters(fft_size: int, bands: int) -> np.ndarray:
    """Slaney's scale has 15 equal steps up to 1 kHz, and from there 27 to each factor of 6.4."""
    mels = np.linspace(0, 15 + 27 * np.log(_NYQUIST / 1000) / np.log(6.4), bands + 2)
    return _triangles(1000 * np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27)), fft_size)


def _triangles(edges: np.ndarray, fft_size: int) -> np.ndarray:
    """(bands, bins), of equal area."""
    hertz = np.fft.rfftfreq(fft_size, 1 / pb.SAMPLE_RATE)
    triangles = [np.interp(hertz, corners, [0, 2 / np.ptp(corners), 0]) for corners in sliding_window_view(edges, 3)]
    return np.array(triangles, np.float32)
