"""The loss, and the way from a network's outputs to predictions."""

from collections.abc import Sequence

import numpy as np
import torch

import parabench as pb
from parabench_methods.learners.targets import class_weights, target_scale, weighs_classes


class Objective:
    """Cross-entropy, with classes weighted equally unless the metric is accuracy; or the squared
    error of standardised values. Weights and scale come from `rows` alone.
    """

    def __init__(self, task: pb.TaskCard, labels: np.ndarray, rows: np.ndarray, device: torch.device) -> None:
        self.device = device
        self.scale: list[float] = []
        """The mean and deviation of a regression task's values."""
        if task.classes:
            classes = len(task.classes)
            weights = class_weights(labels[rows], classes) if weighs_classes(task) else np.ones(classes)
            targets = np.diag(weights)[labels]
        else:
            self.scale = list(target_scale(labels[rows]))
            targets = (labels[:, None] - self.scale[0]) / self.scale[1]
        self._targets = torch.tensor(targets, dtype=torch.float32, device=device)

    def loss(self, outputs: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        """The sum over the batch, so that parts of a batch add up."""
        targets = self._targets[rows]
        if self.scale:
            return (outputs - targets).square().sum() / 2
        return -(outputs.log_softmax(1) * targets).sum()


def predictions(outputs: np.ndarray, scale: Sequence[float]) -> np.ndarray:
    """Posteriors, or values in the task's unit."""
    if scale:
        return outputs[:, 0] * scale[1] + scale[0]
    return torch.from_numpy(outputs).softmax(1).numpy()
