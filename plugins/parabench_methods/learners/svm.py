"""The SVM that the methods share: standardise, tune C on the tuning splits, calibrate, refit."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

import parabench as pb
from parabench_methods.learners.cores import single_blas_thread, threads_for
from parabench_methods.learners.examples import Balance, balanced, dev_rows
from parabench_methods.learners.posteriors import fit_slope, posteriors
from parabench_methods.learners.scaling import fit_scaler, scale

if TYPE_CHECKING:
    from parabench_methods.learners.solvers import Problem

Kernel = Literal["linear", "rbf"]
COSTS = {"linear": (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0), "rbf": (0.1, 1.0, 10.0, 100.0)}
_CALIBRATION_ROWS = 200


@dataclass(frozen=True)
class Tuned:
    cost: float
    slope: float
    outputs: np.ndarray
    """Out of fold: for each tuning split's dev rows in turn."""
    score: float
    on_all_splits: bool = True

    @property
    def reported_score(self) -> float | None:
        return self.score if self.on_all_splits else None


@dataclass(frozen=True)
class Svm:
    """One against one for classes, with posteriors as output; epsilon-SVR for values."""

    kernel: Kernel = "linear"
    cost: float | None = None
    balance: Balance = "auto"

    @property
    def costs(self) -> tuple[float, ...]:
        return COSTS[self.kernel] if self.cost is None else (self.cost,)

    def tune(self, train: pb.TrainingSet, feature_sets: Iterable[np.ndarray]) -> list[Tuned]:
        """The best C for each feature set. Sets are taken one at a time, and fits spread over the cores."""
        sides = [(*balanced(train, split.train, self.balance), split.dev) for split in train.tuning]
        shared = len(sides) > 1 and 2 * len(sides[0][0]) >= len(train.labels)

        def jobs() -> Iterator[tuple]:
            for features in feature_sets:
                problem = self._problem(train, features, shared)[0]
                yield from ((problem, *side) for side in sides)

        def out_of_fold(job: tuple) -> np.ndarray:
            problem, rows, weights, dev = job
            return problem.decide(problem.fit(rows, weights, self.costs), dev)

        tuned = []
        with single_blas_thread():
            done = pb.thread_map(out_of_fold, jobs(), threads=threads_for(len(sides[0][0])), ahead=1)
            while decisions := list(itertools.islice(done, len(sides))):
                tuned.append(self._choose(train, np.concatenate(decisions)))
        return tuned

    def tune_one(self, train: pb.TrainingSet, features: np.ndarray) -> Tuned:
        """With one feature set and a given C only the slope is left to fit, and the first splits will do."""
        rows = np.cumsum([len(split.dev) for split in train.tuning])
        count = len(rows) if self.cost is None or len(rows) <= 2 else int(np.searchsorted(rows, _CALIBRATION_ROWS)) + 1
        [tuned] = self.tune(replace(train, tuning=train.tuning[:count]), [features])
        return replace(tuned, on_all_splits=count >= len(rows))

    def _choose(self, train: pb.TrainingSet, decisions: np.ndarray) -> Tuned:
        classes, dev = len(train.task.classes), dev_rows(train)
        weights = balanced(train, dev, "weights" if self.balance == "downsample" else self.balance)[1]
        candidates = []
        for cost, values in zip(self.costs, np.split(decisions, len(self.costs), axis=1), strict=True):
            slope = fit_slope(values, train.labels[dev], weights, classes) if classes else 0.0
            outputs = _outputs(values, {"classes": classes, "slope": slope, "target": _target_scale(train)})
            candidates.append(Tuned(cost, slope, outputs, train.tuning_score(outputs)))
        return candidates[train.best([candidate.score for candidate in candidates])]

    def refit(self, train: pb.TrainingSet, chosen: Iterable[tuple[np.ndarray, Tuned]]) -> list[dict[str, Any]]:
        """For each (features, what tuning chose), the state that `predict_svm` takes."""
        rows, weights = balanced(train, np.arange(len(train.labels)), self.balance)

        def fit(job: tuple[np.ndarray, Tuned]) -> dict[str, Any]:
            features, tuned = job
            problem, scaler = self._problem(train, features, shared=False)
            machines = problem.fit(rows, weights, [tuned.cost])
            basis = None if machines.basis is None else problem.features[machines.basis]
            coefficients = machines.coefficients
            if basis is not None and self.kernel == "linear":
                coefficients, basis = basis.T @ coefficients, None
            return {
                "solver": machines.solver,
                "scaler": scaler,
                "basis": basis,
                "coefficients": coefficients,
                "intercepts": machines.intercepts,
                "classes": problem.classes,
                "slope": tuned.slope,
                "target": _target_scale(train),
            }

        with single_blas_thread():
            return list(pb.thread_map(fit, chosen, threads=threads_for(len(rows)), ahead=1))

    def _problem(self, train: pb.TrainingSet, features: np.ndarray, shared: bool) -> tuple[Problem, dict]:
        from parabench_methods.learners.solvers import Problem

        features = features.reshape(len(features), -1)
        scaler, classes, (centre, spread) = fit_scaler(features), len(train.task.classes), _target_scale(train)
        targets = train.labels if classes else (train.labels - centre) / spread
        return Problem(scale(scaler, features), targets, classes, self.kernel, shared), scaler


def predict_svm(state: dict[str, Any], features: np.ndarray) -> np.ndarray:
    # In double precision, so that a clip's output does not depend on where in the batch it lies.
    scaled = scale(state["scaler"], features.reshape(len(features), -1)).astype(float)
    if state["basis"] is None:
        return _outputs(scaled @ state["coefficients"] + state["intercepts"], state)
    from parabench_methods.learners.solvers import expand

    sums = expand("rbf", scaled, state["basis"].astype(float), state["coefficients"])
    return _outputs(sums + state["intercepts"], state)


def _outputs(decisions: np.ndarray, state: dict[str, Any]) -> np.ndarray:
    if state["classes"]:
        return posteriors(decisions, state["slope"], state["classes"])
    return state["target"][0] + state["target"][1] * decisions[:, 0]


def _target_scale(train: pb.TrainingSet) -> tuple[float, float]:
    return float(train.labels.mean()), float(train.labels.std()) or 1.0
