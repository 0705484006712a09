"""Find the clusters whose clips hardly differ in their labels.

Clustering sometimes cuts a speaker in two by label, such as the loud clips from the quiet ones. Standardising
such a cluster by itself would remove the label. A rough ridge model on the voice shows it: its outputs vary
less within that cluster than within any training speaker.
"""

from typing import Any

import numpy as np

import parabench as pb
from parabench_methods.learners.examples import dev_rows
from parabench_methods.learners.ridge import Ridge, ridge_targets
from parabench_methods.learners.scaling import UNKNOWN_SPEAKER, fit_scaler, scale

_PENALTY = 2.0
_SHARE_OF_USUAL = 0.6


def fit_label_spread(train: pb.TrainingSet, voices: np.ndarray, speakers: np.ndarray) -> dict[str, Any]:
    scaler = fit_scaler(voices)
    within = scale(scaler, voices)
    within -= pb.group_means(speakers, within)[1][speakers]
    ridge = Ridge(within, ridge_targets(train.labels, len(train.task.classes)))

    def slopes(rows: np.ndarray) -> np.ndarray:
        return ridge.fit(rows, np.ones(len(rows)), [_PENALTY * voices.shape[1]])[0]

    out_of_fold = np.concatenate([within[split.dev] @ slopes(split.train) for split in train.tuning])
    _, spreads = _spreads(out_of_fold, speakers[dev_rows(train)])
    least = min(spreads.min(), _SHARE_OF_USUAL * np.median(spreads))
    return {"scaler": scaler, "slopes": slopes(np.arange(len(voices))), "least": float(least)}


def without_one_sided(state: dict[str, Any], voices: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The clusters, with the clips of the one-sided ones marked as of no known speaker."""
    names, spreads = _spreads(scale(state["scaler"], voices) @ state["slopes"], clusters)
    return np.where(np.isin(clusters, names[spreads < state["least"]]), UNKNOWN_SPEAKER, clusters)


def _spreads(outputs: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The groups, and the variance of the outputs within each."""
    names, means = pb.group_means(groups, outputs)
    deviations = outputs - means[np.searchsorted(names, groups)]
    return pb.group_means(groups, np.square(deviations).sum(1))
