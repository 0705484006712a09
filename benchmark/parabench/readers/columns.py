"""Which of a table's columns are the file, the speaker, the split, the times and the channel."""

import difflib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Note
from parabench.readers.headers import plain
from parabench.readers.table_audio import tidy_path
from parabench.readers.table_options import TableOptions
from parabench.readers.table_splits import split_kind
from parabench.readers.table_times import names_channels, time_columns
from parabench.readers.tables import Table
from parabench.util.errors import ParabenchError, Problems, task_set

_FILE_NAMES = (
    *("file", "path", "file_name", "file_path", "file_id", "audio", "audio_path", "audio_file", "audio_filepath"),
    *("audio.path", "wav", "wav_path", "wav_file"),
)
_SPEAKER_NAMES = (
    *("speaker", "speaker_id", "speaker.id", "speaker_name", "spk", "spk_id", "spkr", "spkr_id", "client_id"),
    *("subject_id", "participant", "participant_id", "patient_id", "actor", "actor_id", "talker", "talker_id"),
)
_SPLIT_NAMES = ("split", "split_set", "set", "subset", "partition")
_CHANNEL_NAMES = ("channel", "channel_id", "channel_index", "chan")
_LABEL_NAMES = ("label", "class", "emotion", "diagnosis", "target")
_MAYBE_SPEAKER = re.compile(r"speak|spk|subj|patient|person|user|child")
_SAMPLE = 200
"""What a column holds is judged by this many of its cells."""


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


def likely_names(options: TableOptions) -> list[str]:
    """Names that tell the header from other rows."""
    given = [options.file_column, options.target, *options.speaker_column]
    return [*filter(None, given), *_FILE_NAMES, *_SPEAKER_NAMES]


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
    _check_header(table)
    with problems.noting():
        columns.file = choose_file_column(table, options)
    # A target or a prompt is no time, whatever it is called.
    free = [
        name for name in table.header if plain(name) not in (plain(options.target), plain(options.prompt_column or ""))
    ]
    channels = [name for name in _called(free, _CHANNEL_NAMES) if names_channels(table.texts(name))]
    for role, candidates in (time_columns(free) | {"channel": channels}).items():
        with problems.noting():
            setattr(columns, role, _choose(table, options, role, candidates))
    return columns


def _opening(table: Table) -> dict[str, list[str]]:
    return table.keep(range(min(_SAMPLE, len(table.rows)))).columns()


def _check_header(table: Table) -> None:
    """A first row that names audio, or that has what the rows below have, is no header."""
    if _called(table.header, _FILE_NAMES):
        return
    recurring = [name for name, cells in _opening(table).items() if name in cells]
    if any(map(_is_audio, table.header)) or len(recurring) > 1:
        raise ParabenchError(
            f"{table.path} has no header row: it begins with {', '.join(table.header[:20])}. Add a row that names "
            "the columns, or name them in order, like --task-set header=speaker,file,label."
        )


def choose_file_column(table: Table, options: TableOptions) -> str:
    if options.file_column:
        return _existing(table, options.file_column, "file_column")
    if "file" in table:
        return _existing(table, "file", "file_column")
    opening = _opening(table)
    audio = [name for name, cells in opening.items() if 2 * sum(map(_is_audio, cells)) > len(cells)]
    candidates = _called(audio, _FILE_NAMES) or audio or _called(table.header, _FILE_NAMES)
    # Of a name and the path that ends in it, the path says more.
    candidates.sort(key=lambda name: -sum(map(len, opening[name])))
    if column := _choose(table, options, "file", candidates, _same_files):
        return column
    raise ParabenchError(
        f"{table.path} has no column 'file'. {table.list_columns()} "
        "Name the column of audio paths with --task-set file_column=NAME."
    )


def _target_column(table: Table, options: TableOptions) -> str:
    if options.prompt_column and plain(options.prompt_column) == plain(options.target):
        raise ParabenchError("prompt_column cannot be the target: methods see it on the test side.")
    if options.target in table and options.target:
        return _existing(table, options.target, "target")
    close = difflib.get_close_matches(options.target, table.header, 1) or _called(table.header, _LABEL_NAMES)
    problem = f"{table.path} has no column '{options.target}'." if options.target else f"{table.path} needs a target."
    advice = (
        f"Name the label column with --target, such as --target {close[0]}."
        if close
        else "Name the label column with --target."
    )
    raise ParabenchError(f"{problem} {table.list_columns()} {advice}", fix=("--target", close[0]) if close else ())


def choose_speaker_columns(table: Table, options: TableOptions, *, required: bool = True) -> tuple[str, ...]:
    candidates = list(options.speaker_column) or _called(table.header, _SPEAKER_NAMES)
    if options.speakers == "one-per-file":
        if any(name in table for name in candidates):
            raise ParabenchError(f"{table.path} has speaker ids, so leave out --task-set speakers=one-per-file.")
        return ()
    if options.speaker_column:
        return tuple(_existing(table, name, "speaker_column") for name in options.speaker_column)
    if column := _choose(table, options, "speaker", candidates, _same_groups):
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
    splits = _called(table.header, ["split"])
    splits = splits or [
        name for name in _called(table.header, _SPLIT_NAMES) if any(map(split_kind, {*table.texts(name)}))
    ]
    split = _choose(table, options, "split", splits)
    fold = _choose(table, options, "fold", _called(table.header, ["fold"]))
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


def _choose(
    table: Table,
    options: TableOptions,
    role: str,
    candidates: Sequence[str],
    alike: Callable[[list[str], list[str]], bool] = list.__eq__,
) -> str | None:
    """The column that the user named, or else the first candidate, as long as the others say the same."""
    option = f"{role}_column"
    if option in options.model_fields_set and role not in ("file", "speaker"):
        name = getattr(options, option)
        return _existing(table, name, option) if name else None
    if not all(alike(table.texts(candidates[0]), table.texts(other)) for other in candidates[1:]):
        raise ParabenchError(
            f"{table.path}: the columns {' and '.join(candidates)} could each be the {role}, and they differ. "
            f"Choose one, such as with --task-set {option}={candidates[0]}.",
            fix=task_set(**{option: candidates[0]}),
        )
    return _existing(table, candidates[0], option) if candidates else None


def _existing(table: Table, name: str, option: str) -> str:
    """The header's own spelling of `name`."""
    return table.spelling(name, f"The option {option} names it.")


def _called(header: Sequence[str], names: Sequence[str]) -> list[str]:
    """The columns that have one of these names, in the names' order."""
    return [column for name in names for column in header if plain(column.replace("-", "_")) == plain(name)]


def _is_audio(cell: str) -> bool:
    return without_audio_suffix(cell) != cell


def _same_files(paths: list[str], names: list[str]) -> bool:
    def stem(cell: str) -> str:
        return f"/{without_audio_suffix(tidy_path(cell))}"

    return all(stem(path).endswith(stem(name)) for path, name in zip(paths, names, strict=True))


def _same_groups(first: list[str], second: list[str]) -> bool:
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))
