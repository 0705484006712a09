"""Where corpora and the cache lie."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from parabench.errors import ParabenchError

if TYPE_CHECKING:
    from parabench.task import Task


def cache_root() -> Path:
    return Path(os.environ.get("PARABENCH_CACHE") or platformdirs.user_cache_dir("parabench")).expanduser().resolve()


def data_root() -> Path:
    return Path(os.environ.get("PARABENCH_DATA") or platformdirs.user_data_dir("parabench")).expanduser().resolve()


def corpus_folder(task: Task, data: Path | None) -> Path:
    folder = data.expanduser().resolve() if data else data_root() / (task.folder or task.name)
    if not folder.is_dir():
        raise ParabenchError(
            f"The corpus for {task.name} is missing: {folder} is not a folder. "
            f"Give its folder with --data. {task.card.obtain}".strip()
        )
    return folder
