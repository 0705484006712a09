"""One pass over a stream of waveforms that pools every wanted layer as its frames come."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

import parabench as pb
from parabench_methods.encoders.compiled import CompiledEncoder
from parabench_methods.encoders.layout import SEGMENTS, Part, Pool, Summaries, thread_count
from parabench_methods.encoders.speech_frames import speech_frames
lazy from parabench_methods.encoders.base import Encoder
lazy from parabench_methods.encoders.batches import Batches

_FROM_FRAMES = ("segments", "frames")
"""What a part can be besides an aggregation. Like a median, these need the frames kept."""


class PoolingPass:
    def __init__(self, encoder: Encoder | CompiledEncoder, parts: Sequence[Part], window_seconds: float = 30) -> None:
        self.encoder, self.parts = encoder, parts
        self.window = min(encoder.window, round(window_seconds * pb.SAMPLE_RATE))
        self.pools: dict[Pool, list[str]] = {}
        for part in parts:
            needed = "median" if part.aggregation in _FROM_FRAMES else part.aggregation
            self.pools.setdefault((part.layer, part.speech), []).append(needed)

    def __call__(self, waveforms: Iterable[np.ndarray]) -> Iterator[dict[Part, np.ndarray]]:
        window_counts: deque[int] = deque()

        def windows() -> Iterator[np.ndarray]:
            """A long clip is cut into equal windows, so that none is left with a sliver."""
            for waveform in waveforms:
                window_counts.append(count := math.ceil(len(waveform) / self.window))
                yield from np.array_split(waveform, count)

        if isinstance(self.encoder, CompiledEncoder):
            # One window per core reaches the peak rate, and no clip can affect another.
            summaries = pb.thread_map(self._summarise, windows(), threads=thread_count())
        else:
            summaries = Batches(self.encoder, self.pools)(windows())
        for total in summaries:
            for later in itertools.islice(summaries, window_counts.popleft() - 1):
                total = {pool: total[pool] + later[pool] for pool in total}
            yield self._aggregate(total)

    def _summarise(self, waveform: np.ndarray) -> Summaries:
        assert isinstance(self.encoder, CompiledEncoder)
        layers, summaries = self.encoder.frames_of(waveform), {}
        is_speech = None
        for (layer, speech), aggregations in self.pools.items():
            frames = layers[layer]
            if speech and is_speech is None:
                is_speech = speech_frames(waveform, len(frames))
            summaries[layer, speech] = pb.FrameSummary.of(frames[is_speech] if speech else frames.copy(), aggregations)
        return summaries

    def _aggregate(self, summaries: Summaries) -> dict[Part, np.ndarray]:
        aggregated = {pool: summary.aggregate(self.pools[pool]) for pool, summary in summaries.items()}
        values = {}
        for part in self.parts:
            pool = (part.layer, part.speech)
            if part.aggregation in _FROM_FRAMES:
                frames = np.concatenate(summaries[pool].frames)
                values[part] = _segment_means(frames) if part.aggregation == "segments" else frames
            else:
                values[part] = aggregated[pool][part.aggregation]
        return values


def _segment_means(frames: np.ndarray) -> np.ndarray:
    starts = np.arange(SEGMENTS) * len(frames) // SEGMENTS
    ends = np.maximum(np.append(starts[1:], len(frames)), starts + 1)
    return np.stack([frames[start:end].mean(0) for start, end in zip(starts, ends, strict=True)])
