"""Training sets whose rows are not one per clip: a picture's clips, chunks, or augmented copies."""

from dataclasses import replace
from typing import Literal

import numpy as np

import parabench as pb
from parabench_methods.learners.targets import class_weights, weighs_classes

Balance = Literal["auto", "weights", "downsample", "none"]

_FEWEST_SAMPLED = 50


def examples_of(train: pb.TrainingSet, owners: np.ndarray, judged: int | None = None) -> pb.TrainingSet:
    """Labels, speakers and tuning splits for rows that stem from the clips in `owners`.

    Only the first `judged` rows appear on a dev side; the others are for training alone.
    """
    tuning = [
        pb.Split(
            np.flatnonzero(np.isin(owners, split.train)),
            np.flatnonzero(np.isin(owners[:judged], split.dev)),
            split.repeat,
        )
        for split in train.tuning
    ]
    speakers = None if train.speakers is None else train.speakers[owners]
    return replace(train, labels=train.labels[owners], speakers=speakers, tuning=tuning)


def dev_rows(train: pb.TrainingSet) -> np.ndarray:
    """Each tuning split's dev rows in turn, which is the order of out-of-fold outputs."""
    return np.concatenate([split.dev for split in train.tuning])


def sample_of(train: pb.TrainingSet, rows: np.ndarray, size: int) -> np.ndarray:
    """About `size` of `rows`, with the classes in proportion. A rare class keeps more than its share."""
    random = np.random.default_rng(0)
    labels = train.labels[rows] if train.task.classes else np.zeros(len(rows))
    kept = []
    for label in np.unique(labels):
        members = random.permutation(rows[labels == label])
        kept.append(members[: max(size * len(members) // len(rows), _FEWEST_SAMPLED)])
    return np.sort(np.concatenate(kept))


def balanced(train: pb.TrainingSet, rows: np.ndarray, balance: Balance) -> tuple[np.ndarray, np.ndarray]:
    """Those of `rows` to train on, and a weight for each. `auto` weights classes unless the metric is accuracy."""
    if balance == "auto":
        balance = "weights" if weighs_classes(train.task) else "none"
    if not train.task.classes or balance == "none":
        return rows, np.ones(len(rows))
    labels = train.labels[rows]
    if balance == "weights":
        return rows, class_weights(labels, len(train.task.classes))[labels]
    classes, counts = np.unique(labels, return_counts=True)
    random = np.random.default_rng(train.seed)
    kept = np.concatenate([random.permutation(rows[labels == each])[: counts.min()] for each in classes])
    return np.sort(kept), np.ones(len(kept))
