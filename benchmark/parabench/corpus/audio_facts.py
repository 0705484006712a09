"""Decode every clip once, before any long work, to learn its content and whether it is sound."""

import os
import time
from collections.abc import Iterator, Sequence

import numpy as np

from parabench.audio.decoding import AudioFacts, Source, inspect
from parabench.audio.sketch import BITS
from parabench.contracts.clip import Clip
from parabench.features.shards import ShardFolder, write_shards
from parabench.util.errors import ParabenchError, listing
from parabench.util.files import digest
from parabench.util.locations import cache_root
from parabench.util.terminal import progress
from parabench.util.threads import thread_map

_FORMATS = ["U32", "f8", "i4", "i4", "f8", "i8", "U16", "i4", "?", f"S{BITS // 8}"]
_RECORD = np.dtype({"names": AudioFacts._fields, "formats": _FORMATS})
VERSION = 3
"""Raise it when the same file would give other facts or other near-copies."""
_MEAN = -1
"""Stands for a `channel` of None in the cache."""
_SETTLED_NS = 2_000_000_000
"""A file changed this recently could change again within its timestamp's resolution."""
_CLIPS_PER_JOB = 32


def inspect_clips(clips: Sequence[Clip]) -> list[AudioFacts | str]:
    """For each clip its facts, or the reason why it cannot be read.

    Facts are remembered by path, size and times of change, so a second look decodes nothing.
    """
    if not clips:
        return []
    stamps = [_stamp(clip) for clip in clips]
    keys = list(dict.fromkeys(stamp for stamp in stamps if stamp))
    corpus = os.path.commonpath([os.path.abspath(parent) for parent in {os.path.dirname(clip.path) for clip in clips}])
    folder = cache_root() / "surveys" / digest(corpus, VERSION)
    shards = ShardFolder(folder, keys)
    records, known = shards.read("facts"), {}
    if records is not None:
        rows = zip(keys, records.tolist(), shards.has("facts"), strict=True)
        known = {key: _from_record(record) for key, record, found in rows if found}
    facts: list[AudioFacts | str] = [known.get(stamp, "") for stamp in stamps]
    todo = [row for row, found in enumerate(facts) if not found]

    def look(rows: list[int]) -> list[int]:
        for row in rows:
            try:
                facts[row] = inspect(clips[row].path, clips[row].start, clips[row].end, clips[row].channel)
            except ParabenchError as error:
                facts[row] = str(error)
        return rows

    def entries() -> Iterator[tuple[str, dict[str, np.ndarray]]]:
        jobs = (todo[first : first + _CLIPS_PER_JOB] for first in range(0, len(todo), _CLIPS_PER_JOB))
        for rows in thread_map(look, jobs):
            advance(len(rows))
            for row in rows:
                if stamps[row] and isinstance(found := facts[row], AudioFacts):
                    yield stamps[row], {"facts": _to_record(found)}

    if todo:
        with progress("Checking audio", len(todo)) as advance:
            write_shards(folder, entries())
    return facts


def sound_facts(clips: Sequence[Clip], *, allow_empty: bool = False) -> list[AudioFacts]:
    """Like `inspect_clips`, but raises one error that names every unreadable clip."""
    facts, problems = [], []
    for clip, found in zip(clips, inspect_clips(clips), strict=True):
        if isinstance(found, AudioFacts) and (found.seconds or allow_empty):
            facts.append(found)
        else:
            problems.append(f"{clip.path}: {found if isinstance(found, str) else 'it holds no samples'}")
    if problems:
        raise ParabenchError(f"{len(problems)} of {len(clips)} clips cannot be used:{listing(problems, 1000)}")
    return facts


def source_of(clip: Clip, facts: AudioFacts, *, normalise: bool) -> Source:
    gain = 1 / facts.peak if normalise and facts.peak > 1e-12 else 1.0
    key = facts.content if gain == 1 else digest(facts.content, "peak of 1")
    recording = facts.modified, facts.rate, facts.codec, facts.channel
    return Source(clip.path.absolute(), clip.start, clip.end, facts.seconds, key, gain, *recording)


def _to_record(facts: AudioFacts) -> np.ndarray:
    return np.array(tuple(facts._replace(channel=_MEAN) if facts.channel is None else facts), _RECORD)


def _from_record(record: tuple) -> AudioFacts:
    facts = AudioFacts(*record)
    # numpy drops the zero bytes at the end of a string.
    sketch = facts.sketch.ljust(BITS // 8, b"\0") if facts.sketch else b""
    return facts._replace(channel=None if facts.channel == _MEAN else facts.channel, sketch=sketch)


def _stamp(clip: Clip) -> str:
    """Empty for a file whose facts must not be remembered."""
    try:
        stat = clip.path.stat()
    except OSError:
        return ""
    if time.time_ns() - stat.st_ctime_ns < _SETTLED_NS:
        return ""
    version = stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    return digest(str(clip.path), clip.start, clip.end, clip.channel, *version)
