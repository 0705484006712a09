"""Attentive statistics pooling (Okabe, Koshinaka & Shinoda, 2018), and what feeds it frames."""

import numpy as np
import torch
from torch import nn

import parabench as pb
from parabench_methods.networks.learner import Learner, Network, stretch

_HIDDEN = 64
_LONGEST = 1500
"""Of a clip with more frames, each epoch trains on another stretch of this many."""


class AttentivePooling(nn.Module):
    """Each head weights the frames in its own way, and gives the mean and deviation of its share of the dimensions."""

    def __init__(self, dimensions: int, heads: int) -> None:
        super().__init__()
        self.scores = nn.Sequential(nn.Linear(dimensions, _HIDDEN), nn.Tanh(), nn.Linear(_HIDDEN, heads))
        self.heads, self.norm, self.dropout = heads, nn.BatchNorm1d(2 * dimensions), nn.Dropout(0.3)

    def forward(self, batch: tuple[torch.Tensor, torch.Tensor]) -> torch.Tensor:
        frames, real = batch
        # Always in fp32: the products are small, and in bf16 each new length would need new kernels.
        with torch.autocast(frames.device.type, enabled=False):
            weights = self.scores(frames).masked_fill(~real[..., None], -torch.inf).mT.softmax(2)
            mean, square = self._shares(weights @ frames), self._shares(weights @ frames.square())
            deviation = (square - mean.square()).clamp(min=1e-4).sqrt()
            return self.dropout(self.norm(torch.cat([mean, deviation], 1)))

    def _shares(self, pooled: torch.Tensor) -> torch.Tensor:
        """From (clips, heads, dimensions) to (clips, dimensions)."""
        return torch.cat([share[:, head] for head, share in enumerate(pooled.tensor_split(self.heads, 2))], 1)


def frame_statistics(frames: pb.Frames) -> np.ndarray:
    """(2, dimensions): the mean and the deviation over all frames."""
    names = ("mean", "std")
    pooled = pb.FrameSummary.join(pb.FrameSummary.of(clip.astype(np.float32), names) for clip in frames)
    mean, deviation = pooled.aggregate(names).values()
    return np.stack([mean, np.where(deviation > 0, deviation, 1)])


class FrameLearner(Learner):
    def __init__(self, clips: pb.Clips, frames: pb.Frames, statistics: np.ndarray, heads: int) -> None:
        super().__init__(clips)
        self.frames, self.heads = frames, heads
        self.mean, self.deviation = torch.from_numpy(statistics).to(self.device)

    def build(self) -> Network:
        dimensions = self.frames.dimensions
        return Network(AttentivePooling(dimensions, self.heads), 2 * dimensions, self.clips.task).to(self.device)

    def inputs(self, draws: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        stretches = pb.Frames([stretch(self.frames[row], _LONGEST, chance) for row, chance in draws.tolist()])
        return self._batch(stretches, np.arange(len(draws)))

    def infer(self, network: Network, rows: np.ndarray) -> torch.Tensor:
        return torch.cat([network(self._batch(self.frames, np.array([row]))) for row in rows])

    def _batch(self, frames: pb.Frames, rows: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
        values, real = (torch.from_numpy(each).to(self.device) for each in frames.padded(rows))
        return values.sub_(self.mean).div_(self.deviation), real
