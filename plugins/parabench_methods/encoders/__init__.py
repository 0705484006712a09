"""Pretrained speech encoders, run layer by layer. The modules here use torch; those in compiled/ do without."""

lazy import torch

import parabench as pb
from parabench_methods.encoders.layout import family_of
from parabench_methods.encoders.whisper_padding import Padding
lazy from parabench_methods.encoders.ast import AstEncoder
lazy from parabench_methods.encoders.base import Encoder
lazy from parabench_methods.encoders.stock import StockEncoder
lazy from parabench_methods.encoders.wav2vec2 import Wav2Vec2Encoder
lazy from parabench_methods.encoders.whisper import WhisperEncoder

__all__ = ["Encoder", "load_encoder"]


def load_encoder(
    checkpoint: pb.Checkpoint, device: str, dtype: torch.dtype, depth: int | None = None, padded: Padding = False
) -> Encoder:
    """The model's first `depth` transformer blocks, in evaluation mode. `padded` is for Whisper."""
    families = {"wav2vec2": Wav2Vec2Encoder, "whisper": WhisperEncoder, "ast": AstEncoder, "stock": StockEncoder}
    return families[family_of(checkpoint)](checkpoint, depth, padded).to(device).in_precision(dtype).eval()
