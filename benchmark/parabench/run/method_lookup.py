"""Turn what users pass as a method into a configured one."""

from collections.abc import Mapping
from typing import Any, Protocol

from parabench.contracts.method import Method
from parabench.plugins.lookup import resolve
lazy from parabench.run.scikit_learn import ScikitLearn


class Estimator(Protocol):
    def fit(self, *arguments: Any, **more: Any) -> Any: ...


type MethodLike = str | Method | type[Method] | Estimator


def find_method(method: MethodLike, options: Mapping[str, Any] | None = None) -> Method:
    kind, own_options = resolve_method(method)
    return kind(**{**own_options, **(options or {})})


def resolve_method(method: MethodLike) -> tuple[type[Method], dict[str, Any]]:
    """The class that `method` stands for, and the options that it brings along."""
    if hasattr(method, "get_params") and not isinstance(method, type | Method):
        return ScikitLearn, {"estimator": method}
    return resolve("method", method)
