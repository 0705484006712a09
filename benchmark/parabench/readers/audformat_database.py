"""audformat databases: `db.yaml`, and a CSV or Parquet file for each table.

The audformat package is not used: it loads the pickles that it finds in a database, and those can run code.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

lazy import yaml

from parabench.readers.headers import plain
from parabench.readers.record_formats import flatten
from parabench.readers.table_formats import decode, read_bytes
from parabench.readers.table_times import clock_seconds
from parabench.readers.tables import Table, read_table, table_of
from parabench.util.errors import ParabenchError, examples, unknown_name

type Header = Mapping[str, Any]

_CREDIT = {"license": "licence", "author": "citation"}


def read_audformat(folder: Path, target: str, chosen: Sequence[str]) -> tuple[Table, dict[str, str]]:
    """The rows of the tables that hold `target`, with what the other tables say of them; and the corpus's credit."""
    path = folder / "db.yaml"
    try:
        # This loader keeps every value as text, as the tables do, and builds no objects.
        header = yaml.load(decode(path, read_bytes(path)), yaml.BaseLoader)
        credit = {ours: str(header[theirs]) for theirs, ours in _CREDIT.items() if theirs in header}
        return _joined(folder, header, _label_tables(folder, header, target, chosen)), credit
    except (yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
        raise ParabenchError(f"{path} is not the header of an audformat database ({error}).") from None


def _label_tables(folder: Path, header: Header, target: str, chosen: Sequence[str]) -> list[str]:
    tables = header["tables"]
    for name in chosen:
        if name not in tables:
            raise unknown_name("table", name, tables)
    holding = [name for name, table in tables.items() if plain(target) in map(plain, table.get("columns", ()))]
    split = [name for name in holding if "split_id" in tables[name]]
    # A target that is said of the speaker is in no table of files.
    return list(chosen) or split or holding or [name for name in tables if name == "files"] or list(tables)[:1]


def _joined(folder: Path, header: Header, names: list[str]) -> Table:
    records: dict[tuple, dict[str, str]] = {}
    places = []
    for name in names:
        table, about = _read(folder, name), header["tables"][name]
        split = {"split": header["splits"][about["split_id"]]["type"]} if "split_id" in about else {}
        for row, record in enumerate(table.records()):
            if _index(record) in records:
                raise ParabenchError(
                    f"{folder} lists {record['file']} twice in the tables {examples(names, 20)}. "
                    "Choose among them with --task-set tables=NAME,NAME."
                )
            records[_index(record)] = record | split
            places.append(f"{table.path.name}, {table.place(row)}")
    for name in [name for name in header["tables"] if name not in names]:
        others = {_index(record): record for record in _read(folder, name).records()}
        for index, record in records.items():
            _fill(record, others.get(index) or others.get((record["file"], 0.0, None)) or {})
    for column, facts in _described_values(folder, header).items():
        for record in records.values():
            _fill(record, facts.get(record.get(column, ""), {}))
    return table_of(folder, list(records.values()), places)


def _read(folder: Path, name: str) -> Table:
    path = folder / f"db.{name}.parquet"
    return read_table(path if path.is_file() else folder / f"db.{name}.csv", ("file",), may_be_empty=True)


def _index(record: Mapping[str, str]) -> tuple:
    return record["file"], clock_seconds(record.get("start", "")) or 0.0, clock_seconds(record.get("end", ""))


def _fill(record: dict[str, str], facts: Mapping[str, str]) -> None:
    """Add what is not yet known. A file's `duration` is left out, since it is not that of a segment."""
    for column, value in facts.items():
        if column not in ("start", "end", "duration") and not record.get(column):
            record[column] = value


def _described_values(folder: Path, header: Header) -> dict[str, dict[str, dict[str, str]]]:
    """By column and value, what the column's scheme says of that value, such as a speaker's age."""
    described = {}
    for table in header["tables"].values():
        for column, about in table.get("columns", {}).items():
            labels = header.get("schemes", {}).get(about.get("scheme_id"), {}).get("labels")
            if isinstance(labels, str):
                misc = _read(folder, labels)
                level = next(iter(header["misc_tables"][labels]["levels"]))
                described[column] = {record[level]: record for record in misc.records()}
            elif isinstance(labels, dict):
                described[column] = {key: flatten(facts) for key, facts in labels.items() if isinstance(facts, dict)}
    return described
