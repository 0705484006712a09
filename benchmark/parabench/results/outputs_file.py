"""`outputs.csv`: a run's outputs for each test clip in each deal, with all that is known of the clip."""

import csv
import io
from pathlib import Path

import numpy as np
lazy import pandas as pd

from parabench.contracts.predictions import Predictions
from parabench.corpus.dataset import Dataset
from parabench.results.outputs import Outputs, draw_order, seed_of
from parabench.results.result import Result, load_result
from parabench.util.errors import ParabenchError
from parabench.util.files import spreadsheet_text

OUTPUTS_FILE = "outputs.csv"
_FIRST = ("file", "repeat", "fold", "speaker", "truth", "prediction")
_LAST = ("path", "start", "end", "channel", "draw")


def outputs_csv(dataset: Dataset, outputs: np.ndarray) -> str:
    """The rows are in the order of `dataset.test_rows`."""
    classes, rows = dataset.card.classes, dataset.test_rows.tolist()
    clips = {row: dataset.clips[row] for row in rows}
    header = [*_FIRST, *(f"score_{name}" for name in classes), *_LAST]
    metadata = list(dict.fromkeys(name for clip in clips.values() for name in clip.columns))
    for name in metadata:
        while name in header:
            name = f"column_{name}"
        header.append(name)

    # What is known of a clip is the same in every deal, so it is prepared once.
    names, labels, places, columns = {}, {}, {}, {}
    for row, clip in clips.items():
        names[row] = _guarded(clip.name)
        labels[row] = (_guarded(clip.speaker), _guarded(clip.label))
        places[row] = (str(clip.path.absolute()), clip.start, clip.end, clip.channel)
        columns[row] = [_guarded(clip.columns.get(name, "")) for name in metadata]
    folds = [(fold.repeat, _guarded(fold.name)) for fold in dataset.folds for _ in fold.test]
    decisions = Predictions([clips[row] for row in rows], classes, outputs).decisions()
    scores = outputs.tolist() if classes else [()] * len(rows)
    draws, _ = draw_order(dataset)

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_guarded, header))
    writer.writerows(
        (names[row], *fold, *labels[row], _guarded(decision), *score, *places[row], draw, *columns[row])
        for row, fold, decision, score, draw in zip(rows, folds, decisions, scores, draws.tolist(), strict=True)
    )
    return text.getvalue()


def _guarded(cell: object) -> object:
    """Text that a spreadsheet will not run. One leading apostrophe is always ours, so reading can drop it."""
    if not isinstance(cell, str):
        return cell
    return f"'{cell}" if cell.startswith("'") else spreadsheet_text(cell)


def load_outputs(run: Result | str | Path) -> pd.DataFrame:
    """A row per test clip and deal of a run. Ids, classes and metadata are text, and empty where unknown."""
    result = run if isinstance(run, Result) else load_result(run)
    file = outputs_path(result)
    if file is None:
        raise ParabenchError(
            f"There is no {OUTPUTS_FILE} beside {result.path or 'this result'}. Published results have none, "
            "and nor do those of parabench 0.1. Run it again to get one."
        )
    numbers = ["repeat", "draw", "start", "end", "channel"]
    numbers += [f"score_{name}" for name in result.card.classes] or ["truth", "prediction"]
    try:
        table = pd.read_csv(file, dtype=str, keep_default_na=False)
        table = table.rename(columns=lambda name: name.removeprefix("'"))
        for name in table.columns.difference(numbers):
            table[name] = table[name].str.removeprefix("'")
        table[numbers] = table[numbers].replace("", "nan").astype(float)
        return table.astype({"repeat": int, "draw": int})
    except (ValueError, KeyError) as error:
        raise ParabenchError(f"{file} is not as parabench wrote it: {error}") from None


def outputs_path(result: Result) -> Path | None:
    """None where the result has no outputs beside it."""
    if result.path is None or result.path.name != "result.json":
        return None
    file = result.path.with_name(OUTPUTS_FILE)
    return file if file.is_file() else None


def outputs_from(result: Result, table: pd.DataFrame) -> Outputs:
    """Any rows of `load_outputs(result)`, ready to be scored. All of them give the result's own score and interval."""
    classes = list(result.card.classes)
    values: np.ndarray
    if classes:
        table = table[table["truth"].isin(classes)]
        truth = pd.Index(classes).get_indexer(pd.Index(table["truth"]))
        values = table[[f"score_{name}" for name in classes]].to_numpy(float)
    else:
        table = table[table["truth"].notna()]
        truth, values = table["truth"].to_numpy(float), table["prediction"].to_numpy(float)
    return Outputs(
        truth=truth,
        values=values,
        groups=table["draw"].to_numpy(),
        repeats=table["repeat"].to_numpy(),
        folds=pd.factorize(table["fold"])[0],
        drawn=result.bootstrap.unit if result.bootstrap else "speaker",
        fused=result.card.unit == "speaker",
        seed=seed_of(result.fingerprint),
    )
