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
    chosen = {**(options or {}), **({"target": target} if target else {})}
    kind, own_options = resolve_task(Path(task) if isinstance(task, str) and _means_folder(task, chosen) else task)
    return kind(**own_options | chosen)


def resolve_task(task: TaskLike) -> tuple[type[Task], dict[str, Any]]:
    """The class that `task` stands for, and the options that it brings along."""
    if not isinstance(task, str | Path):
        return resolve("task", task)
    path = task_path(task)
    if path is None:
        return resolve("task", str(task))
    return _from_corpus_file(path) if path.suffix.lower() == ".toml" else (TableTask, {"table": path})


def _from_corpus_file(path: Path) -> tuple[type[Task], dict[str, Any]]:
    source, options, rest = read_corpus_file(path)
    folder = path.parent
    table = folder / source if _means_folder(source, options, folder) else task_path(source, folder)
    if table:
        # For an own corpus this is an option, which the command line can override.
        credit = dict(rest.credit)
        options |= {"restricted": credit.pop("restricted")} if "restricted" in credit else {}
        return TableTask, options | {"table": table, "corpus_file": rest.model_copy(update={"credit": credit})}
    if source not in registry().all("task"):
        raise ParabenchError(f"{path}: its source is no registered task, and there is no {folder / source}.")
    kind = registry().find("task", source)
    for key, value in kind(**options).chosen_options().items():
        if isinstance(value, Path) and (folder / value).exists():
            options[key] = (folder / value).absolute()
    return kind, options | {"corpus_file": rest}


def _means_folder(name: str, options: Mapping[str, Any], start: Path = Path()) -> bool:
    """A task's name stands for the folder of that name if the options are those of an own corpus."""
    task = registry().all("task").get(name)
    if task is None or not (start / name).is_dir():
        return False
    return any(key in options and key not in task.model_fields for key in ("target", "pattern"))


def task_path(name: str | Path, start: Path = Path()) -> Path | None:
    """The user's own file or folder that `name` stands for, seen from `start`. None for the name of a task."""
    path = start / Path(name).expanduser()
    if str(name) in registry().all("task") and not (isinstance(name, Path) and path.is_dir()):
        return None
    written_as_path = isinstance(name, Path) or any(mark in name for mark in "/\\.")
    return path if written_as_path or path.exists() else None
