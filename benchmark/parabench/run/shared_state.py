"""Notice when `fit` leaves what it learnt in an object that the next fold's `fit` will find.

A network that a plugin loads once and trains in place carries one fold's test speakers into the next fold.
"""

import gc
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from parabench.contracts.code_hash import OWN_PACKAGES
from parabench.contracts.method import Method

_VALUES_PER_ARRAY = 256
_MOST_OBJECTS = 100_000

type Snapshot = dict[str, int]
"""A checksum of the numbers in each lasting object that a method's code can reach, by the object's name."""


def snapshot(method: Method) -> Snapshot:
    packages = {base.__module__.partition(".")[0] for base in type(method).__mro__}
    packages -= {"parabench", "pydantic", *sys.stdlib_module_names} - {"__main__"}
    packages |= {name.partition(".")[0] for name, module in list(sys.modules.items()) if _is_users_own(module)}
    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in packages]
    named: list[tuple[str, Any]] = [*vars(method).items(), ("self", method.__pydantic_private__), ("", type(method))]
    seen: dict[int, Any] = {}
    checksums: Snapshot = {}
    while named:
        name, root = named.pop()
        numbers, waiting = [], [root]
        while waiting and len(seen) < _MOST_OBJECTS:
            value = waiting.pop()
            if isinstance(value, float):
                numbers.append(value.hex().encode())
            elif isinstance(value, str | int | bytes | ModuleType | FrameType) or id(value) in seen:
                continue
            elif isinstance(value, type | FunctionType):
                seen[id(value)] = value
                if str(value.__module__).partition(".")[0] in packages:
                    named += _named_by(value, modules)
            elif (sample := _sample(value)) is not None:
                numbers.append(sample)
            else:
                seen[id(value)] = value
                waiting += gc.get_referents(value)
        if numbers:
            checksums[name] = hash((checksums.get(name), frozenset(numbers), len(numbers)))
    return checksums


def changed_names(before: Snapshot, after: Snapshot) -> list[str]:
    return sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))


def explain_carry_over(method: Method, names: list[str]) -> str:
    return (
        f"{method.name}.fit keeps what it learnt in {', '.join(f'`{name}`' for name in names)}, where the next fit "
        "finds it. Later folds would be tested on speakers that earlier folds had trained on. "
        "Start each fit from a fresh object: build it anew, or train a `copy.deepcopy` of the one that is loaded once. "
        "If that object is only a log, draw all randomness from train.seed, so that a fit can be repeated."
    )


def _is_users_own(module: object) -> bool:
    """Whether it is a file of the user's, as opposed to part of Python, a library or parabench."""
    spec = vars(module).get("__spec__") if type(module) is ModuleType else None
    if spec is None or not spec.has_location or spec.name.partition(".")[0] in OWN_PACKAGES:
        return False
    return "-packages" not in spec.origin and spec.name.partition(".")[0] not in sys.stdlib_module_names


def _named_by(code: type | FunctionType, modules: list[ModuleType]) -> Iterator[tuple[str, Any]]:
    """What a class holds, or what a function refers to: globals, variables around it, and its defaults."""
    if isinstance(code, type):
        yield from (("", base) for base in code.__bases__)
        yield from ((name, value) for name, value in vars(code).items() if not name.startswith("__pydantic"))
        return
    names = sorted(set(_names_in(code.__code__)))
    for name in names:
        yield name, code.__globals__.get(name)
    # The function may reach any of these modules, also by an import of its own.
    for module in modules:
        yield from ((name, vars(module)[name]) for name in names if name in vars(module))
    yield from zip(code.__code__.co_freevars, code.__closure__ or (), strict=True)
    yield code.__name__, (code.__defaults__, code.__kwdefaults__, vars(code))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _sample(value: Any) -> bytes | None:
    """Evenly spread values of an array or a tensor. Training moves them all, so a few will do."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        if value.layout != torch.strided or value.is_meta or value.is_quantized:
            return b""
        flat = value.detach().flatten()
        return str(flat[:: 1 + len(flat) // _VALUES_PER_ARRAY].tolist()).encode()
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value).flat[:: 1 + value.size // _VALUES_PER_ARRAY].tobytes()
    return None
