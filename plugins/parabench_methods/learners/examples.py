"""Training sets whose rows are not one per clip: a picture's clips, chunks, or augmented copies."""

from dataclasses import replace
from typing import Literal

import numpy as np

import parabench as pb

Balance = Literal["auto", "weights", "downsample", "none"]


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


def balanced(train: pb.TrainingSet, rows: np.ndarray, balance: Balance) -> tuple[np.ndarray, np.ndarray]:
    """Those of `rows` to train on, and a weight for each. `auto` weights classes unless the metric is accuracy."""
    if not train.task.classes or balance == "none" or (balance == "auto" and train.task.metric == "accuracy"):
        return rows, np.ones(len(rows))
    classes, member, counts = np.unique(train.labels[rows], return_inverse=True, return_counts=True)
    if balance != "downsample":
        return rows, (len(rows) / len(classes) / counts)[member]
    random = np.random.default_rng(train.seed)
    kept = np.concatenate([random.permutation(rows[member == place])[: counts.min()] for place in range(len(classes))])
    return np.sort(kept), np.ones(len(kept))
