"""Unpack a zip or tar archive so that nothing lands outside its folder, and nothing fills the disk."""

import gzip
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from parabench.util.errors import ParabenchError
from parabench.util.terminal import progress

LARGEST_EXPANSION = 100
"""Times the archive's own size. Audio shrinks to about a half."""
MOST_MEMBERS = 1_000_000
_BLOCK = 1 << 20


class _Member(NamedTuple):
    path: PureWindowsPath
    """A Windows path takes both kinds of slash, and knows drives."""
    size: int
    kind: str
    open: Callable[[], IO[bytes] | None]


def unpack(archive: Path, folder: Path) -> None:
    """Raises ParabenchError for an archive that is unsafe, before anything is written, or damaged."""
    try:
        with (_zip_members if zipfile.is_zipfile(archive) else _tar_members)(archive) as members:
            files = _checked_files(members, archive)
            with progress(f"Unpacking {archive.name}", sum(file.size for file in files)) as advance:
                for file in files:
                    _write(file, folder)
                    advance(file.size)
    except (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        reason = str(error).partition("\n")[0].rstrip(":") or "it ends early"
        raise ParabenchError(f"{archive.name} is damaged, or is no zip or tar archive ({reason}).") from None


def _checked_files(members: Iterable[_Member], archive: Path) -> list[_Member]:
    files, room = [], LARGEST_EXPANSION * archive.stat().st_size
    for count, member in enumerate(members, 1):
        path, room = member.path, room - member.size
        if room < 0 or count > MOST_MEMBERS:
            raise ParabenchError(
                f"{archive.name} unpacks to more than the limit of {LARGEST_EXPANSION} times its size "
                f"or {MOST_MEMBERS:,} files."
            )
        if path.anchor or ".." in path.parts or member.kind == "other":
            raise ParabenchError(
                f"{archive.name} is refused: {path.as_posix()!r} is a link, a device or a path out of its folder."
            )
        if member.kind == "file" and path.parts and "__MACOSX" not in path.parts:
            files.append(member)
    return files


def _write(member: _Member, folder: Path) -> None:
    if source := member.open():
        target = folder.joinpath(*member.path.parts)
        target.parent.mkdir(parents=True, exist_ok=True)
        with source, target.open("wb") as file:
            shutil.copyfileobj(source, file, _BLOCK)


@contextmanager
def _zip_members(path: Path) -> Iterator[Iterable[_Member]]:
    def member(entry: zipfile.ZipInfo) -> _Member:
        kind = "other" if stat.S_ISLNK(entry.external_attr >> 16) else "folder" if entry.is_dir() else "file"
        return _Member(PureWindowsPath(entry.filename), entry.file_size, kind, partial(archive.open, entry))

    with zipfile.ZipFile(path) as archive:
        yield map(member, archive.infolist())


class _TarEntry(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        """tarfile's hook for subclasses. It would read an extended header of any size into memory."""
        if self.size > _BLOCK and not self.isfile():
            raise tarfile.TarError("a header is too large")
        return super()._proc_member(archive)  # type: ignore[misc]


@contextmanager
def _tar_members(path: Path) -> Iterator[Iterable[_Member]]:
    def members() -> Iterator[_Member]:
        for entry in archive:
            kind = "file" if entry.isfile() else "folder" if entry.isdir() else "other"
            yield _Member(PureWindowsPath(entry.name), entry.size, kind, partial(archive.extractfile, entry))
        # gzip checks its CRC only at the end of the stream, just past tar's padding.
        archive.fileobj.read(_BLOCK)

    with tarfile.open(path, tarinfo=_TarEntry) as archive:
        yield members()
