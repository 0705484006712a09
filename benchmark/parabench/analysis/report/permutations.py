"""How well the method scores when it is fitted on shuffled labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from parabench.analysis.report.processes import spread
from parabench.analysis.report.refitting import fitted_state
from parabench.contracts.metric import Metric
from parabench.contracts.protocols import SpeakerFolds
from parabench.corpus import guards
from parabench.corpus.dataset import Dataset
from parabench.results.findings import Permutation
from parabench.results.outputs import Outputs
from parabench.run.experiment import Experiment
from parabench.run.fitting import predict
from parabench.util.errors import ParabenchError
from parabench.util.terminal import progress

MOST_PERMUTATIONS = 100_000
_ATTEMPTS = 50


def permutation_test(
    experiment: Experiment, count: int, observed: float, metric: Metric
) -> tuple[Permutation, np.ndarray]:
    """The test, and the scores on shuffled labels. `observed` is the score of the run's first deal."""
    with progress("Shuffled labels", count) as advance:
        scores = np.array(spread(partial(_shuffled_score, experiment, metric), count, advance))
    lead = (scores - observed).round(9)
    # A shuffle that leaves the metric undefined counts against the method.
    worse = lead < 0 if metric.higher_is_better else lead > 0
    low, high = np.nanpercentile(scores, [2.5, 97.5])
    test = Permutation(
        p=(1 + count - worse.sum()) / (1 + count),
        count=count,
        score=observed,
        shuffled=shuffling_level(experiment.dataset),
        null_mean=np.nanmean(scores),
        null_interval=(low, high),
    )
    return test, scores


def _shuffled_score(experiment: Experiment, metric: Metric, number: int) -> float:
    dataset = shuffled(experiment.dataset, np.random.default_rng([experiment.seed, number]))
    outputs = [
        predict(experiment.method, fitted_state(experiment, dataset, fold), dataset.view(experiment.store, fold.test))
        for fold in dataset.folds
    ]
    return Outputs.of(dataset, np.concatenate(outputs)).score(metric)


def shuffling_level(dataset: Dataset) -> str:
    speakers = [clip.speaker for clip in dataset.clips if clip.label is not None]
    if None in speakers or len(set(speakers)) == len(speakers):
        return "between clips"
    return "within speakers" if dataset.card.labels_vary_within_speaker else "between speakers"


def shuffled(dataset: Dataset, random: np.random.Generator) -> Dataset:
    """One deal of the dataset with its labels shuffled. It is dealt anew, since a deal follows the labels."""
    protocol = dataset.protocol
    if isinstance(protocol, SpeakerFolds):
        protocol = replace(protocol, repeats=1)
    for _ in range(_ATTEMPTS):
        labels = [dataset.clips[row].label for row in _donors(dataset, random)]
        clips = [replace(clip, label=label) for clip, label in zip(dataset.clips, labels, strict=True)]
        folds = dataset.folds if dataset.training_corpora else protocol.folds(clips)
        try:
            guards.check_labels(clips, dataset.card, folds)
        except ParabenchError:
            continue
        return replace(dataset, clips=clips, folds=folds)
    raise ParabenchError("Shuffling keeps leaving a training side without a class. The corpus is too small for it.")


def _donors(dataset: Dataset, random: np.random.Generator) -> Sequence[int]:
    """For each clip, the one whose label it takes. Labels stay on their side of a split that the corpus fixes."""
    level, tested = shuffling_level(dataset), set(dataset.test_rows.tolist())
    blocks: dict[tuple, dict[str | int | None, list[int]]] = {}
    for row in np.flatnonzero(dataset.labelled).tolist():
        clip = dataset.clips[row]
        block = (clip.split, row in tested, clip.speaker if level == "within speakers" else None)
        unit = clip.speaker if level == "between speakers" else row
        blocks.setdefault(block, {}).setdefault(unit, []).append(row)
    donors = np.arange(len(dataset.clips))
    for block_units in blocks.values():
        units = list(block_units.values())
        for rows, other in zip(units, random.permutation(len(units)).tolist(), strict=True):
            donors[rows] = np.resize(units[other], len(rows))
    return donors.tolist()
