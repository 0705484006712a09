"""The plugin hooks, and the registry of what the plugins provide."""

import importlib.metadata
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import click
import pluggy

from parabench.contracts.extractor import Extractor
from parabench.contracts.method import Method
from parabench.contracts.metrics import BUILT_IN, METRICS, Metric
from parabench.contracts.task import Task
from parabench.plugins.loading import describe_fault, drop_stale_bytecode, import_file, named_subclasses
from parabench.util.errors import ParabenchError, unknown_name
from parabench.util.terminal import say
lazy from parabench.contracts.component import Component

hookspec = pluggy.HookspecMarker("parabench")
hookimpl = pluggy.HookimplMarker("parabench")

KINDS: dict[str, type] = {
    "task": Task,
    "method": Method,
    "extractor": Extractor,
    "metric": Metric,
    "command": click.Command,
}


class Hooks:
    @hookspec
    def parabench_tasks(self) -> Iterable[type[Task]]:
        """Return subclasses of `Task`."""
        return ()

    @hookspec
    def parabench_methods(self) -> Iterable[type[Method]]:
        """Return subclasses of `Method`."""
        return ()

    @hookspec
    def parabench_extractors(self) -> Iterable[type[Extractor]]:
        """Return subclasses of `Extractor`."""
        return ()

    @hookspec
    def parabench_metrics(self) -> Iterable[type[Metric]]:
        """Return subclasses of `Metric`."""
        return ()

    @hookspec
    def parabench_commands(self) -> Iterable[click.Command]:
        """Return click commands, which become `parabench NAME`."""
        return ()


@dataclass(frozen=True)
class Entry:
    provided: Any
    package: str
    """Or the file's name, for a single-file plugin."""
    file: Path | None = None

    @property
    def built_in(self) -> bool:
        return self.package == "parabench"


class Registry:
    """A faulty plugin is noted in `problems`, and the others keep working."""

    def __init__(self) -> None:
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self.entries["metric"] = {name: Entry(metric, "parabench") for name, metric in BUILT_IN.items()}
        self.problems: list[str] = []

    def load_installed(self) -> None:
        # Ours go first, so that no other package can take a built-in's name.
        points = [(point.dist.name if point.dist else "", point) for point in _entry_points()]
        for package, point in sorted(points, key=lambda pair: (pair[0] != "parabench", pair[0], pair[1].name)):
            try:
                if package != "parabench":
                    drop_stale_bytecode(point)
                self.add(point.load(), package)
            except (Exception, SystemExit) as error:
                self.problems.append(f"The plugin {point.name} of {package} failed to load: {describe_fault(error)}")

    def load_file(self, path: Path) -> None:
        """Register what one Python file provides, in place of what it provided before."""
        file = path.expanduser().resolve()
        for name, entry in self.entries["metric"].items():
            if entry.file == file:
                METRICS.pop(name, None)
        for kind, named in self.entries.items():
            self.entries[kind] = {name: entry for name, entry in named.items() if entry.file != file}
        try:
            self.add(import_file(file), file.name, file)
        except (Exception, SystemExit) as error:
            self.problems.append(f"The plugin {path} failed to load: {describe_fault(error)}")

    def add(self, plugin: object, package: str, file: Path | None = None) -> None:
        """Register what a module's or an object's hooks return. A kind without a hook gets the module's classes."""
        manager = pluggy.PluginManager("parabench")
        manager.add_hookspecs(Hooks)
        manager.register(plugin, package)
        manager.check_pending()
        offers = []
        for kind, base in KINDS.items():
            returned = getattr(manager.hook, f"parabench_{kind}s")() or [named_subclasses(plugin, base)]
            offers += [(kind, Entry(provided, package, file)) for each in returned for provided in each]
        for kind, entry in offers:
            self._enter(kind, entry)
        if not offers and package != "parabench":
            self.problems.append(
                f'{package} defines no Task, Method, Extractor or Metric with a line like: name = "mine"'
            )

    def _enter(self, kind: str, entry: Entry) -> None:
        provided, package = entry.provided, entry.package
        base, name = KINDS[kind], getattr(provided, "name", None)
        if kind == "command":
            fits, wanted = isinstance(provided, base), "a click command"
        else:
            fits = isinstance(provided, type) and issubclass(provided, base)
            fits = fits and (kind != "task" or hasattr(provided, "card"))
            wanted = f"a subclass of parabench.{base.__name__} with a name"
            if kind == "task":
                wanted += " and a card"
        if not (fits and isinstance(name, str) and name):
            self.problems.append(f"{package} offers {provided!r} as a {kind}, which must be {wanted}.")
        elif taken := self.entries[kind].get(name):
            self.problems.append(f"The {kind} '{name}' of {package} is ignored: {taken.package} has that name.")
        else:
            if kind == "metric":
                METRICS[name] = provided()
            self.entries[kind][name] = entry

    def all(self, kind: str) -> dict[str, Any]:
        """The classes (or commands) of one kind, by name."""
        return {name: entry.provided for name, entry in sorted(self.entries[kind].items())}

    def find(self, kind: str, name: str) -> Any:
        if name not in self.entries[kind]:
            raise unknown_name(kind, name, self.entries[kind])
        return self.entries[kind][name].provided

    def task(self, name: str) -> type[Task]:
        return self.find("task", name)

    def method(self, name: str) -> type[Method]:
        return self.find("method", name)

    def extractor(self, name: str) -> type[Extractor]:
        return self.find("extractor", name)

    def entries_of(self, *components: Component | Metric) -> list[Entry]:
        """Where these come from, as far as they are registered."""
        classes = [type(component) for component in components]
        return [entry for named in self.entries.values() for entry in named.values() if entry.provided in classes]


def _entry_points() -> Iterable[importlib.metadata.EntryPoint]:
    return importlib.metadata.entry_points(group="parabench")


@cache
def registry() -> Registry:
    """The installed plugins and the files in PARABENCH_PLUGINS, loaded on first use."""
    loaded = Registry()
    loaded.load_installed()
    for file in filter(None, os.environ.get("PARABENCH_PLUGINS", "").split(os.pathsep)):
        loaded.load_file(Path(file))
    _warn(loaded.problems)
    return loaded


def load_plugin(path: str | Path) -> None:
    """Register the tasks, methods, extractors and metrics of one `.py` file. Call it again after an edit."""
    if not Path(path).expanduser().is_file():
        raise ParabenchError(f"The plugin file {Path(path).expanduser().resolve()} does not exist.")
    known = len(registry().problems)
    registry().load_file(Path(path))
    _warn(registry().problems[known:])


def _warn(problems: Iterable[str]) -> None:
    for problem in problems:
        say(f"Warning: {problem}", "yellow")
