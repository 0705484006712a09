"""A TOML file that lists runs."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from parabench.contracts.component import Record
from parabench.plugins.registry import load_plugin
from parabench.readers.table_task import is_table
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

    def jobs(self, folder: Path) -> list[Job]:
        task_options = self.task_options | ({"target": self.target} if self.target else {})
        data = folder / self.data.expanduser() if self.data else None
        tasks = [folder / Path(name).expanduser() if is_table(name) else name for name in self.task]
        return cross(tasks, self.method, data, task_options, self.options, self.seed)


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
    if problem["type"] == "extra_forbidden":
        return f"{place}{unknown_name('key', keys[0], (field.alias or name for name, field in table.items()))}"
    return f"{place}{keys[0]}: {problem['msg']}"
