"""What the training loop needs to know of a network and its data."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
import torch.utils.deterministic
from torch import nn

import parabench as pb

Weights = Mapping[str, np.ndarray]

_GLOBAL_STATE = threading.RLock()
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
        raise NotImplementedError

    def draw(self, rows: np.ndarray, random: np.random.Generator) -> torch.Tensor:
        """The draws for (steps, batch) rows, as (steps, batch, integers)."""
        raise NotImplementedError

    def inputs(self, draws: torch.Tensor) -> object:
        """What the network takes for one batch of draws."""
        raise NotImplementedError

    def infer(self, network: Network, rows: np.ndarray) -> torch.Tensor:
        """The network's outputs for these clips as they are, each independent of the others."""
        raise NotImplementedError

    def outputs(self, network: Network, rows: np.ndarray) -> np.ndarray:
        with torch.no_grad(), self.autocast(reuse_casts=True):
            return self.infer(network.eval(), rows).double().cpu().numpy()

    def autocast(self, reuse_casts: bool = False) -> torch.autocast:
        enabled = self.clips.runtime.precision == "bf16"
        return torch.autocast(self.device.type, torch.bfloat16, enabled, cache_enabled=reuse_casts)


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True).numpy()


@contextmanager
def reproducible(learner: Learner) -> Iterator[None]:
    """Take over torch's random generators, threads and choice of kernels, and restore them afterwards.

    They belong to the process, so folds on several threads of one worker take turns.
    """
    with _GLOBAL_STATE, ExitStack() as stack:
        runtime, devices = learner.clips.runtime, []
        if learner.one_thread:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        if runtime.on_gpu:
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            stack.enter_context(torch.cuda.device(runtime.device))
            stack.enter_context(_deterministic_kernels())
            devices = [torch.cuda.current_device()]
        stack.enter_context(torch.random.fork_rng(devices))
        yield


@contextmanager
def _deterministic_kernels() -> Iterator[None]:
    deterministic: Any = torch.utils.deterministic
    strict, lenient = (
        torch.are_deterministic_algorithms_enabled(),
        torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    fill, search = deterministic.fill_uninitialized_memory, torch.backends.cudnn.benchmark
    torch.use_deterministic_algorithms(True)
    # Filling each new tensor costs a kernel, and a search by timing may choose differently each run.
    deterministic.fill_uninitialized_memory = torch.backends.cudnn.benchmark = False
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(strict, warn_only=lenient)
        deterministic.fill_uninitialized_memory, torch.backends.cudnn.benchmark = fill, search
