"""Import a plugin's code as it is on disk now, and find what it defines."""

import importlib.metadata
import importlib.util
import re
import sys
import traceback
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from parabench.compute.executors import SINGLE_FILE_PREFIX
from parabench.util.errors import ParabenchError
from parabench.util.files import digest


def import_file(path: Path) -> ModuleType:
    """Run a file's source as a module. Cached bytecode is not used, since it can outlive a quick edit."""
    stem = re.sub(r"\W", "_", path.stem)
    name = f"{SINGLE_FILE_PREFIX}{stem}_{digest(str(path))[:8]}"
    spec = importlib.util.spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))  # type: ignore[arg-type]
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[module.__name__] = module
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except BaseException:
        del sys.modules[module.__name__]
        raise
    return module


def drop_stale_bytecode(point: importlib.metadata.EntryPoint) -> None:
    """Python trusts bytecode by size and whole seconds, so it misses an edit made within one."""
    spec = importlib.util.find_spec(point.module.partition(".")[0])
    if spec is None:
        return
    sources = [file for folder in spec.submodule_search_locations or () for file in Path(folder).rglob("*.py")]
    for source in sources or [Path(spec.origin or "")]:
        with suppress(OSError):
            bytecode = Path(importlib.util.cache_from_source(source))
            if bytecode.stat().st_mtime_ns <= source.stat().st_mtime_ns:
                bytecode.unlink()


def named_subclasses(plugin: object, base: type) -> list[type]:
    """The subclasses with a `name` of their own that a module defines, or imports from its own package."""
    package = getattr(plugin, "__name__", "").partition(".")[0]
    classes = dict.fromkeys(value for value in vars(plugin).values() if isinstance(value, type))
    return [
        cls
        for cls in classes
        if issubclass(cls, base) and "name" in vars(cls) and cls.__module__.partition(".")[0] == package
    ]


def describe_fault(error: BaseException) -> str:
    """An exception on one line, with the place in the plugin's own code where it arose."""
    if isinstance(error, ParabenchError):
        return str(error)
    stack = traceback.extract_tb(error.__traceback__)
    frames = [
        frame
        for frame in stack
        if Path(__file__).parents[1] not in Path(frame.filename).parents and not frame.filename.startswith("<")
    ]
    if isinstance(error, NotImplementedError) and stack and stack[-1] not in frames:
        return f"It does not implement `{stack[-1].name}`."
    own = [frame for frame in frames if not frame.filename.startswith((sys.prefix, sys.base_prefix))] or frames
    place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}{place}"
