"""The one path from a file to the 16 kHz mono waveform that every method hears."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import soxr

from parabench.audio.sketch import HEARD_SECONDS, sketch
from parabench.audio.tracks import Track, open_track
from parabench.util.errors import ParabenchError

SAMPLE_RATE = 16_000
SHORTEST = SAMPLE_RATE // 10
"""Shorter clips are padded with zeros to this many samples, so that each has a few frames."""
LONGEST_HOURS = 4
_LOUDEST = 2.0**31
_CANCELLING = 0.05
"""Channels cancel if their sum keeps less than this share of their energy. Unrelated channels keep all of it."""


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
    sketch: bytes = b""
    """Bits that a near-copy mostly shares. Empty for a clip that is too short or silent."""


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
        waveform = read_waveform(self.path, self.start, self.end, self.channel)
        # Features of the new audio would be cached under the old audio's key, for good.
        if self.modified not in (0, self.path.stat().st_mtime_ns):
            raise ParabenchError(f"{self.path} was changed during the run. Run it again.")
        if self.gain != 1:
            waveform *= self.gain
        return waveform


def read_waveform(
    path: str | Path, start: float | None = None, end: float | None = None, channel: int | None = None
) -> np.ndarray:
    """float32 samples at 16 kHz, of one channel (counted from 0) or else of the channels' mean."""
    # A bytearray grows in place, so that a long clip is never held twice.
    samples = bytearray()
    try:
        with open_track(Path(path)) as track:
            mono = _Mono(track, start, end, channel)
            for block in _resampled(mono.blocks(), track.rate):
                samples += block.data
    except ParabenchError as error:
        raise ParabenchError(f"{path}: {error}") from None
    if mono.cancels():
        return read_waveform(path, start, end, 0)
    waveform = np.frombuffer(samples, np.float32)
    return np.pad(waveform, (0, SHORTEST - len(waveform))) if len(waveform) < SHORTEST else waveform


def inspect(path: Path, start: float | None = None, end: float | None = None, channel: int | None = None) -> AudioFacts:
    """Decode the whole clip. Raises ParabenchError with the reason, if it is damaged."""
    with open_track(path) as track:
        modified, mono = path.stat().st_mtime_ns, _Mono(track, start, end, channel)
        content, samples, peak = hashlib.sha256(b"%d" % track.rate), 0, 0.0
        opening = [np.zeros(0, np.float32)]
        for block in mono.blocks():
            block_peak = float(np.abs(block).max())
            if not block_peak <= _LOUDEST:
                raise ParabenchError("it holds NaN or infinite samples")
            content.update(block.data)
            if samples < HEARD_SECONDS * track.rate:
                opening.append(block)
            samples, peak = samples + len(block), max(peak, block_peak)
    if mono.cancels():
        return inspect(path, start, end, 0)._replace(channels_cancel=True)
    return AudioFacts(
        content=content.hexdigest()[:32],
        seconds=samples / track.rate,
        rate=track.rate,
        channels=track.channels,
        peak=peak,
        modified=modified,
        codec=track.codec,
        channel=channel,
        sketch=sketch(np.concatenate(opening), track.rate),
    )


class _Mono:
    """A clip's samples at the file's own rate."""

    def __init__(self, track: Track, start: float | None, end: float | None, channel: int | None) -> None:
        if channel is not None and not 0 <= channel < track.channels:
            known = "channel 0" if track.channels == 1 else f"channels 0 to {track.channels - 1}"
            raise ParabenchError(f"it has no channel {channel}, only {known}")
        self._track, self._span = track, _span(track, start or 0, end)
        self._channel = 0 if track.channels == 1 else channel
        self._energy_of_channels = self._energy_of_sum = 0.0

    def blocks(self) -> Iterator[np.ndarray]:
        samples = 0
        for block in self._track.blocks(*self._span):
            samples += len(block)
            _check_length(samples / self._track.rate)
            if self._channel is not None:
                yield np.ascontiguousarray(block[:, self._channel])
                continue
            with np.errstate(all="ignore"):  # `inspect` names a file with infinite samples.
                total = reduce(np.add, block.T)
            self._energy_of_channels += float(np.einsum("ij,ij->", block, block))
            self._energy_of_sum += float(np.einsum("i,i->", total, total))
            yield total / self._track.channels

    def cancels(self) -> bool:
        """Known once the blocks have been read."""
        return self._energy_of_sum < _CANCELLING * self._energy_of_channels


def _span(track: Track, start: float, end: float | None) -> tuple[int, int | None]:
    """The clip's first sample, and the one after its last; None for the file's end."""
    if not (0 <= start < math.inf and (end is None or start <= end < math.inf)):
        raise ParabenchError(f"a clip cannot start at {start} s and end at {end} s")
    if not start and end is None:
        _check_length(track.stated_seconds)
        return 0, None
    rate, length = track.rate, track.length()
    first = round(start * rate)
    last = length if end is None else round(end * rate)
    # Annotation tools round times, so an end just past the last sample means the last sample.
    if last > length + rate // 10 or (first and first >= length):
        times = f"start {start:.10g}" if end is None else f"start {start:.10g} and end {end:.10g}"
        raise ParabenchError(f"it lasts {length / rate:.2f} s, too short for the clip's {times} (read as seconds)")
    last = min(last, length)
    _check_length((last - first) / rate)
    return first, last


def _check_length(seconds: float) -> None:
    if seconds > LONGEST_HOURS * 3600:
        raise ParabenchError(f"it is longer than the limit of {LONGEST_HOURS} hours")


def _resampled(blocks: Iterator[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    if rate == SAMPLE_RATE:
        yield from blocks
        return
    stream = soxr.ResampleStream(rate, SAMPLE_RATE, 1)
    yield from map(stream.resample_chunk, blocks)
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
