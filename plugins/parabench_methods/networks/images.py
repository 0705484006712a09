"""One square image per clip."""

from collections.abc import Iterable, Sequence

import numpy as np
lazy from scipy.sparse import csr_array

import parabench as pb
from parabench_methods.features.spectrogram import Input, Spectrogram
from parabench_methods.features.waveforms import Augmentation, augment, remove_silence


class SpectrogramImage(pb.Extractor):
    """A clip's whole spectrogram, resized to (frequency, time) pixels.

    A byte per pixel keeps a large corpus in memory. Each row has its own scale, so that small MFCCs
    are as exact as large ones: a value is `pixels * scales[:, 1:] + scales[:, :1]`.
    """

    name = "spectrogram-image"
    thread_safe = True
    output_version = 2

    input: Input = "mel"
    hop: float = 5.0
    window: float = 25.0
    size: int = 224
    trim: bool = False
    augmentation: Augmentation | None = None

    def parts(self, runtime: pb.Runtime) -> Sequence[str]:
        return ("pixels", "scales")

    def extract(self, waveform: np.ndarray) -> np.ndarray:
        # Before any noise is added, which would hide the silence.
        if self.trim:
            waveform = remove_silence(waveform)
        if self.augmentation:
            waveform = augment(waveform, self.augmentation)
        blocks = Spectrogram(input=self.input, hop=self.hop, window=self.window).frame_blocks(waveform)
        frames = len(waveform) // round(self.hop * pb.SAMPLE_RATE / 1000) + 1
        columns = _resize(blocks, frames, self.size)
        return _resize([columns.T], columns.shape[1], self.size)

    def extract_parts(self, waveform: np.ndarray, parts: Sequence[str]) -> dict[str, np.ndarray]:
        image = self.extract(waveform)
        low, step = image.min(1, keepdims=True), np.maximum(np.ptp(image, axis=1, keepdims=True) / 255, 1e-6)
        return {"pixels": np.rint((image - low) / step).astype(np.uint8), "scales": np.hstack([low, step])}


def _resize(blocks: Iterable[np.ndarray], count: int, size: int) -> np.ndarray:
    """Resample `count` rows, which come in blocks, to `size` rows: linear, and anti-aliased."""
    centres, reach = (np.arange(size) + 0.5) * count / size - 0.5, max(count / size, 1)
    sums, totals, first = np.zeros((), np.float32), np.zeros((size, 1), np.float32), 0
    for block in blocks:
        distances = np.abs((centres[:, None] - first).astype(np.float32) - np.arange(len(block), dtype=np.float32))
        weights = np.maximum(1 - distances / reach, 0)
        # Sparse, since a threaded BLAS would fight the threads that extract other clips.
        sums = sums + csr_array(weights) @ block
        totals += weights.sum(1, keepdims=True)
        first += len(block)
    return sums / totals
