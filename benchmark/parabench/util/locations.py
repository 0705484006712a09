"""Where corpora and the cache lie."""

import os
from pathlib import Path

import platformdirs


def cache_root() -> Path:
    return Path(os.environ.get("PARABENCH_CACHE") or platformdirs.user_cache_dir("parabench")).expanduser().resolve()


def data_root() -> Path:
    return Path(os.environ.get("PARABENCH_DATA") or platformdirs.user_data_dir("parabench")).expanduser().resolve()
