"""wav2vec 2.0, XLSR, HuBERT and WavLM, which share one architecture."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import nn

import parabench as pb
from parabench_methods.encoders.base import Encoder, Layer, real_frames, stack
from parabench_methods.encoders.kernels import PositionConv, TimeConv, can_pack, is_gelu, linear_gelu
from parabench_methods.encoders.layout import CONV
from parabench_methods.encoders.pretrained import load_pretrained

# transformers' WavLM hands torch a boolean mask beside a float one, and takes no other kind from us.
warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask and attn_mask")

_PIECE_FRAMES = 48


class WaveformConv(nn.Module):
    """The first convolution, whose output is by far the largest tensor of the pass."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.conv, self.norm, self.activation = layer.conv, layer.layer_norm, layer.activation

    def forward(self, samples: torch.Tensor, lengths: list[int], pieces: list[slice]) -> Iterator[torch.Tensor]:
        """Each of these pieces of the output in turn."""
        patches = samples.unfold(1, self.conv.kernel_size[0], self.conv.stride[0])
        weight = self.conv.weight[:, 0]
        if not isinstance(self.norm, nn.GroupNorm):
            products = (nn.functional.linear(patches[:, at].to(weight.dtype), weight, self.conv.bias) for at in pieces)
            return (self.activation(self.norm(product)) for product in products)
        centred, weights = self._fold_norm(patches, lengths)
        centred, weights = centred.to(weight.dtype), weights.to(weight.dtype)
        if len(samples) == 1 and can_pack(weight) and is_gelu(self.activation):
            return (linear_gelu(centred[:, at], weights[0], self.norm.bias) for at in pieces)
        return (self.activation(torch.baddbmm(self.norm.bias, centred[:, at], weights.mT)) for at in pieces)

    def _fold_norm(self, patches: torch.Tensor, lengths: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        # Each channel's mean and variance over time follow from those of the few samples under the
        # kernel. So the norm becomes per-clip weights, and padding stays out of its statistics.
        real = real_frames(lengths, patches)
        counts = torch.tensor(lengths).to(patches.device, non_blocking=True)[:, None, None]
        patches = patches.double() if real is None else patches.double() * real[..., None]
        centred = patches - patches.sum(1, keepdim=True) / counts
        centred = centred if real is None else centred * real[..., None]
        weight = self.conv.weight[:, 0].double()
        variance = ((weight @ (centred.mT @ centred / counts)) * weight).sum(-1)
        return centred, weight * (self.norm.weight * torch.rsqrt(variance + self.norm.eps))[..., None]


class Wav2Vec2Encoder(Encoder):
    def __init__(self, checkpoint: pb.Checkpoint, depth: int | None, padded: bool) -> None:
        super().__init__(checkpoint, depth, padded=False)
        attention = None if checkpoint.config["model_type"] == "wavlm" else "parabench"
        model = load_pretrained(checkpoint, num_hidden_layers=self.depth, attn_implementation=attention)
        first, *later = model.feature_extractor.conv_layers
        self.strides = list(zip(model.config.conv_kernel, model.config.conv_stride, strict=True))
        self.first_conv = WaveformConv(first)
        self.convs = nn.Sequential(*(TimeConv(c.conv, c.activation, getattr(c, "layer_norm", None)) for c in later))
        self.conv_norm = getattr(model.feature_projection, "layer_norm", nn.Identity())
        self.projection = model.feature_projection.projection
        position = model.encoder.pos_conv_embed
        self.position_norm = getattr(position, "batch_norm", None)
        self.position = PositionConv(position.conv, position.activation)
        self.norm, self.norm_comes_last = model.encoder.layer_norm, model.config.do_stable_layer_norm
        self.blocks = model.encoder.layers
        self.has_position_bias = model.config.model_type == "wavlm"

    def front_end(self) -> list[nn.Module]:
        return [self.first_conv, self.convs]

    def in_precision(self, dtype: torch.dtype) -> Self:
        # wav2vec2-base-960h's last attention has logits near 20,000 that differ by about 7. In bf16 that
        # layer is half noise, so a model's last block stays in fp32.
        last = [self.blocks.pop(-1)] if self.whole else []
        self.to(dtype).blocks.extend(last)
        return self

    def _pieces(self, frames: int) -> list[slice]:
        """What of the first convolution's output lies under each run of final frames.

        A CPU takes the runs one by one, in memory that it has just used and with kernels that it has built.
        """
        pieces = []
        for start in range(0, frames, _PIECE_FRAMES):
            end = min(start + _PIECE_FRAMES, -(-frames // 8) * 8)
            for kernel, stride in reversed(self.strides[1:]):
                start, end = start * stride, (end - 1) * stride + kernel
            pieces.append(slice(start, end))
        return pieces

    def layers_of(self, waveforms: Sequence[np.ndarray]) -> Iterator[Layer]:
        if self.preprocessing.get("do_normalize", True):
            waveforms = [(each - each.mean()) / np.sqrt(each.var() + 1e-7) for each in waveforms]
        lengths = [[len(each) for each in waveforms]]
        for kernel, stride in self.strides:
            lengths.append([(length - kernel) // stride + 1 for length in lengths[-1]])
        samples = stack(waveforms, self.norm.weight.device)
        pieces = [slice(None)] if samples.is_cuda else self._pieces(max(lengths[-1]))
        frames = self.conv_norm(torch.cat([*map(self.convs, self.first_conv(samples, lengths[1], pieces))], dim=1))
        yield CONV, frames, lengths[-1]

        real = real_frames(lengths[-1], frames)
        frames = self.projection(frames)
        context = self.position_norm(frames.mT).mT if self.position_norm else frames
        frames = frames + self.position(context if real is None else context * real[..., None])
        frames = frames if self.norm_comes_last else self.norm(frames)
        yield 0, frames, lengths[-1]

        bias = None
        for number, block in enumerate(self.blocks, 1):
            if self.whole and number == self.depth:
                with torch.autocast(frames.device.type, enabled=False):
                    frames, _ = self._run(block, frames.float(), real, bias if bias is None else bias.float())
                frames = self.norm(frames.to(self.norm.weight.dtype)) if self.norm_comes_last else frames
            else:
                frames, bias = self._run(block, frames, real, bias)
            yield number, frames, lengths[-1]

    def _run(self, block: nn.Module, frames: torch.Tensor, real: torch.Tensor | None, bias: Any) -> tuple:
        """The block's output, and WavLM's position bias, which its first block makes for the others."""
        if self.has_position_bias:
            return block(frames, attention_mask=real, position_bias=bias)[:2]
        output = block(frames, attention_mask=real)
        return output[0] if isinstance(output, tuple) else output, None
