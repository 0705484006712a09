"""Fit a finished run's method again, through the harness's own `fit` and `predict`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from parabench.analysis.report.changed_audio import changed_store
from parabench.audio.changes import Change
from parabench.contracts.metric import Metric
from parabench.contracts.protocols import Fold, Protocol
from parabench.corpus import guards
from parabench.corpus.dataset import Dataset
from parabench.features.store import FeatureStore
from parabench.results.findings import ChangeScore, CurvePoint, Estimate
from parabench.results.outputs import Outputs
from parabench.run.experiment import Experiment
from parabench.run.fitting import fit, predict
from parabench.util.errors import ParabenchError
from parabench.util.terminal import progress


def fitted_state(experiment: Experiment, dataset: Dataset, fold: Fold) -> Any:
    with TemporaryDirectory() as scratch:
        return fit(experiment.method, dataset, experiment.store, fold, experiment.seed, Path(scratch)).state


def refit_outputs(experiment: Experiment, dataset: Dataset, heard: Sequence[FeatureStore], title: str) -> list[Outputs]:
    """Fit each of the dataset's folds once, and test it on each store's audio."""
    outputs: list[list[np.ndarray]] = [[] for _ in heard]
    with progress(title, len(dataset.folds)) as advance:
        for fold in dataset.folds:
            state = fitted_state(experiment, dataset, fold)
            for own, store in zip(outputs, heard, strict=True):
                own.append(predict(experiment.method, state, dataset.view(store, fold.test)))
            advance(1)
    # The test sides are the run's, so these outputs take the run's draws and pair up with its score.
    return [Outputs.of(experiment.dataset, np.concatenate(own)) for own in outputs]


def robustness(experiment: Experiment, changes: Sequence[Change], metric: Metric) -> list[ChangeScore]:
    dataset, store = experiment.dataset, experiment.store
    changed = [changed_store(experiment, change) for change in changes]
    # On a GPU a second fit need not repeat the first, so the drop is taken from these very models.
    clean, *others = (o.scored(metric) for o in refit_outputs(experiment, dataset, [store, *changed], "Changed audio"))
    return [
        ChangeScore.of(scored, change=str(change), difference=Estimate.of(scored.minus(clean)))
        for change, scored in zip(changes, others, strict=True)
    ]


def curve_point(experiment: Experiment, fraction: float, thinned: Dataset, metric: Metric) -> CurvePoint:
    [outputs] = refit_outputs(experiment, thinned, [experiment.store], f"Training on {fraction:.0%}")
    speakers = [{thinned.clips[row].speaker for row in fold.train.tolist()} for fold in thinned.folds]
    return CurvePoint.of(
        outputs.scored(metric),
        fraction=fraction,
        n_speakers=None if None in speakers[0] else np.mean([len(each) for each in speakers]),
        n_clips=np.mean([len(fold.train) for fold in thinned.folds]),
    )


def with_fewer_speakers(dataset: Dataset, fraction: float) -> Dataset:
    """The same test sides, with a share of each training side. A smaller share is part of a larger one."""
    if fraction == 1:
        return dataset
    protocol = Protocol() if dataset.training_corpora else dataset.protocol
    try:
        folds = []
        for number, fold in enumerate(dataset.folds):
            train = _some_speakers(dataset, fold.train, fraction, np.random.default_rng(number))
            tuning = protocol.tuning([dataset.clips[row] for row in train.tolist()], fold.name)
            folds.append(replace(fold, train=train, tuning=tuning))
        guards.check_labels(dataset.clips, dataset.card, folds)
    except ParabenchError as error:
        raise ParabenchError(f"--train-fraction {fraction:g} leaves too few speakers. {error}") from None
    return replace(dataset, folds=folds)


def _some_speakers(dataset: Dataset, rows: np.ndarray, fraction: float, random: np.random.Generator) -> np.ndarray:
    """Each class keeps its share of speakers and at least two, as does a dev split. Without ids, clips are drawn."""
    rows_of: dict[str, list[int]] = {}
    for row in rows.tolist():
        rows_of.setdefault(dataset.clips[row].speaker or dataset.clips[row].name, []).append(row)
    by_class = bool(dataset.card.classes) and all(len(set(dataset.labels[own])) == 1 for own in rows_of.values())
    strata: dict[tuple, list[list[int]]] = {}
    for own in rows_of.values():
        first = dataset.clips[own[0]]
        strata.setdefault((first.split == "dev", first.label if by_class else None), []).append(own)
    kept = []
    for speakers in strata.values():
        for place in random.permutation(len(speakers))[: max(2, round(fraction * len(speakers)))]:
            kept += speakers[place]
    return np.sort(kept)
