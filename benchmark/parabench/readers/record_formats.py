"""From a JSON, JSON Lines or Parquet file to records of text."""

import gzip
import io
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from parabench.readers.table_formats import LARGEST_MB, MOST_ROWS, cell_text, decode, read_bytes, too_large
from parabench.util.errors import ParabenchError
lazy from parabench.readers.parquet import parquet_rows

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz")
_VISIBLE = re.compile(r"[^\s\ufeff]")


def is_json(path: Path) -> bool:
    return path.name.lower().endswith(JSON_SUFFIXES)


def holds_records(path: Path) -> bool:
    return is_json(path) or path.suffix.lower() == ".parquet"


def read_records(path: Path, is_column: Callable[[str], bool]) -> tuple[list[dict[str, str]], Sequence[int | str]]:
    """The records, and where each one is. `is_column` tells the names of columns from the ids of rows."""
    if is_json(path):
        objects, places = json_objects(path, is_column)
    else:
        objects = parquet_rows(path)
        places = [f"row {number}" for number in range(1, len(objects) + 1)]
    return [flatten(each) for each in objects], places


def flatten(record: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Text for each value. Those of a nested object get names like `speaker.age`."""
    cells: dict[str, str] = {}
    for key, value in record.items():
        name = f"{prefix}{key}".strip()
        if isinstance(value, dict):
            cells |= flatten(value, f"{name}.")
        elif isinstance(value, list):
            cells[name] = ", ".join(_text(item) for item in value if not isinstance(item, dict | list))
        else:
            cells[name] = _text(value)
    return cells


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else cell_text(value).strip()


def json_objects(path: Path, is_column: Callable[[str], bool]) -> tuple[list[dict[str, Any]], Sequence[int | str]]:
    """An object per row, and where each one is. Numbers stay the text that the file has."""
    values, lines = _json_values(path)
    places: Sequence[int | str] = lines
    if len(values) == 1 and (".jsonl" not in path.name.lower() or isinstance(values[0], list)):
        values = _rows_in(values[0], is_column)
        places = [f"entry {number}" for number in range(1, len(values) + 1)]
    if not all(isinstance(value, dict) for value in values):
        raise ParabenchError(f'{path} must hold an object per clip, such as {{"file": "a.wav", "label": "sad"}}.')
    return values, places


def _json_values(path: Path) -> tuple[list[Any], list[int]]:
    """The values in the file, one after the other, and their lines. NeMo calls its JSON Lines files `.json`."""
    text = decode(path, _unzipped(path))
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=float, object_pairs_hook=_unique_keys)
    values, lines, line, previous, end = [], [], 1, 0, 0
    while visible := _VISIBLE.search(text, end):
        line += text.count("\n", previous, visible.start())
        previous = visible.start()
        try:
            value, end = decoder.raw_decode(text, previous)
        except (ValueError, RecursionError) as error:
            raise ParabenchError(f"{path} is not valid JSON: {error}.") from None
        values.append(value)
        lines.append(line)
        if len(values) > MOST_ROWS:
            raise too_large(path)
    return values, lines


def _unzipped(path: Path) -> bytes:
    content = read_bytes(path)
    if path.suffix.lower() != ".gz":
        return content
    try:
        with gzip.open(io.BytesIO(content)) as file:
            content = file.read((LARGEST_MB << 20) + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise ParabenchError(f"{path} is not a readable gzip file ({error}).") from None
    if len(content) > LARGEST_MB << 20:
        raise ParabenchError(f"{path} unpacks to more than the limit of {LARGEST_MB} MB for a table.")
    return content


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of two entries with one key, JSON readers keep the last, which would lose a clip or a label."""
    entries = dict(pairs)
    if len(entries) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"one object has the key '{key}' twice")
    return entries


def _rows_in(document: Any, is_column: Callable[[str], bool]) -> list[Any]:
    """The rows of a JSON document, in the layouts that pandas, SpeechBrain and people write."""
    match document:
        case {"columns": [*names], "data": [*rows]} | [[*names], *rows] if all(
            isinstance(row, list) and len(row) == len(names) for row in rows
        ):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        case list():
            return document
        case dict() if any(map(is_column, document)):
            return _rows_of_columns(document)
        case dict():
            return _rows_by_key(document)
    return [document]


def _rows_of_columns(document: dict[str, Any]) -> list[Any]:
    columns = {name: dict(enumerate(cells)) if isinstance(cells, list) else cells for name, cells in document.items()}
    if not all(isinstance(cells, dict) for cells in columns.values()):
        return [document]
    keys = dict.fromkeys(key for cells in columns.values() for key in cells)
    return [{name: cells.get(key) for name, cells in columns.items()} for key in keys]


def _rows_by_key(document: dict[str, Any]) -> list[Any]:
    """One list of rows, a list for each split, or an entry for each clip."""
    lists = {
        key: rows
        for key, rows in document.items()
        if isinstance(rows, list) and rows and all(isinstance(row, dict) for row in rows)
    }
    if len(lists) == 1:
        return next(iter(lists.values()))
    if lists:
        return [{"split": key, **row} for key, rows in lists.items() for row in rows]
    return [{"key": key, **(row if isinstance(row, dict) else {"label": row})} for key, row in document.items()]
