"""Find files at any depth, past the litter of archivers."""

import os
from collections.abc import Iterator
from pathlib import Path

from parabench.util.errors import ParabenchError, listing


def walk(root: Path) -> Iterator[tuple[str, str]]:
    """(folder, file name) of each file under `root`, but for hidden files and `__MACOSX`."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if name != "__MACOSX" and name[0] != ".")
        yield from ((folder, name) for name in sorted(names) if name[0] != ".")


def find_file(root: Path, name: str) -> Path | None:
    """The one file called `name` under `root`, in any letter case."""
    paths = [Path(folder, found) for folder, found in walk(root) if found.lower() == name.lower()]
    if len(paths) > 1 and len({path.read_bytes() for path in paths}) > 1:
        raise ParabenchError(f"{root} holds different files called {name}; keep one:{listing(paths)}")
    return paths[0] if paths else None
