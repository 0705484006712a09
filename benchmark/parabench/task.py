"""The base class of tasks, and the records that they return."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from parabench.card import TaskCard
from parabench.component import Component, Record

if TYPE_CHECKING:
    from parabench.predictions import Predictions
    from parabench.protocols import Protocol


@dataclass(frozen=True, slots=True)
class Clip:
    name: str
    """Unique in the corpus, and the same wherever the corpus lies: the `file` of the predictions."""
    path: Path
    label: str | float | None = None
    """A class, a number, or None for a test clip whose label is withheld."""
    speaker: str | None = None
    split: str | None = None
    """`train`, `dev` or `test` under `TrainTest`; the fold's name under `FixedFolds`."""
    start: float | None = None
    end: float | None = None
    """Seconds, for a clip that is part of its file."""
    columns: Mapping[str, str] = field(default_factory=dict)


class Note(Record):
    """A remark for the result. Clips and speakers go in `names`, which a restricted corpus never publishes."""

    text: str
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Corpus:
    clips: Sequence[Clip]
    protocol: Protocol
    notes: Sequence[Note] = ()
    card: TaskCard | None = None
    """Replaces the task's card, for a task that depends on its options or its data."""
    name: str | None = None
    """Replaces the task's name, likewise."""


@dataclass(frozen=True)
class Download:
    url: str
    size: int
    """In bytes; an estimate will do. It is never shown, and decides whether a run fetches unasked."""
    checksum: str | None = None
    """As `md5:...` or `sha256:...`."""


class Task(Component):
    """Reads one corpus as its owners ship it, and says how it is split and scored."""

    card: ClassVar[TaskCard]
    folder: ClassVar[str] = ""
    """The corpus's folder under PARABENCH_DATA; the task's name if empty."""
    downloads: ClassVar[tuple[Download, ...]] = ()
    recommended: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Per method name, the options that its paper used on this corpus. The user's own win."""

    @classmethod
    def description(cls) -> str:
        return cls.card.description or super().description()

    def locate(self, data: Path | None) -> Path:
        """The folder to read, given `--data`."""
        from parabench.locations import corpus_folder

        return corpus_folder(self, data)

    def command_words(self) -> list[str]:
        """The arguments that select this task on the command line."""
        from parabench.provenance import flags, options_of

        return ["--task", self.name, *flags("--task-set", options_of(self, only_chosen=True))]

    def read(self, root: Path) -> Corpus:
        raise NotImplementedError

    def write_submission(self, predictions: Predictions, folder: Path) -> None:
        """Write the challenge's own submission files, if it has any."""
