"""What the cache holds, and deleting from it. Only files that parabench wrote are ever counted or deleted."""

import difflib
import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

lazy from filelock import FileLock, Timeout

from parabench.contracts.options import option_words
from parabench.util.errors import unknown_name
from parabench.util.locations import cache_root

DAY = 86_400
_PARTIAL = r"\.[0-9a-f]{32}\.partial"
_SHARD = rf"[0-9a-f]{{32}}\.npz|{_PARTIAL}"
_EXTRACTED = (r".*-[0-9a-f]{32}", rf"settings\.json|{_SHARD}")
_LAYOUT = {
    "features": _EXTRACTED,
    "frames": _EXTRACTED,
    "surveys": (r"[0-9a-f]{32}", _SHARD),
    "runs": (r"[0-9a-f]{12}", r".*"),
    "generated": (r".+-\d+", rf".*\.wav|{_PARTIAL}"),
}
"""For each kind, the patterns of its folders' names and of its files' names."""


@dataclass(frozen=True)
class CacheEntry:
    kind: str
    """`features`, `frames`, `surveys` (facts about audio), `runs` (checkpoints) or `generated` (synthetic audio)."""
    name: str
    """The extractor's, for features and frames; otherwise the kind."""
    settings: str
    folder: Path
    files: Sequence[Path]
    size: int
    idle_days: float
    """Since a file was last written or, where the file system records it, read."""


def cache_entries() -> list[CacheEntry]:
    """One entry per folder of the cache."""
    entries = []
    for kind, (folder_pattern, file_pattern) in _LAYOUT.items():
        for folder in sorted((cache_root() / kind).glob("*")):
            if re.fullmatch(folder_pattern, folder.name) and not folder.is_symlink():
                files = dict(_own_files(folder, file_pattern))
                entries += [_entry(kind, folder, files)] if files else []
    return entries


def _own_files(folder: Path, pattern: str) -> Iterator[tuple[Path, os.stat_result]]:
    for parent, _, names in os.walk(folder):
        for name in names:
            if re.fullmatch(pattern, name):
                with suppress(FileNotFoundError):
                    yield Path(parent, name), Path(parent, name).lstat()


def _entry(kind: str, folder: Path, files: dict[Path, os.stat_result]) -> CacheEntry:
    name, settings = kind, folder.name if kind == "generated" else ""
    if _LAYOUT[kind] == _EXTRACTED:
        name = folder.name.rpartition("-")[0]
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads((folder / "settings.json").read_bytes())
            more = {key: stored[key] for key in ("precision", "frames") if stored.get(key)}
            settings = " ".join(option_words(stored["options"] | more))
    # Listing the cache reads settings.json, which must not count as use.
    read = [stat.st_atime for path, stat in files.items() if path.suffix != ".json"]
    used = max(read + [stat.st_mtime for stat in files.values()])
    size = sum(stat.st_size for stat in files.values())
    return CacheEntry(kind, name, settings, folder, list(files), size, max(0.0, time.time() - used) / DAY)


def prune_cache(names: Iterable[str] = (), *, idle_days: float = 30, dry_run: bool = False) -> list[CacheEntry]:
    """Delete the entries that have been idle this long, and return them. What a live run holds stays.

    `names` limits it to these extractors or kinds.
    """
    entries, wanted = cache_entries(), set(names)
    known = {*_LAYOUT, *(entry.name for entry in entries)}
    # An extractor with nothing cached is no mistake, but a near miss of what is cached is one.
    for name in wanted - known:
        if difflib.get_close_matches(name, known, cutoff=0.8):
            raise unknown_name("cache entry", name, known)
    with ExitStack() as locks:
        live = {lock.stem for lock in (cache_root() / "runs").glob("*.lock") if not _hold(lock, locks)}

        def in_use(entry: CacheEntry) -> bool:
            # A run extracts lost features again, but it cannot do without its audio or a file being written.
            writing = any(file.suffix == ".partial" for file in entry.files)
            return entry.folder.name in live or (bool(live) and (entry.kind == "generated" or writing))

        doomed = [
            entry
            for entry in entries
            if entry.idle_days >= idle_days and (not wanted or wanted & {entry.name, entry.kind}) and not in_use(entry)
        ]
        for entry in [] if dry_run else doomed:
            _delete(entry)
    return doomed


def _hold(path: Path, locks: ExitStack) -> bool:
    """Whether no run has this lock. If the run left checkpoints, it is then held until `locks` closes."""
    try:
        with FileLock(path, blocking=False) as lock:
            if path.with_suffix("").is_dir():
                locks.enter_context(lock)
    except Timeout:
        return False
    return True


def _delete(entry: CacheEntry) -> None:
    for file in entry.files:
        file.unlink(missing_ok=True)
    for folder, _, _ in os.walk(entry.folder, topdown=False):
        with suppress(OSError):
            os.rmdir(folder)
