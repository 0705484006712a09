"""A signal measure of filled pauses: "uh" and "um" are voiced, and hold their pitch and their timbre."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy import scipy.fft
lazy from scipy.special import expit

import parabench as pb
from parabench_methods.features.spectrogram import Spectrogram, centred_frames
from parabench_methods.features.voice_activity import FRAME

_WIDTH = 2 * FRAME
_SPAN = 7
"""The frames over which a sound must hold, about a quarter of a second."""
_LAGS = slice(pb.SAMPLE_RATE // 500, pb.SAMPLE_RATE // 60)
_BANDS = 16
_ENVELOPE_RANGE_DB = 40

# Where each cue is half convinced, and how fast that changes. tests/spliced_speech.py measures the outcome.
_LEVEL_DB = (-40.0, 2.0)
_PERIODICITY = (0.7, 0.05)
_PITCH_STEP_SEMITONES = (0.4, -0.08)
_ENVELOPE_SPREAD_DB = (1.75, -0.22)


def steady_voice(waveform: np.ndarray) -> np.ndarray:
    """A score from 0 to 1 for each FRAME samples, the last of them padded. `waveform` has a peak of 1."""
    count = -(-len(waveform) // FRAME)
    if len(waveform) < _SPAN * FRAME:
        return np.zeros(count)
    limits = (_LEVEL_DB, _PERIODICITY, _PITCH_STEP_SEMITONES, _ENVELOPE_SPREAD_DB)
    cues = zip(_cues(waveform), limits, strict=True)
    spans = np.prod([expit((cue - middle) / scale) for cue, (middle, scale) in cues], axis=0)
    # A frame scores as the best span that it lies in.
    return _spans(np.pad(spans, (_SPAN - 1, count - len(spans)))).max(axis=1)


def _spans(values: np.ndarray, length: int = _SPAN) -> np.ndarray:
    return sliding_window_view(values, length, axis=0)


def _cues(waveform: np.ndarray) -> list[np.ndarray]:
    """For each span: its lowest level, mean periodicity, mean pitch step and the spread of its envelope."""
    centred = waveform[FRAME // 2 :]
    level, periodicity, lag = np.hstack([*map(_voicing, centred_frames(centred, _WIDTH, FRAME))])
    steps = np.diff(12 * np.log2(lag))
    # A jump by an octave is the tracker's slip, not the speaker's.
    steps = np.abs((steps + 6) % 12 - 6)
    mel = Spectrogram(hop=1000 * FRAME / pb.SAMPLE_RATE, window=1000 * _WIDTH / pb.SAMPLE_RATE, normalise=False)
    envelope = np.concatenate([*map(_envelope, mel.frame_blocks(centred))])
    return [
        _spans(level).min(axis=1),
        _spans(periodicity).mean(axis=1),
        _spans(steps, _SPAN - 1).mean(axis=1),
        np.sqrt(_spans(envelope).var(axis=2).mean(axis=1)),
    ]


def _voicing(frames: np.ndarray) -> np.ndarray:
    """Each frame's level in dB, and the height and lag of its autocorrelation's peak (Boersma, 1993).

    librosa's YIN gives no such height, and takes four times as long in the `librosa` benchmark.
    """

    def autocorrelation(signal: np.ndarray) -> np.ndarray:
        values = scipy.fft.irfft(np.abs(scipy.fft.rfft(signal, _WIDTH * 3 // 2)) ** 2)
        return values[..., _LAGS] / (values[..., :1] + 1e-12)

    window = np.hanning(_WIDTH).astype(np.float32)
    heights = autocorrelation((frames - frames.mean(axis=1, keepdims=True)) * window) / autocorrelation(window)
    lags = np.arange(_LAGS.start, _LAGS.stop)
    # Multiples of the period peak as high as the period itself, so long lags pay a toll.
    best = (heights - 0.05 * np.log2(lags)).argmax(axis=1)
    return np.stack([10 * np.log10(frames.var(axis=1) + 1e-12), heights[np.arange(len(best)), best], lags[best]])


def _envelope(mel: np.ndarray) -> np.ndarray:
    """The spectrum's shape in dB, apart from its level, in bands too broad to show harmonics."""
    power = (10 ** (mel / 10)).reshape(len(mel), _BANDS, -1).sum(axis=2)
    return 10 * np.log10(power / power.sum(axis=1, keepdims=True) + 10 ** (-_ENVELOPE_RANGE_DB / 10))
