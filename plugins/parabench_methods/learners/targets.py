"""What every learner does with the labels: weight the classes, or standardise the values."""

import numpy as np

import parabench as pb


def weighs_classes(task: pb.TaskCard) -> bool:
    """Whether the classes should count equally. Of the metrics, only accuracy rewards the common ones."""
    return bool(task.classes) and task.metric != "accuracy"


def class_weights(labels: np.ndarray, classes: int) -> np.ndarray:
    """A weight per class. Each class in `labels` gets the same total, and the clips' mean weight is 1."""
    counts = np.bincount(labels, minlength=classes)
    return len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1)


def target_scale(values: np.ndarray) -> tuple[float, float]:
    """The mean and the deviation, by which a regression task's values are standardised."""
    return float(values.mean()), float(values.std()) or 1.0
