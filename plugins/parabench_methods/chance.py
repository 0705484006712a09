"""The floor of every leaderboard."""

import numpy as np

import parabench as pb
from parabench_methods.learners.targets import weighs_classes


class Chance(pb.Method):
    """Ignores the audio: always one class, or the training side's mean value."""

    name = "chance"

    def seen_corpora(self) -> tuple[str, ...]:
        return ()

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        classes = len(train.task.classes)
        if not classes:
            return pb.Model(np.asarray(train.labels.mean()))
        # What is common on a training side is rare on its test side, so pooled priors would fall below chance.
        if weighs_classes(train.task):
            return pb.Model(np.full(classes, 1 / classes))
        return pb.Model(np.eye(classes)[np.bincount(train.labels).argmax()])

    def predict(self, state: np.ndarray, clips: pb.Clips) -> np.ndarray:
        return np.broadcast_to(state, (len(clips), *state.shape))
