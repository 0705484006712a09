"""A corpus file: TOML that says once what `--task`, `--data`, `--target` and `--task-set` would say."""

import os
import tomllib
from pathlib import Path
from typing import Any

from parabench.contracts.task import CorpusFile
from parabench.util.errors import ParabenchError, Problems

LARGEST_FILE_BYTES = 1 << 20
CREDIT = ("title", "description", "licence", "citation", "url", "obtain", "restricted")
"""The fields of a task's card that a corpus file may state."""


def read_corpus_file(path: Path) -> tuple[str, dict[str, Any], CorpusFile]:
    """The file's `source`, the task's options, and the rest."""
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise ParabenchError(f"{path} is larger than the limit of {LARGEST_FILE_BYTES >> 20} MB for a corpus file.")
        entries = tomllib.loads(path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        advice = "Text goes in straight quotes, and a path with backslashes in single ones."
        raise ParabenchError(f"{path} is not valid TOML: {error}. {advice}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise ParabenchError(f"{path} is not a readable TOML file: {getattr(error, 'strerror', error)}.") from None
    options = {"licence" if key == "license" else key.replace("-", "_"): value for key, value in entries.items()}

    problems = Problems()
    if "source" not in options:
        problems.append(ParabenchError(f'{path} needs a line like source = "recordings": a folder, a table or a task.'))
    for key in ("source", "data", *CREDIT):
        kind, expected = (bool, "true or false") if key == "restricted" else (str, "text in quotes")
        if key in options and not isinstance(options[key], kind):
            problems.append(ParabenchError(f"{path}: {key} must be {expected}."))
    if problems:
        raise problems.combined()

    source, data = options.pop("source").replace("\\", "/"), options.pop("data", None)
    path = Path(os.path.abspath(path))
    folder = (path.parent / Path(data.replace("\\", "/")).expanduser()).resolve() if data else None
    credit = {key: options.pop(key) for key in CREDIT if key in options}
    return source, options, CorpusFile(path=path, data=folder, credit=credit)
