"""Unpack a zip or tar archive so that nothing lands outside its folder, and nothing fills the disk."""

import gzip
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from parabench.util.errors import ParabenchError
from parabench.util.terminal import progress

LARGEST_EXPANSION = 100
"""Times the archive's own size. Audio shrinks to about a half."""
MOST_MEMBERS = 1_000_000
_LONGEST_HEADER = 1 << 20


class _Member(NamedTuple):
    path: PureWindowsPath
    """A Windows path takes both kinds of slash, and knows drives."""
    size: int
    is_link_or_device: bool
    extract: Callable[[Path], object]


def unpack(path: Path, folder: Path) -> None:
    """Raises ParabenchError for an archive that is unsafe, before anything is written, or damaged."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zip_archive:
                _extract(_zip_members(zip_archive), path, folder)
        else:
            with tarfile.open(path, tarinfo=_TarEntry) as tar_archive:
                _extract(_tar_members(tar_archive), path, folder)
    except (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        reason = str(error).partition("\n")[0].rstrip(":") or "it ends early"
        raise ParabenchError(f"{path.name} is damaged, or is no zip or tar archive ({reason}).") from None


def _extract(members: Iterable[_Member], archive: Path, folder: Path) -> None:
    wanted, room = [], LARGEST_EXPANSION * archive.stat().st_size
    for count, member in enumerate(members, 1):
        room -= member.size
        if room < 0 or count > MOST_MEMBERS:
            raise ParabenchError(
                f"{archive.name} unpacks to more than the limit of {LARGEST_EXPANSION} times its size "
                f"or {MOST_MEMBERS:,} files."
            )
        if member.path.anchor or ".." in member.path.parts or member.is_link_or_device:
            raise ParabenchError(
                f"{archive.name} is refused: {member.path.as_posix()!r} is a link, a device "
                "or a path out of its folder."
            )
        if member.path.parts and "__MACOSX" not in member.path.parts:
            wanted.append(member)
    with progress(f"Unpacking {archive.name}", sum(member.size for member in wanted)) as advance:
        for member in wanted:
            member.extract(folder)
            advance(member.size)


def _zip_members(archive: zipfile.ZipFile) -> Iterator[_Member]:
    for entry in archive.infolist():
        # Some Windows tools part folders with backslashes.
        entry.filename = entry.filename.replace("\\", "/")
        is_link = stat.S_ISLNK(entry.external_attr >> 16)
        yield _Member(PureWindowsPath(entry.filename), entry.file_size, is_link, partial(archive.extract, entry))


def _tar_members(archive: tarfile.TarFile) -> Iterator[_Member]:
    for entry in archive:
        extract = partial(archive.extract, entry, set_attrs=False, filter="data")
        yield _Member(PureWindowsPath(entry.name), entry.size, not (entry.isfile() or entry.isdir()), extract)
    # gzip checks its CRC only at the end of the stream, just past tar's padding.
    archive.fileobj.read(_LONGEST_HEADER)


class _TarEntry(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses. It would read an extended header of any size into memory."""
        if self.size > _LONGEST_HEADER and not self.isfile():
            raise tarfile.TarError("a header is too large")
        return super()._proc_member(archive)  # type: ignore[misc]
