"""Write a site into a folder that may hold other people's files."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import parabench as pb


def write_site(files: Mapping[str, bytes], out: Path) -> None:
    """A manifest lists the files that builds wrote. No other file is ever replaced or removed."""
    ours, root = pb.site_files(out), out.resolve()
    if foreign := [out / name for name in files if name not in ours and (out / name).exists()]:
        raise pb.ParabenchError(
            f"The site would replace files that it did not write. Move them, or choose another --out:"
            f"{pb.listing(foreign, 5)}"
        )
    if outside := [name for name in ours | files.keys() if root not in (root / name).resolve().parents]:
        raise pb.ParabenchError(f"These files of the site lead out of {out}:{pb.listing(sorted(outside), 5)}")
    # Claimed before they are written, so that the next build can finish an interrupted one.
    _write_manifest(out, ours | files.keys())
    for name, content in files.items():
        _write(out / name, content)
    for name in ours - files.keys():
        (out / name).unlink(missing_ok=True)
    _write_manifest(out, files)


def _write(file: Path, content: bytes) -> None:
    try:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content)
    except OSError as error:
        # The error of a full disk names no file by itself.
        raise pb.ParabenchError(f"Cannot write {file}: {error.strerror}. Mend that, and build again.") from None


def _write_manifest(out: Path, names: Iterable[str]) -> None:
    with pb.atomic_write(out / pb.SITE_MANIFEST) as file:
        file.write(json.dumps(sorted(names), indent=0).encode())
