"""Run one method on one task."""

import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
lazy from filelock import FileLock, Timeout

from parabench.compute.executors import Executor, connect
from parabench.compute.runtime import Runtime
from parabench.compute.versions import versions
from parabench.contracts.extractor import Extractor
from parabench.contracts.identity import identity
from parabench.contracts.method import Method
from parabench.contracts.options import flags, option_words, options_of
from parabench.corpus.dataset import Dataset, load_dataset
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.features.store import FeatureStore
from parabench.plugins.lookup import ExtractorLike
from parabench.plugins.registry import registry
from parabench.results.provenance import command_line, now
from parabench.results.result import Provenance, Result, load_result
from parabench.results.scoring import result_folder, score_outputs, write_result
from parabench.run.fitting import FoldOutcome, run_fold
from parabench.run.method_lookup import MethodLike, find_method
from parabench.util.errors import ParabenchError
from parabench.util.files import digest
from parabench.util.locations import cache_root
from parabench.util.terminal import progress, say


def run(
    task: TaskLike,
    method: MethodLike,
    *,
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
    """
    options = {**(options or {}), **({"extractor": extractor} if extractor else {})}
    chosen_task, chosen_method = find_task(task, target, task_options), find_method(method, options)
    with connect(scheduler) as executor:
        runtime = detect_runtime(executor, device, precision)
        started = time.perf_counter()
        dataset = load_dataset(chosen_task, Path(data) if data else None)
        experiment = Experiment(dataset, chosen_method, FeatureStore(dataset.sources, runtime), seed)
        return experiment.run(Path(out), executor, loading_seconds=time.perf_counter() - started)


def detect_runtime(executor: Executor, device: str, precision: str) -> Runtime:
    """The runtime of the machine that will do the work."""
    if executor.remote:
        say("Waiting for a worker...")
    [(_, runtime)] = executor.run(Runtime.detect, [(device, precision)])
    return runtime


@dataclass
class Experiment:
    dataset: Dataset
    requested: Method
    store: FeatureStore
    seed: int

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise ParabenchError(f"The seed must be between 0 and {2**32 - 1}, not {self.seed}.")
        self.method = self.requested.with_defaults(self.dataset.task.recommended.get(self.requested.name, {}))
        if self.method.removes_speaker_differences() and not self.dataset.card.labels_vary_within_speaker:
            raise ParabenchError(
                f"In {self.dataset.name} the label belongs to the speaker, so these options of "
                f"{self.method.name}, which remove speaker differences, would remove the label too."
            )

    @cached_property
    def revisions(self) -> dict[str, str]:
        names = [name for component in (self.method, *self.method.extractors()) for name in component.models()]
        return {name: self.store.runtime.checkpoint(name).revision for name in names}

    @cached_property
    def run_id(self) -> str:
        """Covers all that could change a prediction or the result."""
        runtime, dataset = self.store.runtime, self.dataset
        return digest(
            [dataset.name, dataset.secret, dataset.card.model_dump(mode="json")],
            [(c.name, source.key, dict(c.columns)) for source, c in zip(dataset.sources, dataset.clips, strict=True)],
            [identity(component) for component in (self.method, *self.method.extractors())],
            [self.revisions, self.seed, runtime.precision, runtime.on_gpu, versions()],
        )[:12]

    def finished(self, out: Path) -> Result | None:
        folder = result_folder(out, self.dataset.name, self.method.name, self.run_id)
        try:
            return load_result(folder) if (folder / "predictions.csv").exists() else None
        except ParabenchError:
            return None

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """The run's folder for checkpoints, held by one process at a time and removed on success."""
        folder = cache_root() / "runs" / self.run_id
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.with_suffix(".lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            say("Another process is doing this very run. Waiting for it...")
            held = lock.acquire()
        with held:
            yield folder
            shutil.rmtree(folder, ignore_errors=True)

    def run(
        self, out: Path, executor: Executor, loading_seconds: float = 0.0, upcoming: Sequence[Extractor] = ()
    ) -> Result:
        """`upcoming` are the extractors of later runs. Those that can share a pass with this run do."""
        out.mkdir(parents=True, exist_ok=True)
        with self.scratch() as scratch:
            if result := self.finished(out):
                say(f"{self.method.name} on {self.dataset.name} is already done, with these very settings.")
                return result
            extracted_before = self.store.extraction_seconds
            self.store.used.clear()
            self._extract(executor, upcoming)
            outcomes = self._run_folds(executor, scratch)
            seconds = {
                "loading": loading_seconds,
                "extraction": self.store.extraction_seconds - extracted_before,
                "learning": sum(outcome.seconds for outcome in outcomes),
            }
            outputs = np.concatenate([outcome.outputs for outcome in outcomes])
            return write_result(self._result(outputs, outcomes, seconds), self.dataset, outputs, out)

    def _extract(self, executor: Executor, upcoming: Sequence[Extractor]) -> None:
        own = self.method.extractors()
        folders = {self.store.folder(extractor) for extractor in own}
        if sharers := [other for other in upcoming if other not in own and self.store.folder(other) in folders]:
            # A fault in another run's part must not fail this run. It recurs when that run's turn comes.
            with suppress(Exception):
                self.store.prepare([*own, *sharers], executor)
        self.store.prepare_for(self.method, executor)

    def _run_folds(self, executor: Executor, scratch: Path) -> list[FoldOutcome]:
        count, outcomes = len(self.dataset.folds), {}
        jobs = [(self.method, self.dataset, self.store, index, self.seed, scratch) for index in range(count)]
        with progress(f"{self.method.name} on {self.dataset.name}", count) as advance:
            for index, outcome in executor.run(run_fold, jobs):
                outcomes[index] = outcome
                advance(1)
        return [outcomes[index] for index in range(count)]

    def _result(self, outputs: np.ndarray, outcomes: list[FoldOutcome], seconds: dict[str, float]) -> Result:
        started = time.perf_counter()
        fields = score_outputs(self.dataset, outputs, [outcome.report for outcome in outcomes])
        seconds["scoring"] = time.perf_counter() - started
        tuning_scores = [score for outcome in outcomes if (score := outcome.report.tuning_score) is not None]
        used: dict[Path, set[str]] = {}
        for outcome in outcomes:
            for folder, parts in outcome.used.items():
                used.setdefault(folder, set()).update(parts)
        chosen, runtime = options_of(self.requested, only_chosen=True), self.store.runtime
        plugins = registry().entries_of(self.dataset.task, self.method, *self.method.extractors())
        files = dict.fromkeys(entry.package for entry in plugins if entry.file)
        return Result(
            **fields,
            run_id=self.run_id,
            method=self.method.name,
            variant=" ".join(option_words(chosen)),
            method_description=self.method.description(),
            method_url=self.method.url,
            tuning_score=float(np.mean(tuning_scores)) if tuning_scores else None,
            track="whole-test-set" if self.method.uses_whole_test_set() else "clip-by-clip",
            speaker_check="passed" if all(clip.speaker for clip in self.dataset.clips) else "unverifiable",
            provenance=Provenance(
                command=command_line(
                    "run",
                    *(word for file in files for word in ("--plugin", file)),
                    *self.dataset.task.command_words(),
                    *("--method", self.method.name, *flags("--set", chosen)),
                    *("--seed", str(self.seed), "--precision", runtime.precision),
                ),
                created=now(),
                options=options_of(self.method),
                task_options=options_of(self.dataset.task),
                seed=self.seed,
                device=runtime.device,
                precision=runtime.precision,
                hardware=runtime.hardware,
                models=self.revisions,
                versions=versions(entry.package for entry in plugins if not entry.file),
                seconds={stage: round(value, 3) for stage, value in seconds.items()},
                cost_seconds=round(seconds["learning"] + self.store.cost(used), 3),
            ),
        )
