"""Where corpora and the cache lie."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from parabench.errors import ParabenchError

if TYPE_CHECKING:
    from parabench.task import Task

FETCHED_UNASKED_BYTES = 1_000_000_000


def cache_root() -> Path:
    return Path(os.environ.get("PARABENCH_CACHE") or platformdirs.user_cache_dir("parabench")).expanduser().resolve()


def data_root() -> Path:
    return Path(os.environ.get("PARABENCH_DATA") or platformdirs.user_data_dir("parabench")).expanduser().resolve()


def default_folder(task: Task) -> Path:
    return data_root() / (task.folder or task.name)


def corpus_folder(task: Task, data: Path | None) -> Path:
    """`data`, or else the corpus's folder under the data root, into which a small open corpus is fetched."""
    folder = data.expanduser().resolve() if data else default_folder(task)
    if not data and not folder.exists() and 0 < sum(each.size for each in task.downloads) <= FETCHED_UNASKED_BYTES:
        from parabench.fetching import fetch

        return fetch(task)
    if not folder.is_dir():
        raise ParabenchError(
            f"The corpus for {task.name} is missing: {folder} is not a folder. "
            f"Give its folder with --data. {task.card.obtain}".strip()
        )
    return folder
