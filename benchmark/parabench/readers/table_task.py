"""A user's own corpus, described by a table with one row per clip."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Clip, Note
from parabench.contracts.component import CommaList, option
from parabench.contracts.metrics import METRICS
from parabench.contracts.options import flags, options_of
from parabench.contracts.protocols import FixedFolds, Protocol, SpeakerFolds, TrainTest
from parabench.contracts.task import Corpus, Task
from parabench.contracts.task_card import TaskCard
from parabench.readers.table_audio import locate_audio, segment_name
from parabench.readers.table_labels import holds_classes, labels_vary_within_speaker, merge_spellings, split_names
from parabench.readers.tables import Table, plain, read_table
from parabench.util.errors import ParabenchError, unknown_name

_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")


def is_table(name: str | Path) -> bool:
    """Whether `--task` names a table file, as opposed to a registered task."""
    return Path(name).suffix.lower() in _SUFFIXES


class TableTask(Task):
    """Your own corpus, from a CSV, TSV or xlsx table with one row per clip."""

    name = "table"
    card = TaskCard(title="Own table", metric="rmse")

    # Results are published, and a path tells of its machine.
    table: Path = Field(exclude=True, description="The table; on the command line, the value of --task.")
    target: str = option("", "The label column; on the command line, --target.")
    kind: Literal["classification", "regression"] | None = option(None, "By default the labels tell.")
    unit: Literal["clip", "speaker"] = option("clip", "With speaker, each speaker's clips are fused and scored once.")
    folds: int = option(5, "Folds by speaker. Giving it sets aside a split or fold column.", ge=2)
    speakers: Literal["column", "one-per-file"] = option("column", "one-per-file: no one speaks in two files.")
    file_column: str = option("file", "The column of audio paths.")
    speaker_column: CommaList[str] = option(
        ("speaker",), "The column of speaker ids, or several that together tell.", min_length=1
    )
    split_column: str = option("split", "The optional column that says train, dev or test.")
    fold_column: str = option("fold", "The optional column that names each clip's test fold.")
    start_column: str = option("start", "The optional column of each clip's start in its file, in seconds.")
    end_column: str = option("end", "The optional column of each clip's end in its file, in seconds.")
    prompt_column: str | None = option(None, "A column that says which prompt a clip answers. Methods see it.")
    sheet: str | None = option(None, "The sheet of a workbook. By default the one that has the columns.")
    normalise_amplitude: bool = option(False, "Scale each clip to a peak of 1.")
    restricted: bool = option(True, "Publish nothing per clip or per speaker.")
    task_name: str | None = option(None, "The task's name in results. By default TABLE-TARGET.", min_length=1)

    def locate(self, data: Path | None) -> Path:
        """The folder at which the table's paths start."""
        return super().locate(data) if data else self.table.expanduser().absolute().parent.resolve()

    def command_words(self) -> list[str]:
        settings = {key: value for key, value in options_of(self, only_chosen=True).items() if key != "target"}
        return ["--task", self.table.name, "--target", self.target, *flags("--task-set", settings)]

    def read(self, root: Path) -> Corpus:
        columns = (self.file_column, *self.speaker_column, self.target or self.file_column)
        table = read_table(self.table.expanduser(), columns, sheet=self.sheet)
        files = _filled(table, self.file_column, "Name the column of audio paths with --task-set file_column=NAME.")
        splits, protocol, protocol_notes = self._splits(table)
        labels, classes, label_notes = self._labels(table, files, splits, protocol)
        speakers, speaker_notes = self._speakers(table)
        starts, ends = self._times(table, files)
        prompts = _filled(table, self.prompt_column) if self.prompt_column else None
        clips = [
            Clip(
                segment_name(name, starts[row], ends[row]),
                path,
                labels[row],
                speakers[row] if speakers else without_audio_suffix(name),
                splits[row],
                starts[row] or None,
                ends[row],
                {"prompt": prompts[row]} if prompts else {},
            )
            for row, (name, path) in enumerate(locate_audio(files, root))
        ]
        name = self.task_name or f"{self.table.stem}-{self.target}"
        labels_vary, variation_notes = labels_vary_within_speaker(clips, refuse=self.unit == "speaker")
        card = TaskCard(
            title=name,
            description=f"The column {self.target} of the table {self.table.name}.",
            metric=self.metric or ("uar" if classes else "rmse"),
            classes=classes,
            unit=self.unit,
            labels_vary_within_speaker=labels_vary,
            public_columns=("prompt",) if prompts else (),
            prompt_column="prompt" if prompts else None,
            normalise_amplitude=self.normalise_amplitude,
            protocol_notes=protocol_notes,
            restricted=self.restricted,
        )
        return Corpus(clips, protocol, [*label_notes, *speaker_notes, *variation_notes], card, name)

    def _splits(self, table: Table) -> tuple[Sequence[str | None], Protocol, str]:
        columns = {"split_column": self.split_column, "fold_column": self.fold_column}
        ways = [way for way in (*columns, "folds") if way in self.model_fields_set]
        ways = ways or [way for way, column in columns.items() if column in table]
        if len(ways) > 1:
            raise ParabenchError(
                f"{table.path} can be split in several ways. Give just one of --task-set split_column="
                f"{self.split_column}, --task-set fold_column={self.fold_column} and --task-set folds={self.folds}."
            )
        if ways == ["split_column"]:
            return split_names(table, self.split_column), TrainTest(), "The table's own train and test split."
        if ways == ["fold_column"]:
            return _filled(table, self.fold_column), FixedFolds(), "The table's own folds."
        return [None] * len(table.rows), SpeakerFolds(self.folds), f"{self.folds} folds by speaker."

    def _labels(
        self, table: Table, files: Sequence[str], splits: Sequence[str | None], protocol: Protocol
    ) -> tuple[Sequence[str | float | None], tuple[str, ...], list[Note]]:
        if not self.target:
            raise ParabenchError(f"Name the label column with --target. {table.path} has: {', '.join(table.header)}.")
        if self.prompt_column and plain(self.prompt_column) == plain(self.target):
            raise ParabenchError("prompt_column cannot be the target: methods see it on the test side.")
        cells = table.texts(self.target, "Name the label column with --target.")
        may_lack = "test" if isinstance(protocol, TrainTest) else ""
        empty = [row for row, cell in enumerate(cells) if not cell and splits[row] != may_lack]
        table.refuse(empty, f"these clips have no '{self.target}'. Fill it in, or delete their rows.", files)
        if not self._classifies(table):
            return table.numbers(self.target, "If they are classes, add --task-set kind=classification."), (), []
        labels, notes = merge_spellings(cells, "labels")
        classes = tuple(sorted(set(labels) - {""}))
        if not classes:
            raise ParabenchError(f"{table.path}: the column '{self.target}' is empty.")
        return [label or None for label in labels], classes, notes

    def _classifies(self, table: Table) -> bool:
        if self.metric is None:
            return self.kind == "classification" if self.kind else holds_classes(table, self.target)
        if self.metric not in METRICS:
            raise unknown_name("metric", self.metric, METRICS)
        if self.kind and METRICS[self.metric].classification != (self.kind == "classification"):
            raise ParabenchError(f"metric={self.metric} does not fit kind={self.kind}. Leave out one of them.")
        return METRICS[self.metric].classification

    def _speakers(self, table: Table) -> tuple[list[str] | None, list[Note]]:
        if self.speakers == "column":
            advice = (
                "Without speaker ids one voice could be both trained and tested on, which inflates the score. "
                "Name the column with --task-set speaker_column=NAME or, if no one speaks in two files, "
                "add --task-set speakers=one-per-file."
            )
            columns = [_filled(table, column, advice) for column in self.speaker_column]
            return merge_spellings(["/".join(cells) for cells in zip(*columns, strict=True)], "speaker ids")
        if any(column in table for column in self.speaker_column):
            raise ParabenchError(f"{table.path} has speaker ids, so leave out --task-set speakers=one-per-file.")
        return None, [Note(text="That each file has its own speaker was stated by the user, and not checked.")]

    def _times(self, table: Table, files: Sequence[str]) -> tuple[list[float | None], list[float | None]]:
        def seconds(key: str) -> list[float | None]:
            if getattr(self, key) in table or key in self.model_fields_set:
                return table.numbers(getattr(self, key), "It is read as seconds into the file.")
            return [None] * len(files)

        starts, ends = seconds("start_column"), seconds("end_column")
        spans = enumerate(zip(starts, ends, strict=True))
        wrong = [row for row, (start, end) in spans if (start or 0) < 0 or (end is not None and end <= (start or 0))]
        table.refuse(wrong, "a clip must start at 0 or later, and end after its start.", files)
        return starts, ends


def _filled(table: Table, column: str, advice: str = "") -> list[str]:
    cells = table.texts(column, advice)
    if empty := [row for row, cell in enumerate(cells) if not cell]:
        table.refuse(empty, f"'{column}' is empty in these rows.", [", ".join(row) for row in table.rows])
    return cells
