"""What the training loop needs to know of a network and its data."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

import parabench as pb
from parabench_methods.encoders.devices import dtype_of

type Weights = Mapping[str, np.ndarray]

_FEATURE_LENGTH = 16
"""Pretrained bodies give features of very different lengths. At one length, one learning rate suits them all."""


class Network(nn.Module):
    """A body that gives features, and a linear head that always computes in fp32."""

    def __init__(self, body: nn.Module, dimensions: int, task: pb.TaskCard) -> None:
        super().__init__()
        self.body, self.head = body, nn.Linear(dimensions, len(task.classes) or 1)
        nn.init.normal_(self.head.weight, std=0.25 / _FEATURE_LENGTH)
        nn.init.zeros_(self.head.bias)

    def forward(self, inputs: object) -> torch.Tensor:
        return self.read_out(self.body(inputs))

    def read_out(self, features: torch.Tensor) -> torch.Tensor:
        with torch.autocast(features.device.type, enabled=False):
            centred = features.float() - features.float().mean(1, keepdim=True)
            return self.head(_FEATURE_LENGTH * nn.functional.normalize(centred))

    def weights(self) -> Weights:
        """A copy of all that training changes."""
        frozen = {name for name, parameter in self.named_parameters() if not parameter.requires_grad}
        return {name: to_numpy(tensor) for name, tensor in self.state_dict().items() if name not in frozen}

    def set_weights(self, weights: Weights) -> None:
        own = self.state_dict()
        for name, values in weights.items():
            own[name].copy_(torch.from_numpy(values))


class Learner:
    """Joins a network to a set of clips. A draw is a row of integers that describes one training
    example: the clip's row, then whatever chance decided about it.
    """

    capturable = False
    """Whether a step has one shape and runs wholly on a GPU, so that a CUDA graph can replay it."""
    fewest_clips = 2
    """In one piece of a batch. Batch normalisation needs two."""
    one_thread = False
    """Whether the network is so small that threads would mostly wait for each other."""

    def __init__(self, clips: pb.Clips) -> None:
        self.clips, self.device = clips, torch.device(clips.runtime.device)

    def build(self) -> Network:
        """The network before training, on the device."""
        raise NotImplementedError

    def pieces(self, network: Network, batch: int) -> int:
        """The number of parts in which a batch goes through the network, unless memory runs out."""
        return 1

    def draw(self, rows: np.ndarray, random: np.random.Generator) -> torch.Tensor:
        """The draws for (steps, batch) rows, as (steps, batch, integers). This adds one number, for `stretch`."""
        return torch.from_numpy(np.stack([rows, random.integers(2**62, size=rows.shape)], axis=-1))

    def inputs(self, draws: torch.Tensor) -> object:
        """What the network takes for one batch of draws."""
        raise NotImplementedError

    def infer(self, network: Network, rows: np.ndarray) -> torch.Tensor:
        """The network's outputs for these clips as they are, each independent of the others."""
        raise NotImplementedError

    def outputs(self, network: Network, rows: np.ndarray) -> np.ndarray:
        with torch.no_grad(), self.autocast(reuse_casts=True):
            return self.infer(network.eval(), rows).cpu().double().numpy()

    def autocast(self, reuse_casts: bool = False) -> torch.autocast:
        enabled = dtype_of(self.clips.runtime) == torch.bfloat16
        return torch.autocast(self.device.type, torch.bfloat16, enabled, cache_enabled=reuse_casts)


def stretch(clip: np.ndarray, longest: int, chance: int) -> np.ndarray:
    """The clip or, if it is longer than `longest`, the stretch of it that the random number `chance` picks."""
    start = chance % max(len(clip) - longest + 1, 1)
    return clip[start : start + longest]


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True).numpy()
