"""The plugin hooks, and the registry of what the plugins provide."""

from __future__ import annotations

import importlib.metadata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import click
import pluggy

from parabench.errors import unknown_name
from parabench.extractor import Extractor
from parabench.method import Method
from parabench.task import Task

if TYPE_CHECKING:
    from parabench.component import Component

hookspec = pluggy.HookspecMarker("parabench")
hookimpl = pluggy.HookimplMarker("parabench")

KINDS: dict[str, type] = {"task": Task, "method": Method, "extractor": Extractor, "command": click.Command}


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
    def parabench_commands(self) -> Iterable[click.Command]:
        """Return click commands, which become `parabench NAME`."""
        return ()


@dataclass(frozen=True)
class Entry:
    provided: Any
    package: str


class Registry:
    """A faulty plugin is noted in `problems`, and the others keep working."""

    def __init__(self) -> None:
        self.entries: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self.problems: list[str] = []

    def load_installed(self) -> None:
        # Ours go first, so that no other package can take a built-in's name.
        points = [(point.dist.name if point.dist else "", point) for point in _entry_points()]
        for package, point in sorted(points, key=lambda pair: (pair[0] != "parabench", pair[0], pair[1].name)):
            try:
                self.add(point.load(), package)
            except (Exception, SystemExit) as error:
                self.problems.append(f"The plugin {point.name} of {package} failed to load: {error!r}")

    def add(self, plugin: object, package: str) -> None:
        """Register what a module's or an object's hooks return."""
        manager = pluggy.PluginManager("parabench")
        manager.add_hookspecs(Hooks)
        manager.register(plugin, package)
        manager.check_pending()
        for kind in KINDS:
            for returned in getattr(manager.hook, f"parabench_{kind}s")():
                for provided in returned:
                    self._enter(kind, provided, package)

    def _enter(self, kind: str, provided: Any, package: str) -> None:
        base, name = KINDS[kind], getattr(provided, "name", None)
        if kind == "command":
            fits, wanted = isinstance(provided, base), "a click command"
        else:
            fits = isinstance(provided, type) and issubclass(provided, base)
            fits = fits and (kind != "task" or hasattr(provided, "card"))
            wanted = f"a subclass of parabench.{base.__name__} with a name" + " and a card" * (kind == "task")
        if not (fits and isinstance(name, str) and name):
            self.problems.append(f"{package} offers {provided!r} as a {kind}, which must be {wanted}.")
        elif taken := self.entries[kind].get(name):
            self.problems.append(f"The {kind} '{name}' of {package} is ignored: {taken.package} has that name.")
        else:
            self.entries[kind][name] = Entry(provided, package)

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

    def packages_of(self, *components: Component) -> list[str]:
        kinds = {type(component) for component in components}
        entries = (entry for named in self.entries.values() for entry in named.values())
        return [entry.package for entry in entries if entry.provided in kinds]


def _entry_points() -> Iterable[importlib.metadata.EntryPoint]:
    return importlib.metadata.entry_points(group="parabench")


@cache
def registry() -> Registry:
    """The installed plugins, loaded on first use."""
    from parabench.terminal import say

    loaded = Registry()
    loaded.load_installed()
    for problem in loaded.problems:
        say(f"Warning: {problem}", "yellow")
    return loaded
