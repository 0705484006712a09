"""A hash of the code behind a class, so that editing a plugin never yields stale features."""

import ast
import importlib.metadata
import inspect
import sys
import uuid
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from parabench.util.files import digest

_CORE = Path(__file__).parents[1]
_SHAPES_FEATURES = [
    _CORE / name for name in ("audio/decoding.py", "contracts/aggregation.py", "contracts/extractor.py")
]


@cache
def code_hash(cls: type) -> str:
    """Covers the modules of the class and its bases, the modules beside them that they import, and
    the versions of the libraries that any of those import. Comments and layout do not count.

    A class with no source file, as in a notebook, gets a random print that lasts as long as it does.
    """
    todo: list[tuple[Path, Path]] = []
    for base in cls.__mro__:
        if base.__module__.partition(".")[0] in ("builtins", "pydantic", "parabench", "abc", "typing"):
            continue
        try:
            path = Path(inspect.getfile(base))
        except TypeError, OSError:
            return uuid.uuid4().hex
        if path.suffix != ".py" or not path.is_file():
            return uuid.uuid4().hex
        todo.append((path, path.parents[base.__module__.count(".") + (path.name == "__init__.py")]))

    seen, libraries = set(_SHAPES_FEATURES), {_version("soxr")}
    while todo:
        path, root = todo.pop()
        if path in seen:
            continue
        seen.add(path)
        for module in _imports(path, root):
            top = module.partition(".")[0]
            if top == "parabench" or top in sys.stdlib_module_names:
                continue
            if top != path.relative_to(root).parts[0] and (version := _version(top)):
                libraries.add(version)
            else:
                stem = root.joinpath(*module.split("."))
                todo += [(file, root) for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]
    return digest(cls.__qualname__, sorted(_parsed(path)[1] for path in seen), sorted(libraries))


def _parsed(path: Path) -> tuple[ast.Module, str]:
    return _parse(path.read_bytes())


@cache
def _parse(source: bytes) -> tuple[ast.Module, str]:
    tree = ast.parse(source)
    return tree, digest(ast.dump(tree))


def _imports(path: Path, root: Path) -> Iterator[str]:
    """Each dotted name that the file might import, inside functions too."""
    package = path.relative_to(root).parts[:-1]
    for node in ast.walk(_parsed(path)[0]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) - node.level + 1] if node.level else ()
            module = [*parents, *filter(None, [node.module])]
            yield from (".".join([*module, alias.name]) for alias in node.names)
            if module:
                yield ".".join(module)


@cache
def _version(module: str) -> str:
    try:
        return f"{module} {importlib.metadata.version(module)}"
    except importlib.metadata.PackageNotFoundError:
        return ""
