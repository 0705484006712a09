"""A task's features as a pandas DataFrame, and the names of its columns."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from parabench.compute.runtime import Runtime
from parabench.contracts.extractor import Extractor, FrameExtractor
from parabench.corpus.loading import load_dataset
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.features.store import FeatureStore
from parabench.plugins.lookup import ExtractorLike, find_extractor
from parabench.util.errors import ParabenchError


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
    """The features of a task's clips, through the cache: a row per clip name, and a column per value.

    Columns have the names that the extractor gives its values. Others, and all pooled frames, are numbered: `mean_0`.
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
        columns=[name for part, values in parts.items() for name in column_names(chosen, part, values.shape[1])],
        copy=False,
    )
    for column in ("split", "speaker", "label") if labels else ():
        features.insert(0, column, [getattr(clip, column) for clip in clips])
    return features


def column_names(extractor: Extractor, part: str, count: int) -> list[str]:
    """A name for each of the `count` values of one part."""
    names = None if isinstance(extractor, FrameExtractor) else extractor.value_names(part)
    if names is None:
        return [f"{part}_{place}" for place in range(count)]
    if len(names) != count or len(set(names)) != count:
        raise ParabenchError(
            f"{extractor.name} gives {count} values as '{part}', but {len(set(names))} different names for them."
        )
    return list(names)
