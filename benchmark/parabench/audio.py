"""The one path from a file to the 16 kHz mono waveform that every method hears."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from parabench.errors import ParabenchError

if TYPE_CHECKING:
    from soundfile import SoundFile

SAMPLE_RATE = 16_000
SHORTEST = SAMPLE_RATE // 10
"""Shorter clips are padded with zeros to this many samples, so that each has a few frames."""
LONGEST_HOURS = 4
_LOUDEST = 2.0**31
_BLOCK = 1 << 20
_STREAMED_SIZE = 0x7FFF0000
"""Programs that write a WAV to a pipe put a size of at least this in its header."""


class AudioFacts(NamedTuple):
    content: str
    """A hash of the decoded mono samples and their rate, so equal for a WAV and its FLAC."""
    seconds: float
    rate: int
    channels: int
    peak: float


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

    def load(self) -> np.ndarray:
        try:
            waveform = read_waveform(self.path, self.start, self.end)
        except ParabenchError as error:
            raise ParabenchError(f"{self.path}: {error}") from None
        waveform *= self.gain
        return waveform


def read_waveform(path: Path, start: float | None = None, end: float | None = None) -> np.ndarray:
    """float32 samples at 16 kHz: the mean of the channels, resampled by soxr."""
    import soxr

    with _open(path) as file:
        blocks = _mono_blocks(file, start, end)
        if file.samplerate == SAMPLE_RATE:
            pieces = list(blocks)
        else:
            stream = soxr.ResampleStream(file.samplerate, SAMPLE_RATE, 1)
            pieces = [stream.resample_chunk(block) for block in blocks]
            pieces.append(stream.resample_chunk(np.zeros(0, np.float32), last=True))
    return np.concatenate([*pieces, np.zeros(max(0, SHORTEST - sum(map(len, pieces))), np.float32)])


def inspect(path: Path, start: float | None = None, end: float | None = None) -> AudioFacts:
    """Decode the whole clip. Raises ParabenchError with the reason, if it is damaged."""
    with _open(path) as file:
        for declared, found in re.findall(r"(?m)^\s*(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info):
            if int(found) + 1 < int(declared) < _STREAMED_SIZE:
                raise ParabenchError(f"truncated: it holds {found} of its {declared} bytes of audio")
        content, samples, peak = hashlib.sha256(b"%d" % file.samplerate), 0, 0.0
        for block in _mono_blocks(file, start, end):
            block_peak = float(np.abs(block).max())
            if not block_peak <= _LOUDEST:
                raise ParabenchError("it holds NaN or infinite samples")
            content.update(block.data)
            samples, peak = samples + len(block), max(peak, block_peak)
        return AudioFacts(content.hexdigest()[:32], samples / file.samplerate, file.samplerate, file.channels, peak)


@contextmanager
def _open(path: Path) -> Iterator[SoundFile]:
    import soundfile

    try:
        if not path.stat().st_size:
            raise ParabenchError("the file is empty (0 bytes)")
        with soundfile.SoundFile(path) as file:
            yield file
    except OSError as error:
        raise ParabenchError(str(error.strerror).lower()) from None
    except soundfile.LibsndfileError as error:
        raise ParabenchError(
            f"damaged, or not in a readable format ({error.error_string.strip(' .')}). "
            "Convert M4A and the like with: ffmpeg -i IN OUT.wav"
        ) from None


def _mono_blocks(file: SoundFile, start: float | None, end: float | None) -> Iterator[np.ndarray]:
    rate = file.samplerate
    first = round((start or 0) * rate)
    last = file.frames if end is None else round(end * rate)
    # Annotation tools round times, so an end just past the last sample means the last sample.
    if last > file.frames + rate // 20 or (first and first >= file.frames):
        raise ParabenchError(f"it lasts {file.frames / rate:.2f} s, less than the clip's start or end")
    left = min(last, file.frames) - first
    if left > LONGEST_HOURS * 3600 * rate:
        raise ParabenchError(f"it is longer than the limit of {LONGEST_HOURS} hours, or does not state its length")
    if first:
        file.seek(first)
    while left > 0:
        block = file.read(min(left, _BLOCK), dtype="float32", always_2d=True)
        if not len(block):
            # An MP3 without an index only estimates its length.
            if file.format == "MP3" and left < 0.05 * file.frames:
                return
            raise ParabenchError(f"truncated: its last {left / rate:.2f} s are missing")
        left -= len(block)
        yield block[:, 0] if file.channels == 1 else block.mean(axis=1)
