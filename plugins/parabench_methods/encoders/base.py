"""What the encoder families share: padding and attention."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
import transformers
from torch import nn

import parabench as pb
from parabench_methods.encoders.layout import LONGEST_SECONDS, depth_of, preprocessing_of
from parabench_methods.encoders.whisper_padding import Padding

type Layer = tuple[int, torch.Tensor, list[int]]
"""A layer's number, its (batch, time, dimensions) frames, and how many of them are real in each clip."""


class Encoder(nn.Module):
    """Layer 0 is the input of the first block, as in transformers' `hidden_states`; the model's last
    layer is its `last_hidden_state`. Padding within a batch changes no real frame.
    """

    window = LONGEST_SECONDS * pb.SAMPLE_RATE
    """The most samples that one waveform may have."""
    can_be_packed = True
    """False if the model might read a linear layer's weights instead of calling it."""
    config: Any
    """transformers' configuration of the model."""

    def __init__(self, checkpoint: pb.Checkpoint, depth: int | None, padded: Padding) -> None:
        super().__init__()
        self.depth = depth_of(checkpoint) if depth is None else max(depth, 0)
        self.whole = self.depth == depth_of(checkpoint)
        self.padded = padded
        self.preprocessing = preprocessing_of(checkpoint)
        self.mask_embedding: torch.Tensor | None = None
        """What pretraining put in place of a masked frame."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def layers_of(self, waveforms: Sequence[np.ndarray]) -> Iterator[Layer]:
        """Each layer in turn. One that is not asked for is not computed."""
        raise NotImplementedError

    def front_end(self) -> list[nn.Module]:
        """The modules that fine-tuning leaves frozen."""
        raise NotImplementedError

    def in_precision(self, dtype: torch.dtype) -> Self:
        return self.to(dtype)

    def cost(self, samples: int) -> int:
        """The samples that a waveform of this length takes up in a batch."""
        return self.window if self.padded is True else samples


def stack(waveforms: Sequence[np.ndarray], device: torch.device, exact: bool = False) -> torch.Tensor:
    """(batch, samples) in fp32, padded with zeros.

    oneDNN and cuDNN build kernels for each new shape, so unless `exact`, lengths come in 16 steps an octave.
    """
    longest = max(map(len, waveforms))
    step = 1 if exact else 1 << (longest.bit_length() - 5)
    batch = np.zeros((len(waveforms), -(-longest // step) * step), np.float32)
    for row, waveform in zip(batch, waveforms, strict=True):
        row[: len(waveform)] = waveform
    return torch.from_numpy(batch).to(device)


def real_frames(lengths: Sequence[int], frames: torch.Tensor) -> torch.Tensor | None:
    """A (batch, time) mask, or None if nothing is padding."""
    if min(lengths) == frames.shape[1]:
        return None
    limits = torch.tensor(lengths).to(frames.device, non_blocking=True)
    return torch.arange(frames.shape[1], device=frames.device) < limits[:, None]


def padded_together(clips: Sequence[torch.Tensor]) -> tuple[torch.Tensor, list[int]]:
    """Clips of (time, dimensions) frames as one batch, and their lengths."""
    return nn.utils.rnn.pad_sequence([*clips], batch_first=True), [len(clip) for clip in clips]


def each_alone(module: Callable, frames: torch.Tensor, lengths: Sequence[int]) -> tuple[torch.Tensor, list[int]]:
    """For a module that knows no padding."""
    return padded_together([module(clip[None, :length])[0] for clip, length in zip(frames, lengths, strict=True)])


def _attend(
    module: nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float | None = None,
    dropout: float = 0.0,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Attention under a (batch, time) mask of real frames, or such a bias."""
    mask = None if attention_mask is None else attention_mask[:, None, None]
    output = nn.functional.scaled_dot_product_attention(query, key, value, mask, dropout, scale=scaling)
    return output.transpose(1, 2), None


transformers.AttentionInterface.register("parabench", _attend)
