"""The SVM that the methods share: standardise, tune C on the tuning splits, calibrate, refit."""

import itertools
import math
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.special import softmax

import parabench as pb
from parabench_methods.learners.cores import single_blas_thread, threads_for
from parabench_methods.learners.examples import Balance, balanced, dev_rows, sample_of
from parabench_methods.learners.kernels import Kernel, expand
from parabench_methods.learners.machines import Solver
from parabench_methods.learners.posteriors import fit_slope, fit_temperature, posteriors
from parabench_methods.learners.scaling import Scaler, fit_scaler, scale
from parabench_methods.learners.solvers import Problem, by_least_squares, pose, solver_for, threads_of
from parabench_methods.learners.targets import target_scale

COSTS = {"linear": (1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1.0), "rbf": (0.1, 1.0, 10.0, 100.0)}
TUNING_ROWS = 2000
"""The most rows on which an exact RBF SVM is fitted while tuning, since its time grows with their square."""
_CALIBRATION_ROWS = 200
_FEW_MACHINES = 21


@dataclass(frozen=True)
class Tuned:
    solver: Solver
    cost: float
    slope: float
    outputs: np.ndarray
    """Out of fold: for each tuning split's dev rows in turn."""
    score: float
    complete: bool = True
    """Whether the score stems from all the rows of all the tuning splits."""

    @property
    def reported_score(self) -> float | None:
        return self.score if self.complete else None


class _Side(NamedTuple):
    rows: np.ndarray
    weights: np.ndarray
    dev: np.ndarray


