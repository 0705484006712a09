"""Read another tool's table of predictions, and match its rows to a dataset's test clips."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Note
from parabench.corpus.dataset import Dataset
from parabench.readers.table_audio import segment_name, tidy_path
from parabench.readers.tables import Table, as_number, plain
from parabench.util.errors import ParabenchError, listing
from parabench.util.files import spreadsheet_text

_HEADER = "It needs a header, with the columns file and prediction."


@dataclass(frozen=True)
class Predicted:
    dataset: Dataset
    """With only the deals that the table covers."""
    outputs: np.ndarray
    """One for each of its `test_rows`."""
    ranked: bool
    """Whether the outputs rank the clips, or only mark the predicted class."""
    notes: list[Note]


def read_predictions(table: Table, dataset: Dataset) -> Predicted:
    file_column, prediction_column = _columns(table)
    deals, order, notes = _rows_per_deal(table, dataset), [], []
    if len(deals) < dataset.repeats:
        notes.append(
            Note(
                text=f"With one prediction per clip, it is scored on the first of {dataset.repeats} deals of the "
                "speakers, and ranked with runs that have --task-set repeats=1."
            )
        )
        dataset = dataset.first_deal()
    for repeat, rows in enumerate(deals):
        part = replace(table, rows=[table.rows[row] for row in rows], lines=[table.lines[row] for row in rows])
        tested = [dataset.clips[row].name for fold in dataset.folds if fold.repeat == repeat for row in fold.test]
        where = f" in repeat {repeat}" if len(deals) > 1 else ""
        order += [rows[row] for row in _rows_of(part, file_column, dataset, tested, where)]
    if not dataset.card.classes:
        return Predicted(dataset, _values(table, prediction_column)[order], False, notes)
    outputs, ranked, score_notes = _class_outputs(table, prediction_column, dataset.card.classes)
    return Predicted(dataset, outputs[order], ranked, notes + score_notes)


def _rows_per_deal(table: Table, dataset: Dataset) -> list[list[int]]:
    everything = list(range(len(table.rows)))
    # With one deal and one row per clip, a column of that name is the user's own.
    if "repeat" not in table or (dataset.repeats == 1 and len(everything) < 2 * len(dataset.test_rows)):
        return [everything]
    repeats = table.numbers("repeat")
    table.refuse([row for row in everything if repeats[row] is None], "'repeat' is empty.", table.texts("repeat"))
    found = sorted({repeat for repeat in repeats if repeat is not None})
    if found not in ([0], list(range(dataset.repeats))):
        advice = "Copy the column from `parabench data splits`, which counts from 0."
        if found == list(range(len(found))):
            advice = f"If they follow `parabench data splits`, give --task-set repeats={len(found)} here too."
        raise ParabenchError(
            f"{table.path} has {len(found)} values of 'repeat', from {min(found, default=0):g} to "
            f"{max(found, default=0):g}, but the task's run from 0 to {dataset.repeats - 1}. {advice}"
        )
    return [[row for row in everything if repeats[row] == repeat] for repeat in found]


def _columns(table: Table) -> tuple[str, str]:
    """`file` and `prediction`. A challenge's form has other names, but no other columns to mistake for them."""
    others = [name for name in table.header if name and not name.lower().startswith("score_")]
    others = [name for name in others if plain(name) not in ("file", "prediction", "start", "end", "repeat")]
    columns = [name if name in table or not others else others.pop(0) for name in ("file", "prediction")]
    if others and "prediction" not in table:
        table.texts("prediction", _HEADER)
    if without_audio_suffix(columns[0]) != columns[0]:
        raise ParabenchError(f"{table.path} begins with a clip. {_HEADER}")
    return columns[0], columns[1]


def _rows_of(table: Table, column: str, dataset: Dataset, test_clips: Sequence[str], where: str) -> list[int]:
    """The row of each test clip. Extensions do not count, nor do folders where the rest of the name is unique."""
    clips = [clip.name for clip in dataset.clips]
    tested = dict.fromkeys(test_clips)
    written = [tidy_path(cell) for cell in table.texts(column, _HEADER)]
    if "start" in table and "end" in table and any("@" in clip for clip in clips):
        segments = map(segment_name, written, table.numbers("start"), table.numbers("end"), strict=False)
        written = [path if path in tested else segment for path, segment in zip(written, segments, strict=True)]
    spellings: dict[str, list[str]] = {}
    for clip in tested:
        spellings.setdefault(posixpath.basename(without_audio_suffix(tidy_path(clip))), []).append(clip)
    known = {bare: found[0] for bare, found in spellings.items() if len(found) == 1}
    # Training clips are known too, so that train/1.wav is never taken for test/1.wav.
    known |= {without_audio_suffix(tidy_path(clip)): clip for clip in clips}
    known |= {clip: clip for clip in clips}

    def clip_of(path: str) -> str | None:
        parts = without_audio_suffix(path).split("/")
        tails = ("/".join(parts[first:]) for first in range(len(parts)))
        return next((known[key] for key in (path, *tails) if key in known), None)

    matched = [clip_of(path) for path in written]
    times = Counter(matched)
    places = [f"line {line}: {path}" for line, path in zip(table.lines, written, strict=True)]
    problems = {
        "Test clips without a prediction": sorted(clip for clip in tested if clip not in times),
        "Rows that name no test clip": [places[row] for row, clip in enumerate(matched) if clip not in tested],
        "Rows that repeat a clip": [places[row] for row, clip in enumerate(matched) if clip and times[clip] > 1],
    }
    if found := [f"\n{what} ({len(names)}):{listing(names)}" for what, names in problems.items() if names]:
        raise ParabenchError(
            f"{table.path} must have one row for each of the {len(tested)} test clips{where}.{''.join(found)}"
        )
    row_of = {clip: row for row, clip in enumerate(matched)}
    return [row_of[clip] for clip in tested]


def _values(table: Table, column: str) -> np.ndarray:
    values = table.numbers(column)
    # Past this, squares overflow.
    wrong = [row for row, value in enumerate(values) if value is None or abs(value) > 1e50]
    table.refuse(wrong, f"'{column}' must hold a number, below 1e50, in every row.", table.texts(column))
    return np.array(values, float)


def _class_outputs(table: Table, column: str, classes: Sequence[str]) -> tuple[np.ndarray, bool, list[Note]]:
    """Scores per row and class, and whether they rank the clips or only mark the predicted class."""
    index: dict[str | float | None, int] = {}
    # Later spellings win: a class as another tool wrote it (1.0, cold), as we guard it ('=x), and as it is.
    for spell in (as_number, plain, spreadsheet_text, str):
        keys = [spell(name) for name in classes]
        index |= {key: place for place, key in enumerate(keys) if key is not None and keys.count(key) == 1}
    cells = table.texts(column, _HEADER)
    found = {
        cell: next((index[k] for k in (cell, plain(cell), as_number(cell)) if k in index), -1) for cell in {*cells}
    }
    decisions = np.array([found[cell] for cell in cells])
    problem = f"a prediction must be one of {', '.join(classes)}. These are not:"
    table.refuse(np.flatnonzero(decisions < 0).tolist(), problem, cells)
    marks, columns = np.eye(len(classes))[decisions], [f"score_{name}" for name in classes]
    if not any(name in table for name in columns):
        return marks, False, []
    if all(name in table for name in columns):
        scores = np.column_stack([_values(table, name) for name in columns])
        if (scores.argmax(1) == decisions).all():
            return scores, True, []
    text = "The score columns were left out: they lack a class, or their highest is not always the prediction."
    return marks, False, [Note(text=text)]
