"""Add a two-dimensional map of a method's features to a run."""

import importlib.util
import warnings
from pathlib import Path

import numpy as np

import parabench as pb
from parabench_leaderboard.collection import load_verified

_COMPONENTS = 50
_NEIGHBOURS = 15


def add_umap(run: Path, data: Path | None = None) -> Path:
    """Map the features of the run's scored clips, and store the points in its result file, which is returned."""
    result = load_verified(run)
    details, settings = result.details, result.provenance
    if result.card.restricted:
        raise pb.ParabenchError(f"{result.task} is restricted, and a UMAP shows single clips, so none is made.")
    if not (details and details.names and result.path):
        raise pb.ParabenchError(f"{result.path} names no scored clips. Give the run itself, not its published form.")
    if result.card.unit != "clip" or len(details.names) <= _NEIGHBOURS:
        raise pb.ParabenchError(f"A UMAP needs more than {_NEIGHBOURS} clips that are scored one by one.")
    extractors = pb.registry().method(result.method)(**settings.options).extractors()
    if not extractors:
        raise pb.ParabenchError(f"{result.method} names no extractor, so it has no features to map.")
    if not importlib.util.find_spec("umap"):
        raise pb.ParabenchError("A UMAP needs umap-learn: pip install 'parabench[umap]'")

    features = np.hstack([_features(result, details, extractor, data) for extractor in extractors])
    names = ", ".join(dict.fromkeys(extractor.name for extractor in extractors))
    points = tuple(map(tuple, _project(features, settings.seed or 0).round(2).tolist()))
    mapped = details.model_copy(update={"embedding": points, "embedded_features": names})
    with pb.atomic_write(result.path) as file:
        file.write(result.model_copy(update={"details": mapped}).to_json().encode())
    return result.path


def _features(result: pb.Result, details: pb.Details, extractor: pb.Extractor, data: Path | None) -> np.ndarray:
    settings = result.provenance
    precision = settings.precision or "auto"
    table = pb.extract(result.task, extractor, data=data, task_options=settings.task_options, precision=precision)
    table = table.rename(index=pb.without_audio_suffix)
    if lacking := sorted(set(details.names) - set(table.index)):
        raise pb.ParabenchError(f"This copy of the corpus lacks clips of the run:{pb.listing(lacking)}")
    return table.loc[list(details.names)].to_numpy(np.float32)


def _project(features: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    pb.say("Computing the UMAP. Compiling umap-learn takes most of the time.")
    with warnings.catch_warnings():
        # On import it warns that TensorFlow, which only its parametric variant needs, is missing.
        warnings.simplefilter("ignore", ImportWarning)
        from umap import UMAP

    scaled = StandardScaler().fit_transform(features)
    reduced = PCA(min(_COMPONENTS, *scaled.shape), random_state=seed).fit_transform(scaled)
    return UMAP(n_neighbors=_NEIGHBOURS, random_state=seed, n_jobs=1).fit_transform(reduced).astype(float)
