"""Audit a corpus, including one that a run would refuse."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from parabench.analysis.audit.associations import associations
from parabench.analysis.audit.opening import open_corpus
from parabench.analysis.audit.record import Audit
from parabench.analysis.audit.sentences import about_faults, about_shortcuts
from parabench.analysis.audit.shortcuts import COLUMN_PREFIX, column_cells, could_tell, score_shortcuts
from parabench.analysis.pages import write_page
from parabench.audio.measures import MEASURES
from parabench.compute.executors import Executor
from parabench.compute.runtime import Runtime
from parabench.contracts.task_metric import metric_for
from parabench.corpus.dataset import Dataset
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.features.store import FeatureStore
from parabench.results.findings import Findings, ShortcutScore
from parabench.results.result import save_result
from parabench.run.experiment import Experiment
from parabench.run.harness import run_experiment
from parabench.run.shortcut import RecordingMeasures, Shortcut
from parabench.util.files import file_name


def audit(
    task: TaskLike,
    *,
    data: str | Path | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
) -> Audit:
    """Do what `parabench audit` does. With `out`, write the page and the shortcut method's result there."""
    opened = open_corpus(find_task(task, target, task_options), Path(data) if data else None)
    dataset, remarks, metric = opened.dataset, [*opened.remarks], metric_for(opened.card)
    labelled = [clip for clip in opened.usable_clips if clip.label is not None]
    columns = {name: cells for name, cells in column_cells(labelled).items() if could_tell(cells)}
    scores: list[ShortcutScore] = []
    chance, measures, about_scores = None, pd.DataFrame(), []
    if dataset:
        store = FeatureStore(dataset.sources, Runtime.detect("cpu", "fp32"))
        measures = _measures(dataset, store)
        if not dataset.labelled[dataset.test_rows].any():
            remarks.append("The test labels are withheld, so the scores are those of the tuning splits.")
        scores, chance = score_shortcuts(_with_test_labels(dataset), store, columns)
        about_scores = [*about_shortcuts(scores, chance, metric)]
        known = measures[dataset.labelled]
        columns = {"sample rate": [f"{rate} Hz" for rate in known["rate"]], "codec": [*known["codec"]], **columns}
    beat_chance = {score.name for score in scores if score.flagged}
    flagged = {name for name in columns if COLUMN_PREFIX + name in beat_chance}
    if "channel" in beat_chance:
        flagged |= {"sample rate", "codec"}
    links = associations(labelled, columns, flagged) if labelled else []

    found = Audit(
        task=opened.name,
        card=opened.card,
        metric=metric,
        sentences=(
            *about_scores,
            *about_faults(opened.faults),
            *remarks,
            *(link.text for link in links if link.notable),
        ),
        notes=tuple(opened.notes),
        n_clips=len(opened.clips),
        n_speakers=len({clip.speaker for clip in opened.clips} - {None}) or None,
        n_scored=len(measures),
        scores=tuple(scores),
        chance=chance,
        duplicates=opened.faults.duplicates,
        unreadable=opened.faults.unreadable,
        silent=opened.faults.silent,
        links=tuple(links),
        measures=measures.sort_index(),
    )
    if out is None:
        return found
    if dataset:
        _leave_result(found, Experiment(dataset, Shortcut(), store, seed=0), Path(out))
    page = Path(out) / f"audit_{file_name(found.task)}.html"
    write_page("audit", found, page)
    return replace(found, page=page)


def _with_test_labels(dataset: Dataset) -> Dataset:
    """Where the test labels are withheld, the tuning splits take the place of the folds."""
    if dataset.labelled[dataset.test_rows].any():
        return dataset
    [fold, *_] = dataset.folds
    folds = [
        replace(fold, train=fold.train[split.train], test=fold.train[split.dev], tuning=(), repeat=split.repeat)
        for split in fold.tuning
    ]
    return replace(dataset, folds=folds)


def _measures(dataset: Dataset, store: FeatureStore) -> pd.DataFrame:
    values = dataset.view(store, np.arange(len(dataset.clips))).features(RecordingMeasures())
    frame = pd.DataFrame(values, pd.Index([clip.name for clip in dataset.clips], name="file"), list(MEASURES), float)
    frame.insert(0, "label", [clip.label for clip in dataset.clips])
    return frame.assign(rate=[s.rate for s in dataset.sources], codec=[s.codec for s in dataset.sources])


def _leave_result(found: Audit, experiment: Experiment, out: Path) -> None:
    """The leaderboard reads only results, so the shortcut method's carries the audit."""
    result = run_experiment(experiment, out, Executor())
    assert result.path
    findings = (result.findings or Findings()).model_copy(update={"audit": found.publishable()})
    save_result(result.model_copy(update={"findings": findings}), result.path)
