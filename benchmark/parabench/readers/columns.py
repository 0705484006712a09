"""Which of a table's columns are the file, the speaker, the split, the times and the channel."""

import difflib
import re
from dataclasses import dataclass

from parabench.contracts.clip import Note
from parabench.readers.column_names import SPEAKER_NAMES, called, check_header, choose, choose_file_column, existing
from parabench.readers.headers import plain
from parabench.readers.table_options import TableOptions
from parabench.readers.table_splits import split_kind
from parabench.readers.table_times import names_channels, time_columns
from parabench.readers.tables import Table
from parabench.util.errors import ParabenchError, Problems, task_set

_SPLIT_NAMES = ("split", "split_set", "set", "subset", "partition")
_CHANNEL_NAMES = ("channel", "channel_id", "channel_index", "chan")
_LABEL_NAMES = ("label", "class", "emotion", "diagnosis", "target")
_MAYBE_SPEAKER = re.compile(r"speak|spk|subj|patient|person|user|child")


@dataclass
class Columns:
    """The table's name for each role; None where it has no such column."""

    file: str | None = None
    target: str | None = None
    speaker: tuple[str, ...] = ()
    split: str | None = None
    fold: str | None = None
    start: str | None = None
    end: str | None = None
    duration: str | None = None
    channel: str | None = None

    def taken(self) -> dict[str, str]:
        names = vars(self) | {"speaker": ",".join(self.speaker)}
        return {role: name for role, name in names.items() if name}

    def notes(self) -> list[Note]:
        """Says which columns were taken, where their names do not."""
        renamed = [f"{name} as {role}" for role, name in self.taken().items() if role not in (plain(name), "target")]
        return [Note(text=f"Columns taken: {'; '.join(renamed)}.")] if renamed else []


def choose_columns(table: Table, options: TableOptions, problems: Problems) -> Columns:
    """A column that is missing, or in doubt, is added to `problems`."""
    columns = choose_audio_columns(table, options, problems)
    with problems.noting():
        columns.target = _target_column(table, options)
    with problems.noting():
        columns.speaker = choose_speaker_columns(table, options)
    with problems.noting():
        columns.split, columns.fold = _split_and_fold(table, options)
    return columns


def choose_audio_columns(table: Table, options: TableOptions, problems: Problems) -> Columns:
    """Those that say which audio a row means."""
    columns = Columns()
    check_header(table)
    with problems.noting():
        columns.file = choose_file_column(table, options)
    # A target or a prompt is no time, whatever it is called.
    free = [
        name for name in table.header if plain(name) not in (plain(options.target), plain(options.prompt_column or ""))
    ]
    channels = [name for name in called(free, _CHANNEL_NAMES) if names_channels(table.texts(name))]
    for role, candidates in (time_columns(free) | {"channel": channels}).items():
        with problems.noting():
            setattr(columns, role, choose(table, options, role, candidates))
    return columns


def _target_column(table: Table, options: TableOptions) -> str:
    if options.prompt_column and plain(options.prompt_column) == plain(options.target):
        raise ParabenchError("prompt_column cannot be the target: methods see it on the test side.")
    if options.target in table and options.target:
        return existing(table, options.target, "target")
    close = difflib.get_close_matches(options.target, table.header, 1) or called(table.header, _LABEL_NAMES)
    problem = f"{table.path} has no column '{options.target}'." if options.target else f"{table.path} needs a target."
    advice = (
        f"Name the label column with --target, such as --target {close[0]}."
        if close
        else "Name the label column with --target."
    )
    raise ParabenchError(f"{problem} {table.list_columns()} {advice}", fix=("--target", close[0]) if close else ())


def choose_speaker_columns(table: Table, options: TableOptions, *, required: bool = True) -> tuple[str, ...]:
    candidates = list(options.speaker_column) or called(table.header, SPEAKER_NAMES)
    if options.speakers == "one-per-file":
        if any(name in table for name in candidates):
            raise ParabenchError(f"{table.path} has speaker ids, so leave out --task-set speakers=one-per-file.")
        return ()
    if options.speaker_column:
        return tuple(existing(table, name, "speaker_column") for name in options.speaker_column)
    if column := choose(table, options, "speaker", candidates, _same_groups):
        return (column,)
    if not required:
        return ()
    likely = [name for name in table.header if _MAYBE_SPEAKER.search(name.lower())]
    raise ParabenchError(
        f"{table.path} has no column 'speaker'. {table.list_columns()} Without speaker ids one voice could be both "
        "trained and tested on, which inflates the score. Name the column with --task-set "
        f"speaker_column={likely[0] if likely else 'NAME'}, take the ids from the file names with --task-set "
        "pattern=PATTERN or, if no one speaks in two files, add --task-set speakers=one-per-file.",
        fix=task_set(speaker_column=likely[0]) if likely else task_set(speakers="one-per-file"),
    )


def _split_and_fold(table: Table, options: TableOptions) -> tuple[str | None, str | None]:
    """At most one of the two."""
    splits = called(table.header, ["split"])
    splits = splits or [
        name for name in called(table.header, _SPLIT_NAMES) if any(map(split_kind, {*table.texts(name)}))
    ]
    split = choose(table, options, "split", splits)
    fold = choose(table, options, "fold", called(table.header, ["fold"]))
    given = {"split": options.split_column or options.test_split, "fold": options.fold_column}
    ways = [way for way, value in (given | {"folds": "folds" in options.model_fields_set}).items() if value]
    ways = ways or [way for way, column in (("split", split), ("fold", fold)) if column]
    if len(ways) > 1:
        raise ParabenchError(
            f"{table.path} can be split in several ways. Give just one of --task-set split_column={split or 'NAME'}, "
            f"--task-set fold_column={fold or 'NAME'} and --task-set folds={options.folds}.",
            fix=() if any(given.values()) else task_set(split_column=split),
        )
    if options.test_split and not split:
        raise ParabenchError(f"test_split needs a split column, and {table.path} has none. {table.list_columns()}")
    return (split if ways == ["split"] else None), (fold if ways == ["fold"] else None)


def _same_groups(first: list[str], second: list[str]) -> bool:
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))
