"""Turn what users pass as a task into a configured one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parabench.contracts.task import Task
from parabench.corpus.corpus_file import read_corpus_file
from parabench.plugins.lookup import resolve
from parabench.plugins.registry import registry
from parabench.readers.table_task import TableTask
from parabench.util.errors import ParabenchError

type TaskLike = str | Path | Task | type[Task]


def find_task(task: TaskLike, target: str | None = None, options: Mapping[str, Any] | None = None) -> Task:
    kind, own_options = resolve_task(task)
    chosen = {**own_options, **(options or {}), **({"target": target} if target else {})}
    of_own_corpus = (chosen.keys() & TableTask.model_fields.keys()) - kind.model_fields.keys()
    if of_own_corpus and isinstance(task, str) and Path(task).is_dir():
        raise ParabenchError(
            f"'{task}' is a registered task, which has no option {min(of_own_corpus)}. "
            f"For the folder of that name, write ./{task}."
        )
    return kind(**chosen)


def resolve_task(task: TaskLike) -> tuple[type[Task], dict[str, Any]]:
    """The class that `task` stands for, and the options that it brings along."""
    if not isinstance(task, str | Path):
        return resolve("task", task)
    path = task_path(task)
    if path is None:
        return resolve("task", str(task))
    if path.suffix.lower() != ".toml":
        return TableTask, {"table": path}
    source, options = read_corpus_file(path)
    if table := task_path(source, path.parent):
        return TableTask, options | {"table": table}
    if source not in registry().all("task"):
        raise ParabenchError(f"{path}: its source is no registered task, and there is no {path.parent / source}.")
    return registry().find("task", source), options


def task_path(name: str | Path, start: Path = Path()) -> Path | None:
    """The user's own file or folder that `name` stands for, seen from `start`. None for the name of a task."""
    path = start / Path(name).expanduser()
    if str(name) in registry().all("task") and not (isinstance(name, Path) and path.is_dir()):
        return None
    written_as_path = isinstance(name, Path) or any(mark in name for mark in "/\\.")
    return path if written_as_path or path.exists() else None
