"""Turn what users pass, names or objects, into configured tasks, methods and extractors."""

import re
from collections.abc import Mapping
from typing import Any

from parabench.contracts.extractor import Extractor
from parabench.plugins.registry import KINDS, registry
from parabench.util.errors import ParabenchError

type ExtractorLike = str | Extractor | type[Extractor]


def find_extractor(extractor: ExtractorLike, options: Mapping[str, Any] | None = None) -> Extractor:
    """An extractor with these options, from a class, an instance or a name, which may be `name:key=value`."""
    return configure("extractor", extractor, options or {})


def configure(kind: str, given: Any, options: Mapping[str, Any]) -> Any:
    component, own_options = resolve(kind, given)
    return component(**{**own_options, **options})


def resolve(kind: str, given: Any) -> tuple[Any, dict[str, Any]]:
    """The class that a registered name, a class or an instance stands for, and the options that it brings along."""
    if kind == "extractor" and isinstance(given, str):
        name, *settings = re.split(r":(?=\w+=)", given)
        return registry().find(kind, name), dict(setting.split("=", 1) for setting in settings)
    if isinstance(given, str):
        return registry().find(kind, given), {}
    component = given if isinstance(given, type) else type(given)
    if not issubclass(component, KINDS[kind]):
        also = ", or a scikit-learn estimator" if kind == "method" else ""
        raise ParabenchError(f"The {kind} must be a name, a parabench.{KINDS[kind].__name__}{also}, not {given!r}.")
    if not isinstance(getattr(component, "name", None), str):
        raise ParabenchError(f'{component.__name__} needs a name. Add the line: name = "my-{kind}"')
    return component, {} if given is component else given.chosen_options()
