"""Add a two-dimensional map of a method's features to a run."""

import importlib.util
import os
import warnings
from pathlib import Path

import numpy as np
lazy from sklearn.decomposition import PCA
lazy from sklearn.preprocessing import StandardScaler
lazy from umap import UMAP

import parabench as pb

_COMPONENTS = 50
_NEIGHBOURS = 15


def add_umap(run: str | os.PathLike[str], data: str | os.PathLike[str] | None = None) -> Path:
    """Map the features of the run's scored clips, and store the points in its result file, which is returned.

    `run` is the folder that `parabench run` wrote. `data` is the corpus's folder, if it has moved since.
    """
    result = pb.load_result(Path(run))
    details = result.details
    if result.card.restricted:
        raise pb.ParabenchError(f"{result.task} is restricted, and a UMAP shows single clips, so none is made.")
    if not (details and details.names and result.path):
        raise pb.ParabenchError(f"{result.path} names no scored clips. Give the run itself, not its published form.")
    if result.card.unit != "clip" or len(details.names) <= _NEIGHBOURS:
        raise pb.ParabenchError(f"A UMAP needs more than {_NEIGHBOURS} clips that are scored one by one.")
    if result.self_reported:
        raise pb.ParabenchError(f"{result.path} is self-reported, so its features are unknown.")
    if not importlib.util.find_spec("umap"):
        raise pb.ParabenchError("A UMAP needs umap-learn: pip install 'parabench[umap]'")

    experiment = pb.reopen(Path(run), data=Path(data) if data else None)
    dataset, extractors = experiment.dataset, experiment.method.extractors()
    if not extractors:
        raise pb.ParabenchError(f"{result.method} names no extractor, so it has no features to map.")
    # The details hold the labelled test clips of the first deal, in this order.
    tested = dataset.first_deal().test_rows
    clips = dataset.view(experiment.store, tested[dataset.labelled[tested]])
    features = np.hstack([clips.features(extractor).reshape(len(clips), -1) for extractor in extractors])

    points = _project(features, experiment.seed).round(2).tolist()
    names = ", ".join(dict.fromkeys(extractor.name for extractor in extractors))
    mapped = details.model_copy(update={"embedding": tuple(map(tuple, points)), "embedded_features": names})
    pb.save_result(result.model_copy(update={"details": mapped}), result.path)
    return result.path


def _project(features: np.ndarray, seed: int) -> np.ndarray:
    pb.say("Computing the UMAP. Compiling umap-learn takes most of the time.")
    scaled = StandardScaler().fit_transform(features)
    reduced = PCA(min(_COMPONENTS, *scaled.shape), random_state=seed).fit_transform(scaled)
    with warnings.catch_warnings():
        # It warns that TensorFlow, which only its parametric variant needs, is missing, and that its layout
        # will change. The points are stored, so any layout will do.
        warnings.simplefilter("ignore", ImportWarning)
        warnings.filterwarnings("ignore", "compatibility_layout", FutureWarning)
        return UMAP(n_neighbors=_NEIGHBOURS, random_state=seed, n_jobs=1).fit_transform(reduced).astype(float)
