"""From the `file` cells of a user's table to audio files and clip names."""

import os
import posixpath
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PureWindowsPath

from parabench.audio.file_names import without_audio_suffix
from parabench.util.errors import ParabenchError, listing
from parabench.util.folders import walk


def tidy_path(cell: str) -> str:
    """With forward slashes, without `./`, and with accents composed, whichever system wrote it."""
    return posixpath.normpath(unicodedata.normalize("NFC", cell).replace("\\", "/"))


def segment_name(name: str, start: float | None, end: float | None) -> str:
    """`talk@1.5-3.wav` for seconds 1.5 to 3 of `talk.wav`."""
    if not start and end is None:
        return name
    stem = without_audio_suffix(name)
    return f"{stem}@{start or 0:.12g}-{'end' if end is None else format(end, '.12g')}{name[len(stem) :]}"


def locate_audio(cells: Sequence[str], root: Path) -> list[tuple[str, Path]]:
    """The clip name and the file of each cell.

    A path starts at `root`. If no file is there, the same name in another audio format will do, and
    a name without a folder is looked for in all folders under `root`.
    """

    @cache
    def files_by_stem() -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for folder, name in walk(root):
            if (stem := without_audio_suffix(name)) != name:
                path = Path(folder, name)
                for key in {stem, without_audio_suffix(path.relative_to(root).as_posix())}:
                    found.setdefault(tidy_path(key), []).append(path)
        return found

    def candidates(written: str) -> list[Path]:
        if os.path.isfile(root / written):
            return [root / written]
        found = files_by_stem().get(without_audio_suffix(written), [])
        return [path for path in found if tidy_path(path.name) == posixpath.basename(written)] or found

    written = [tidy_path(cell) for cell in cells]
    files = {path: candidates(path) for path in dict.fromkeys(written)}
    if missing := [path for path, found in files.items() if not found]:
        tried = (path if PureWindowsPath(path).is_absolute() else root / path for path in missing)
        raise ParabenchError(
            f"{len(missing)} of the table's {len(files)} audio files are missing. Paths start at {root}; "
            f"give another folder with --data.{listing(tried, 20 if len(missing) == len(files) else 1000)}"
        )
    if unclear := [f"{path}: {' and '.join(map(str, found))}" for path, found in files.items() if len(found) > 1]:
        raise ParabenchError(f"These names match several files. Write their paths from {root}:{listing(unclear)}")
    names = _without_location(list(files), root)
    # One file under two spellings gets one name, so that the guards see it twice.
    name_of = {files[path][0]: names[path] for path in sorted(files)}
    return [(name_of[files[path][0]], files[path][0]) for path in written]


def _without_location(paths: Sequence[str], root: Path) -> dict[str, str]:
    """Absolute paths lose the folder that they share, so that names survive a move and show no machine."""
    absolute = {path for path in paths if os.path.isabs(path)}
    shared = Path(os.path.commonpath({os.path.dirname(path) for path in absolute})) if absolute else root
    base = root if shared.is_relative_to(root) else shared
    return {path: Path(path).relative_to(base).as_posix() if path in absolute else path for path in paths}
