"""Find a column by the usual names for it, and the column of audio files also by what it holds."""

from collections.abc import Callable, Sequence

from parabench.audio.file_names import without_audio_suffix
from parabench.readers.headers import plain
from parabench.readers.table_audio import tidy_path
from parabench.readers.table_options import TableOptions
from parabench.readers.tables import Table
from parabench.util.errors import ParabenchError, task_set

_FILE_NAMES = (
    *("file", "path", "file_name", "file_path", "file_id", "audio", "audio_path", "audio_file", "audio_filepath"),
    *("audio.path", "wav", "wav_path", "wav_file"),
)
SPEAKER_NAMES = (
    *("speaker", "speaker_id", "speaker.id", "speaker_name", "spk", "spk_id", "spkr", "spkr_id", "client_id"),
    *("subject_id", "participant", "participant_id", "patient_id", "actor", "actor_id", "talker", "talker_id"),
)
_SAMPLE = 200
"""What a column holds is judged by this many of its cells."""


def likely_names(options: TableOptions) -> list[str]:
    """Names that tell the header from other rows."""
    given = [options.file_column, options.target, *options.speaker_column]
    return [*filter(None, given), *_FILE_NAMES, *SPEAKER_NAMES]


def _opening(table: Table) -> dict[str, list[str]]:
    return table.keep(range(min(_SAMPLE, len(table.rows)))).columns()


def check_header(table: Table) -> None:
    """A first row that names audio, or that has what the rows below have, is no header."""
    if called(table.header, _FILE_NAMES):
        return
    recurring = [name for name, cells in _opening(table).items() if name in cells]
    if any(map(_is_audio, table.header)) or len(recurring) > 1:
        raise ParabenchError(
            f"{table.path} has no header row: it begins with {', '.join(table.header[:20])}. Add a row that names "
            "the columns, or name them in order, like --task-set header=speaker,file,label."
        )


def file_candidates(table: Table) -> list[str]:
    """The columns that may name the audio files, the likeliest first."""
    opening = _opening(table)
    audio = [name for name, cells in opening.items() if 2 * sum(map(_is_audio, cells)) > len(cells)]
    candidates = called(audio, _FILE_NAMES) or audio or called(table.header, _FILE_NAMES)
    # Of a name and the path that ends in it, the path says more.
    candidates.sort(key=lambda name: -sum(map(len, opening[name])))
    return candidates


def choose_file_column(table: Table, options: TableOptions) -> str:
    if options.file_column:
        return existing(table, options.file_column, "file_column")
    if "file" in table:
        return existing(table, "file", "file_column")
    candidates = file_candidates(table)
    if column := choose(table, options, "file", candidates, _same_files):
        return column
    raise ParabenchError(
        f"{table.path} has no column 'file'. {table.list_columns()} "
        "Name the column of audio paths with --task-set file_column=NAME."
    )


def choose(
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
        return existing(table, name, option) if name else None
    if not all(alike(table.texts(candidates[0]), table.texts(other)) for other in candidates[1:]):
        raise ParabenchError(
            f"{table.path}: the columns {' and '.join(candidates)} could each be the {role}, and they differ. "
            f"Choose one, such as with --task-set {option}={candidates[0]}.",
            fix=task_set(**{option: candidates[0]}),
        )
    return existing(table, candidates[0], option) if candidates else None


def existing(table: Table, name: str, option: str) -> str:
    """The header's own spelling of `name`."""
    return table.spelling(name, f"The option {option} names it.")


def called(header: Sequence[str], names: Sequence[str]) -> list[str]:
    """The columns that have one of these names, in the names' order."""
    return [column for name in names for column in header if plain(column.replace("-", "_")) == plain(name)]


def _is_audio(cell: str) -> bool:
    return without_audio_suffix(cell) != cell


def _same_files(paths: list[str], names: list[str]) -> bool:
    def stem(cell: str) -> str:
        return f"/{without_audio_suffix(tidy_path(cell))}"

    return all(stem(path).endswith(stem(name)) for path, name in zip(paths, names, strict=True))
