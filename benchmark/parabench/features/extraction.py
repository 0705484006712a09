"""One pass of an extractor over some sources, checked and written to a shards as it goes."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from parabench.audio.decoding import Source
from parabench.compute.runtime import Runtime
from parabench.contracts.extractor import Extractor
from parabench.features.shards import ShardFolder, write_shards
from parabench.util.errors import ParabenchError
from parabench.util.threads import cpu_count, thread_map

_LONG_CLIP_SECONDS = 60


def extract_remainder(
    folder: Path, extractor: Extractor, parts: Sequence[str], runtime: Runtime, sources: Sequence[Source]
) -> None:
    """A worker's job. It may be the second try, after another worker died with part of it done."""
    shards = ShardFolder(folder, [source.key for source in sources])
    done = np.all([shards.has(part) for part in parts], axis=0)
    if not done.all():
        extract_to_shards(folder, extractor, parts, runtime, list(compress(sources, ~done)))


def extract_to_shards(
    folder: Path,
    extractor: Extractor,
    parts: Sequence[str],
    runtime: Runtime,
    sources: Sequence[Source],
    advance: Callable[[float], None] = lambda seconds: None,
) -> None:
    def entries() -> Iterator[tuple[str, dict[str, np.ndarray]]]:
        shapes: dict[str, tuple[int, ...]] = {}
        outputs = extractor.extract_all(_waveforms(sources), parts, runtime)
        for source, output in zip(sources, outputs, strict=True):
            entry = {part: np.atleast_1d(output[part]) for part in parts}
            for part, values in entry.items():
                if values.dtype.kind not in "fiub" or not values.size or not np.isfinite(values).all():
                    raise ParabenchError(f"{extractor.name} gave NaN, infinity or no numbers for {source.path}.")
                if shapes.setdefault(part, values.shape) != values.shape:
                    raise ParabenchError(
                        f"{extractor.name} gave shape {values.shape} for {source.path}, and {shapes[part]} "
                        "before. Shapes must be equal; to give frames, subclass parabench.FrameExtractor."
                    )
            yield source.key, entry
            advance(source.seconds)

    write_shards(folder, entries())


def _waveforms(sources: Sequence[Source]) -> Iterator[np.ndarray]:
    """Decode ahead of the extractor, except for long clips, of which few fit in memory."""
    long = sum(source.seconds > _LONG_CLIP_SECONDS for source in sources)
    yield from map(Source.load, sources[:long])
    groups = (sources[first : first + 8] for first in range(long, len(sources), 8))
    for waveforms in thread_map(lambda group: [*map(Source.load, group)], groups, threads=min(4, cpu_count())):
        yield from waveforms
