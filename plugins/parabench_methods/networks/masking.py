"""SpecAugment and LayerDrop, at the rates in a model's configuration, as transformers applies them in training."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import nn


def spec_augment(frames: torch.Tensor, lengths: Sequence[int], config: Any, filler: torch.Tensor) -> torch.Tensor:
    """Replace spans of each clip's real frames by `filler`, and set bands of its dimensions to zero."""
    clips, time, dimensions = frames.shape
    spans, bands = torch.zeros(clips, time, 1, dtype=torch.bool), torch.zeros(clips, 1, dimensions, dtype=torch.bool)
    fewest_bands = getattr(config, "mask_feature_min_masks", 0)
    for clip, length in enumerate(lengths):
        _mark(spans[clip, :length, 0], config.mask_time_prob, config.mask_time_length, config.mask_time_min_masks)
        _mark(bands[clip, 0], config.mask_feature_prob, config.mask_feature_length, fewest_bands)
    return torch.where(spans.to(frames.device), filler.to(frames), frames).masked_fill(bands.to(frames.device), 0)


def _mark(mask: torch.Tensor, share: float, width: int, fewest: int) -> None:
    """Mark random spans that, but for their overlap, cover about `share` of the mask."""
    if share == 0 or len(mask) < width:
        return
    count = max(fewest, int(share * len(mask) / width + torch.rand(())))
    for start in torch.randperm(len(mask) - width + 1)[: min(count, len(mask) // width)].tolist():
        mask[start : start + width] = True


def drop_layers(blocks: Sequence[nn.Module], config: Any) -> ExitStack:
    """Within this context, some blocks, drawn at random, pass their input on unchanged."""
    rate = getattr(config, "encoder_layerdrop", getattr(config, "layerdrop", 0.0))
    # WavLM's first block makes the position bias of all the others.
    droppable = blocks[1:] if config.model_type == "wavlm" else blocks
    hooks = ExitStack()
    for block in droppable:
        if torch.rand(()) < rate:
            hooks.enter_context(block.register_forward_hook(_pass_on))
    return hooks


def _pass_on(block: nn.Module, inputs: tuple[torch.Tensor, ...], output: Any) -> Any:
    return (inputs[0], *output[1:]) if isinstance(output, tuple) else inputs[0]
