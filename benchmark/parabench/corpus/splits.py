"""A task's clips and their sides, for a tool that is to follow the same protocol."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parabench.contracts.predictions import file_cell
from parabench.contracts.protocols import TrainTest
from parabench.corpus.dataset import load_dataset
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.util.files import spreadsheet_text


def list_splits(
    task: TaskLike,
    *,
    data: str | Path | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
) -> list[dict[str, Any]]:
    """A row per clip: file, path, start, end, speaker, label, and its split or the fold that tests it."""
    dataset = load_dataset(find_task(task, target, task_options), Path(data) if data else None)
    fold_of = {row: fold.name for fold in dataset.folds for row in fold.test.tolist()}
    rows = [
        {
            "file": clip.name,
            "path": str(clip.path.absolute()),
            "start": clip.start,
            "end": clip.end,
            "speaker": clip.speaker,
            "label": clip.label,
            **({"split": clip.split} if isinstance(dataset.protocol, TrainTest) else {"fold": fold_of.get(row)}),
        }
        for row, clip in enumerate(dataset.clips)
    ]
    return sorted(rows, key=lambda row: str(row["file"]))


def splits_csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        cells = {key: spreadsheet_text(cell) if isinstance(cell, str) else cell for key, cell in row.items()}
        writer.writerow(cells | {"file": file_cell(row["file"])})
    return text.getvalue()
