"""The base classes of feature extractors."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import ClassVar

import numpy as np

from parabench.audio.decoding import SAMPLE_RATE
from parabench.compute.runtime import Runtime
from parabench.contracts.aggregation import Aggregations, FrameSummary
from parabench.contracts.component import Component, option
from parabench.util.errors import ParabenchError
from parabench.util.threads import thread_map

_LONG = 600 * SAMPLE_RATE
"""Longer waveforms are taken one at a time, so that memory does not grow with the cores."""


class Extractor(Component):
    """Turns a waveform into an array of fixed shape, usually a vector. Implement `extract`.

    The cache keys on the audio, the options, the code and the models' revisions.
    """

    selectors: ClassVar[frozenset[str]] = frozenset()
    """Options that only choose among the parts. They stay out of the key, so such runs share a pass."""
    thread_safe: ClassVar[bool] = False
    """Whether `extract` may run on several clips at once."""

    def extract(self, waveform: np.ndarray) -> np.ndarray:
        """`waveform` is mono float32 at 16 kHz, at least 0.1 s long, and may be silent."""
        raise NotImplementedError

    def parts(self, runtime: Runtime) -> Sequence[str]:
        """The names of the arrays that it gives for each clip. Each is cached by itself."""
        return ("vector",)

    def extract_parts(self, waveform: np.ndarray, parts: Sequence[str]) -> dict[str, np.ndarray]:
        return {"vector": self.extract(waveform)}

    def extract_all(
        self, waveforms: Iterable[np.ndarray], parts: Sequence[str], runtime: Runtime
    ) -> Iterator[dict[str, np.ndarray]]:
        """Yield each waveform's parts in turn. Override it to load a model or to batch.

        Waveforms come longest first. The device and precision then enter the key too.
        """

        def extract(waveform: np.ndarray) -> dict[str, np.ndarray]:
            return self.extract_parts(waveform, parts)

        for alone, group in groupby(waveforms, lambda waveform: not self.thread_safe or len(waveform) > _LONG):
            yield from (map if alone else thread_map)(extract, group)


class FrameExtractor(Extractor):
    """An extractor whose `extract` gives (time, dimensions) frames, which are aggregated over time."""

    selectors = frozenset({"aggregations"})

    aggregations: Aggregations = option(("mean", "std"), "How frames are pooled over time.")

    def parts(self, runtime: Runtime) -> Sequence[str]:
        return self.aggregations

    def frame_blocks(self, waveform: np.ndarray) -> Iterable[np.ndarray]:
        """The frames in consecutive blocks. Override it to bound the memory of long recordings."""
        return [self.extract(waveform)]

    def extract_parts(self, waveform: np.ndarray, parts: Sequence[str]) -> dict[str, np.ndarray]:
        def summarise(frames: np.ndarray) -> FrameSummary:
            if np.ndim(frames) != 2 or not len(frames):
                raise ParabenchError(
                    f"{self.name} must give at least one frame, as (time, dimensions), not {np.shape(frames)}."
                )
            return FrameSummary.of(np.asarray(frames, np.float32), parts)

        return FrameSummary.join(map(summarise, self.frame_blocks(waveform))).aggregate(parts)
