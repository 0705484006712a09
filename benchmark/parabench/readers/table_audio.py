"""From the `file` cells of a user's table to audio files and clip names."""

import glob
import os
import posixpath
import re
import shlex
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from parabench.audio.file_names import without_audio_suffix
from parabench.util.errors import ParabenchError, listing
from parabench.util.folders import walk

MOST_MISSING = 10_000
"""With more files missing than this, the rest are not looked for."""
_FOLDERS_ABOVE = 3
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")


def tidy_path(cell: str) -> str:
    """With forward slashes, without `./`, and with accents composed, whichever system wrote it."""
    # SpeechBrain's manifests write the corpus's folder as a variable.
    path = (
        unicodedata.normalize("NFC", cell).replace("\\", "/").removeprefix("{data_root}/").removeprefix("$data_root/")
    )
    return posixpath.normpath(path)


def segment_name(name: str, start: float | None, end: float | None, channel: int | None = None) -> str:
    """`talk@1.5-3.wav` for seconds 1.5 to 3 of `talk.wav`, and `talk#1@1.5-3.wav` for its channel 1 alone."""
    stem = without_audio_suffix(name)
    side = "" if channel is None else f"#{channel}"
    span = f"@{start or 0:.12g}-{'end' if end is None else format(end, '.12g')}" if start or end is not None else ""
    return f"{stem}{side}{span}{name[len(stem) :]}"


def locate_audio(cells: Sequence[str], root: Path, *, most_missing: float = MOST_MISSING) -> list[tuple[str, Path]]:
    """The clip name and the file of each cell. A missing file keeps the path at which it was expected.

    A path starts at `root`. If no file is there, the same name in another audio format will do, and then a
    file in any folder under `root` whose path ends so.
    """
    finder, found, missing = _Finder(root, cells), {}, []
    for cell in dict.fromkeys(cells):
        found[cell] = finder.candidates(cell)
        if not found[cell]:
            missing.append(cell)
            if len(missing) > most_missing:
                raise _missing(f"Over {most_missing:,} of the table's audio files", missing, root)
    if len(missing) == len(found):
        raise _missing(f"All {len(found)} of the table's audio files", missing, root)
    if unclear := [f"{cell}: {' and '.join(map(str, paths))}" for cell, paths in found.items() if len(paths) > 1]:
        raise ParabenchError(f"These names match several files. Write their paths from {root}:{listing(unclear)}")
    files = {cell: paths[0] if paths else root / tidy_path(cell) for cell, paths in found.items()}
    # One file under two spellings gets one name, so that the guards see it twice.
    name_of = {files[cell]: finder.name(cell) for cell in sorted(files, key=tidy_path)}
    return [(name_of[files[cell]], files[cell]) for cell in cells]


def recipe_folder(cell: str, root: Path) -> Path | None:
    """The folder, at or a little above `root`, at which the path in `cell` starts."""
    folders = [root, *root.parents[:_FOLDERS_ABOVE]]
    return next((folder for folder in folders if os.path.isfile(folder / tidy_path(cell))), None)


def _missing(subject: str, cells: Sequence[str], root: Path) -> ParabenchError:
    paths = (path if _ABSOLUTE.match(path) else f"{root}/{path}" for path in map(tidy_path, cells))
    beside = sorted(root.parent.glob(f"*/{glob.escape(posixpath.basename(tidy_path(cells[0])))}"))
    folder = recipe_folder(cells[0], root) or (root.parent if beside else None)
    fix = ("--data", str(folder)) if folder else ()
    advice = f"the first is under {folder}, so add {shlex.join(fix)}" if fix else "give another folder with --data"
    return ParabenchError(f"{subject} are missing. Paths start at {root}; {advice}.{listing(paths)}", fix=fix)


class _Finder:
    def __init__(self, root: Path, cells: Sequence[str]) -> None:
        self.root = root
        folders = {cell.replace("\\", "/").rpartition("/")[0] for cell in cells if _ABSOLUTE.match(cell)}
        # With a slash in front, Windows' paths compare like the others.
        shared = posixpath.commonpath([f"/{tidy_path(folder)}" for folder in folders] or ["/"]).rstrip("/") + "/"
        shared = re.sub("^/(?=[A-Za-z]:)", "", shared)
        inside = f"{root.as_posix().rstrip('/')}/"
        self.location = inside if shared.startswith(inside) else shared
        """Absolute paths lose this, so that names survive a move and show no machine."""
        self.moved = not os.path.isdir(shared)
        """They were written on another machine, so what follows their location is looked for under `root`."""

    def name(self, cell: str) -> str:
        return tidy_path(cell).removeprefix(self.location) if _ABSOLUTE.match(cell) else tidy_path(cell)

    def candidates(self, cell: str) -> list[Path]:
        written = tidy_path(cell)
        if os.path.isfile(os.path.join(self.root, written)):
            return [self.root / written]
        if _ABSOLUTE.match(cell) and (self.moved or self.location == f"{self.root.as_posix()}/"):
            written = self.name(cell)
        stem = without_audio_suffix(written)
        found = self._by_ending.get(f"./{stem}") if "/" in stem else None
        found = found or self._by_ending.get(stem, [])
        return [path for path in found if tidy_path(path.name) == posixpath.basename(written)] or found

    @cached_property
    def _by_ending(self) -> dict[str, list[Path]]:
        """The audio files by each ending of their paths, without the extension. A whole path begins with `./`."""
        found: dict[str, list[Path]] = {}
        for folder, name in walk(self.root):
            if without_audio_suffix(name) != name:
                path = Path(folder, name)
                parts = [
                    ".",
                    *without_audio_suffix(tidy_path(str(path)[len(str(self.root)) :].lstrip("/\\"))).split("/"),
                ]
                for first in range(len(parts)):
                    found.setdefault("/".join(parts[first:]), []).append(path)
        return found
