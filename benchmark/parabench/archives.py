"""Unpack a zip or tar archive so that nothing lands outside its folder, and nothing fills the disk."""

import gzip
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, NamedTuple

from parabench.errors import ParabenchError
from parabench.terminal import progress

LARGEST_EXPANSION = 100
"""Times the archive's own size. Audio shrinks to about a half."""
MOST_MEMBERS = 1_000_000
_BLOCK = 1 << 20


class _Member(NamedTuple):
    name: str
    size: int
    kind: str
    open: Callable[[], IO[bytes] | None]


def unpack(archive: Path, folder: Path) -> None:
    """Raises ParabenchError for an archive that is damaged or unsafe. The caller then removes `folder`."""
    size, unpacked, position = archive.stat().st_size, 0, 0
    try:
        with archive.open("rb") as file, progress(f"Unpacking {archive.name}", size) as advance:
            members = _zip_members if zipfile.is_zipfile(archive) else _tar_members
            for count, member in enumerate(members(file), 1):
                unpacked += member.size
                if unpacked > LARGEST_EXPANSION * size or count > MOST_MEMBERS:
                    raise ParabenchError(
                        f"{archive.name} unpacks to more than the limit of {LARGEST_EXPANSION} times its size "
                        f"or {MOST_MEMBERS:,} files."
                    )
                _write(member, folder, archive.name)
                advance(file.tell() - position)
                position = file.tell()
    except (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError) as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise ParabenchError(f"{archive.name} is damaged, or is no zip or tar archive ({reason}).") from None


def _write(member: _Member, folder: Path, archive: str) -> None:
    # A Windows path takes both kinds of slash, and knows drives.
    path = PureWindowsPath(member.name)
    if path.anchor or ".." in path.parts or member.kind == "other":
        raise ParabenchError(f"{archive} is refused: {member.name!r} is a link, a device or a path out of its folder.")
    if member.kind == "file" and path.parts and "__MACOSX" not in path.parts and (source := member.open()):
        target = folder.joinpath(*path.parts)
        target.parent.mkdir(parents=True, exist_ok=True)
        with source, target.open("wb") as file:
            shutil.copyfileobj(source, file, _BLOCK)


def _zip_members(file: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            kind = "other" if stat.S_ISLNK(entry.external_attr >> 16) else "folder" if entry.is_dir() else "file"
            yield _Member(entry.filename, entry.file_size, kind, partial(archive.open, entry))


def _tar_members(file: IO[bytes]) -> Iterator[_Member]:
    with tarfile.open(fileobj=file) as archive:
        for entry in archive:
            kind = "file" if entry.isfile() else "folder" if entry.isdir() else "other"
            yield _Member(entry.name, entry.size, kind, partial(archive.extractfile, entry))
        # gzip checks its CRC only at the end of the stream, just past tar's padding.
        archive.fileobj.read(_BLOCK)
