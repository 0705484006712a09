"""Find a corpus's files at any depth and in any encoding, past the litter of archivers."""

import os
import re
from pathlib import Path

from parabench.util.errors import ParabenchError, listing
from parabench.util.folders import walk

_LOSSLESS = (".wav", ".flac", ".sph", ".aif", ".aiff", ".aifc", ".au", ".caf", ".w64", ".rf64", ".wv")
_LOSSY = (".m4a", ".aac", ".ogg", ".oga", ".opus", ".mp3", ".wma", ".amr", ".mka")
_VIDEO = (".webm", ".mp4", ".m4v", ".mov", ".mkv", ".avi", ".flv", ".wmv", ".mpg", ".mpeg", ".3gp", ".ogv")
_RANK = {suffix: place for place, suffix in enumerate((*_LOSSLESS, *_LOSSY, *_VIDEO))}
AUDIO_SUFFIXES = frozenset(_RANK)


class NoSuchAudioError(ParabenchError):
    """A folder holds none of a corpus's files."""


def without_audio_suffix(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in AUDIO_SUFFIXES else name


def find_audio(root: Path, pattern: str) -> dict[str, Path]:
    """The audio files under `root` whose name without extension matches `pattern`, by that name.

    Of one recording in several encodings side by side, the best is taken: WAV, then FLAC, and video last.
    Raises if there is none, or if a name occurs in two folders.
    """
    wanted = re.compile(pattern)
    found: dict[str, list[Path]] = {}
    for folder, name in walk(root):
        stem = without_audio_suffix(name)
        if stem != name and wanted.fullmatch(stem):
            found.setdefault(stem, []).append(Path(folder, name))
    if not found:
        raise NoSuchAudioError(f"No audio file under {root} has a name like {pattern}. Is it the right corpus?")
    for stem, paths in found.items():
        # Corpora often ship the video in one folder and its sound in another.
        if len(paths) > 1:
            found[stem] = [path for path in paths if path.suffix.lower() not in _VIDEO] or paths
    twice = [paths for paths in found.values() if len(paths) > 1 and len({path.parent for path in paths}) > 1]
    if twice:
        pairs = (" and ".join(map(str, paths)) for paths in twice)
        raise ParabenchError(f"{root} holds the same clip name in several folders:{listing(pairs)}")
    return {stem: min(paths, key=lambda path: _RANK[path.suffix.lower()]) for stem, paths in found.items()}