@dataclass(frozen=True)
class Svm:
    """For classes its outputs are posteriors; for values it is an epsilon-SVR."""

    kernel: Kernel = "linear"
    cost: float | None = None
    balance: Balance = "auto"

    @property
    def costs(self) -> tuple[float, ...]:
        return COSTS[self.kernel] if self.cost is None else (self.cost,)

    def describe(self) -> str:
        kind = "A linear SVM" if self.kernel == "linear" else "An RBF SVM"
        return kind if self.cost is None else f"{kind} with C = {self.cost:g}"

    def tune(
        self, train: pb.TrainingSet, feature_sets: Iterable[np.ndarray], few_machines: bool = False
    ) -> list[Tuned]:
        """The best C for each feature set. Sets are taken one at a time, and fits spread over the cores."""
        rows = len(balanced(train, np.arange(len(train.labels)), self.balance)[0])
        classes = len(train.task.classes)
        # The sets' widths are not known yet, so plan for wide ones.
        solver = solver_for(self.kernel, rows, rows, classes, few_machines)
        sides = [_Side(*balanced(train, split.train, self.balance), split.dev) for split in train.tuning]
        sampled = self.kernel == "rbf" and solver == "libsvm" and any(len(side.rows) > TUNING_ROWS for side in sides)
        if sampled:
            samples = [(sample_of(train, side.rows, TUNING_ROWS), side.dev) for side in sides]
            sides = [_Side(*balanced(train, sample, self.balance), dev) for sample, dev in samples]
        shared = len(sides) > 1 and 2 * len(sides[0].rows) >= len(train.labels)
        threads = threads_of(solver, len(sides[0].rows))

        def jobs() -> Iterator[tuple[Problem, _Side]]:
            for features in feature_sets:
                own_solver = solver_for(self.kernel, rows, features[0].size, classes, few_machines)
                problem, _ = self._problem(train, features, own_solver, shared)
                yield from ((problem, side) for side in sides)

        def out_of_fold(job: tuple[Problem, _Side]) -> tuple[Solver, np.ndarray]:
            problem, side = job
            return problem.solver, problem.out_of_fold(side.rows, side.weights, self.costs, side.dev)

        tuned = []
        with self._single_blas_thread(rows, classes):
            done = pb.thread_map(out_of_fold, jobs(), threads=threads, ahead=1)
            for of_one_set in itertools.batched(done, len(sides), strict=True):
                solvers, decisions = zip(*of_one_set, strict=True)
                best = self._choose(train, solvers[0], np.concatenate(decisions))
                tuned.append(replace(best, complete=not sampled))
        return tuned

    def tune_one(self, train: pb.TrainingSet, features: np.ndarray) -> Tuned:
        """With one feature set and a given C only the slope is left to fit, and the first splits will do."""
        splits = train.tuning
        if self.cost is not None and len(splits) > 2:
            dev_so_far = np.cumsum([len(split.dev) for split in splits])
            splits = splits[: int(np.searchsorted(dev_so_far, _CALIBRATION_ROWS)) + 1]
        machines = math.comb(len(train.task.classes), 2) * len(self.costs)
        [tuned] = self.tune(replace(train, tuning=splits), [features], few_machines=machines <= _FEW_MACHINES)
        return replace(tuned, complete=tuned.complete and len(splits) == len(train.tuning))

    def _choose(self, train: pb.TrainingSet, solver: Solver, decisions: np.ndarray) -> Tuned:
        dev = dev_rows(train)
        weights = balanced(train, dev, "weights" if self.balance == "downsample" else self.balance)[1]
        reading = _reading(train, solver)

        def calibrated(cost: float, values: np.ndarray) -> Tuned:
            slope = 0.0
            if reading["classes"] and by_least_squares(solver):
                slope = fit_temperature(values, train.labels[dev], weights)
            elif reading["classes"]:
                slope = fit_slope(values, train.labels[dev], weights, reading["classes"])
            outputs = _outputs(values, {**reading, "slope": slope})
            return Tuned(solver, cost, slope, outputs, train.tuning_score(outputs))

        candidates = list(map(calibrated, self.costs, np.split(decisions, len(self.costs), axis=1), strict=True))
        return candidates[train.best([candidate.score for candidate in candidates])]

    def refit(self, train: pb.TrainingSet, chosen: Iterable[tuple[np.ndarray, Tuned]]) -> list[dict[str, Any]]:
        """For each (features, what tuning chose), the state that `predict_svm` takes."""
        rows, weights = balanced(train, np.arange(len(train.labels)), self.balance)

        def fit(job: tuple[np.ndarray, Tuned]) -> dict[str, Any]:
            features, tuned = job
            problem, scaler = self._problem(train, features, tuned.solver, shared=False)
            machines = problem.fit(rows, weights, [tuned.cost])
            basis = None if machines.basis is None else problem.features[machines.basis]
            coefficients = machines.coefficients
            if basis is not None and self.kernel == "linear":
                coefficients, basis = basis.T @ coefficients, None
            return {
                **_reading(train, machines.solver),
                "scaler": scaler,
                "basis": basis,
                "coefficients": coefficients,
                "intercepts": machines.intercepts,
                "slope": tuned.slope,
            }

        with self._single_blas_thread(len(rows), len(train.task.classes)):
            return list(pb.thread_map(fit, chosen, threads=threads_for(len(rows)), ahead=1))

    def _problem(
        self, train: pb.TrainingSet, features: np.ndarray, solver: Solver, shared: bool
    ) -> tuple[Problem, Scaler]:
        features = features.reshape(len(features), -1)
        scaler = fit_scaler(features)
        targets = train.labels
        if not train.task.classes:
            mean, deviation = target_scale(targets)
            targets = (targets - mean) / deviation
        return pose(solver, scale(scaler, features), targets, len(train.task.classes), self.kernel, shared), scaler

    def _single_blas_thread(self, rows: int, classes: int) -> AbstractContextManager:
        # If even the narrowest features go to libsvm, no solver will call on scipy.
        return single_blas_thread(with_scipy=solver_for(self.kernel, rows, 1, classes) != "libsvm")


def predict_svm(state: dict[str, Any], features: np.ndarray) -> np.ndarray:
    # In double precision, so that a clip's output does not depend on where in the batch it lies.
    scaled = scale(state["scaler"], features.reshape(len(features), -1)).astype(float)
    with single_blas_thread(with_scipy=False):
        if state["basis"] is None:
            sums = scaled @ state["coefficients"]
        else:
            sums = expand("rbf", scaled, state["basis"].astype(float), state["coefficients"])
    return _outputs(sums + state["intercepts"], state)


def _reading(train: pb.TrainingSet, solver: Solver) -> dict[str, Any]:
    """What `_outputs` needs to read decision values, but for the slope."""
    return {"solver": solver, "classes": len(train.task.classes), "target": target_scale(train.labels)}


def _outputs(decisions: np.ndarray, state: dict[str, Any]) -> np.ndarray:
    if not state["classes"]:
        mean, deviation = state["target"]
        return mean + deviation * decisions[:, 0]
    if by_least_squares(state["solver"]):
        return softmax(state["slope"] * decisions, axis=1)
    return posteriors(decisions, state["slope"], state["classes"])
