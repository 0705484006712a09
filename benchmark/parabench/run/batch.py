"""Several runs in one go. They share corpora and feature passes, and a failure stops only its own run."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from parabench.compute.executors import Executor, connect
from parabench.compute.runtime import Runtime
from parabench.contracts.extractor import Extractor
from parabench.contracts.method import Method
from parabench.contracts.task import Task
from parabench.corpus.cross_corpus import CorpusChoice, as_tasks, load_for_run, training_choices
from parabench.corpus.task_lookup import TaskLike, find_task, resolve_task
from parabench.features.store import FeatureStore
from parabench.plugins.loading import describe_fault
from parabench.results.result import Result
from parabench.run.experiment import Experiment
from parabench.run.harness import detect_runtime, finished_result, run_experiment
from parabench.run.method_lookup import MethodLike, find_method, resolve_method
from parabench.util.errors import ParabenchError, unknown_name
from parabench.util.terminal import say


class Failure(NamedTuple):
    task: str
    method: str
    reason: str


@dataclass
class Batch:
    """What came of several runs. `results` includes those that were already done."""

    results: list[Result] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)


@dataclass(frozen=True)
class Job:
    task: TaskLike
    method: MethodLike
    data: Path | None
    task_options: Mapping[str, Any]
    options: Mapping[str, Any]
    seed: int
    train_on: Sequence[TaskLike] = ()
    target: str | None = None
    """For those of `train_on` that need one."""


def run_many(
    tasks: Iterable[TaskLike],
    methods: Iterable[MethodLike],
    *,
    train_on: TaskLike | Sequence[TaskLike] = (),
    data: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
    out: str | Path = "results",
    seed: int | Sequence[int] = 0,
    device: str = "auto",
    precision: str = "auto",
    scheduler: str | None = None,
) -> Batch:
    """Run each method on each task, with each seed. An option goes to those methods, or tasks, that have it."""
    task_options = {**(task_options or {}), **({"target": target} if target else {})}
    seeds = seed if isinstance(seed, Sequence) else [seed]
    jobs = cross(tasks, methods, Path(data) if data else None, task_options, options or {}, seeds)
    jobs = [replace(job, train_on=as_tasks(train_on), target=target) for job in jobs]
    return run_jobs(jobs, out=out, device=device, precision=precision, scheduler=scheduler)


def cross(
    tasks: Iterable[TaskLike],
    methods: Iterable[MethodLike],
    data: Path | None,
    task_options: Mapping[str, Any],
    options: Mapping[str, Any],
    seeds: Sequence[int],
) -> list[Job]:
    with_options = _deal_options("method", methods, options)
    return [
        Job(task, method, data, of_task, of_method, seed)
        for task, of_task in _deal_options("task", tasks, task_options)
        for method, of_method in with_options
        for seed in seeds
    ]


def _deal_options(kind: str, given: Iterable[Any], options: Mapping[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
    if isinstance(given, str | Path | Task | Method):
        raise ParabenchError(f"Give the {kind}s as a list, such as [{given!r}].")
    dealt, known = [], set()
    for each in given:
        fields = set(options)
        # One that cannot be found fails by itself, later.
        with suppress(ParabenchError):
            component, _ = resolve_task(each) if kind == "task" else resolve_method(each)
            fields = set(component.model_fields)
        dealt.append((each, {key: value for key, value in options.items() if key in fields}))
        known |= fields
    for key in options.keys() - known:
        raise unknown_name(f"{kind} option", key, known)
    return dealt


def run_jobs(
    jobs: Sequence[Job],
    *,
    out: str | Path = "results",
    device: str = "auto",
    precision: str = "auto",
    scheduler: str | None = None,
) -> Batch:
    with connect(scheduler) as executor:
        runner = _Runner(Path(out), executor, detect_runtime(executor, device, precision), len(jobs))
        for corpora, members in runner.by_corpora(jobs):
            runner.run_corpora(corpora, members)
    return runner.batch


type _Corpora = tuple[CorpusChoice, list[CorpusChoice]]
"""The corpus that is tested on, and any others that are trained on."""
type _Members = list[tuple[Job, Method]]


@dataclass
class _Runner:
    out: Path
    executor: Executor
    runtime: Runtime
    total: int
    batch: Batch = field(default_factory=Batch)

    def by_corpora(self, jobs: Sequence[Job]) -> list[tuple[_Corpora, _Members]]:
        """Wrong names and options come to light here, before any long work."""
        groups: list[tuple[_Corpora, _Members]] = []
        for job in jobs:
            with self.noting_failure(job):
                tested = CorpusChoice(find_task(job.task, options=job.task_options), job.data)
                corpora = (tested, training_choices(job.train_on, job.target))
                member = (job, find_method(job.method, job.options))
                if same := [members for other, members in groups if other == corpora]:
                    same[0].append(member)
                else:
                    groups.append((corpora, [member]))
        return groups

    def run_corpora(self, corpora: _Corpora, members: _Members) -> None:
        planned: list[tuple[Job, Experiment]] = []
        needed: list[Extractor] = []
        with self.noting_failure(*(job for job, _ in members)):
            started = time.perf_counter()
            dataset = load_for_run(*corpora)
            store, loading = FeatureStore(dataset.sources, self.runtime), time.perf_counter() - started
            for job, method in members:
                with self.noting_failure(job):
                    experiment = Experiment(dataset, method, store, job.seed)
                    if not (experiment.method.reads_frames or finished_result(experiment, self.out)):
                        needed += experiment.method.extractors()
                    planned.append((job, experiment))
        for job, experiment in planned:
            number = len(self.batch.results) + len(self.batch.failures) + 1
            trained = f", trained on {' and '.join(dataset.trained_on)}" if dataset.trained_on else ""
            say(f"[{number}/{self.total}] {experiment.method.name} on {dataset.name}{trained}")
            with self.noting_failure(job):
                self.batch.results.append(run_experiment(experiment, self.out, self.executor, loading, needed))

    @contextmanager
    def noting_failure(self, *jobs: Job) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            reason = describe_fault(error)
            failures = [Failure(_name(job.task), _name(job.method), reason) for job in jobs]
            self.batch.failures += failures
            say(f"Failed: {', '.join(each.method for each in failures)} on {failures[0].task}: {reason}", "red")


def _name(given: Any) -> str:
    return str(given if isinstance(given, Path) else getattr(given, "name", given))
