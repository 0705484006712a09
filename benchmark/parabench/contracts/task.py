"""The base class of tasks, and the records that they return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from parabench.contracts.clip import Clip, Note
from parabench.contracts.component import Record
from parabench.contracts.options import flags, options_of
from parabench.contracts.predictions import Predictions
from parabench.contracts.protocols import Protocol
from parabench.contracts.task_card import TaskCard
from parabench.contracts.task_options import TaskOptions
from parabench.util.errors import ParabenchError
from parabench.util.locations import data_root


@dataclass(frozen=True)
class Corpus:
    clips: Sequence[Clip]
    protocol: Protocol
    notes: Sequence[Note] = ()
    card: TaskCard | None = None
    """Replaces the task's card, for a task that depends on its options or its data."""
    name: str | None = None
    """Replaces the task's name, likewise."""
    gaps: Sequence[str] = ()
    """How this copy differed from the owners' counts, before the user's options selected among its clips."""
    problems: Sequence[ParabenchError] = ()
    """Mistakes that stop a run. They wait here so that those in the audio can be named with them."""
    advice: str = ""
    """What to try if clips cannot be read."""
    length_column: str | None = None
    """A key of `Clip.columns` that seems to give each whole file's length. The audio must bear that out."""


@dataclass(frozen=True)
class Download:
    url: str
    size: int
    """In bytes; an estimate will do. It is never shown, and decides whether a run fetches unasked."""
    checksum: str | None = None
    """As `md5:...` or `sha256:...`."""


class CorpusFile(Record):
    """What a corpus file says beside the task's options."""

    path: Path
    data: Path | None = None
    credit: dict[str, str | bool] = {}
    """Fields of the task's card."""


class Task(TaskOptions):
    """Reads one corpus as its owners ship it, and says how it is split and scored."""

    card: ClassVar[TaskCard]
    folder: ClassVar[str] = ""
    """The corpus's folder under PARABENCH_DATA; the task's name if empty."""
    downloads: ClassVar[tuple[Download, ...]] = ()
    recommended: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Per method name, the options that its paper used on this corpus. The user's own win."""

    corpus_file: CorpusFile | None = Field(default=None, exclude=True)

    @classmethod
    def description(cls) -> str:
        return cls.card.description or super().description()

    def locate(self, data: Path | None) -> Path:
        """The folder to read, given `--data`."""
        folder = data.expanduser().resolve() if data else self.default_folder()
        if not folder.is_dir():
            raise ParabenchError(
                f"The corpus for {self.name} is missing: {folder} is not a folder. "
                f"Give its folder with --data. {self.card.obtain}".strip()
            )
        return folder

    def default_folder(self) -> Path:
        """Where the corpus lies if no `--data` is given."""
        if self.corpus_file and self.corpus_file.data:
            return self.corpus_file.data
        return data_root() / (self.folder or self.name)

    def lookup_name(self) -> str:
        """What selects this task from any working folder: its name, or the whole path of its file."""
        return str(self.corpus_file.path) if self.corpus_file else self.name

    def typed_name(self) -> str:
        """What selects this task in its own folder. It holds no local path."""
        return self.corpus_file.path.name if self.corpus_file else self.name

    def command_words(self) -> list[str]:
        """The arguments that select this task on the command line."""
        return ["--task", self.typed_name(), *flags("--task-set", options_of(self, only_chosen=True))]

    def read(self, root: Path) -> Corpus:
        raise NotImplementedError

    def write_submission(self, predictions: Predictions, folder: Path) -> None:
        """Write the challenge's own submission files, if it has any."""
