"""Whether two waveforms come from one recording.

A copy keeps the original's phases at nearly all times and frequencies. Another take never does, however
alike it sounds: two steady tones of one pitch agree at their harmonics, but not in the noise between them.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from parabench.audio.sketch import RATE, SHORTEST_SECONDS, fft_size, moving_mean, narrowband

_FRAME = 1024
_FILTER_HERTZ = 80
"""A filter between the two is taken to be even over this width."""
_TINY = 1e-20


class Likeness(NamedTuple):
    seconds: float
    """How long the two overlap, once they are aligned."""
    overlap: float
    """That as a share of the shorter clip."""
    phases: float
    """1 if all phases agree, near 0 by chance. It is what the better four fifths of the overlap reach."""
    energy: float
    """The share of their energy that the two have in common. Low if they share only a background."""


def same_recording(first: np.ndarray, second: np.ndarray, rate: int) -> bool:
    found = likeness(first, second, rate)
    if found.overlap < 0.4:
        return False
    # Short frames blur harmonics over the noise between them, so a short overlap has to agree better.
    return found.phases >= 0.25 + 0.06 / found.seconds and found.energy >= 0.6


def likeness(first: np.ndarray, second: np.ndarray, rate: int) -> Likeness:
    one, other = _scaled(narrowband(first, rate)), _scaled(narrowband(second, rate))
    shorter = min(len(one), len(other))
    one, other = _aligned(one, other)
    if len(one) < 0.9 * SHORTEST_SECONDS * RATE:
        return Likeness(0, 0, 0, 0)
    frame = min(_FRAME, len(one) // 2)
    one_spectra, other_spectra = _spectra(one, frame), _spectra(other, frame)
    one_power, other_power = np.abs(one_spectra) ** 2, np.abs(other_spectra) ** 2
    cross = one_spectra * other_spectra.conj()

    # Loud frames count for more, since a pause holds little but the codec's noise.
    weights = np.sqrt(one_power.sum(1) / (one_power.sum() + _TINY) + other_power.sum(1) / (other_power.sum() + _TINY))
    turns, width = _unit(cross), _FILTER_HERTZ * frame // RATE
    filter_turn = _unit(moving_mean(weights @ turns, width))
    agreement = (turns * filter_turn.conj()).real.mean(1)
    phases = np.quantile(agreement, 0.2, weights=weights + _TINY, method="inverted_cdf")

    common, one_band, other_band = (moving_mean(part.sum(0), width) for part in (cross, one_power, other_power))
    coherence = np.abs(common) ** 2 / (one_band * other_band + _TINY)
    energy = np.mean([np.average(coherence, weights=band + _TINY) for band in (one_band, other_band)])
    return Likeness(len(one) / RATE, len(one) / shorter, float(phases), float(energy))


def _scaled(sound: np.ndarray) -> np.ndarray:
    return sound / (np.abs(sound).max() + _TINY)


def _aligned(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The parts that coincide at the best shift, by the cross-correlation of their phases alone."""
    size = fft_size(len(one) + len(other))
    turns = _unit(np.fft.rfft(one, size) * np.fft.rfft(other, size).conj())
    shift = int(np.abs(np.fft.ifft(turns, size)).argmax())
    if shift < len(one):
        one = one[shift:]
    else:
        other = other[size - shift :]
    length = min(len(one), len(other))
    return one[:length], other[:length]


def _spectra(sound: np.ndarray, frame: int) -> np.ndarray:
    return np.fft.rfft(sliding_window_view(sound, frame)[:: frame // 4] * np.hanning(frame))


def _unit(values: np.ndarray) -> np.ndarray:
    return values / (np.abs(values) + _TINY)
