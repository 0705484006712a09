"""Turn what users pass, names or objects, into configured tasks, methods and extractors."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from parabench.errors import ParabenchError
from parabench.extractor import Extractor
from parabench.method import Method
from parabench.plugins import KINDS, registry
from parabench.table_task import TableTask, is_table
from parabench.task import Task


class Estimator(Protocol):
    def fit(self, *arguments: Any, **more: Any) -> Any: ...


TaskLike = str | Path | Task | type[Task]
MethodLike = str | Method | type[Method] | Estimator
ExtractorLike = str | Extractor | type[Extractor]


def find_task(task: TaskLike, target: str | None = None, options: Mapping[str, Any] | None = None) -> Task:
    return configure("task", task, {**(options or {}), **({"target": target} if target else {})})


def find_method(method: MethodLike, options: Mapping[str, Any] | None = None) -> Method:
    return configure("method", method, options or {})


def find_extractor(extractor: ExtractorLike, options: Mapping[str, Any] | None = None) -> Extractor:
    """An extractor with these options, from a class, an instance or a name, which may be `name:key=value`."""
    return configure("extractor", extractor, options or {})


def configure(kind: str, given: Any, options: Mapping[str, Any]) -> Any:
    component, own_options = resolve(kind, given)
    return component(**{**own_options, **options})


def resolve(kind: str, given: Any) -> tuple[Any, dict[str, Any]]:
    """The class that `given` stands for, and the options that it brings along."""
    base = KINDS[kind]
    if kind == "task" and isinstance(given, str | Path) and is_table(given):
        return TableTask, {"table": Path(given)}
    if kind == "extractor" and isinstance(given, str):
        name, *settings = re.split(r":(?=\w+=)", given)
        return registry().find(kind, name), dict(setting.split("=", 1) for setting in settings)
    if isinstance(given, str | Path):
        return registry().find(kind, str(given)), {}
    component = given if isinstance(given, type) else type(given)
    if issubclass(component, base):
        if not isinstance(getattr(component, "name", None), str):
            raise ParabenchError(f'{component.__name__} needs a name. Add the line: name = "my-{kind}"')
        return component, {} if given is component else given.chosen_options()
    if kind == "method" and given is not component and hasattr(given, "get_params"):
        from parabench.estimator import ScikitLearn

        return ScikitLearn, {"estimator": given}
    also = ", or a scikit-learn estimator" * (kind == "method")
    raise ParabenchError(f"The {kind} must be a name, a parabench.{base.__name__}{also}, not {given!r}.")
