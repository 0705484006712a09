"""A hash of the code behind a class, so that editing a plugin never yields stale features or results."""

import hashlib
import importlib.metadata
import importlib.util
import inspect
import os
import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path

from parabench.util.files import digest
lazy from parabench.contracts.source_code import behaviour

_SCHEME = "2-"
"""Starts each hash. Those of the first release have none."""
OWN_PACKAGES = ("parabench", "parabench_methods", "parabench_tasks")
_PLUMBING = ("click", "parabench", "pluggy", "pydantic", "pydantic_core", "pytest", "rich", "tqdm", "typing_extensions")
"""Libraries that compute nothing."""
_STEADY = ("numpy", "pandas", "scipy", "torch")
"""Libraries whose patch releases change no more than rounding."""
_NO_PART_IN_A_RUN = ("__pycache__", "analysis", "authoring", "cli")


@cache
def code_hash(code: type | Callable) -> str:
    """Covers the files of a class and its bases, the files beside them that they import, and the versions
    of the libraries that any of those import. See `behaviour` for what does not count.

    A class's `output_version` stands for its code. parabench's own code is left to `own_code_hash`.
    A class with no source file, as in a notebook, gets a random hash that lasts as long as it does.
    """
    marks: set[str] = set()
    for each in code.__mro__ if isinstance(code, type) else [code]:
        package = each.__module__.partition(".")[0]
        if (version := vars(each).get("output_version")) is not None:
            marks.add(f"version {version} of {getattr(each, 'name', '')}")
        elif package not in (*OWN_PACKAGES, *_PLUMBING) and package not in sys.stdlib_module_names:
            marks.update(_source_marks(each))
    return _SCHEME + digest(sorted(marks))


def comparable(stored_hash: str) -> bool:
    """Whether a stored hash was made as today's are. If not, a difference says nothing about the code."""
    return stored_hash.startswith(_SCHEME)


def _source_marks(code: type | Callable) -> Iterator[str]:
    try:
        path = Path(inspect.getfile(code))
    except TypeError, OSError:
        path = Path()
    if path.suffix != ".py" or not path.is_file():
        yield uuid.uuid4().hex
        return
    yield code.__qualname__
    root = path.parents[code.__module__.count(".") + (path.name == "__init__.py")]
    todo: list[tuple[Path, str | None]] = [(path, code.__qualname__.partition(".")[0])]
    seen = set(todo)
    while todo:
        file, only = todo.pop()
        found = behaviour(file.read_bytes(), only)
        yield found.hash
        package = file.relative_to(root).parts[:-1]
        for dots, names in found.imports:
            parts = (*package[: len(package) - dots + 1], *names) if dots else names
            if not parts or parts[0] in _PLUMBING or parts[0] in sys.stdlib_module_names:
                continue
            # Beside an installed package lie all the other libraries.
            is_library = parts[:1] != package[:1] and (root.name.endswith("-packages") or not _lies_in(root, parts[0]))
            if is_library:
                yield library_version(parts[0])
                continue
            stem = root.joinpath(*parts)
            files = {(each, None) for each in (stem.with_suffix(".py"), stem / "__init__.py") if each.is_file()}
            todo += files - seen
            seen |= files


def _lies_in(root: Path, module: str) -> bool:
    return (root / f"{module}.py").is_file() or any((root / module).glob("*.py"))


@cache
def library_version(module: str) -> str:
    """The name and version of what provides this module, as far as they count. Empty if it is not installed."""
    package = "parabench" if module in OWN_PACKAGES else {"sklearn": "scikit-learn"}.get(module, module)
    try:
        version = importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        if module not in _packages_by_module():
            return ""
        version = importlib.metadata.version(_packages_by_module()[module][0])
    if module in _STEADY:
        version = ".".join(version.split(".")[:2])
    return f"{module} {version}"


@cache
def _packages_by_module() -> Mapping[str, list[str]]:
    return importlib.metadata.packages_distributions()


@cache
def own_code_hash() -> str:
    """Covers parabench's code for learning and scoring. It takes the bytes, since parsing would slow each run."""
    content = hashlib.sha256()
    for package in ("parabench", "parabench_methods"):
        spec = importlib.util.find_spec(package)
        assert spec is not None
        for folder, folders, names in os.walk(Path(str(spec.origin)).parent):
            folders[:] = sorted(set(folders).difference(_NO_PART_IN_A_RUN))
            for name in sorted(names):
                if name.endswith(".py"):
                    content.update(Path(folder, name).read_bytes())
    return content.hexdigest()
