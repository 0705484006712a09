"""Changes to a waveform before extraction. None of them alters its argument."""

import zlib
from typing import Literal, get_args

import numpy as np
lazy import librosa

import parabench as pb
from parabench_methods.features.degrading import degrade

Augmentation = Literal["noise", "pitch", "mask", "degrade"]
AUGMENTATIONS: tuple[Augmentation, ...] = get_args(Augmentation)

_STEP = pb.SAMPLE_RATE // 50
_FEWEST_STEPS = 5
_SILENT_BELOW_DB = 40
_PITCH_FFT = 512
"""32 ms. librosa's default suits music, and would smear speech."""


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
        semitones = random.choice([-1, 1]) * random.uniform(0.5, 2)
        shifted = librosa.effects.pitch_shift(changed, sr=pb.SAMPLE_RATE, n_steps=semitones, n_fft=_PITCH_FFT)
        # A phase vocoder loses level, which some tasks are about.
        return shifted * (changed.std() / (shifted.std() or 1))
    if kind == "noise":
        level = changed.std() * 10 ** (-random.uniform(15, 30) / 20)
        changed += level * random.standard_normal(len(changed), np.float32)
    else:
        length = round(random.uniform(0.05, 0.15) * len(changed))
        start = random.integers(len(changed) - length + 1)
        changed[start : start + length] = 0
    return changed
