"""The audio that each row of a table means, whatever its label."""

import math
from dataclasses import replace
from pathlib import Path

from parabench.contracts.clip import Clip
from parabench.readers.columns import Columns, choose_audio_columns, choose_speaker_columns
from parabench.readers.record_formats import holds_records
from parabench.readers.sources import read_source
from parabench.readers.table_audio import MOST_MISSING, locate_audio, recipe_folder
from parabench.readers.table_options import TableOptions
from parabench.readers.table_rows import filled, read_speakers
from parabench.readers.table_times import read_channels, read_spans
from parabench.readers.tables import Table
from parabench.util.errors import Problems

_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".arff", ".xlsx", ".xlsm", ".xls", ".ods")


def lists_recordings(path: Path) -> bool:
    """Whether a file is a table or a manifest, as opposed to audio."""
    return path.suffix.lower() in _SUFFIXES or holds_records(path) or path.name in ("wav.scp", "db.yaml")


def read_recordings(path: Path) -> list[Clip]:
    """A clip for each row of a table that needs neither labels nor speakers. Each is named after its file."""
    options, problems = TableOptions(table=path), Problems()
    listing = read_source(path, options)
    columns = choose_audio_columns(listing.table, options, problems)
    with problems.noting():
        columns.speaker = choose_speaker_columns(listing.table, options, required=False)
    if problems:
        raise problems.combined()
    clips = row_clips(listing.table, columns, options, path.absolute().parent.resolve(), listing.from_recipe)
    if not columns.speaker:
        return clips
    speakers, _ = read_speakers(listing.table, columns, options)
    return [replace(clip, speaker=speaker) for clip, speaker in zip(clips, speakers, strict=True)]


def length_column(columns: Columns, options: TableOptions) -> str | None:
    """A duration without a start mostly repeats the file's length, so it cuts nothing unless the user names it."""
    return None if columns.start or columns.end or options.duration_column else columns.duration


def row_clips(table: Table, columns: Columns, options: TableOptions, root: Path, from_recipe: bool) -> list[Clip]:
    """Each row's file, times and channel, and its cells in the columns that have no role."""
    cells = filled(table, str(columns.file))
    if from_recipe:
        root = recipe_folder(cells[0], root) or root
    files = locate_audio(cells, root, most_missing=math.inf if "unreadable" in options.drop else MOST_MISSING)
    lengths = length_column(columns, options)
    duration = None if lengths else columns.duration
    starts, ends = read_spans(table, columns.start, columns.end, duration, options.times_per_second)
    channels = read_channels(table, columns.channel, options.first_channel)
    taken = set(columns.taken().values()) - {lengths}
    others = {name: cells for name, cells in table.columns().items() if name not in taken}
    return [
        Clip(
            name,
            path,
            start=starts[row] or None,
            end=ends[row],
            columns={column: cells[row] for column, cells in others.items()},
            channel=channels[row],
        )
        for row, (name, path) in enumerate(files)
    ]
