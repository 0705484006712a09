"""Feature matrices and training sets without audio, for the learners' tests."""

from types import SimpleNamespace

import numpy as np
from sklearn.datasets import make_classification, make_regression
from sklearn.preprocessing import StandardScaler

import parabench as pb


def blobs(rows=240, width=20, classes=3):
    shares = np.arange(1, classes + 1) / np.arange(1, classes + 1).sum()
    features, labels = make_classification(
        rows, width, n_informative=8, n_classes=classes, weights=list(shares), random_state=0
    )
    return StandardScaler().fit_transform(features).astype(np.float32), labels


def slope(rows=240, width=20):
    features, values = make_regression(rows, width, noise=60, random_state=0)
    return StandardScaler().fit_transform(features).astype(np.float32), (values - values.mean()) / values.std()


def training_set(labels, metric="uar", folds=4):
    classes = () if metric == "rmse" else tuple(map(str, range(labels.max() + 1)))
    speakers = np.arange(len(labels)) % 12
    tuning = [
        pb.Split(np.flatnonzero(speakers % folds != k), np.flatnonzero(speakers % folds == k)) for k in range(folds)
    ]
    card = pb.TaskCard(title="Toy", classes=classes, metric=metric)
    return pb.TrainingSet(SimpleNamespace(), np.arange(len(labels)), card, {}, labels, speakers, tuning, 0, None)
