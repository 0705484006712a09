"""Find a corpus's files at any depth and in any encoding, past the litter of archivers."""

import os
import re
from pathlib import Path

from parabench.util.errors import ParabenchError, listing
from parabench.util.folders import walk

AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".opus", ".sph", ".aif", ".aiff", ".au", ".caf", ".w64", ".m4a", ".aac"}
)


def without_audio_suffix(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in AUDIO_SUFFIXES else name


def find_audio(root: Path, pattern: str) -> dict[str, Path]:
    """The audio files under `root` whose name without extension matches `pattern`, by that name.

    Of one recording in several encodings side by side, the WAV or else the FLAC is taken.
    Raises if there is none, or if a name occurs in two folders.
    """
    wanted, rank = re.compile(pattern), {".wav": 0, ".flac": 1}
    found: dict[str, list[Path]] = {}
    for folder, name in walk(root):
        stem = without_audio_suffix(name)
        if stem != name and wanted.fullmatch(stem):
            found.setdefault(stem, []).append(Path(folder, name))
    if not found:
        raise ParabenchError(f"No audio file under {root} has a name like {pattern}. Is it the right corpus?")
    twice = [paths for paths in found.values() if len(paths) > 1 and len({path.parent for path in paths}) > 1]
    if twice:
        pairs = (" and ".join(map(str, paths)) for paths in twice)
        raise ParabenchError(f"{root} holds the same clip name in several folders:{listing(pairs)}")
    return {stem: min(paths, key=lambda path: rank.get(path.suffix.lower(), 2)) for stem, paths in found.items()}
