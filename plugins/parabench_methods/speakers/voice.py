"""Cepstral statistics of a clip's speech frames, by which clips are grouped into speakers."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.fft import dct

import parabench as pb
from parabench_methods.encoders.speech_frames import speech_frames
from parabench_methods.features.spectrogram import Spectrogram

CEPSTRA = 20
VARIANCE_FLOOR = 1.0
"""In dB squared. It keeps the covariance of a very short or silent clip invertible."""


class Voice(pb.Extractor):
    """Two descriptions of a voice, from 128 mel bands and MFCCs 1 to 20.

    `scatter` is the sum of x x' over frames, where x is 1 followed by the MFCCs. It holds the count,
    the mean and the covariance, and a cluster's is the sum of its clips'. `profile` is a vector of
    the bands' means and deviations, the MFCCs' means, and the logarithm of their covariance.
    """

    name = "voice"
    thread_safe = True

    def parts(self, runtime: pb.Runtime) -> Sequence[str]:
        return ("scatter", "profile")

    def extract_parts(self, waveform: np.ndarray, parts: Sequence[str]) -> dict[str, np.ndarray]:
        mels = Spectrogram(input="mel", hop=10).extract(waveform)
        mels = mels[speech_frames(waveform, len(mels))]
        frames = dct(mels, norm="ortho")[:, : CEPSTRA + 1].astype(float)
        frames[:, 0] = 1
        cepstra = frames[:, 1:]
        values, vectors = np.linalg.eigh(np.cov(cepstra.T, bias=True))
        logarithm = (vectors * np.log(values + VARIANCE_FLOOR)) @ vectors.T
        profile = [mels.mean(0), mels.std(0), cepstra.mean(0), logarithm[np.triu_indices(CEPSTRA)]]
        return {"scatter": frames.T @ frames, "profile": np.concatenate(profile, dtype=np.float32)}
