"""Fine-tune a speech encoder on a training side, and pool the layers of the result."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import torch
from torch import nn

import parabench as pb
from parabench_methods.encoders import Encoder, load_encoder
from parabench_methods.encoders.devices import dtype_of, on_device
from parabench_methods.encoders.kernels import freeze
from parabench_methods.encoders.layout import CONV, Part
from parabench_methods.encoders.pooling import PoolingPass
from parabench_methods.encoders.whisper_padding import Padding
from parabench_methods.features.transformer import Transformer
from parabench_methods.networks.learner import Learner, Network, Weights, stretch
from parabench_methods.networks.loop import train_network
from parabench_methods.networks.masking import drop_layers, spec_augment
from parabench_methods.networks.recipe import Recipe

_BATCH = 8
_LONGEST = 10 * pb.SAMPLE_RATE
"""Of a longer clip, each epoch trains on another stretch of this many samples."""
_PREFIX = "body.encoder."


def finetune(train: pb.TrainingSet, model: str, *, epochs: int, lr: float, trim: bool, padded: Padding) -> pb.Model:
    """Train all but the convolutional front end, through a linear head on the last layer's mean.

    The encoder learns from the first tuning split's `train` rows; its `dev` rows choose the epoch.
    The state holds the encoder's changed tensors, for `embed`.
    """
    recipe = Recipe(epochs, "adamw", lr, "linear", _BATCH, weight_decay=0.01, longest_gradient=1.0)
    trained = train_network(EncoderLearner(train, _settings(model, trim, padded)), train, [recipe])
    weights = trained.state["weights"]
    state = {name.removeprefix(_PREFIX): values for name, values in weights.items() if name.startswith(_PREFIX)}
    return pb.Model(state, trained.choices, trained.tuning_score, trained.figures)


def embed(
    state: Weights, clips: pb.Clips, model: str, layers: Sequence[int], *, trim: bool, padded: Padding
) -> dict[int, np.ndarray]:
    """For each of the fine-tuned encoder's `layers`, the (clips, dimensions) means over time."""
    runtime = clips.runtime
    with on_device(runtime):
        encoder = load_encoder(runtime.checkpoint(model), runtime.device, dtype_of(runtime), max(layers), padded)
        # Not strict: the state lacks the frozen tensors, and has those of the blocks that are not needed.
        encoder.load_state_dict({name: torch.from_numpy(values) for name, values in state.items()}, strict=False)
        freeze(encoder)
        return _means(encoder, clips, _settings(model, trim, padded), layers)


def _settings(model: str, trim: bool, padded: Padding) -> Transformer:
    return Transformer(model=model, trim=trim, padded=padded, normalise=True)


def _means(encoder: Encoder, clips: pb.Clips, settings: Transformer, layers: Sequence[int]) -> dict[int, np.ndarray]:
    parts = [Part(layer, "mean") for layer in layers]
    longest_first = np.argsort(-clips.seconds, kind="stable")
    waveforms = (settings.prepare(clips.waveform(row)) for row in longest_first)
    pooled = [*PoolingPass(encoder, parts)(waveforms)]
    return {part.layer: np.stack([each[part] for each in pooled])[np.argsort(longest_first)] for part in parts}


class LastLayerMean(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder: Any = encoder
        for module in encoder.front_end():
            module.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm1d):
                module.eval()  # Its statistics would count the padding.
        return self

    def forward(self, waveforms: Sequence[np.ndarray]) -> torch.Tensor:
        # An encoder without blocks of its own runs transformers' forward pass, which drops layers by itself.
        blocks = getattr(self.encoder, "blocks", []) if self.training else []
        with drop_layers(blocks, self.encoder.config) as hooks:
            for number, frames, lengths in self.encoder.layers_of(waveforms):  # noqa: B007
                if number == CONV and blocks and self.encoder.config.apply_spec_augment:
                    hooks.enter_context(self.encoder.projection.register_forward_hook(partial(self._masked, lengths)))
        return torch.stack([clip[:length].float().mean(0) for clip, length in zip(frames, lengths, strict=True)])

    def _masked(self, lengths: list[int], projection: nn.Module, inputs: Any, frames: torch.Tensor) -> torch.Tensor:
        learnt = self.encoder.mask_embedding
        return spec_augment(frames, lengths, self.encoder.config, frames.new_zeros(()) if learnt is None else learnt)


class EncoderLearner(Learner):
    fewest_clips = 1

    def __init__(self, clips: pb.Clips, settings: Transformer) -> None:
        super().__init__(clips)
        self.settings = settings

    def build(self) -> Network:
        runtime = self.clips.runtime
        checkpoint = runtime.checkpoint(self.settings.model)
        # Loaded anew for each fold: an encoder that was kept would already know this fold's test speakers.
        encoder = load_encoder(checkpoint, runtime.device, torch.float32, None, self.settings.padded)
        self.longest = min(_LONGEST, encoder.window)
        body = LastLayerMean(encoder).eval()
        with torch.no_grad():
            dimensions = body([np.zeros(pb.SAMPLE_RATE // 10, np.float32)]).shape[1]
        return Network(body, dimensions, self.clips.task).to(self.device)

    def pieces(self, network: Network, batch: int) -> int:
        # One clip keeps a CPU busy, needs no padding, and gives the same gradient in less memory.
        return 1 if self.clips.runtime.on_gpu else batch

    def inputs(self, draws: torch.Tensor) -> list[np.ndarray]:
        def load(draw: list[int]) -> np.ndarray:
            row, chance = draw
            return stretch(self.settings.prepare(self.clips.waveform(row)), self.longest, chance).copy()

        return [*pb.thread_map(load, draws.tolist())]

    def infer(self, network: Network, rows: np.ndarray) -> torch.Tensor:
        encoder = network.get_submodule("body.encoder")
        assert isinstance(encoder, Encoder)
        if (dtype := dtype_of(self.clips.runtime)) != torch.float32:
            # The pass runs on threads of its own, which autocast does not reach.
            encoder = copy.deepcopy(encoder).in_precision(dtype)
        [means] = _means(encoder, self.clips.subset(rows), self.settings, [encoder.depth]).values()
        return network.read_out(torch.from_numpy(means).to(self.device))
