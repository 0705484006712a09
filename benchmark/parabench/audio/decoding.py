"""The one path from a file to the 16 kHz mono waveform that every method hears."""

import hashlib
import math
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import soundfile
lazy import soxr
lazy from soundfile import SoundFile

from parabench.audio.truncation import check_header, check_read_to_end
from parabench.util.errors import ParabenchError

SAMPLE_RATE = 16_000
SHORTEST = SAMPLE_RATE // 10
"""Shorter clips are padded with zeros to this many samples, so that each has a few frames."""
LONGEST_HOURS = 4
_LOUDEST = 2.0**31
_BLOCK = 1 << 20


class AudioFacts(NamedTuple):
    content: str
    """A hash of the decoded mono samples and their rate, so equal for a WAV and its FLAC."""
    seconds: float
    rate: int
    channels: int
    peak: float
    modified: int = 0
    """The file's modification time, in ns, when it was opened."""
    codec: str = ""
    """In lower case, such as `pcm_16`, `flac`, `mp3` or `aac`."""
    channel: int | None = None
    """The one channel that is heard, counted from 0. None for the mean of all."""
    channels_cancel: bool = False
    """The mean of the channels is next to silent although they are not, so the first is heard alone."""


@dataclass(frozen=True, slots=True)
class Source:
    """Where one waveform comes from."""

    path: Path
    start: float | None
    end: float | None
    seconds: float
    key: str
    """Equal keys mean equal waveforms."""
    gain: float = 1.0
    modified: int = 0
    """The file's modification time when `key` was made; 0 if unknown."""
    rate: int = SAMPLE_RATE
    codec: str = ""
    channel: int | None = None
    """These three are the file's own, as in `AudioFacts`."""

    def load(self) -> np.ndarray:
        waveform = read_waveform(self.path, self.start, self.end)
        # Features of the new audio would be cached under the old audio's key, for good.
        if self.modified not in (0, self.path.stat().st_mtime_ns):
            raise ParabenchError(f"{self.path} was changed during the run. Run it again.")
        if self.gain != 1:
            waveform *= self.gain
        return waveform


def read_waveform(path: str | Path, start: float | None = None, end: float | None = None) -> np.ndarray:
    """float32 samples at 16 kHz: the mean of the channels, resampled by soxr."""
    try:
        with _open(Path(path)) as file:
            first, last = _span(file, start, end)
            waveform = np.zeros(max(SHORTEST, (last - first) * SAMPLE_RATE // file.samplerate + 2), np.float32)
            filled = 0
            for block in _resampled(_mono_blocks(file, first, last), file.samplerate):
                waveform[filled : filled + len(block)] = block
                filled += len(block)
    except ParabenchError as error:
        raise ParabenchError(f"{path}: {error}") from None
    return waveform[: max(SHORTEST, filled)]


def inspect(path: Path, start: float | None = None, end: float | None = None) -> AudioFacts:
    """Decode the whole clip. Raises ParabenchError with the reason, if it is damaged."""
    with _open(path) as file:
        modified, rate = os.fstat(file.name).st_mtime_ns, file.samplerate
        check_header(file, path)
        content, samples, peak = hashlib.sha256(b"%d" % rate), 0, 0.0
        for block in _mono_blocks(file, *_span(file, start, end)):
            block_peak = float(np.abs(block).max())
            if not block_peak <= _LOUDEST:
                raise ParabenchError("it holds NaN or infinite samples")
            content.update(block.data)
            samples, peak = samples + len(block), max(peak, block_peak)
        if end is None:
            check_read_to_end(file, file.name)
        codec = "flac" if file.format == "FLAC" else file.subtype.lower()
        return AudioFacts(content.hexdigest()[:32], samples / rate, rate, file.channels, peak, modified, codec)


@contextmanager
def _open(path: Path) -> Iterator[SoundFile]:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ParabenchError("it is not a file")
        if not status.st_size:
            raise ParabenchError("the file is empty (0 bytes)")
        # Given a descriptor, which it then owns, soundfile goes by the content and never by the name.
        with soundfile.SoundFile(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))) as file:
            yield file
    except OSError as error:
        raise ParabenchError(str(error.strerror).lower()) from None
    except soundfile.LibsndfileError as error:
        raise ParabenchError(
            f"damaged, or not in a readable format ({error.error_string.strip(' .')}). "
            "Convert M4A and the like with: ffmpeg -i IN OUT.wav"
        ) from None


def _span(file: SoundFile, start: float | None, end: float | None) -> tuple[int, int]:
    """The clip's first frame, and the one after its last."""
    rate, start = file.samplerate, start or 0
    if not (0 <= start < math.inf and (end is None or start <= end < math.inf)):
        raise ParabenchError(f"a clip cannot start at {start} s and end at {end} s")
    first = round(start * rate)
    last = file.frames if end is None else round(end * rate)
    # Annotation tools round times, so an end just past the last sample means the last sample.
    if last > file.frames + rate // 20 or (first and first >= file.frames):
        raise ParabenchError(f"it lasts {file.frames / rate:.2f} s, less than the clip's start or end")
    last = min(last, file.frames)
    if last - first > LONGEST_HOURS * 3600 * rate:
        raise ParabenchError(f"it is longer than the limit of {LONGEST_HOURS} hours, or does not state its length")
    return first, last


def _mono_blocks(file: SoundFile, first: int, last: int) -> Iterator[np.ndarray]:
    position = file.seek(first) if first and file.seekable() else 0
    while position < last:
        # Codecs that cannot seek, such as GSM, are read up to the start.
        wanted = (first if position < first else last) - position
        block = file.read(min(wanted, _BLOCK // file.channels), dtype="float32", always_2d=True)
        if not len(block):
            # An MP3 without an index only estimates its length.
            if file.format == "MP3" and last - position < 0.05 * file.frames:
                return
            raise ParabenchError(f"truncated: its last {(last - position) / file.samplerate:.2f} s are missing")
        position += len(block)
        if position > first:
            yield block[:, 0] if file.channels == 1 else reduce(np.add, block.T) / file.channels


def _resampled(blocks: Iterator[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    if rate == SAMPLE_RATE:
        yield from blocks
        return
    stream = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
    yield from map(stream.resample_chunk, blocks)
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
