"""Plain measures of a recording that say little about the voice in it."""

import numpy as np

from parabench.audio.decoding import SAMPLE_RATE

MEASURES = ("duration", "rms", "peak", "active_level", "lead", "tail", "silent_share", "bandwidth", "noise_floor")
"""In seconds, in dB below full scale, as a share, and in Hz."""

_FRAME = SAMPLE_RATE // 50
_WINDOW = np.hanning(_FRAME).astype(np.float32)
_LEAST_POWER = 1e-12
_SPECTRUM_FRAMES = 24
_BAND_EDGE_DB = 60


def measure_recording(waveform: np.ndarray) -> np.ndarray:
    """The values that `MEASURES` names, for a mono 16 kHz waveform of at least 20 ms."""
    frames = waveform[: len(waveform) // _FRAME * _FRAME].reshape(-1, _FRAME)
    power = np.einsum("ij,ij->i", frames, frames).astype(float) / _FRAME
    ordered = np.sort(power)
    floor, loudest = ordered[len(ordered) // 20], ordered[-1]
    active = np.flatnonzero(power >= _silence_threshold(floor, loudest))
    peak = float(max(waveform.max(), -waveform.min()))
    frame_seconds = _FRAME / SAMPLE_RATE
    return np.array(
        [
            len(waveform) / SAMPLE_RATE,
            _decibels(power.mean()),
            _decibels(peak**2),
            _decibels(power[active].mean()),
            active[0] * frame_seconds,
            (len(frames) - 1 - active[-1]) * frame_seconds,
            1 - len(active) / len(frames),
            _bandwidth(frames[active[:: -(-len(active) // _SPECTRUM_FRAMES)]]),
            _decibels(floor),
        ],
        np.float32,
    )


def _silence_threshold(floor: float, loudest: float) -> float:
    """40 dB below the loudest frame. In a noisy clip it rises to 6 dB above the floor, but stays 15 dB below."""
    return max(loudest * 1e-4, min(floor * 4, loudest * 10**-1.5))


def _bandwidth(frames: np.ndarray) -> float:
    """The highest frequency whose mean power is within 60 dB of the strongest one's."""
    spectrum = np.square(np.abs(np.fft.rfft(frames * _WINDOW)), dtype=float).sum(axis=0)
    heard = np.flatnonzero(spectrum >= spectrum.max() * 10 ** (-_BAND_EDGE_DB / 10))
    return heard[-1] * SAMPLE_RATE / _FRAME


def _decibels(power: float) -> float:
    return 10 * np.log10(max(power, _LEAST_POWER))
