"""Signs that an audio file was cut short. libsndfile reads most such files without complaint."""

import os
import re
from pathlib import Path

lazy from soundfile import SoundFile

from parabench.util.errors import ParabenchError

_STREAMED_SIZE = 0x7FFF0000
"""Programs that write a WAV to a pipe put a size of at least this in its header."""
_SIZE_MISMATCH = re.compile(r"(?m)^\s*(?:data|SSND|Data Size|riff)\s*: (\d+) \(should be (\d+)\)")
_SPHERE_HEADER_BYTES = 1024


def check_header(file: SoundFile, path: Path) -> None:
    """Compare what the header promises with what is there. But for SPHERE, libsndfile's log has both."""
    log = file.extra_info
    for declared, found in _SIZE_MISMATCH.findall(log):
        if int(found) + 1 < int(declared) < _STREAMED_SIZE:
            raise ParabenchError(f"truncated: it holds {found} of its {declared} bytes of audio")
    if "Junk after the last page" in log:
        raise ParabenchError("truncated: it ends within an Ogg page")
    if file.format == "NIST":
        with path.open("rb") as raw:
            promise = re.search(rb"sample_count -i (\d+)", raw.read(_SPHERE_HEADER_BYTES))
    else:
        promise = re.search(rb"does not match value from 'ds64' chunk of (\d+)", log.encode())
    # Some SPHERE files count the samples of all their channels.
    if promise and file.frames < int(promise[1]) != file.frames * file.channels:
        raise ParabenchError(f"truncated: it holds {file.frames} of its {int(promise[1])} samples")


def check_read_to_end(file: SoundFile, descriptor: int) -> None:
    """libsndfile guesses the length of an MP3 without an index from its first frame, and stops there."""
    if file.format == "MP3":
        size = os.fstat(descriptor).st_size
        if size - os.lseek(descriptor, 0, os.SEEK_CUR) > max(4096, 0.05 * size):
            raise ParabenchError(
                "only its start can be decoded, as with an MP3 of variable bit rate that has no index. "
                "Convert it with: ffmpeg -i IN OUT.wav"
            )
