"""A task's clips and their sides, for a tool that is to follow the same protocol."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parabench.contracts.predictions import file_cell
from parabench.contracts.protocols import TrainTest
from parabench.corpus.loading import load_dataset
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.util.files import spreadsheet_text
from parabench.util.terminal import say


def list_splits(
    task: TaskLike,
    *,
    data: str | Path | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
) -> list[dict[str, Any]]:
    """A row per clip: file, path, start, end, speaker, label, and its split or the fold that tests it.

    It lists the first deal of the speakers or, if `repeats` is given, each deal with its `repeat`.
    """
    dataset = load_dataset(find_task(task, target, task_options), Path(data) if data else None)
    repeats = dataset.repeats if dataset.task.common_options().repeats else 1
    if repeats < dataset.repeats:
        say(f"This is the first deal of the speakers. --task-set repeats={dataset.repeats} lists all that a run takes.")
    fold_of = {(fold.repeat, row): fold.name for fold in dataset.folds for row in fold.test.tolist()}

    def side(repeat: int, row: int) -> dict[str, Any]:
        if isinstance(dataset.protocol, TrainTest):
            return {"split": dataset.clips[row].split}
        fold = {"fold": fold_of.get((repeat, row))}
        return fold | {"repeat": repeat} if repeats > 1 else fold

    rows = [
        {
            "file": clip.name,
            "path": str(clip.path.absolute()),
            "start": clip.start,
            "end": clip.end,
            "speaker": clip.speaker,
            "label": clip.label,
            **side(repeat, row),
        }
        for repeat in range(repeats)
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
