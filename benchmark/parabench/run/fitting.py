"""Fit and predict one fold, and keep the outcome so that a killed run resumes after it."""

import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from parabench.contracts.method import Method, Model
from parabench.contracts.method_inputs import Clips
from parabench.contracts.protocols import Fold, Protocol
from parabench.corpus.dataset import Dataset
from parabench.features.store import FeatureStore
from parabench.results.result import FoldReport
from parabench.util.arrays import load_state, save_state
from parabench.util.errors import ParabenchError


@dataclass(frozen=True)
class FoldOutcome:
    outputs: np.ndarray
    report: FoldReport
    seconds: float
    """Of learning, without any extraction that it set off."""
    used: dict[Path, set[str]]


def run_fold(
    method: Method, dataset: Dataset, store: FeatureStore, index: int, seed: int, scratch: Path
) -> FoldOutcome:
    path = scratch / f"fold-{index}.npz"
    saved = load_state(path)
    if saved is None:
        fold, started = dataset.folds[index], time.perf_counter() - store.extraction_seconds
        model = fit(method, dataset, store, fold, seed, scratch / f"fold-{index}", len(dataset.folds) - index)
        tuning_score = model.tuning_score
        if tuning_score is None and not dataset.labelled[fold.test].any():
            tuning_score = _score_on_tuning_splits(method, dataset, store, fold, seed, scratch / f"fold-{index}")
        report = {
            "name": fold.name,
            "n_clips": len(fold.test),
            "tuning_score": tuning_score,
            "choices": {key: np.asarray(value).tolist() for key, value in model.choices.items()},
            "figures": [figure.model_dump() for figure in model.figures],
        }
        saved = {
            "outputs": predict(method, model.state, dataset.view(store, fold.test)),
            "report": report,
            "seconds": time.perf_counter() - store.extraction_seconds - started,
            "used": {str(folder): sorted(parts) for folder, parts in store.used.items()},
        }
        save_state(path, saved)
        shutil.rmtree(scratch / f"fold-{index}", ignore_errors=True)
    used = {Path(folder): set(parts) for folder, parts in saved["used"].items()}
    return FoldOutcome(saved["outputs"], FoldReport(**saved["report"]), saved["seconds"], used)


def fit(
    method: Method,
    dataset: Dataset,
    store: FeatureStore,
    fold: Fold,
    seed: int,
    scratch: Path,
    folds_left: int = 1,
) -> Model:
    model = method.fit(dataset.training_set(store, fold, seed, scratch, folds_left))
    if not isinstance(model, Model):
        raise ParabenchError(f"{method.name}.fit must return a parabench.Model, not a {type(model).__name__}.")
    return model


def predict(method: Method, state: Any, clips: Clips) -> np.ndarray:
    shape = (len(clips), len(clips.task.classes)) if clips.task.classes else (len(clips),)
    outputs = np.asarray(method.predict(state, clips), float) if len(clips) else np.zeros(shape)
    if outputs.shape != shape:
        wanted = "a score per clip and class" if clips.task.classes else "a value per clip"
        raise ParabenchError(f"{method.name}.predict must give {wanted}, shape {shape}, not {outputs.shape}.")
    if not np.isfinite(outputs).all():
        raise ParabenchError(f"{method.name}.predict gave NaN or infinity.")
    return outputs


def _score_on_tuning_splits(
    method: Method, dataset: Dataset, store: FeatureStore, fold: Fold, seed: int, scratch: Path
) -> float:
    """For a method that tunes nothing itself, where there are no test labels to score it on."""
    outputs = []
    for number, split in enumerate(fold.tuning):
        train, dev = fold.train[split.train], fold.train[split.dev]
        clips = [dataset.clips[row] for row in train]
        tuning = Protocol().tuning(clips, fold.name) if len({clip.speaker for clip in clips}) > 1 else ()
        model = fit(method, dataset, store, Fold(fold.name, train, dev, tuning), seed, scratch / f"tuning-{number}")
        outputs.append(predict(method, model.state, dataset.view(store, dev)))
    return dataset.training_set(store, fold, seed, scratch).tuning_score(np.concatenate(outputs))
