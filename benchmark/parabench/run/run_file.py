"""A TOML file that lists runs."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from parabench.contracts.component import Record
from parabench.corpus.task_lookup import task_path
from parabench.plugins.registry import load_plugin
from parabench.run.batch import Batch, Job, cross, run_jobs
from parabench.util.errors import ParabenchError, listing, unknown_name

LARGEST_FILE_BYTES = 10 << 20

type OneOrMore[T] = Annotated[
    list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value]), Field(min_length=1)
]


class Runs(Record):
    """One `[[run]]` table: each of its methods on each of its tasks, with each of its seeds."""

    task: OneOrMore[str]
    method: OneOrMore[str]
    seed: OneOrMore[int] = [0]
    data: Path | None = None
    target: str | None = None
    options: dict[str, Any] = Field({}, alias="set")
    task_options: dict[str, Any] = Field({}, alias="task-set")
    train_on: OneOrMore[str] = Field([], alias="train-on")
    pairs: bool = False
    """Also train on each of the tasks and test on each other one."""

    @model_validator(mode="after")
    def _pairs_need_whole_corpora(self) -> Self:
        if self.pairs and (self.train_on or self.data or self.task_options or len(self.task) < 2):
            raise ValueError(
                "pairs needs two or more tasks, and no train-on, data or task-set. "
                "Put each corpus's folder and options in a corpus file"
            )
        return self

    def jobs(self, folder: Path) -> list[Job]:
        task_options = self.task_options | ({"target": self.target} if self.target else {})
        data = folder / self.data.expanduser() if self.data else None
        tasks, train_on = ([task_path(name, folder) or name for name in names] for names in (self.task, self.train_on))
        jobs = cross(tasks, self.method, data, task_options, self.options, self.seed)
        across = [replace(job, train_on=[other]) for job in jobs for other in tasks if other != job.task]
        if self.pairs:
            return jobs + [replace(job, target=self.target) for job in across]
        return [replace(job, train_on=train_on, target=self.target) for job in jobs]


class Plan(Record):
    run: OneOrMore[Runs]
    plugins: list[Path] = []
    out: Path = Path("results")
    device: str = "auto"
    precision: str = "auto"
    scheduler: str | None = None


def run_file(path: str | Path, **overrides: Any) -> Batch:
    """Do the runs that a TOML file lists. `out`, `device`, `precision` and `scheduler` override the file's."""
    plan, folder = _read(Path(path)), Path(path).parent
    for plugin in plan.plugins:
        load_plugin(folder / plugin.expanduser())
    settings = plan.model_dump(exclude={"run", "plugins"})
    settings["out"] = folder / plan.out.expanduser()
    return run_jobs([job for runs in plan.run for job in runs.jobs(folder)], **settings | overrides)


def _read(path: Path) -> Plan:
    try:
        if path.stat().st_size > LARGEST_FILE_BYTES:
            raise ParabenchError(
                f"{path} is larger than the limit of {LARGEST_FILE_BYTES >> 20} MB for a list of runs."
            )
        return Plan.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise ParabenchError(f"{path} is not a valid list of runs:{listing(map(_explain, error.errors()))}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise ParabenchError(f"{path} is not a readable TOML file: {getattr(error, 'strerror', error)}") from None


def _explain(problem: Mapping[str, Any]) -> str:
    keys, table, place = problem["loc"], Plan.model_fields, ""
    if keys[0] == "run" and len(keys) > 2:
        keys, table, place = keys[2:], Runs.model_fields, f"[[run]] number {keys[1] + 1}: "
    if problem["type"] == "value_error" and keys[0] == "run":
        return f"[[run]] number {keys[-1] + 1}: {problem['msg'].removeprefix('Value error, ')}."
    if problem["type"] == "extra_forbidden":
        return f"{place}{unknown_name('key', keys[0], (field.alias or name for name, field in table.items()))}"
    return f"{place}{keys[0]}: {problem['msg']}"
