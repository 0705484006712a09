"""Source-filter voices. Effort raises pitch and the first formant, flattens the tilt and clears the breath."""

from pathlib import Path

import numpy as np
import soundfile

import parabench as pb

VOWEL_FORMANTS = np.array([(730, 1090, 2440), (530, 1840, 2480), (300, 2200, 2950), (570, 840, 2410), (330, 900, 2240)])
BANDWIDTHS = (80, 110, 160)


def write_utterance(path: Path, speaker: int, level: int, take: int) -> None:
    voice, moment = np.random.RandomState(speaker), np.random.RandomState([speaker, level, take])
    pitch, tract = voice.uniform(95, 215), voice.uniform(0.88, 1.18)
    # Speakers differ in what they call loud, and each take misses its level a little.
    effort = (level - 1.5) * voice.uniform(0.8, 1.2) + voice.normal(0, 0.12) + moment.normal(0, 0.18)
    pieces = []
    # Each take has every vowel once. Drawn freely, the vowels would drown the effort in a clip's mean spectrum.
    for vowel in moment.permutation(len(VOWEL_FORMANTS)):
        formants = VOWEL_FORMANTS[vowel] * tract * np.array([1 + 0.04 * effort, 1, 1])
        pieces += [_syllable(pitch, formants, effort, moment), np.zeros(moment.randint(200, 900))]
    waveform = np.concatenate(pieces)
    waveform = waveform / np.abs(waveform).max() + moment.normal(0, 10 ** moment.uniform(-3.2, -2.4), len(waveform))
    with pb.atomic_write(path) as file:
        soundfile.write(file, 0.9 * waveform / np.abs(waveform).max(), pb.SAMPLE_RATE, "PCM_16", format="WAV")


def _syllable(pitch: float, formants: np.ndarray, effort: float, random: np.random.RandomState) -> np.ndarray:
    length = 256 * random.randint(8, 14)
    contour = pitch * 1.09**effort * np.linspace(random.uniform(0.95, 1.1), random.uniform(0.9, 1.03), length)
    cycles = np.cumsum(contour * random.normal(1, 0.01, length)) / pb.SAMPLE_RATE
    pulses = np.diff(np.floor(cycles), prepend=0)

    hertz = np.fft.rfftfreq(length, 1 / pb.SAMPLE_RATE)
    tilt = (1 + 1j * hertz / 250) ** (0.3 * effort - 1.1)
    source = np.fft.rfft(pulses) * tilt + np.fft.rfft(random.normal(0, 0.004 * 0.75**effort, length))
    for centre, bandwidth in zip(formants, BANDWIDTHS, strict=True):
        source *= centre**2 / (centre**2 - hertz**2 + 1j * hertz * bandwidth) * (1 + 1j * hertz / (2 * centre))
    return np.fft.irfft(source, length) * np.sqrt(np.hanning(length))
