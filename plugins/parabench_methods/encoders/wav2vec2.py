"""wav2vec 2.0, XLSR, HuBERT and WavLM: transformers' modules, called so that padding changes no real frame."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import nn

import parabench as pb
from parabench_methods.encoders.base import Encoder, Layer, each_alone, real_frames, stack
from parabench_methods.encoders.layout import CONV, blocks_of, standardised
from parabench_methods.encoders.pretrained import load_pretrained
from parabench_methods.encoders.whisper_padding import Padding

# transformers' WavLM hands torch a boolean mask beside a float one, and takes no other kind from us.
warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask and attn_mask")


class Wav2Vec2Encoder(Encoder):
    """Saved fine-tuned models hold their tensors under the names of these attributes."""

    def __init__(self, checkpoint: pb.Checkpoint, depth: int | None, padded: Padding) -> None:
        super().__init__(checkpoint, depth, padded=False)
        self.has_position_bias = checkpoint.config["model_type"] == "wavlm"
        self.has_last_block = self.depth >= blocks_of(checkpoint)
        model = load_pretrained(
            checkpoint,
            num_hidden_layers=min(self.depth, blocks_of(checkpoint)),
            attn_implementation=None if self.has_position_bias else "parabench",
        )
        self.config, self.mask_embedding = model.config, getattr(model, "masked_spec_embed", None)
        self.convs = model.feature_extractor.conv_layers
        self.conv_norm = getattr(model.feature_projection, "layer_norm", nn.Identity())
        self.projection = model.feature_projection.projection
        self.position = model.encoder.pos_conv_embed
        # Padding must be zero after this norm, so it runs apart from its convolution.
        self.position_norm, self.position.batch_norm = getattr(self.position, "batch_norm", None), None
        self.norm, self.norm_comes_last = model.encoder.layer_norm, model.config.do_stable_layer_norm
        self.blocks = model.encoder.layers
        self.adapter = getattr(model, "adapter", None) if self.whole else None

    def front_end(self) -> list[nn.Module]:
        return [self.convs]

    def in_precision(self, dtype: torch.dtype) -> Self:
        # wav2vec2-base-960h's last attention has logits near 20,000 that differ by about 7. In bf16 that
        # layer is half noise, so a model's last block stays in fp32.
        last = [self.blocks.pop(-1)] if self.has_last_block else []
        # So does the first convolution, since bf16 would make 8-bit audio of a clip.
        first = self.convs.pop(0)
        self.to(dtype).blocks.extend(last)
        self.convs.insert(0, first)
        return self

    def layers_of(self, waveforms: Sequence[np.ndarray]) -> Iterator[Layer]:
        frames, lengths = self._convolve([standardised(each, self.preprocessing) for each in waveforms])
        yield CONV, frames, lengths

        real = real_frames(lengths, frames)
        frames = self.projection(frames)
        context = self.position_norm(frames.mT).mT if self.position_norm else frames
        frames = frames + self.position(context if real is None else context * real[..., None])
        frames = frames if self.norm_comes_last else self.norm(frames)
        yield 0, frames, lengths

        bias, dtype = None, self.norm.weight.dtype
        for number, block in enumerate(self.blocks, 1):
            if self.has_last_block and number == len(self.blocks):
                with torch.autocast(frames.device.type, enabled=False):
                    frames, _ = self._run(block, frames.float(), real, bias if bias is None else bias.float())
                frames = self.norm(frames.to(dtype)) if self.norm_comes_last else frames
            else:
                frames, bias = self._run(block, frames, real, bias)
            yield number, frames, lengths
        if self.adapter:
            yield self.depth, *each_alone(self.adapter, frames.to(dtype), lengths)

    def _convolve(self, waveforms: list[np.ndarray]) -> tuple[torch.Tensor, list[int]]:
        first, *later = self.convs
        samples = stack(waveforms, self.device)[:, None]
        with torch.autocast(self.device.type, enabled=False):
            maps, lengths = _conv_layer(first, samples, [len(each) for each in waveforms])
        maps = maps.to(self.norm.weight.dtype)
        for layer in later:
            maps, lengths = _conv_layer(layer, maps, lengths)
        return self.conv_norm(maps.mT), lengths

    def _run(self, block: nn.Module, frames: torch.Tensor, real: torch.Tensor | None, bias: Any) -> tuple:
        """The block's output, and WavLM's position bias, which its first block makes for the others."""
        if self.has_position_bias:
            return block(frames, attention_mask=real, position_bias=bias)[:2]
        output = block(frames, attention_mask=real)
        return output[0] if isinstance(output, tuple) else output, None


def _conv_layer(layer: Any, maps: torch.Tensor, lengths: list[int]) -> tuple[torch.Tensor, list[int]]:
    lengths = [(length - layer.conv.kernel_size[0]) // layer.conv.stride[0] + 1 for length in lengths]
    if not isinstance(getattr(layer, "layer_norm", None), nn.GroupNorm):
        return layer(maps), lengths
    # This norm is over time, and must not count the padding.
    maps = layer.conv(maps)
    for row, length in enumerate(lengths):
        maps[row, :, :length] = layer.layer_norm(maps[row, None, :, :length].clone())[0]
    return layer.activation(maps), lengths
