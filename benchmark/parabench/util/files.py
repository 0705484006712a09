"""Writing files safely, and naming things by their content."""

import hashlib
import json
import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Open a binary file that appears at `path` whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def remove_partials(folder: Path, older_than: float = 0.0) -> None:
    """Delete what killed writers left in `folder`, sparing files written to in the last `older_than` seconds."""
    for partial in folder.glob(".*.partial"):
        with suppress(OSError):
            if not older_than or time.time() - partial.stat().st_mtime > older_than:
                partial.unlink()


def digest(*values: Any) -> str:
    """128 bits of the SHA-256 of JSON values, as hex."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def checksum(path: Path, algorithm: str = "sha256") -> str:
    """Of a file's bytes, as hex."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    is_number = re.fullmatch(r"[+-]?\d+(\.\d+)?", text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) and not is_number else text


def file_name(text: str) -> str:
    """`text` as a harmless part of a file name."""
    return re.sub(r"[^\w.-]+", "-", text).strip("-.").encode()[:60].decode(errors="ignore")
