"""Whisper and the wav2vec 2.0 family on an x86 processor, as OpenVINO graphs built straight from their weights.

That spares a run the import of torch and transformers, and fuses what lies between the matrix products, without
which int8 gains nothing. `benchmark/speed/bench_encoders.py` sets it beside transformers' own forward pass.
"""

import importlib.util
import platform
from typing import Protocol, runtime_checkable

import numpy as np

import parabench as pb
from parabench_methods.encoders.whisper_padding import Padding
lazy from parabench_methods.encoders.compiled.wav2vec2 import CompiledWav2Vec2
lazy from parabench_methods.encoders.compiled.whisper import CompiledWhisper

_MODEL_TYPES = ("whisper", "wav2vec2", "hubert")
_ACTIVATIONS = ("activation_function", "hidden_act", "feat_extract_activation")
_VARIANTS = ("add_adapter", "adapter_attn_dim", "conv_pos_batch_norm")


@runtime_checkable
class CompiledEncoder(Protocol):
    window: int
    """The most samples that one waveform may have."""

    def frames_of(self, waveform: np.ndarray) -> dict[int, np.ndarray]:
        """Each layer's (time, dimensions) frames. They last until this thread's next call."""


def can_compile(checkpoint: pb.Checkpoint, runtime: pb.Runtime) -> bool:
    config = checkpoint.config
    return (
        not runtime.on_gpu
        and platform.machine() in ("x86_64", "AMD64")
        and importlib.util.find_spec("openvino") is not None
        and config.get("model_type") in _MODEL_TYPES
        and all(config.get(key, "gelu") == "gelu" for key in _ACTIVATIONS)
        and not any(map(config.get, _VARIANTS))
    )


def compile_encoder(checkpoint: pb.Checkpoint, runtime: pb.Runtime, deepest: int, padded: Padding) -> CompiledEncoder:
    """The model as far as its layer `deepest`. `padded` is for Whisper."""
    try:
        if checkpoint.config["model_type"] == "whisper":
            return CompiledWhisper(checkpoint, runtime, deepest, padded)
        return CompiledWav2Vec2(checkpoint, runtime, deepest)
    except (KeyError, ValueError, RuntimeError) as error:
        reason = str(error).strip().rpartition("\n")[2]
        raise pb.ParabenchError(f"The weights and config.json of {checkpoint.source} do not fit: {reason}") from None
