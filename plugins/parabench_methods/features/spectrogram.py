"""Spectrograms, mel spectrograms and MFCCs, equal to librosa's without its start-up (see the `librosa` benchmark)."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy import scipy.fft
lazy from scipy.sparse import csr_array

import parabench as pb
from parabench_methods.encoders.mel import htk_centres, htk_filters
from parabench_methods.features.waveforms import peak_normalise, remove_silence

Input = Literal["spectrogram", "mel", "mfcc"]

FFT_SIZE = 1024
MEL_BANDS = 128
CEPSTRA = 13
PRE_EMPHASIS = 0.97
_LEAST_POWER = 1e-10
_DELTA_REACH = 4
_BLOCK_FRAMES = 256
"""Few enough for a block's spectra to stay in the processor's cache."""


class Spectrogram(pb.FrameExtractor):
    """A spectrogram (513 bins) or mel spectrogram (128 bands) in dB, or 39 MFCCs with their deltas.

    Frames are centred and Hamming-windowed. Decibels are relative to a power of 1, and end at -100.
    """

    name = "spectrogram"
    thread_safe = True

    input: Input = pb.option("mel", "The kind of frames.")
    hop: float = pb.option(20.0, "Milliseconds from one frame to the next.", ge=1, le=1000)
    window: float = pb.option(25.0, "Milliseconds in a frame.", ge=1, le=1000 * FFT_SIZE / pb.SAMPLE_RATE)
    trim: bool = pb.option(False, "Remove silence first.")
    normalise: bool = pb.option(True, "Scale each clip to a peak of 1 first.")

    def dimension_names(self) -> Sequence[str]:
        if self.input == "spectrogram":
            return [f"bin_{hertz:.0f}Hz" for hertz in np.fft.rfftfreq(FFT_SIZE, 1 / pb.SAMPLE_RATE)]
        if self.input == "mel":
            return [f"mel_{hertz:.0f}Hz" for hertz in htk_centres(MEL_BANDS)]
        return [f"mfcc{number}{order}" for order in ("", "_delta", "_delta2") for number in range(CEPSTRA)]

    def extract(self, waveform: np.ndarray) -> np.ndarray:
        return np.concatenate([*self.frame_blocks(waveform)])

    def frame_blocks(self, waveform: np.ndarray) -> Iterator[np.ndarray]:
        waveform = np.asarray(waveform, np.float32)
        if self.normalise:
            waveform = peak_normalise(waveform)
        if self.trim:
            waveform = remove_silence(waveform)
        if self.input != "mfcc":
            yield from self._decibels(waveform)
            return
        mels = self._decibels(_pre_emphasise(waveform))
        cepstra = np.concatenate([scipy.fft.dct(mel, norm="ortho")[:, :CEPSTRA].copy() for mel in mels])
        columns = [cepstra, *_deltas(cepstra)]
        for first in range(0, len(cepstra), _BLOCK_FRAMES):
            yield np.hstack([column[first : first + _BLOCK_FRAMES] for column in columns])

    def _decibels(self, waveform: np.ndarray) -> Iterator[np.ndarray]:
        hop, width = (round(ms * pb.SAMPLE_RATE / 1000) for ms in (self.hop, self.window))
        for frames in centred_frames(waveform, width, hop):
            # librosa puts the window in the middle of the FFT's frame, which changes only the phase.
            padded = np.zeros((len(frames), FFT_SIZE), np.float32)
            np.multiply(frames, _hamming(width), out=padded[:, :width])
            power = np.abs(scipy.fft.rfft(padded))
            power *= power
            if self.input != "spectrogram":
                power = (_mel_filters() @ power.T).T
            np.log10(np.maximum(power, _LEAST_POWER, out=power), out=power)
            power *= 10
            yield power


def centred_frames(waveform: np.ndarray, width: int, hop: int) -> Iterator[np.ndarray]:
    """Blocks of (frames, width) samples. Frame i is centred on sample i * hop, with zeros past the ends."""
    count = len(waveform) // hop + 1
    for first in range(0, count, _BLOCK_FRAMES):
        start = first * hop - (width + 1) // 2
        stretch = np.zeros((min(_BLOCK_FRAMES, count - first) - 1) * hop + width, np.float32)
        samples = waveform[max(start, 0) : start + len(stretch)]
        stretch[max(-start, 0) :][: len(samples)] = samples
        yield sliding_window_view(stretch, width)[::hop]


@cache
def _hamming(width: int) -> np.ndarray:
    return np.hamming(width + 1)[:-1].astype(np.float32)


@cache
def _mel_filters() -> csr_array:
    """Sparse, since each bin lies under two filters at most."""
    return csr_array(htk_filters(FFT_SIZE, MEL_BANDS))


def _pre_emphasise(waveform: np.ndarray) -> np.ndarray:
    emphasised = np.empty_like(waveform)
    np.multiply(waveform[:-1], -PRE_EMPHASIS, out=emphasised[1:])
    emphasised[0] = 2 * waveform[0] - waveform[1]  # The state that librosa starts its filter in.
    emphasised += waveform
    return emphasised


def _deltas(cepstra: np.ndarray) -> list[np.ndarray]:
    """The slope of a line and the curvature of a parabola, fitted over nine frames.

    The frames at each end share the nearest whole fit. Under nine frames, the end frames are repeated.
    """
    offsets = np.arange(-_DELTA_REACH, _DELTA_REACH + 1, dtype=np.float32)
    bend = offsets**2 - np.mean(offsets**2)
    centres = np.arange(len(cepstra)) - _DELTA_REACH
    if len(cepstra) < len(offsets):
        cepstra = np.pad(cepstra, [(_DELTA_REACH, _DELTA_REACH), (0, 0)], mode="edge")
        centres += _DELTA_REACH
    spans = sliding_window_view(cepstra, len(offsets), axis=0)
    filters = (offsets / (offsets @ offsets), 2 * bend / (bend @ bend))
    return [np.einsum("tcw,w->tc", spans, weights).take(centres, axis=0, mode="clip") for weights in filters]
