"""The base classes of feature extractors."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import ClassVar

import numpy as np

from parabench.audio.decoding import SAMPLE_RATE
from parabench.compute.runtime import Runtime
from parabench.contracts.aggregation import Aggregations, FrameSummary
from parabench.contracts.component import Component, option
from parabench.util.errors import ParabenchError
from parabench.util.threads import clip_map

_LONG = 600 * SAMPLE_RATE
"""Longer waveforms are taken one at a time, so that memory does not grow with the cores."""


class Extractor(Component):
    """Turns a waveform into an array of fixed shape, usually a vector. Implement `extract`.

    The cache keys on the audio, the options, the code (or `output_version`) and the models' revisions.
    """

    selectors: ClassVar[frozenset[str]] = frozenset()
    """Options that only choose among the parts. They stay out of the key, so such runs share a pass."""
    thread_safe: ClassVar[bool] = False
    """Whether `extract` may run on several clips at once."""
    output_version: ClassVar[int | None] = None
    """Set it to keep features across edits: it then stands for the code, and you raise it when the output changes."""
    libraries: ClassVar[tuple[str, ...]] = ()
    """Packages whose versions enter the key even where `output_version` stands for the code."""
    gives_frames: ClassVar[bool] = False
    """Whether it has `extract_frames`, so that methods can read it with `Clips.frames`."""

    def extract(self, waveform: np.ndarray) -> np.ndarray:
        """`waveform` is mono float32 at 16 kHz, at least 0.1 s long, and may be silent."""
        raise NotImplementedError

    def parts(self, runtime: Runtime) -> Sequence[str]:
        """The names of the arrays that it gives for each clip. Each is cached by itself."""
        return ("vector",)

    def value_names(self, part: str) -> Sequence[str] | None:
        """A name for each value of this part, if they have names."""
        return None

    def by_layer(self, runtime: Runtime) -> Mapping[int, Extractor]:
        """If it has layers: for each chosen one, a copy of itself that gives that layer alone."""
        return {}

    def runs_on(self, clip_id: str) -> bool:
        """Override it to spare the work for some of `Clips.ids`, whatever the `selectors`. Those cannot be read."""
        return True

    def extract_parts(self, waveform: np.ndarray, parts: Sequence[str]) -> dict[str, np.ndarray]:
        return {"vector": self.extract(waveform)}

    def extract_all(
        self, waveforms: Iterable[np.ndarray], parts: Sequence[str], runtime: Runtime
    ) -> Iterator[dict[str, np.ndarray]]:
        """Yield each waveform's parts in turn. Override it to load a model or to batch.

        Waveforms come longest first. The device and precision then enter the key too.
        """
        return self._each(lambda waveform: self.extract_parts(waveform, parts), waveforms)

    def extract_frames(self, waveforms: Iterable[np.ndarray], runtime: Runtime) -> Iterator[np.ndarray]:
        """Yield each waveform's (time, dimensions) frames in turn. float16 is stored as it is, in half the space."""
        raise NotImplementedError

    def frames_name(self, runtime: Runtime) -> str:
        """Tells apart the frames of extractors that differ only in `selectors`, as two layers do."""
        return ""

    def _each[T](self, extract: Callable[[np.ndarray], T], waveforms: Iterable[np.ndarray]) -> Iterator[T]:
        for alone, group in groupby(waveforms, lambda waveform: not self.thread_safe or len(waveform) > _LONG):
            yield from (map if alone else clip_map)(extract, group)


class FrameExtractor(Extractor):
    """An extractor whose `extract` gives (time, dimensions) frames, which are aggregated over time."""

    selectors = frozenset({"aggregations"})
    gives_frames = True

    aggregations: Aggregations = option(("mean", "std"), "How frames are pooled over time.")

    def parts(self, runtime: Runtime) -> Sequence[str]:
        return self.aggregations

    def dimension_names(self) -> Sequence[str] | None:
        """A name for each dimension of a frame, if they have names."""
        return None

    def value_names(self, part: str) -> Sequence[str] | None:
        names = self.dimension_names()
        return None if names is None else [f"{name}_{part}" for name in names]

    def frame_blocks(self, waveform: np.ndarray) -> Iterable[np.ndarray]:
        """The frames in consecutive blocks. Override it to bound the memory of long recordings."""
        return [self.extract(waveform)]

    def extract_frames(self, waveforms: Iterable[np.ndarray], runtime: Runtime) -> Iterator[np.ndarray]:
        return self._each(lambda waveform: np.concatenate([*self.frame_blocks(waveform)]), waveforms)

    def extract_parts(self, waveform: np.ndarray, parts: Sequence[str]) -> dict[str, np.ndarray]:
        def summarise(frames: np.ndarray) -> FrameSummary:
            if np.ndim(frames) != 2 or not len(frames):
                raise ParabenchError(
                    f"{self.name} must give at least one frame, as (time, dimensions), not {np.shape(frames)}."
                )
            return FrameSummary.of(np.asarray(frames, np.float32), parts)

        return FrameSummary.join(map(summarise, self.frame_blocks(waveform))).aggregate(parts)
