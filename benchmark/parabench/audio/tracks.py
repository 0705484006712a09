"""Open a file's sound: with libsndfile where that is exact and fastest, and with FFmpeg otherwise."""

import mmap
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np
lazy import soundfile
lazy from soundfile import SoundFile

from parabench.audio.truncation import check_last_ogg_page, check_stated_size, wav_header_is_stale
from parabench.util.errors import ParabenchError
lazy from parabench.audio.ffmpeg_track import ffmpeg_track

_BLOCK = 1 << 20
_LIBSNDFILE_MARKS = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"FORM", b".snd", b"dns.", b"NIST", b"caff")
_FIRST_OGG_PAGE = b"OggS\0\2"
_UNKNOWN_LENGTH = 2**63 - 1


class Track(Protocol):
    rate: int
    channels: int
    codec: str
    stated_seconds: float
    """From the header, without decoding. 0 where that says nothing."""

    def length(self) -> int:
        """In samples per channel."""

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        """float32 arrays of (samples, channels), from sample `first` up to `last` or the end."""


@contextmanager
def open_track(path: Path) -> Iterator[Track]:
    """Goes by the file's content, not by its name. A ParabenchError gives the reason without the path."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise ParabenchError("it is not a file")
        with path.open("rb") as file:
            head = file.read(64)
            if not head:
                raise ParabenchError("the file is empty (0 bytes)")
            if head.startswith(b"version https://git-lfs"):
                raise ParabenchError("it is a Git LFS pointer, not the audio. Fetch that with `git lfs pull`")
            if head.startswith(b"OggS"):
                check_last_ogg_page(file)
            stale = head.startswith(b"RIFF") and head[8:12] == b"WAVE" and wav_header_is_stale(file)
            if not stale and _suits_libsndfile(path, head) and (sound := _sound_file(path)):
                with sound:
                    yield _SndfileTrack(sound, file)
            else:
                with ffmpeg_track(path, ignore_length=stale) as track:
                    yield track
    except OSError as error:
        raise ParabenchError(str(error.strerror).lower()) from None


def _suits_libsndfile(path: Path, head: bytes) -> bool:
    """It reads only the first link of a chained Ogg, and misjudges the length of MP3, also inside a WAV."""
    if head.startswith(b"OggS"):
        return not _has_second_ogg_stream(path.absolute(), path.stat().st_mtime_ns)
    wraps_mp3 = head[8:16] == b"WAVEfmt " and head[20:22] == b"\x55\0"
    return head.startswith(_LIBSNDFILE_MARKS) and not wraps_mp3


@lru_cache(maxsize=4096)
def _has_second_ogg_stream(path: Path, modified: int) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(_FIRST_OGG_PAGE, 1) > 0


def _sound_file(path: Path) -> SoundFile | None:
    """None for a file that is left to FFmpeg."""
    try:
        sound = soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path)
    except soundfile.LibsndfileError, TypeError:  # soundfile wants to be told the rate of any file named *.raw.
        return None
    if sound.frames == _UNKNOWN_LENGTH or sound.subtype.startswith("MPEG"):
        sound.close()
        return None
    return sound


class _SndfileTrack:
    def __init__(self, sound: SoundFile, file: BinaryIO) -> None:
        check_stated_size(sound, file)
        self._sound = sound
        self.rate, self.channels = sound.samplerate, sound.channels
        self.codec = "flac" if sound.format == "FLAC" else sound.subtype.lower()
        self.stated_seconds = sound.frames / sound.samplerate

    def length(self) -> int:
        return self._sound.frames

    def blocks(self, first: int, last: int | None) -> Iterator[np.ndarray]:
        last = self.length() if last is None else last
        try:
            position = self._sound.seek(first) if first and self._sound.seekable() else 0
            while position < last:
                # Codecs that cannot seek, such as GSM, are read up to the start.
                wanted = (first if position < first else last) - position
                block = self._sound.read(min(wanted, _BLOCK // self.channels), dtype="float32", always_2d=True)
                if not len(block):
                    raise ParabenchError(f"truncated: its last {(last - position) / self.rate:.2f} s are missing")
                position += len(block)
                if position > first:
                    yield block
        except soundfile.LibsndfileError as error:
            raise ParabenchError(f"damaged or truncated ({error.error_string.strip(' .')})") from None
