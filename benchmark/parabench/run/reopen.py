"""A run's `inputs.json`, from which the run can be set up again. It holds local paths, and is never published."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError

from parabench.compute.runtime import Runtime
from parabench.contracts.component import Record
from parabench.contracts.options import options_of
from parabench.corpus.cross_corpus import CorpusChoice, load_for_run
from parabench.corpus.dataset import Dataset
from parabench.corpus.task_lookup import find_task
from parabench.features.store import FeatureStore
from parabench.plugins.registry import registry
from parabench.results.result import load_result
from parabench.run.experiment import Experiment
from parabench.run.method_lookup import rebuild
from parabench.util.errors import ParabenchError
from parabench.util.files import atomic_write, checksum

INPUTS = "inputs.json"


class _Corpus(Record):
    task: str
    options: dict[str, Any]
    data: Path | None

    @classmethod
    def of(cls, dataset: Dataset) -> _Corpus:
        data = dataset.data.expanduser().resolve() if dataset.data else None
        return cls(task=dataset.task.lookup_name(), options=options_of(dataset.task, only_chosen=True), data=data)

    def choice(self) -> CorpusChoice:
        return CorpusChoice(find_task(self.task, options=self.options), self.data)


class _Inputs(Record):
    tested: _Corpus
    train_on: list[_Corpus]
    options: dict[str, Any]
    """The method's options, as far as they were given."""
    plugin_files: list[Path]
    checksums: dict[str, str]
    """Of the tables in the run's folder."""


def record_inputs(experiment: Experiment, folder: Path) -> None:
    inputs = _Inputs(
        tested=_Corpus.of(experiment.dataset),
        train_on=[_Corpus.of(corpus) for corpus in experiment.dataset.training_corpora],
        options=options_of(experiment.requested, only_chosen=True),
        plugin_files=sorted({entry.file for entry in experiment.plugins() if entry.file}),
        checksums={name: checksum(folder / name) for name in ("predictions.csv", "outputs.csv")},
    )
    if inputs != _read(folder):
        with atomic_write(folder / INPUTS) as file:
            file.write(inputs.model_dump_json(indent=2).encode())


def files_are_whole(folder: Path) -> bool:
    """Whether the run's tables are still as it wrote them."""
    inputs = _read(folder)
    if inputs is None:
        return False
    return all((folder / name).is_file() and checksum(folder / name) == due for name, due in inputs.checksums.items())


def reopen(run: str | Path, *, data: str | Path | None = None, device: str = "auto") -> Experiment:
    """Set a finished run up again: its `dataset`, `method`, feature `store` and `seed`.

    `data` is the corpus's folder, if it has moved.
    """
    result = load_result(run)
    folder = Path(run) if Path(run).is_dir() else Path(run).parent
    inputs = _read(folder)
    if inputs is None:
        raise ParabenchError(
            f"This needs the run's method and audio, and {folder} has no {INPUTS} to say where they are. Only the "
            f"folder that `parabench run` writes has one. Make it with: {result.provenance.command}"
        )
    loaded = {entry.file for named in registry().entries.values() for entry in named.values()}
    # A run's folder may come from someone else, so it never makes code load.
    missing = [f"--plugin {file}" for file in inputs.plugin_files if file not in loaded]
    try:
        method = rebuild(result.method, result.provenance.options, inputs.options)
        tested = inputs.tested.model_copy(update={"data": Path(data)} if data else {})
        dataset = load_for_run(tested.choice(), [corpus.choice() for corpus in inputs.train_on])
    except ParabenchError as error:
        advice = f" The run used {' '.join(missing)}: give that again." if missing else ""
        raise ParabenchError(f"The run in {folder} cannot be set up again. {error}{advice}") from None
    if dataset.fingerprint != result.fingerprint:
        raise ParabenchError(f"The clips or labels of {dataset.name} have changed since the run in {folder}.")
    runtime = Runtime.detect(device, result.provenance.precision or "auto")
    runtime.revisions.update(result.provenance.models)
    return Experiment(dataset, method, FeatureStore(dataset.sources, runtime), result.provenance.seed or 0)


def _read(folder: Path) -> _Inputs | None:
    try:
        return _Inputs.model_validate_json((folder / INPUTS).read_bytes())
    except OSError, ValidationError:
        return None
