"""Whatever `--task` points at, as one table with a row per clip."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from parabench.audio.file_names import without_audio_suffix
from parabench.readers.audformat_database import read_audformat
from parabench.readers.column_names import choose_file_column, file_candidates, likely_names
from parabench.readers.headers import plain
from parabench.readers.kaldi import read_kaldi
from parabench.readers.lhotse import is_lhotse, read_lhotse
from parabench.readers.pattern_proposal import propose
from parabench.readers.record_formats import JSON_SUFFIXES, flatten, is_json, json_objects
from parabench.readers.table_options import TableOptions
from parabench.readers.table_splits import split_kind
from parabench.readers.tables import Table, read_table, table_of
from parabench.util.errors import ParabenchError, listing
from parabench.util.folders import walk

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", *JSON_SUFFIXES)
_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


@dataclass(frozen=True)
class Listing:
    table: Table
    credit: Mapping[str, str] = field(default_factory=dict)
    """Fields of the task's card."""
    from_recipe: bool = False
    """Its paths start at the folder of the recipe that wrote it, which lies somewhere above."""


def read_source(path: Path, options: TableOptions) -> Listing:
    if path.name in ("wav.scp", "db.yaml") and path.is_file():
        return read_source(path.parent, options)
    if not path.is_dir():
        return _read_file(path, options)
    if (path / "db.yaml").is_file():
        return Listing(*read_audformat(path, options.target, options.tables))
    if (path / "wav.scp").is_file():
        return Listing(read_kaldi(path), from_recipe=True)
    if parts := _parts(path, options):
        return _joined(path, parts, options)
    return Listing(_audio_files(path, options))


def _read_file(path: Path, options: TableOptions) -> Listing:
    if not path.exists():
        raise ParabenchError(f"There is no table file or folder {path.absolute()}.")
    if without_audio_suffix(path.name) != path.name:
        raise ParabenchError(f"{path} is one recording. A corpus is a table, a manifest, a folder or a corpus file.")
    names = likely_names(options)
    if is_json(path):
        keys = {*map(plain, names), "supervisions", "recordingid", "sources"}
        objects, places = json_objects(path, lambda name: plain(name) in keys)
        if objects and is_lhotse(objects[0]):
            return Listing(read_lhotse(path, objects), from_recipe=True)
        return Listing(table_of(path, [flatten(each) for each in objects], places))
    table = read_table(path, names, header=not options.header, sheet=options.sheet)
    if options.header and len(options.header) != len(table.header):
        raise ParabenchError(f"header names {len(options.header)} columns, and {path} has {len(table.header)}.")
    return Listing(replace(table, header=options.header or table.header))


def _parts(folder: Path, options: TableOptions) -> list[Path]:
    """The Kaldi folders or the tables that together list the folder's clips."""
    if options.tables:
        return [folder / name for name in options.tables]
    subfolders = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))
    if kaldi := [each for each in subfolders if (each / "wav.scp").is_file()]:
        return _alternatives(folder, kaldi)
    if metadata := [folder / name for name in _METADATA if (folder / name).is_file()]:
        return _alternatives(folder, metadata)
    if metadata := [each / name for each in subfolders for name in _METADATA if (each / name).is_file()]:
        return _alternatives(folder, metadata)
    if options.pattern:
        return []
    paths = [*sorted(folder.iterdir()), *sorted(folder.glob("data/*.parquet"))]
    tables = [path for path in paths if path.name.lower().endswith(_TABLE_SUFFIXES) and path.name[0] not in ".~"]
    for word in ("cuts", "supervisions"):
        if lhotse := [path for path in tables if is_json(path) and word in path.name]:
            return _alternatives(folder, lhotse)
    return _alternatives(folder, [path for path in tables if _lists_audio(path, options)])


def _lists_audio(path: Path, options: TableOptions) -> bool:
    """A folder may also hold a table of speakers, or a program's settings. A damaged split must not be passed over."""
    if split_kind(path.name):
        return True
    try:
        table = _read_file(path, options).table
    except ParabenchError:
        return not is_json(path)
    return bool(file_candidates(table)) or (options.file_column or "file") in table


def _alternatives(folder: Path, parts: list[Path]) -> list[Path]:
    """The parts that are named after splits, or the only part. Among others, the user chooses."""
    splits = [part for part in parts if _split_of(folder, part)]
    shards = {(_split_of(folder, part), re.sub(r"\d+-of-\d+", "", _name(folder, part))) for part in splits}
    # Two for one split, such as train and train_nodup, are likely to hold the same clips.
    if len(shards) > 1 and len(shards) == len(dict(shards)):
        return splits
    if len({re.sub(r"\d+-of-\d+", "", _name(folder, part)) for part in parts}) > 1:
        raise ParabenchError(
            f"{folder} holds several lists. Name those that make up the corpus with --task-set tables=NAME,NAME, "
            "or read the labels from the paths with --task-set pattern=PATTERN."
            + listing(_name(folder, part) for part in parts)
        )
    return parts


def _name(folder: Path, part: Path) -> str:
    return Path(os.path.relpath(part, folder)).as_posix()


def _split_of(folder: Path, part: Path) -> str | None:
    return split_kind(_name(folder, part))


def _joined(folder: Path, parts: Sequence[Path], options: TableOptions) -> Listing:
    """The parts' rows, end to end. Where the parts are named after splits, those become a column."""
    records, places, from_recipe = [], [], False
    for part in parts:
        if part.is_dir() and not (part / "wav.scp").is_file():
            raise ParabenchError(f"tables names tables or Kaldi folders, and {part} has no wav.scp.")
        source = read_source(part, options)
        if len(parts) == 1 and part.parent == folder:
            return source
        table, name = source.table, _name(folder, part)
        if part.name in _METADATA:
            table = _with_folder(table, posixpath.dirname(name), options)
        if len({_split_of(folder, each) for each in parts}) > 1 and "split" not in table:
            # Test sets keep their names, so that one can be chosen.
            split = name.partition("/")[0] if part.is_dir() or part.name in _METADATA else _split_of(folder, part)
            table = table.with_columns({"split": [split or name] * len(table.rows)})
        records += table.records()
        places += [f"{name}, {table.place(row)}" for row in range(len(table.rows))]
        from_recipe |= source.from_recipe
    return Listing(table_of(folder, records, places), from_recipe=from_recipe)


def _with_folder(table: Table, subfolder: str, options: TableOptions) -> Table:
    """Paths in a metadata file start at its own folder."""
    column = choose_file_column(table, options)
    return table.with_columns(
        {column: [posixpath.join(subfolder, cell) if cell else "" for cell in table.texts(column)]}
    )


def _audio_files(folder: Path, options: TableOptions) -> Table:
    paths = (os.path.join(inner, name) for inner, name in walk(folder) if without_audio_suffix(name) != name)
    files = [Path(path).relative_to(folder).as_posix() for path in paths]
    if not files:
        raise ParabenchError(f"{folder} holds no audio files, table or manifest.")
    if not options.pattern:
        raise propose(f"{folder} has no table, so a pattern must say what its paths mean.", files, options.target)
    return Table(
        folder, ["file"], [[file] for file in files], [f"file {number}" for number in range(1, len(files) + 1)]
    )
