"""One method on one dataset with one seed: all that decides a run's predictions."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

lazy from filelock import FileLock, Timeout

from parabench.contracts.method import Method
from parabench.contracts.run_key import code_key
from parabench.corpus.dataset import Dataset
from parabench.features.store import FeatureStore
from parabench.plugins.registry import Entry, registry
from parabench.results.scoring import result_folder
from parabench.util.errors import ParabenchError
from parabench.util.files import digest
from parabench.util.locations import cache_root, writable
from parabench.util.terminal import say


@dataclass
class Experiment:
    dataset: Dataset
    requested: Method
    store: FeatureStore
    seed: int

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise ParabenchError(f"The seed must be between 0 and {2**32 - 1}, not {self.seed}.")
        self.recommended = self.dataset.task.recommended.get(self.requested.name, {})
        self.method = self.requested.with_defaults(self.recommended)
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
            [code_key(self.method, type(dataset.metric)), self.revisions, self.seed, runtime.precision, runtime.on_gpu],
        )[:12]

    def plugins(self) -> list[Entry]:
        """Where the tasks, the method, its extractors and the metric come from, as far as they are registered."""
        tasks = [corpus.task for corpus in (self.dataset, *self.dataset.training_corpora)]
        return registry().entries_of(*tasks, self.method, *self.method.extractors(), self.dataset.metric)

    def folder(self, out: Path) -> Path:
        return result_folder(out, self.dataset.name, self.method.name, self.run_id)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """The run's folder for checkpoints, held by one process at a time and removed on success."""
        folder = writable(cache_root() / "runs") / self.run_id
        lock = FileLock(folder.with_suffix(".lock"))
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            say("Another process is doing this very run. Waiting for it...")
            held = lock.acquire()
        with held:
            yield folder
            shutil.rmtree(folder, ignore_errors=True)
