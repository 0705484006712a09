"""A torch encoder's frames, summarised on the device where they are made."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import torch

import parabench as pb
from parabench_methods.encoders.base import Encoder
from parabench_methods.encoders.layout import Pool, Summaries
from parabench_methods.encoders.speech_frames import speech_frames

GPU_BATCH_SECONDS = 320
_GPU_THREADS = 2
"""While the GPU works on one batch, the last one is unpacked."""


class Pooled(NamedTuple):
    """What a batch leaves of one layer."""

    counted: np.ndarray
    """(batch, time): the frames that count."""
    moments: torch.Tensor
    """(batch, power, dimensions): the mean, then the sums of higher powers about it."""
    frames: torch.Tensor | None

    def to_cpu(self) -> Pooled:
        return Pooled(self.counted, self.moments.cpu(), None if self.frames is None else self.frames.float().cpu())

    def summary(self, row: int) -> pb.FrameSummary:
        mean, *central = self.moments[row].numpy()
        frames = [] if self.frames is None else [self.frames[row].numpy()[self.counted[row]]]
        return pb.FrameSummary(int(self.counted[row].sum()), mean, central, frames)


class Batches:
    def __init__(self, encoder: Encoder, pools: Mapping[Pool, Sequence[str]]) -> None:
        self.encoder, self.pools = encoder, pools
        self.on_gpu = encoder.device.type != "cpu"
        # On a CPU, one clip per core reaches the peak rate, and no clip can affect another.
        self.batch_samples = GPU_BATCH_SECONDS * pb.SAMPLE_RATE if self.on_gpu else 0
        # Two batches on one GPU at once would make each other run out of memory.
        self._device_turn = threading.Lock() if self.on_gpu else nullcontext()

    def __call__(self, waveforms: Iterable[np.ndarray]) -> Iterator[Summaries]:
        threads = torch.get_num_threads()
        try:
            batches = self._batches(waveforms)
            for summaries in pb.thread_map(self._summarise, batches, threads=_GPU_THREADS if self.on_gpu else threads):
                yield from summaries
        finally:
            torch.set_num_threads(threads)

    def _batches(self, waveforms: Iterable[np.ndarray]) -> Iterator[list[np.ndarray]]:
        batch: list[np.ndarray] = []
        longest = 0
        for waveform in waveforms:
            cost = self.encoder.cost(len(waveform))
            if batch and max(longest, cost) * (len(batch) + 1) > self.batch_samples:
                yield batch
                batch, longest = [], 0
            batch.append(waveform)
            longest = max(longest, cost)
        if batch:
            yield batch

    def _summarise(self, batch: list[np.ndarray]) -> list[Summaries]:
        torch.set_num_threads(1)
        try:
            with self._device_turn:
                # Copying only now lets a GPU run through all the layers without waiting.
                pooled = {pool: each.to_cpu() for pool, each in self.encode(batch).items()}
            return [{pool: each.summary(row) for pool, each in pooled.items()} for row in range(len(batch))]
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise pb.ParabenchError("The GPU has too little free memory for one clip. Try --device cpu.") from None
        # Outside the handler, whose traceback would keep the failed batch's tensors alive.
        half = len(batch) // 2
        self.batch_samples = min(self.batch_samples, half * self.encoder.cost(len(batch[0])))
        return self._summarise(batch[:half]) + self._summarise(batch[half:])

    @torch.inference_mode()
    def encode(self, waveforms: list[np.ndarray]) -> dict[Pool, Pooled]:
        pooled: dict[Pool, Pooled] = {}
        masks: dict[tuple, tuple[np.ndarray, torch.Tensor]] = {}
        for layer, frames, lengths in self.encoder.layers_of(waveforms):
            for speech in (False, True):
                if (layer, speech) not in self.pools:
                    continue
                # Most layers have the same frames, and share a mask.
                key = (speech, frames.shape[1], *lengths)
                if key not in masks:
                    counted = _counted(waveforms, lengths, frames.shape[1], speech)
                    masks[key] = counted, torch.from_numpy(counted).to(frames.device, non_blocking=True).float()
                counted, weights = masks[key]
                highest, keep = pb.FrameSummary.needs(self.pools[layer, speech])
                pooled[layer, speech] = Pooled(counted, _moments(frames, weights, highest), frames if keep else None)
            if len(pooled) == len(self.pools):
                break
        return pooled


def _counted(waveforms: list[np.ndarray], lengths: list[int], time: int, speech: bool) -> np.ndarray:
    counted = np.zeros((len(waveforms), time), bool)
    for row, waveform, length in zip(counted, waveforms, lengths, strict=True):
        row[:length] = speech_frames(waveform, length) if speech else True
    return counted


def _moments(frames: torch.Tensor, weights: torch.Tensor, highest: int) -> torch.Tensor:
    exact, weights = frames.float(), weights[:, None]
    sums = [weights @ exact / weights.sum(-1, keepdim=True)]
    if highest > 1:
        power = deviations = exact - sums[0]
        for _ in range(highest - 1):
            power = power * deviations
            sums.append(weights @ power)
    return torch.cat(sums, dim=1)
