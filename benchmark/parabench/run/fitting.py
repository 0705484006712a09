"""Fit and predict one fold, and keep the outcome so that a killed run resumes after it."""

import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from parabench.contracts.method import Method, Model
from parabench.contracts.method_inputs import Clips
from parabench.contracts.protocols import Fold, Protocol
from parabench.corpus.dataset import Dataset
from parabench.features.store import FeatureStore
from parabench.results.result import FoldReport
from parabench.run.behaviour import check_folds_are_apart, depends_on_company, seeded_generators
from parabench.util.arrays import load_state, save_state
from parabench.util.errors import ParabenchError


@dataclass(frozen=True)
class FoldOutcome:
    outputs: np.ndarray
    report: FoldReport
    seconds: float
    """Of learning, without any extraction that it set off."""
    used: dict[Path, set[str]]
    used_other_clips: bool
    """Whether a prediction was seen to depend on the other test clips."""


def run_fold(
    method: Method, dataset: Dataset, store: FeatureStore, index: int, seed: int, scratch: Path
) -> FoldOutcome:
    path = scratch / f"fold-{index}.npz"
    saved = load_state(path)
    if saved is None:
        saved = _fit_and_test(method, dataset, store, index, seed, scratch)
        save_state(path, saved)
        shutil.rmtree(scratch / f"fold-{index}", ignore_errors=True)
    used = {Path(folder): set(parts) for folder, parts in saved["used"].items()}
    report = FoldReport(**saved["report"])
    return FoldOutcome(saved["outputs"], report, saved["seconds"], used, saved["used_other_clips"])


def _fit_and_test(
    method: Method, dataset: Dataset, store: FeatureStore, index: int, seed: int, scratch: Path
) -> dict[str, Any]:
    fold, checkpoints = dataset.folds[index], scratch / f"fold-{index}"
    started = time.perf_counter() - store.extraction_seconds
    had_torch = "torch" in sys.modules
    model = fit(method, dataset, store, fold, seed, checkpoints, len(dataset.folds) - index)

    def predict_rows(rows: np.ndarray) -> np.ndarray:
        return predict(method, model.state, dataset.view(store, rows))

    def fit_again(number: int) -> np.ndarray:
        with TemporaryDirectory() as folder:
            again = fit(method, dataset, store, dataset.folds[number], seed, Path(folder))
        return predict(method, again.state, dataset.view(store, dataset.folds[number].test))

    outputs, tuning_score = predict_rows(fold.test), model.tuning_score
    # The largest fold of the first deal can answer for all.
    largest = max(range(len(dataset.folds) // dataset.repeats), key=lambda number: len(dataset.folds[number].test))
    used_other_clips = method.uses_whole_test_set() or (
        index == largest and depends_on_company(predict_rows, fold, outputs, store.runtime.precision)
    )
    if tuning_score is None and not dataset.labelled[fold.test].any():
        tuning_score = _score_on_tuning_splits(method, dataset, store, fold, seed, checkpoints)
    seconds = time.perf_counter() - store.extraction_seconds - started
    check_folds_are_apart(method, scratch, index, outputs, fit_again, repeatable=had_torch == ("torch" in sys.modules))
    return {
        "outputs": outputs,
        "report": {
            "name": fold.name,
            "n_clips": len(fold.test),
            "tuning_score": tuning_score,
            "choices": {key: np.asarray(value).tolist() for key, value in model.choices.items()},
            "figures": [figure.model_dump() for figure in model.figures],
        },
        "seconds": seconds,
        "used": {str(folder): sorted(parts) for folder, parts in store.used.items()},
        "used_other_clips": used_other_clips,
    }


def fit(
    method: Method,
    dataset: Dataset,
    store: FeatureStore,
    fold: Fold,
    seed: int,
    scratch: Path,
    folds_left: int = 1,
) -> Model:
    with seeded_generators(seed):
        model = method.fit(dataset.training_set(store, fold, seed, scratch, folds_left))
    if not isinstance(model, Model):
        raise ParabenchError(f"{method.name}.fit must return a parabench.Model, not a {type(model).__name__}.")
    return model


def predict(method: Method, state: Any, clips: Clips) -> np.ndarray:
    shape = (len(clips), len(clips.task.classes)) if clips.task.classes else (len(clips),)
    # A copy, since a method may hand out an array that it goes on using.
    outputs = np.array(method.predict(state, clips), float) if len(clips) else np.zeros(shape)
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
