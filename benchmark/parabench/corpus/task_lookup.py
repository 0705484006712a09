"""Turn what users pass as a task into a configured one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parabench.contracts.task import Task
from parabench.plugins.lookup import resolve
from parabench.plugins.registry import registry
from parabench.readers.table_task import TableTask, is_table

type TaskLike = str | Path | Task | type[Task]


def find_task(task: TaskLike, target: str | None = None, options: Mapping[str, Any] | None = None) -> Task:
    kind, own_options = resolve_task(task)
    return kind(**{**own_options, **(options or {}), **({"target": target} if target else {})})


def resolve_task(task: TaskLike) -> tuple[type[Task], dict[str, Any]]:
    """The class that `task` stands for, and the options that it brings along."""
    if not isinstance(task, str | Path):
        return resolve("task", task)
    return (TableTask, {"table": Path(task)}) if is_table(task) else resolve("task", str(task))


def task_path(name: str | Path, start: Path = Path()) -> Path | None:
    """The user's own file or folder that `name` stands for, seen from `start`. None for the name of a task."""
    path = start / Path(name).expanduser()
    if isinstance(name, str) and name in registry().all("task"):
        return None
    written_as_path = isinstance(name, Path) or any(mark in name for mark in "/\\.")
    return path if written_as_path or path.is_dir() else None
