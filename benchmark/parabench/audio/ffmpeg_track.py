"""Lossy audio and video, through PyAV. A segment has the samples that decoding the whole file would give."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from parabench.util.errors import ParabenchError

_CONTAINERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,ircam,matroska,mov,mp3,mpeg,mpegts,mxf,nistsphere,"
    "ogg,shn,tta,voc,w64,wav,wv"
)
"""FFmpeg also knows playlists, which would make it open other files and addresses."""
_BARE_STREAMS = ("mp3", "aac", "wav")
"""These have no timestamps. They are sought by byte, since FFmpeg would count frames from the start."""
_BLOCK = 1 << 18
_MARK_SECONDS = 0.5
_RUN_UP_MARKS = 2
"""A decoder needs the frames before a segment: an MP3 of 8 kbit/s keeps bits up to half a second back."""
_SLACK_SECONDS = 0.1
_INDEX_LOCK = threading.Lock()


class _Index(NamedTuple):
    marks: np.ndarray
    """For a packet about every half second: the samples before it, its byte position and its timestamp."""
    length: int


@contextmanager
def ffmpeg_track(path: Path, *, ignore_length: bool) -> Iterator[_FfmpegTrack]:
    options = {"format_whitelist": _CONTAINERS}
    if ignore_length:
        options["ignore_length"] = "1"
    try:
        with av.open(f"file:{path}", "r", container_options=options) as container:
            yield _FfmpegTrack(container, path, ignore_length)
    except av.FFmpegError as error:
        raise ParabenchError(f"damaged, truncated or in no known audio format ({error.strerror})") from None


class _FfmpegTrack:
    def __init__(self, container: av.container.InputContainer, path: Path, ignore_length: bool) -> None:
        if not container.streams.audio:
            raise ParabenchError("it has no sound track")
        self._container, self._stream = container, container.streams.audio[0]
        self._path, self._ignore_length = path, ignore_length
        self._bare = container.format.name in _BARE_STREAMS
        decoder = self._stream.codec_context
        if decoder is None or not decoder.sample_rate or not decoder.channels:
            raise ParabenchError("damaged, or its sound is in no known format")
        self.rate, self.channels, self.codec = decoder.sample_rate, decoder.channels, decoder.codec.canonical_name
        self.stated_seconds = self._stated_seconds()
        self._layout = decoder.layout

    def _stated_seconds(self) -> float:
        if self._container.duration_estimation_method == "bitrate":
            return 0.0
        # FFmpeg shortens the duration of a cut AVI to fit, but keeps its count of frames.
        if self._container.format.name == "avi":
            return float(self._stream.frames * self._stream.time_base)
        return (self._container.duration or 0) / av.time_base

    def length(self) -> int:
        return self._index().length

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        position, frames = self._frames_from(first)
        for block in self._joined(frames, _BLOCK if last is None else min(_BLOCK, last - position)):
            wanted = block[max(0, first - position) : None if last is None else last - position]
            if len(wanted):
                yield wanted
            position += len(block)
            if last is not None and position >= last:
                return

    def _index(self) -> _Index:
        status = self._path.stat()
        with _INDEX_LOCK:
            return _index_of(self._path.absolute(), self._ignore_length, status.st_size, status.st_mtime_ns)

    def build_index(self) -> _Index:
        marks, position, due = [], 0, 0.0
        for packet in self._all_packets():
            if position >= due and packet.pos is not None and packet.pts is not None:
                marks.append((position, packet.pos, packet.pts))
                due = position + _MARK_SECONDS * self.rate
            for frame in self._decoded(packet):
                position += frame.samples * self.rate // frame.sample_rate
        marked = np.array(marks, np.int64).reshape(-1, 3)
        # Timestamps that start again, as in files joined end to end, name no one place.
        seekable = self._bare or (np.diff(marked[:, 2]) > 0).all()
        return _Index(marked if seekable else marked[:0], position)

    def _frames_from(self, first: int) -> tuple[int, Iterator[av.AudioFrame]]:
        """The frames from some place at or before sample `first`, and that place."""
        marks = self._index().marks if first else np.zeros((0, 3))
        mark = int(np.searchsorted(marks[:, 0], first, side="right")) - 1
        if mark <= _RUN_UP_MARKS:
            return 0, self.all_frames()
        _, run_up_byte, run_up_time = marks[mark - _RUN_UP_MARKS].tolist()
        position, byte, time = marks[mark].tolist()
        if self._bare:
            self._container.seek(run_up_byte, unsupported_byte_offset=True)
        else:
            self._container.seek(run_up_time, stream=self._stream)
        packets = self._container.demux(self._stream)
        for packet in packets:
            if packet.pos == byte if self._bare else packet.pts == time:
                return position, chain.from_iterable(map(self._decoded, chain([packet], packets)))
            self._decoded(packet, run_up=True)
        return 0, _frames_of(self._path, self._ignore_length)

    def all_frames(self) -> Iterator[av.AudioFrame]:
        return chain.from_iterable(map(self._decoded, self._all_packets()))

    def _decoded(self, packet: av.Packet, *, run_up: bool = False) -> list[av.AudioFrame]:
        try:
            return self._stream.decode(packet)
        except av.InvalidDataError:
            # Taggers and `cat` leave tags between an MP3's frames.
            if run_up or (self.codec == "mp3" and not bytes(packet).startswith(b"\xff")):
                return []
            raise

    def _all_packets(self) -> Iterator[av.Packet]:
        """The sound's packets. Raises after the last one if the file has ended early."""
        ends = {}
        for packet in self._container.demux():
            if packet.pts is not None:
                ends[packet.stream_index] = packet.pts + (packet.duration or 0)
            if packet.stream is self._stream:
                if packet.is_corrupt and self.codec != "mp3" and not self._ignore_length:
                    raise ParabenchError("damaged or truncated: it holds an incomplete packet")
                yield packet
        streams = self._container.streams
        # A video's picture may outlast its sound.
        reached = max((float(end * (streams[index].time_base or 0)) for index, end in ends.items()), default=0.0)
        if self.stated_seconds > reached + _SLACK_SECONDS:
            raise ParabenchError(f"truncated: it holds {reached:.2f} of its {self.stated_seconds:.2f} s")

    def _joined(self, frames: Iterator[av.AudioFrame], size: int) -> Iterator[np.ndarray]:
        """Arrays of about `size` samples. A stream may change its rate or channels midway; the first ones hold."""
        for _, alike in groupby(frames, lambda frame: (frame.sample_rate, frame.layout.nb_channels)):
            queue, converter = av.AudioFifo(), av.AudioResampler("fltp", self._layout, self.rate)
            for frame in alike:
                frame.pts = None
                queue.write(frame)
                if queue.samples >= size:
                    yield from (block.to_ndarray().T for block in converter.resample(queue.read()))
            rest = converter.resample(queue.read()) if queue.samples else []
            yield from (block.to_ndarray().T for block in [*rest, *converter.resample(None)])


def _frames_of(path: Path, ignore_length: bool) -> Iterator[av.AudioFrame]:
    """Starts afresh, for a file in which seeking has missed its mark, such as a chained Ogg."""
    with ffmpeg_track(path, ignore_length=ignore_length) as track:
        yield from track.all_frames()


@lru_cache(maxsize=4096)
def _index_of(path: Path, ignore_length: bool, size: int, modified: int) -> _Index:
    """Decodes the file once for all its segments. An hour's index takes 170 kB."""
    with ffmpeg_track(path, ignore_length=ignore_length) as track:
        return track.build_index()
