"""Turn what users pass as a method into a configured one."""

from collections.abc import Collection, Mapping
from typing import Any, Protocol

from parabench.contracts.method import Method
from parabench.contracts.options import options_of
from parabench.plugins.lookup import resolve
lazy from parabench.run.scikit_learn import ScikitLearn


class Estimator(Protocol):
    def fit(self, *arguments: Any, **more: Any) -> Any: ...


type MethodLike = str | Method | type[Method] | Estimator


def find_method(method: MethodLike, options: Mapping[str, Any] | None = None) -> Method:
    kind, own_options = resolve_method(method)
    return kind(**{**own_options, **(options or {})})


def rebuild(name: str, stored: Mapping[str, Any], chosen: Collection[str]) -> Method:
    """The method as it was when all its options were `stored`, whatever its defaults are now.

    An option that was not `chosen` stays unset if it can, since a preset may depend on that.
    """
    method = find_method(name, {key: value for key, value in stored.items() if key in chosen})
    then, now = {**method.former_defaults, **stored}, options_of(method)
    return method.with_options({key: value for key, value in then.items() if key not in now or now[key] != value})


def resolve_method(method: MethodLike) -> tuple[type[Method], dict[str, Any]]:
    """The class that `method` stands for, and the options that it brings along."""
    if hasattr(method, "get_params") and not isinstance(method, type | Method):
        return ScikitLearn, {"estimator": method}
    return resolve("method", method)
