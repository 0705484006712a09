"""Score predictions that another tool made."""

import posixpath
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np

from parabench.audio.file_names import without_audio_suffix
from parabench.compute.versions import versions
from parabench.contracts.clip import Note
from parabench.contracts.options import options_of
from parabench.corpus.dataset import Dataset, load_dataset
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.readers.table_audio import segment_name, tidy_path
from parabench.readers.tables import Table, as_number, plain, read_table
from parabench.results.provenance import command_line, now
from parabench.results.result import Provenance, Result, Track
from parabench.results.scoring import score_outputs, write_result
from parabench.util.errors import ParabenchError, listing, unknown_name
from parabench.util.files import digest, spreadsheet_text

_HEADER = "It needs a header, with the columns file and prediction."


def score(
    task: TaskLike,
    predictions: str | Path,
    *,
    data: str | Path | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
    name: str | None = None,
    track: str = "clip-by-clip",
    description: str = "",
    url: str = "",
    out: str | Path = "results",
) -> Result:
    """Do what `parabench score` does. The result is marked as self-reported, under the method `name`."""
    if track not in get_args(Track):
        raise unknown_name("track", track, get_args(Track))
    chosen_task, path = find_task(task, target, task_options), Path(predictions)
    table = read_table(path / "predictions.csv" if path.is_dir() else path, ("file", "prediction"))
    dataset = load_dataset(chosen_task, Path(data) if data else None)
    file_column, prediction_column = _columns(table)
    order = _rows_of(table, file_column, dataset)
    if dataset.card.classes:
        outputs, ranked, notes = _class_outputs(table, prediction_column, dataset.card.classes)
    else:
        outputs, ranked, notes = _values(table, prediction_column), False, []
    if dataset.card.metric == "auc" and not ranked:
        raise ParabenchError(f"{table.path}: AUC needs a score_CLASS column per class, highest for the prediction.")
    outputs, method = outputs[order], name or table.path.stem
    fields = score_outputs(dataset, outputs, ranked_scores=ranked)
    fields["notes"] += notes
    about = [dataset.name, dataset.secret, dataset.card.model_dump(mode="json"), method, track, description, url]
    words = ["score", *chosen_task.command_words(), "--name", method, "--track", track, table.path.name]
    result = Result(
        **fields,
        run_id=digest(about, outputs.tolist())[:12],
        method=method,
        method_description=description,
        method_url=url,
        track=track,  # type: ignore[arg-type]
        self_reported=True,
        speaker_check="not run",
        provenance=Provenance(
            command=command_line(*words),
            created=now(),
            task_options=options_of(chosen_task),
            versions=versions(),
        ),
    )
    return write_result(result, dataset, outputs, Path(out))


def _columns(table: Table) -> tuple[str, str]:
    """`file` and `prediction`. A challenge's form has other names, but no other columns to mistake for them."""
    others = [name for name in table.header if name and not name.lower().startswith("score_")]
    others = [name for name in others if plain(name) not in ("file", "prediction", "start", "end")]
    columns = [name if name in table or not others else others.pop(0) for name in ("file", "prediction")]
    if others and "prediction" not in table:
        table.texts("prediction", _HEADER)
    if without_audio_suffix(columns[0]) != columns[0]:
        raise ParabenchError(f"{table.path} begins with a clip. {_HEADER}")
    return columns[0], columns[1]


def _rows_of(table: Table, column: str, dataset: Dataset) -> list[int]:
    """The row of each test clip. Extensions do not count, nor do folders where the rest of the name is unique."""
    clips = [clip.name for clip in dataset.clips]
    tested = dict.fromkeys(clips[row] for row in dataset.test_rows)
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
            f"{table.path} must have one row for each of the {len(tested)} test clips.{''.join(found)}"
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
