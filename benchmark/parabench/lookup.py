"""Turn what users pass, names or objects, into configured tasks and methods."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from parabench.method import Method
from parabench.plugins import registry
from parabench.task import Task


def find_task(task: str | Path | Task, target: str | None = None, options: Mapping[str, Any] | None = None) -> Task:
    options = {**(options or {}), **({"target": target} if target else {})}
    return task.with_options(options) if isinstance(task, Task) else registry().task(str(task))(**options)


def find_method(method: str | Method, options: Mapping[str, Any] | None = None) -> Method:
    options = options or {}
    return method.with_options(options) if isinstance(method, Method) else registry().method(method)(**options)
