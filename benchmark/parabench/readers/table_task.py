"""A user's own corpus: a table, a manifest or a folder."""

import os
from pathlib import Path

from parabench.contracts.options import flags, options_of
from parabench.contracts.task import Corpus
from parabench.contracts.task_card import TaskCard
from parabench.readers.sources import read_source
from parabench.readers.table_corpus import CorpusBuilder
from parabench.readers.table_options import TableOptions
from parabench.readers.table_splits import split_kind

_SAYS_NOTHING = {
    *("label", "labels", "metadata", "meta", "data", "dataset", "table", "manifest", "manifests", "annotations"),
    *("audio", "wav", "wavs", "clips", "recordings", "raw", "files", "index", "list", "all", "db", "validated"),
    *("cuts", "supervisions", "groundtruth", "csv", "lab"),
}
"""Names of files and folders that any corpus could have."""


class TableTask(TableOptions):
    """Your own corpus, from a table with one row per clip, a manifest, or a folder."""

    name = "table"
    card = TaskCard(title="Own table", metric="rmse")

    @property
    def source(self) -> Path:
        return Path(os.path.abspath(self.table.expanduser()))

    def default_folder(self) -> Path:
        if self.corpus_file and self.corpus_file.data:
            return self.corpus_file.data
        return (self.source if self.source.is_dir() else self.source.parent).resolve()

    def locate(self, data: Path | None) -> Path:
        """The folder at which the table's paths start."""
        given = data or (self.corpus_file and self.corpus_file.data)
        return super().locate(data) if given else self.default_folder()

    def lookup_name(self) -> str:
        return super().lookup_name() if self.corpus_file else str(self.source)

    def typed_name(self) -> str:
        path = self.corpus_file.path if self.corpus_file else self.source
        # Without the dot, a folder could be taken for a registered task.
        return f"./{path.name}" if path.is_dir() or not path.suffix else path.name

    def command_words(self) -> list[str]:
        settings = {key: value for key, value in options_of(self, only_chosen=True).items() if key != "target"}
        return ["--task", self.typed_name(), "--target", self.target, *flags("--task-set", settings)]

    def read(self, root: Path) -> Corpus:
        listing = read_source(self.table.expanduser(), self)
        return CorpusBuilder(listing, self, root).build(self.task_name or f"{self._corpus_name()}-{self.target}")

    def _corpus_name(self) -> str:
        """The table's name or, if that says nothing, the nearest folder's that does; never the user's own."""
        stem = self.source.name if self.source.is_dir() else Path(self.source.name.removesuffix(".gz")).stem
        folders = [folder.name for folder in self.source.parents[:3] if not Path.home().is_relative_to(folder)]
        telling = (name for name in (stem, *folders) if name.lower() not in _SAYS_NOTHING and not _is_split(name))
        return next(telling, stem)


def _is_split(name: str) -> bool:
    return name.isalpha() and split_kind(name) is not None
