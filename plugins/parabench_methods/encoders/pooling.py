"""One pass over a stream of waveforms that pools every wanted layer as its frames come."""

import itertools
import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext

import numpy as np
import torch

import parabench as pb
from parabench_methods.encoders.base import Encoder, real_frames
from parabench_methods.encoders.layout import SEGMENTS, Part
from parabench_methods.encoders.speech_frames import speech_frames

GPU_BATCH_SECONDS = 320
_GPU_THREADS = 2
"""While the GPU works on one batch, the last one is unpacked."""

Window = tuple[int, np.ndarray]
"""A clip's number, and a stretch of its samples."""
Pool = tuple[int, bool]
"""A layer, and whether only its speech frames count."""
Pooled = tuple[np.ndarray, np.ndarray | None]
"""A batch's moments, and its frames if they are needed."""


class PoolingPass:
    def __init__(self, encoder: Encoder, parts: Sequence[Part], window_seconds: float = 30) -> None:
        self.window = min(encoder.window, round(window_seconds * pb.SAMPLE_RATE))
        self.encoder, self.parts = encoder, parts
        self.aggregations: dict[Pool, list[str]] = {}
        for part in parts:
            self.aggregations.setdefault((part.layer, part.speech), []).append(part.aggregation)
        self.deepest = max(part.layer for part in parts)
        self.on_gpu = next(encoder.parameters()).is_cuda
        # On a CPU, one clip per core reaches the peak rate, and no clip can affect another.
        self.batch_samples = GPU_BATCH_SECONDS * pb.SAMPLE_RATE if self.on_gpu else 0
        # Two batches on one GPU at once would make each other run out of memory.
        self._device_turn = threading.Lock() if self.on_gpu else nullcontext()

    def __call__(self, waveforms: Iterable[np.ndarray]) -> Iterator[dict[Part, np.ndarray]]:
        threads = torch.get_num_threads()
        try:
            batches = self._batches(self._windows(waveforms))
            done = pb.thread_map(self._summarise, batches, threads=_GPU_THREADS if self.on_gpu else threads)
            for _, windows in itertools.groupby(itertools.chain.from_iterable(done), key=lambda pair: pair[0]):
                total: dict[Pool, pb.FrameSummary] = {}
                for _, summaries in windows:
                    total = {pool: total[pool] + new if total else new for pool, new in summaries.items()}
                yield self._aggregate(total)
        finally:
            torch.set_num_threads(threads)

    def _windows(self, waveforms: Iterable[np.ndarray]) -> Iterator[Window]:
        """A long clip is cut into equal windows, so that none is left with a sliver."""
        for number, waveform in enumerate(waveforms):
            for window in np.array_split(waveform, math.ceil(len(waveform) / self.window)):
                yield number, window

    def _batches(self, windows: Iterable[Window]) -> Iterator[list[Window]]:
        batch: list[Window] = []
        longest = 0
        for window in windows:
            cost = self.encoder.cost(len(window[1]))
            if batch and max(longest, cost) * (len(batch) + 1) > self.batch_samples:
                yield batch
                batch, longest = [], 0
            batch.append(window)
            longest = max(longest, cost)
        if batch:
            yield batch

    def _summarise(self, batch: list[Window]) -> list[tuple[int, dict[Pool, pb.FrameSummary]]]:
        torch.set_num_threads(1)
        try:
            with self._device_turn:
                encoded = self._encode([waveform for _, waveform in batch])
            summaries = _summaries(*encoded)
            return [(number, summary) for (number, _), summary in zip(batch, summaries, strict=True)]
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise pb.ParabenchError("The GPU has too little free memory for one clip. Try --device cpu.") from None
        # Outside the handler, whose traceback would keep the failed batch's tensors alive.
        half = len(batch) // 2
        self.batch_samples = min(self.batch_samples, half * self.encoder.cost(len(batch[0][1])))
        return self._summarise(batch[:half]) + self._summarise(batch[half:])

    @torch.inference_mode()
    def _encode(self, waveforms: list[np.ndarray]) -> tuple[dict[Pool, Pooled], dict[bool, np.ndarray]]:
        pooled, weights = {}, dict[bool, torch.Tensor]()
        for layer, frames, lengths in self.encoder.layers_of(waveforms):
            for speech in (False, True):
                if aggregations := self.aggregations.get((layer, speech)):
                    if speech not in weights:
                        weights[speech] = _weights(waveforms, frames, lengths, speech)
                    pooled[layer, speech] = _moments(frames, weights[speech], aggregations)
            if layer == self.deepest:
                break
        # Copying only now lets a GPU run through all the layers without waiting.
        masks = {speech: mask[:, 0].cpu().numpy() > 0 for speech, mask in weights.items()}
        return {
            pool: (moments.cpu().numpy(), None if kept is None else kept.float().cpu().numpy())
            for pool, (moments, kept) in pooled.items()
        }, masks

    def _aggregate(self, summaries: dict[Pool, pb.FrameSummary]) -> dict[Part, np.ndarray]:
        values: dict[Part, np.ndarray] = {}
        for (layer, speech), summary in summaries.items():
            names = self.aggregations[layer, speech]
            found = summary.aggregate([name for name in names if name != "segments"])
            if "segments" in names:
                found["segments"] = _segment_means(np.concatenate(summary.frames))
            values |= {Part(layer, name, speech): found[name] for name in names}
        return values


def _summaries(pooled: dict[Pool, Pooled], masks: dict[bool, np.ndarray]) -> list[dict[Pool, pb.FrameSummary]]:
    def summary(pool: Pool, row: int) -> pb.FrameSummary:
        (moments, kept), mask = pooled[pool], masks[pool[1]][row]
        frames = [] if kept is None else [kept[row][mask]]
        return pb.FrameSummary(int(mask.sum()), moments[row, 0], [*moments[row, 1:]], frames)

    return [{pool: summary(pool, row) for pool in pooled} for row in range(len(next(iter(masks.values()))))]


def _weights(waveforms: list[np.ndarray], frames: torch.Tensor, lengths: list[int], speech: bool) -> torch.Tensor:
    """(batch, 1, time): 1 for the frames that count."""
    if not speech:
        real = real_frames(lengths, frames)
        return (frames.new_ones(frames.shape[:2]) if real is None else real).float()[:, None]
    mask = np.zeros((len(frames), 1, frames.shape[1]), np.float32)
    for row, waveform, length in zip(mask, waveforms, lengths, strict=True):
        row[0, :length] = speech_frames(waveform, length)
    return torch.from_numpy(mask).to(frames.device, non_blocking=True)


def _moments(
    frames: torch.Tensor, weights: torch.Tensor, aggregations: list[str]
) -> tuple[torch.Tensor, torch.Tensor | None]:
    """(batch, power, dimensions): the mean, then the sums of higher powers about it. And the frames, if needed."""
    highest, keep = pb.FrameSummary.needs("median" if name == "segments" else name for name in aggregations)
    exact = frames.float()
    sums = [weights @ exact / weights.sum(-1, keepdim=True)]
    if highest > 1:
        power = deviations = exact - sums[0]
        for _ in range(highest - 1):
            power = power * deviations
            sums.append(weights @ power)
    return torch.cat(sums, dim=1), frames if keep else None


def _segment_means(frames: np.ndarray) -> np.ndarray:
    starts = np.arange(SEGMENTS) * len(frames) // SEGMENTS
    ends = np.maximum(np.append(starts[1:], len(frames)), starts + 1)
    return np.stack([frames[start:end].mean(0) for start, end in zip(starts, ends, strict=True)])
