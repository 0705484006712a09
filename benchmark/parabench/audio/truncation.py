"""Whether a file holds what its header promises. The decoders read most cut files without complaint."""

import os
import re
from typing import BinaryIO

lazy from soundfile import SoundFile

from parabench.util.errors import ParabenchError

_SIZE_MISMATCH = re.compile(r"(?m)^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)")
_SPHERE_HEADER_BYTES = 1024
_LONGEST_OGG_PAGE = 65_307
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
_LONGEST_JUNK = 512
"""Bytes after a WAV's audio that are not worth taking for more audio."""


def check_stated_size(sound: SoundFile, file: BinaryIO) -> None:
    """For uncompressed audio. libsndfile logs both sizes, except for SPHERE."""
    for stated, found in _SIZE_MISMATCH.findall(sound.extra_info):
        if int(found) + 1 < int(stated) and not _is_placeholder(int(stated)):
            raise ParabenchError(f"truncated: it holds {found} of its {stated} bytes of audio")
    if sound.format == "NIST":
        file.seek(0)
        count = re.search(rb"sample_count -i (\d+)", file.read(_SPHERE_HEADER_BYTES))
        # Some SPHERE files count the samples of all their channels.
        if count and sound.frames < int(count[1]) != sound.frames * sound.channels:
            raise ParabenchError(f"truncated: it holds {sound.frames} of its {int(count[1])} samples")


def _is_placeholder(size: int) -> bool:
    """A program that writes to a pipe cannot know the size, and states one at or just under 2 GiB, 4 GiB or more."""
    return size >= 2**40 or any(-64 <= limit - size <= 2**24 for limit in (2**31, 2**32))


def check_last_ogg_page(file: BinaryIO) -> None:
    """Ogg states no length, but each page states its own."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - _LONGEST_OGG_PAGE))
    tail = file.read()
    page = tail[tail.rfind(b"OggS") :]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        raise ParabenchError("truncated: it ends within an Ogg page")


def wav_header_is_stale(file: BinaryIO) -> bool:
    """Whether the audio goes on past its stated size, as when a recorder stops before it updates the header."""
    size, place, name = file.seek(0, os.SEEK_END), 12, b""
    while name != b"data":
        file.seek(place)
        name, length = file.read(4), int.from_bytes(file.read(4), "little")
        end = place + 8 + length
        if size - end <= _LONGEST_JUNK or not _CHUNK_NAME.match(name):
            return False
        place = end + length % 2
    file.seek(end)
    rest = file.read(16)
    if length % 2:
        # Not every writer pads a chunk of odd length.
        rest = rest.removeprefix(b"\0")
    if rest.startswith(b"RIFF"):
        raise ParabenchError("it is several WAV files joined end to end. Join them with an audio program instead")
    is_chunk = _CHUNK_NAME.match(rest) and int.from_bytes(rest[4:8], "little") <= size - end
    if is_chunk or rest.startswith((b"ID3", b"TAG", b"APETAGEX", b"LIST")):
        return False
    # Zeros alone are padding.
    return any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 16), b""))
