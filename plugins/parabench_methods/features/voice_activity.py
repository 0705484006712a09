"""Silero's voice activity detector, run from its weights. Its own loaders need TorchScript or onnxruntime."""

import importlib.metadata
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy from safetensors.numpy import load_file
lazy from scipy.special import expit

FRAME = 512
"""Samples from one probability to the next."""

_CONTEXT = 64
_FFT, _HOP = 256, 128
_STRIDES = {"conv1": 1, "conv2": 2, "conv3": 2, "conv4": 1}
_BLOCK_FRAMES = 256


def speech_probabilities(waveform: np.ndarray) -> np.ndarray:
    """The probability of speech in each FRAME samples, the last of them padded."""
    weights = _weights()
    padded = np.pad(waveform, (_CONTEXT, -len(waveform) % FRAME))
    frames = sliding_window_view(padded, _CONTEXT + FRAME)[::FRAME]
    recurrent = weights["lstm_cell.weight_hh"]
    hidden = cell = np.zeros(recurrent.shape[1], np.float32)
    logits = []
    for first in range(0, len(frames), _BLOCK_FRAMES):
        states = []
        for drive in _lstm_inputs(frames[first : first + _BLOCK_FRAMES]):
            admit, forget, candidate, show = (drive + recurrent @ hidden).reshape(4, -1)
            cell = expit(forget) * cell + expit(admit) * np.tanh(candidate)
            hidden = expit(show) * np.tanh(cell)
            states.append(hidden)
        logits.append(np.maximum(states, 0) @ weights["final_conv.weight"].ravel() + weights["final_conv.bias"])
    return expit(np.concatenate(logits))


def _lstm_inputs(frames: np.ndarray) -> np.ndarray:
    """What each frame adds to the LSTM's four gates. This much needs no state, so frames go together."""
    weights = _weights()
    mirrored = np.pad(frames, [(0, 0), (0, _CONTEXT)], "reflect")
    spectra = np.tensordot(
        sliding_window_view(mirrored, _FFT, axis=1)[:, ::_HOP], weights["stft_conv.weight"][:, 0], (2, 1)
    )
    maps = np.hypot(*np.split(spectra, 2, axis=2))
    for name, stride in _STRIDES.items():
        patches = sliding_window_view(np.pad(maps, [(0, 0), (1, 1), (0, 0)]), 3, axis=1)[:, ::stride]
        maps = np.maximum(
            np.tensordot(patches, weights[f"{name}.weight"], ((2, 3), (1, 2))) + weights[f"{name}.bias"], 0
        )
    return maps[:, 0] @ weights["lstm_cell.weight_ih"].T + weights["lstm_cell.bias_ih"] + weights["lstm_cell.bias_hh"]


@cache
def _weights() -> dict[str, np.ndarray]:
    # Importing silero_vad would import torch, and limit it to one thread for good.
    package = importlib.metadata.distribution("silero-vad")
    return load_file(str(package.locate_file("silero_vad/data/silero_vad_16k.safetensors")))
