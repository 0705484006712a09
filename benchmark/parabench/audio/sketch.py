"""512 bits that stay mostly the same when a recording is scaled, shifted, filtered or compressed.

They are the signs of the autocorrelation at lags of 24 to 152 ms, once loudness and the spectrum's
outline are evened out. An autocorrelation ignores where the clip starts. At such lags it is set by
the chance details of one take, so two takes of one sentence share about half of their bits.
"""

import numpy as np
lazy import soxr

RATE = 4000
"""Every codec keeps what lies under 2 kHz."""
HEARD_SECONDS = 120
"""Longer clips are known by their start."""
SHORTEST_SECONDS = 0.125
BITS = 512
_FIRST_LAG = 96
_FEWEST_SOUNDING = 64
_LOUDNESS_SAMPLES = 128
_OUTLINE_HERTZ = 40
_FADE = np.hanning(256)[:128]


def narrowband(samples: np.ndarray, rate: int) -> np.ndarray:
    """The first difference at 4 kHz, which holds no offset and little rumble."""
    sound = np.diff(soxr.resample(samples[: HEARD_SECONDS * rate], rate, RATE, "LQ"))
    # An abrupt start or end is a click, which would outweigh the faint detail of a steady vowel.
    sound[: len(_FADE)] *= _FADE
    sound[-len(_FADE) :] *= _FADE[::-1]
    return sound


def sketch(samples: np.ndarray, rate: int) -> bytes:
    """Empty for a clip that is too short or all but silent."""
    if len(samples) < SHORTEST_SECONDS * rate:
        return b""
    sound = narrowband(samples, rate)
    sizes = np.abs(sound)
    # This is about the number of samples that carry the sound. One click in silence is like any other.
    if not sizes.sum() ** 2 > _FEWEST_SOUNDING * np.square(sizes).sum():
        return b""
    loudness = moving_mean(sizes, _LOUDNESS_SAMPLES)
    # The floors keep pauses and spectral valleys, which codecs fill with their own noise, from being raised.
    sound /= loudness + 0.3 * loudness.max()
    size = fft_size(len(sound) + _FIRST_LAG + BITS)
    spectrum = np.abs(np.fft.rfft(sound, size))
    outline = moving_mean(spectrum, _OUTLINE_HERTZ * size // RATE)
    # The ceiling keeps a steady pitch, which two takes may share, from outweighing the rest.
    detail = np.minimum((spectrum - outline) / (outline + 0.4 * outline.mean()), 1.5)
    correlation = np.fft.irfft(detail)
    return np.packbits(correlation[_FIRST_LAG : _FIRST_LAG + BITS] > 0).tobytes()


def moving_mean(values: np.ndarray, width: int) -> np.ndarray:
    # scipy.ndimage has this, but takes longer to import than a thousand clips take to sketch.
    sums = np.zeros(len(values) + width, np.result_type(values, float))
    first = width // 2 + 1
    sums[first : first + len(values)] = values
    np.cumsum(sums, out=sums)
    return ((sums[width:] - sums[:-width]) / width).astype(values.dtype)


def fft_size(least: int) -> int:
    """A power of two, or three quarters of one."""
    power = 1 << least.bit_length()
    return power * 3 // 4 if power * 3 // 4 >= least else power
