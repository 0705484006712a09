"""Changes to a waveform before extraction. None of them alters its argument."""

import zlib
from typing import Literal, get_args

import numpy as np
lazy import soxr

import parabench as pb
from parabench_methods.features.degrading import degrade

Augmentation = Literal["noise", "pitch", "mask", "degrade"]
AUGMENTATIONS: tuple[Augmentation, ...] = get_args(Augmentation)

_STEP = pb.SAMPLE_RATE // 50
_FEWEST_STEPS = 5
_SILENT_BELOW_DB = 40
_GRAIN = 512
_GRAIN_SLACK = 128


def peak_normalise(waveform: np.ndarray) -> np.ndarray:
    """Scaled to a peak of 1. Digital silence stays as it is."""
    return waveform / (max(waveform.max(), -waveform.min()) or 1)


def remove_silence(waveform: np.ndarray) -> np.ndarray:
    """Without the 20 ms steps that are over 40 dB weaker than the strongest. At least 0.1 s remains."""
    steps = waveform[: len(waveform) // _STEP * _STEP].reshape(-1, _STEP)
    if len(steps) <= _FEWEST_STEPS:
        return waveform
    energy = np.einsum("ij,ij->i", steps, steps)
    keep = energy >= min(energy.max() * 10 ** (-_SILENT_BELOW_DB / 10), np.sort(energy)[-_FEWEST_STEPS])
    # The samples after the last whole step share its fate.
    return waveform[np.append(keep, keep[-1]).repeat(_STEP)[: len(waveform)]]


def augment(waveform: np.ndarray, kind: Augmentation) -> np.ndarray:
    """A variant of equal length. The samples and the kind seed it, so it can be cached.

    `noise` adds white noise 15 to 30 dB below the clip, `pitch` shifts up or down by 0.5 to 2
    semitones, `mask` silences one stretch of 5 to 15% of the clip, and `degrade` spoils the recording.
    """
    if kind not in AUGMENTATIONS:
        raise pb.unknown_name("augmentation", kind, AUGMENTATIONS)
    changed = np.array(waveform, np.float32)
    random = np.random.default_rng([zlib.crc32(changed.data), *kind.encode()])
    if kind == "degrade":
        return degrade(changed, random)
    if kind == "pitch":
        return _shift_pitch(changed, random.choice([-1, 1]) * random.uniform(0.5, 2))
    if kind == "noise":
        level = changed.std() * 10 ** (-random.uniform(15, 30) / 20)
        changed += level * random.standard_normal(len(changed), np.float32)
    else:
        length = round(random.uniform(0.05, 0.15) * len(changed))
        start = random.integers(len(changed) - length + 1)
        changed[start : start + length] = 0
    return changed


def _shift_pitch(waveform: np.ndarray, semitones: float) -> np.ndarray:
    return _stretch(soxr.resample(waveform, pb.SAMPLE_RATE * 2 ** (semitones / 12), pb.SAMPLE_RATE), len(waveform))


def _stretch(waveform: np.ndarray, length: int) -> np.ndarray:
    """The same pitch at another length, by waveform-similarity overlap-add (WSOLA)."""
    hop, margin = _GRAIN // 2, _GRAIN // 2 + _GRAIN_SLACK
    padded = np.pad(waveform, (margin, 3 * _GRAIN))
    window = np.hanning(_GRAIN + 1)[:-1].astype(np.float32)
    stretched = np.zeros(length + 2 * _GRAIN, np.float32)
    start = _GRAIN_SLACK
    for position in range(0, length + hop, hop):
        if position:
            # Of the grains near the right time, take the one most like the last grain's continuation.
            first = round(position * len(waveform) / length)
            nearby = padded[first : first + 2 * _GRAIN_SLACK + _GRAIN]
            start = first + int(np.correlate(nearby, padded[start + hop : start + hop + _GRAIN]).argmax())
        stretched[position : position + _GRAIN] += window * padded[start : start + _GRAIN]
    return stretched[hop : hop + length]
