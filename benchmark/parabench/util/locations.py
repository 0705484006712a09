"""Where corpora and the cache lie."""

import atexit
import errno
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import platformdirs

from parabench.util.files import digest
from parabench.util.terminal import say

_stand_ins: dict[Path, Path] = {}


def cache_root() -> Path:
    return Path(os.environ.get("PARABENCH_CACHE") or platformdirs.user_cache_dir("parabench")).expanduser().resolve()


def data_root() -> Path:
    return Path(os.environ.get("PARABENCH_DATA") or platformdirs.user_data_dir("parabench")).expanduser().resolve()


def writable(folder: Path) -> Path:
    """This folder of the cache, made if need be. If it is read-only, a stand-in that lasts as long as the process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
    _stand_ins[folder] = _temporary_root() / digest(str(folder))
    _stand_ins[folder].mkdir(exist_ok=True)
    return _stand_ins[folder]


def readable(folder: Path) -> list[Path]:
    """This folder of the cache, and its stand-in if it has one."""
    return [folder, _stand_ins[folder]] if folder in _stand_ins else [folder]


@cache
def _temporary_root() -> Path:
    say(f"The cache {cache_root()} is read-only, so new work is not kept. PARABENCH_CACHE can name another folder.")
    folder = tempfile.mkdtemp(prefix="parabench-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
