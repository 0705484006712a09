"""Features and results as pandas DataFrames."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from parabench.compute.runtime import Runtime
from parabench.corpus.dataset import load_dataset
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.features.store import FeatureStore
from parabench.plugins.lookup import ExtractorLike, find_extractor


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
