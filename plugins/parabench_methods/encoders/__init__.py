"""Pretrained speech encoders, run layer by layer. Importing this imports torch and transformers."""

import torch

import parabench as pb
from parabench_methods.encoders.ast import AstEncoder
from parabench_methods.encoders.base import CONV, Encoder
from parabench_methods.encoders.wav2vec2 import Wav2Vec2Encoder
from parabench_methods.encoders.whisper import WhisperEncoder
from parabench_methods.features.transformer import family_of

__all__ = ["CONV", "Encoder", "load_encoder"]

_FAMILIES: dict[str, type[Encoder]] = {"wav2vec2": Wav2Vec2Encoder, "whisper": WhisperEncoder, "ast": AstEncoder}


def load_encoder(
    checkpoint: pb.Checkpoint, device: str, dtype: torch.dtype, depth: int | None = None, padded: bool = False
) -> Encoder:
    """The model's first `depth` transformer blocks, in evaluation mode. `padded` is for Whisper."""
    if device != "cpu" and dtype == torch.float32:
        # cuDNN would otherwise round its inputs to ten bits.
        torch.backends.cudnn.allow_tf32 = False
    return _FAMILIES[family_of(checkpoint)](checkpoint, depth, padded).to(device).in_precision(dtype).eval()
