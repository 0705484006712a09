"""Silero's voice activity detector. Importing this imports torch."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

import parabench as pb


@contextmanager
def _one_thread() -> Iterator[None]:
    """The model is too small to share out. This also undoes silero_vad's lasting limit of one thread."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class VoiceActivity:
    def __init__(self) -> None:
        # Its loader uses deprecated calls. Its ONNX form would need onnxruntime, which sends telemetry.
        with _one_thread(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            import silero_vad

            self._model = silero_vad.load_silero_vad()

    def __call__(self, waveform: np.ndarray) -> np.ndarray:
        """The probability of speech in each 512 samples, the last of them padded. No state carries over."""
        with _one_thread(), torch.inference_mode():
            return self._model.audio_forward(torch.from_numpy(waveform)[None], pb.SAMPLE_RATE)[0].numpy()
