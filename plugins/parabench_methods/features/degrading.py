"""A clip as a poorer recording would have it."""

import numpy as np
lazy from scipy.fft import irfft, next_fast_len, rfft, rfftfreq

import parabench as pb

_FAULTS = (*("room", "band", "noise") * 2, "room band", "room noise", "band noise", "room band noise")


def degrade(waveform: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """With an echo, a narrow band, noise, or several of these.

    It shares no settings with the changes of `report --test-with`, so that those stay a fair test.
    """
    faults = random.choice(_FAULTS).split()
    size = next_fast_len(len(waveform) + pb.SAMPLE_RATE, real=True)
    spectrum, hertz = rfft(waveform, size), rfftfreq(size, 1 / pb.SAMPLE_RATE) + 1
    if "room" in faults:
        seconds = np.arange(pb.SAMPLE_RATE) / pb.SAMPLE_RATE
        echo = random.standard_normal(len(seconds)) * 10 ** (-3 * seconds / random.uniform(0.2, 0.9))
        echo *= 10 ** (random.uniform(-6, 6) / 20) / _length(echo)
        echo[0] = 1
        spectrum = spectrum * rfft(echo / _length(echo), size)
    if "band" in faults:
        below = (random.uniform(50, 400) / hertz) ** 8
        above = (hertz / random.uniform(2800, 5000)) ** random.uniform(16, 60)
        spectrum = spectrum / np.sqrt((1 + below) * (1 + above))
    degraded = irfft(spectrum, size)[: len(waveform)]
    if "noise" in faults:
        colour = (1 + hertz / 200) ** -random.uniform(0, 0.7)
        noise = irfft(rfft(random.standard_normal(size)) * colour, size)[: len(waveform)]
        degraded = degraded + noise * degraded.std() / noise.std() * 10 ** (-random.uniform(5, 25) / 20)
    return degraded.astype(np.float32)


def _length(samples: np.ndarray) -> float:
    # np.linalg.norm would wake BLAS's threads, which then fight those that encode other clips.
    return np.sqrt(np.square(samples).sum())
