"""The aggregation paper's recipe with transformers, numpy and scikit-learn alone.

`plain_recipe.py EMODB MODEL` prints the UAR, leaving one speaker out.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import scipy.stats
import soundfile
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

COSTS = (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0)

# Scripts in this field still ask libsvm for its posteriors.
warnings.filterwarnings("ignore", ".*probability", FutureWarning)


def aggregate(frames: np.ndarray) -> list[np.ndarray]:
    functions = (np.mean, np.median, np.std, scipy.stats.skew, scipy.stats.kurtosis, np.min, np.max)
    return [f(frames, axis=0) for f in functions] + [np.percentile(frames, p, axis=0) for p in (1, 25, 75, 99)]


def embed(paths: list[Path], name: str) -> np.ndarray:
    import torch
    from transformers import AutoFeatureExtractor, AutoModel

    prepare, model, clips = AutoFeatureExtractor.from_pretrained(name), AutoModel.from_pretrained(name).eval(), []
    for path in paths:
        inputs = prepare(soundfile.read(path, dtype="float32")[0], sampling_rate=16_000, return_tensors="pt")
        with torch.no_grad():
            clips.append(aggregate(model(**inputs).extract_features[0].numpy()))
    return np.array(clips).swapaxes(0, 1)


def svm(cost: float, class_weight: str | None = "balanced") -> Pipeline:
    return make_pipeline(StandardScaler(), SVC(kernel="linear", C=cost, class_weight=class_weight, probability=True))


def tuned(x: np.ndarray, y: np.ndarray, fit: np.ndarray, dev: np.ndarray, weight: str | None = "balanced") -> Pipeline:
    scores = [balanced_accuracy_score(y[dev], svm(c, weight).fit(x[fit], y[fit]).predict(x[dev])) for c in COSTS]
    both = np.concatenate([fit, dev])
    return svm(COSTS[int(np.argmax(scores))], weight).fit(x[both], y[both])


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).glob("wav/*.wav"))
    labels, speakers = np.array([file.name[5] for file in files]), np.array([file.name[:2] for file in files])
    features, predicted = embed(files, sys.argv[2]), labels.copy()
    for train, test in LeaveOneGroupOut().split(labels, groups=speakers):
        # One dev split, as in the paper. parabench tunes on four.
        sides = [train[rows] for rows in next(GroupKFold(4).split(train, groups=speakers[train]))]
        posteriors = [tuned(x, labels, sides[0], sides[1]).predict_proba(x[test]) for x in features]
        predicted[test] = np.unique(labels)[np.mean(posteriors, axis=0).argmax(1)]
    print(100 * balanced_accuracy_score(labels, predicted))
