"""Features and results as pandas DataFrames."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from parabench.corpus_files import walk
from parabench.dataset import load_dataset
from parabench.errors import ParabenchError
from parabench.lookup import ExtractorLike, TaskLike, find_extractor, find_task
from parabench.result import Result, load_result
from parabench.runtime import Runtime
from parabench.store import FeatureStore

if TYPE_CHECKING:
    import pandas as pd

_RESULT_COLUMNS = (
    *("task", "method", "variant", "metric", "score", "low", "high", "tuning_score", "n_clips", "complete"),
    *("protocol", "track", "synthetic", "self_reported", "fingerprint", "seed", "cost_seconds", "path"),
)


def extract(
    task: TaskLike,
    extractor: ExtractorLike,
    *,
    data: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
    labels: bool = False,
    device: str = "auto",
    precision: str = "auto",
) -> pd.DataFrame:
    """The features of a task's clips, through the cache: a row per clip name, and columns like `mean_0`.

    With `labels`, the columns `label`, `speaker` and `split` come first.
    """
    import pandas as pd

    chosen = find_extractor(extractor, options)
    dataset = load_dataset(find_task(task, target, task_options), Path(data) if data else None)
    store = FeatureStore(dataset.sources, Runtime.detect(device, precision))
    store.prepare([chosen])
    rows = sorted(range(len(dataset.clips)), key=lambda row: dataset.clips[row].name)
    parts = {part: values.reshape(len(rows), -1) for part, values in dataset.view(store, np.array(rows)).parts(chosen)}
    clips = [dataset.clips[row] for row in rows]
    features = pd.DataFrame(
        np.concatenate(list(parts.values()), axis=1),
        index=pd.Index([clip.name for clip in clips], name="file"),
        columns=[f"{part}_{place}" for part, values in parts.items() for place in range(values.shape[1])],
        copy=False,
    )
    for column in ("split", "speaker", "label") if labels else ():
        features.insert(0, column, [getattr(clip, column) for clip in clips])
    return features


def results_table(results: str | Path | Iterable[str | Path | Result] = "results") -> pd.DataFrame:
    """A row per result. Give results, their files, or folders that hold them at any depth."""
    import pandas as pd

    rows = []
    for source in [results] if isinstance(results, str | Path | Result) else results:
        for result in [source] if isinstance(source, Result) else map(load_result, _result_files(Path(source))):
            low, high = result.interval or (None, None)
            rows.append({**dict(result.provenance), **dict(result), "low": low, "high": high, "path": result.path})
    return pd.DataFrame([[row[column] for column in _RESULT_COLUMNS] for row in rows], columns=_RESULT_COLUMNS)


def _result_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [Path(folder, name) for folder, name in walk(path) if name.endswith(".json")]
    if not files:
        raise ParabenchError(f"There is no result under {path.resolve()}.")
    return files
