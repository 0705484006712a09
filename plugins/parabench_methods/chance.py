"""The floor of every leaderboard."""

import numpy as np

import parabench as pb


class Chance(pb.Method):
    """Ignores the audio: always the training side's commonest class, or its mean value."""

    name = "chance"

    def fit(self, train: pb.TrainingSet) -> pb.Model:
        classes = len(train.task.classes)
        output = np.bincount(train.labels, minlength=classes) / len(train) if classes else train.labels.mean()
        return pb.Model(np.asarray(output))

    def predict(self, state: np.ndarray, clips: pb.Clips) -> np.ndarray:
        return np.broadcast_to(state, (len(clips), *state.shape))
