"""Run one method on one task."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from parabench.compute.executors import Executor, connect
from parabench.compute.runtime import Runtime
from parabench.contracts.extractor import Extractor
from parabench.corpus.cross_corpus import CorpusChoice, load_for_run, training_choices
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.features.store import FeatureStore
from parabench.plugins.lookup import ExtractorLike
from parabench.results.result import Result, load_result
from parabench.results.scoring import write_result
from parabench.run.experiment import Experiment
from parabench.run.fitting import FoldOutcome, run_fold
from parabench.run.method_lookup import MethodLike, find_method
from parabench.run.reopen import files_are_whole, record_inputs
from parabench.run.run_result import result_of
from parabench.run.shortcut_baseline import shortcut_baseline
from parabench.util.errors import ParabenchError
from parabench.util.terminal import progress, say


def run(
    task: TaskLike,
    method: MethodLike,
    *,
    train_on: TaskLike | Sequence[TaskLike] = (),
    extractor: ExtractorLike | None = None,
    data: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
    out: str | Path = "results",
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    scheduler: str | None = None,
) -> Result:
    """Do what `parabench run` does. If `out` already holds this very run, return that.

    `method` may be a scikit-learn estimator. `extractor` is short for the option of that name.
    With `train_on`, the method learns from those tasks and is tested on all of `task`.
    """
    options = {**(options or {}), **({"extractor": extractor} if extractor else {})}
    chosen_task, chosen_method = find_task(task, target, task_options), find_method(method, options)
    others = training_choices(train_on, target)
    with connect(scheduler) as executor:
        runtime = detect_runtime(executor, device, precision)
        started = time.perf_counter()
        dataset = load_for_run(CorpusChoice(chosen_task, Path(data) if data else None), others)
        experiment = Experiment(dataset, chosen_method, FeatureStore(dataset.sources, runtime), seed)
        return run_experiment(experiment, Path(out), executor, loading_seconds=time.perf_counter() - started)


def detect_runtime(executor: Executor, device: str, precision: str) -> Runtime:
    """The runtime of the machine that will do the work."""
    if executor.remote:
        say("Waiting for a worker...")
    [(_, runtime)] = executor.run(Runtime.detect, [(device, precision)])
    return runtime


def finished_result(experiment: Experiment, out: Path) -> Result | None:
    """The result of this very run, if `out` holds it whole."""
    folder = experiment.folder(out)
    try:
        return load_result(folder) if files_are_whole(folder) else None
    except ParabenchError:
        return None


def run_experiment(
    experiment: Experiment,
    out: Path,
    executor: Executor,
    loading_seconds: float = 0.0,
    upcoming: Sequence[Extractor] = (),
) -> Result:
    """`upcoming` are the extractors of later runs. Those that can share a pass with this run do."""
    out.mkdir(parents=True, exist_ok=True)
    store, dataset = experiment.store, experiment.dataset
    with experiment.scratch() as scratch:
        if result := finished_result(experiment, out):
            say(f"{experiment.method.name} on {dataset.name} is already done, with these very settings.")
            # The corpus may have moved since. A folder that is read-only keeps the old place.
            with suppress(OSError):
                record_inputs(experiment, experiment.folder(out))
            return result
        extracted_before = store.extraction_seconds
        store.used.clear()
        _extract(experiment, executor, upcoming)
        outcomes = _run_folds(experiment, executor, scratch)
        seconds = {
            "loading": loading_seconds,
            "extraction": store.extraction_seconds - extracted_before,
            "learning": sum(outcome.seconds for outcome in outcomes),
        }
        outputs = np.concatenate([outcome.outputs for outcome in outcomes])
        result = result_of(experiment, outcomes, outputs, seconds)
        result = result.model_copy(update={"shortcut": shortcut_baseline(dataset, store, result, executor)})
        result = write_result(result, dataset, outputs, out)
        record_inputs(experiment, experiment.folder(out))
        return result


def _extract(experiment: Experiment, executor: Executor, upcoming: Sequence[Extractor]) -> None:
    store, method = experiment.store, experiment.method
    own = [] if method.reads_frames else method.extractors()
    folders = {store.folder(extractor) for extractor in own}
    if sharers := [other for other in upcoming if other not in own and store.folder(other) in folders]:
        # A fault in another run's part must not fail this run. It recurs when that run's turn comes.
        with suppress(Exception):
            store.prepare([*own, *sharers], executor)
    store.prepare_for(method, executor)


def _run_folds(experiment: Experiment, executor: Executor, scratch: Path) -> list[FoldOutcome]:
    method, dataset = experiment.method, experiment.dataset
    if dataset.repeats > 1:
        say(
            f"The score is the mean over {dataset.repeats} deals of the speakers into folds. "
            "For a quick look, --task-set repeats=1 takes one.",
            "dim",
        )
    count, outcomes = len(dataset.folds), {}
    jobs = [(method, dataset, experiment.store, index, experiment.seed, scratch) for index in range(count)]
    with progress(f"{method.name} on {dataset.name}", count) as advance:
        for index, outcome in executor.run(run_fold, jobs):
            outcomes[index] = outcome
            advance(1)
    return [outcomes[index] for index in range(count)]
