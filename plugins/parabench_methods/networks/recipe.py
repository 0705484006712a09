"""The settings of one training run, and of one image network."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

type Optimizer = Literal["sgd", "adam", "adamw"]
type Schedule = Literal["constant", "cosine", "linear", "step"]

_WARM_UP = 0.1


class Design(NamedTuple):
    """An image network: the checkpoint `model` if there is one, or else a new ResNet."""

    model: str
    pretrained: bool
    architecture: str
    width: int
    size: int
    masks: bool


@dataclass(frozen=True)
class Recipe:
    epochs: int
    optimizer: Optimizer
    lr: float
    schedule: Schedule = "constant"
    batch: int = 32
    weight_decay: float = 5e-4
    longest_gradient: float | None = None
    """Gradients are clipped to this norm."""

    def __str__(self) -> str:
        return f"{self.optimizer} {self.lr:g}"

    def rate(self, step: int, steps: int) -> float:
        """The learning rate at a step, counted from 0, of a run of `steps`."""
        if self.schedule == "constant":
            return self.lr
        if self.schedule == "step":
            return self.lr * 0.1 ** (3 * step // steps)
        warm_up = int(_WARM_UP * steps)
        if step < warm_up:
            return self.lr * (step + 1) / warm_up
        done = (step - warm_up) / (steps - warm_up)
        return self.lr * (1 - done if self.schedule == "linear" else (1 + math.cos(math.pi * done)) / 2)
