"""Which frames of a clip hold speech, judged by their level within that clip."""

import numpy as np


def speech_frames(waveform: np.ndarray, count: int) -> np.ndarray:
    """A mask over `count` equal slices of the waveform, never empty.

    A slice counts if it lies in the upper two thirds of the clip's range of levels. That line is
    kept 20 to 45 dB under the loud slices, for steady vowels and for digital silence.
    """
    slices = waveform[: len(waveform) // count * count].reshape(count, -1)
    decibels = 10 * np.log10(slices.var(axis=1) + 1e-12)
    quiet, loud = np.percentile(decibels, [5, 95])
    return decibels >= loud - np.clip(2 / 3 * (loud - quiet), 20, 45)
