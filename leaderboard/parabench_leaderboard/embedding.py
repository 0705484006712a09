"""Add a two-dimensional map of a method's features to a run."""

import importlib.util
import itertools
import shlex
import warnings
from pathlib import Path

import numpy as np

import parabench as pb
from parabench_leaderboard.publishing.collection import load_verified

_COMPONENTS = 50
_NEIGHBOURS = 15


def add_umap(run: Path, data: Path | None = None, table: Path | None = None) -> Path:
    """Map the features of the run's scored clips, and store the points in its result file, which is returned.

    `table` is that of a run on the user's own corpus, whose result holds only its name.
    """
    result = load_verified(run)
    details, settings = result.details, result.provenance
    if result.card.restricted:
        raise pb.ParabenchError(f"{result.task} is restricted, and a UMAP shows single clips, so none is made.")
    if not (details and details.names and result.path):
        raise pb.ParabenchError(f"{result.path} names no scored clips. Give the run itself, not its published form.")
    if result.card.unit != "clip" or len(details.names) <= _NEIGHBOURS:
        raise pb.ParabenchError(f"A UMAP needs more than {_NEIGHBOURS} clips that are scored one by one.")
    if result.self_reported:
        raise pb.ParabenchError(f"{result.path} is self-reported, so its features are unknown.")
    extractors = pb.registry().method(result.method)(**settings.options).extractors()
    if not extractors:
        raise pb.ParabenchError(f"{result.method} names no extractor, so it has no features to map.")
    if not importlib.util.find_spec("umap"):
        raise pb.ParabenchError("A UMAP needs umap-learn: pip install 'parabench[umap]'")

    features = np.hstack([_features(result, details, extractor, data, table) for extractor in extractors])
    names = ", ".join(dict.fromkeys(extractor.name for extractor in extractors))
    points = tuple(map(tuple, _project(features, settings.seed or 0).round(2).tolist()))
    mapped = details.model_copy(update={"embedding": points, "embedded_features": names})
    with pb.atomic_write(result.path) as file:
        file.write(result.model_copy(update={"details": mapped}).to_json().encode())
    return result.path


def _features(
    result: pb.Result, details: pb.Details, extractor: pb.Extractor, data: Path | None, table: Path | None
) -> np.ndarray:
    # Only the command tells the options that were given from the defaults, and a table task reads them differently.
    flags = list(itertools.pairwise(shlex.split(result.provenance.command)))
    given = dict(flags)
    if "--target" in given and not table:
        raise pb.ParabenchError(f"This run is on your own table. Say where it is with --table {given.get('--task')}")
    features = pb.extract(
        table or given.get("--task", result.task),
        extractor,
        data=data,
        target=given.get("--target"),
        task_options=dict(word.partition("=")[::2] for flag, word in flags if flag == "--task-set"),
        precision=result.provenance.precision or "auto",
    ).rename(index=pb.without_audio_suffix)
    if lacking := sorted(set(details.names) - set(features.index)):
        raise pb.ParabenchError(f"This copy of the corpus lacks clips of the run:{pb.listing(lacking)}")
    return features.loc[list(details.names)].to_numpy(np.float32)


def _project(features: np.ndarray, seed: int) -> np.ndarray:
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    pb.say("Computing the UMAP. Compiling umap-learn takes most of the time.")
    scaled = StandardScaler().fit_transform(features)
    reduced = PCA(min(_COMPONENTS, *scaled.shape), random_state=seed).fit_transform(scaled)
    with warnings.catch_warnings():
        # It warns that TensorFlow, which only its parametric variant needs, is missing, and that its layout
        # will change. The points are stored, so any layout will do.
        warnings.simplefilter("ignore", ImportWarning)
        warnings.filterwarnings("ignore", "compatibility_layout", FutureWarning)
        from umap import UMAP

        return UMAP(n_neighbors=_NEIGHBOURS, random_state=seed, n_jobs=1).fit_transform(reduced).astype(float)
