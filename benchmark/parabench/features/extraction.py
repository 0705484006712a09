"""One pass of an extractor over some sources, checked and written to shards as it goes."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
lazy from rich.filesize import decimal

from parabench.audio.decoding import SAMPLE_RATE, SHORTEST, Source
from parabench.compute.runtime import Runtime
from parabench.contracts.extractor import Extractor
from parabench.features.shards import FRAMES, ShardFolder, write_shards
from parabench.util.errors import ParabenchError
from parabench.util.locations import writable
from parabench.util.terminal import say
from parabench.util.threads import clip_map, cpu_count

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
    """`parts` are those of the extractor, or else FRAMES alone."""
    if FRAMES in parts:
        outputs = _frames(folder, extractor, runtime, sources)
    else:
        outputs = _parts(extractor, parts, runtime, sources)

    def entries() -> Iterator[tuple[str, dict[str, np.ndarray]]]:
        for source, entry in zip(sources, outputs, strict=True):
            yield source.key, entry
            advance(source.seconds)

    write_shards(folder, entries())


def _parts(
    extractor: Extractor, parts: Sequence[str], runtime: Runtime, sources: Sequence[Source]
) -> Iterator[dict[str, np.ndarray]]:
    shapes: dict[str, tuple[int, ...]] = {}
    for source, output in zip(sources, extractor.extract_all(_waveforms(sources), parts, runtime), strict=True):
        entry = {part: np.atleast_1d(output[part]) for part in parts}
        for part, values in entry.items():
            _check_numbers(extractor, source, values)
            if shapes.setdefault(part, values.shape) != values.shape:
                raise ParabenchError(
                    f"{extractor.name} gave shape {values.shape} for {source.path}, and {shapes[part]} "
                    "before. Shapes must be equal; to give frames, subclass parabench.FrameExtractor."
                )
        yield entry


def _frames(
    folder: Path, extractor: Extractor, runtime: Runtime, sources: Sequence[Source]
) -> Iterator[dict[str, np.ndarray]]:
    dimensions = None
    for source, output in zip(sources, extractor.extract_frames(_waveforms(sources), runtime), strict=True):
        frames = np.asarray(output)
        _check_numbers(extractor, source, frames)
        if frames.ndim != 2 or dimensions not in (None, frames.shape[1]):
            raise ParabenchError(
                f"{extractor.name} gave shape {frames.shape} for {source.path}. "
                "Frames must be (time, dimensions), with the same dimensions for all clips."
            )
        if frames.dtype != np.float16:
            frames = frames.astype(np.float32, copy=False)
        if dimensions is None:
            dimensions = frames.shape[1]
            lengths = [max(each.seconds, SHORTEST / SAMPLE_RATE) for each in sources]
            _announce_size(folder, extractor, round(frames.nbytes * sum(lengths) / lengths[0]))
        yield {FRAMES: frames}


def _announce_size(folder: Path, extractor: Extractor, needed: int) -> None:
    """The first clip tells how much room all will take, before anything is written."""
    place = writable(folder)
    free = shutil.disk_usage(place).free
    if needed > free:
        raise ParabenchError(
            f"The frames of {extractor.name} need about {decimal(needed)}, and only {decimal(free)} are free in "
            f"{place.parent}. Make room with `parabench cache prune`, or set PARABENCH_CACHE to a larger disk."
        )
    say(f"The frames of {extractor.name} will take about {decimal(needed)} of the cache; {decimal(free)} are free.")


def _check_numbers(extractor: Extractor, source: Source, values: np.ndarray) -> None:
    if values.dtype.kind not in "fiub" or not values.size or not np.isfinite(values).all():
        raise ParabenchError(f"{extractor.name} gave NaN, infinity or no numbers for {source.path}.")


def _waveforms(sources: Sequence[Source]) -> Iterator[np.ndarray]:
    """Decode ahead of the extractor, except for long clips, of which few fit in memory."""
    long = sum(source.seconds > _LONG_CLIP_SECONDS for source in sources)
    for source in sources[:long]:
        yield source.load()
    yield from clip_map(lambda source: source.load(), sources[long:], threads=min(4, cpu_count()), together=8)
