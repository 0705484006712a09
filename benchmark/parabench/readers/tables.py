"""The one reader of tables: label files, a user's own corpus, and predictions. Cells stay text."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from parabench.readers.headers import OPENING_ROWS, best_way, header_place, plain
from parabench.readers.record_formats import holds_records, read_records
from parabench.readers.table_formats import MOST_CELLS, MOST_ROWS, is_workbook, readings, too_large
from parabench.util.errors import ParabenchError, examples, listing, unknown_name

MISSING_MARKS = frozenset(
    {"", "?", "-", "--", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "none", "null", "unknown", "missing"}
)
"""What people and programs write, in any letter case, where they have no value."""
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[., '’])\d{3}(?:(?P=mark)\d{3})*(?:(?!(?P=mark))[.,]\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def as_number(text: str) -> float | None:
    """The finite number written with a decimal point or comma, and perhaps in groups of three, if it is one."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    if not _NUMBER.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
        text = text.replace(grouped["mark"], "")
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else None


@dataclass(frozen=True)
class Table:
    path: Path
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int | str]
    """Where each row is, for messages: its line in the file, or a place in words."""

    def _places(self, column: str) -> list[int]:
        exact = [place for place, name in enumerate(self.header) if name == column]
        return exact or [place for place, name in enumerate(self.header) if plain(name) == plain(column)]

    def __contains__(self, column: str) -> bool:
        return bool(self._places(column))

    def texts(self, column: str, advice: str = "") -> list[str]:
        """The cells of a column, named in any letter case. `advice` ends the error if there is none."""
        return self._cells(self.header.index(self.spelling(column, advice)))

    def spelling(self, column: str, advice: str = "") -> str:
        """The column's name as the header has it."""
        places = self._places(column)
        if not places:
            raise ParabenchError(f"{self.path} has no column '{column}'. {self.list_columns()} {advice}".strip())
        if len(places) > 1:
            raise ParabenchError(f"{self.path} has {len(places)} columns called '{column}'. Rename all but one.")
        return self.header[places[0]]

    def _cells(self, place: int) -> list[str]:
        return [row[place] if place < len(row) else "" for row in self.rows]

    def list_columns(self) -> str:
        return f"Its columns are: {examples(filter(None, self.header), 40)}."

    def columns(self) -> dict[str, list[str]]:
        """The cells of each named column; of two with one name, the first."""
        return {name: self._cells(self.header.index(name)) for name in dict.fromkeys(self.header) if name}

    def records(self) -> list[dict[str, str]]:
        return [dict(zip_longest(self.header, row[: len(self.header)], fillvalue="")) for row in self.rows]

    def keep(self, rows: Sequence[int]) -> Table:
        return replace(self, rows=[self.rows[row] for row in rows], lines=[self.lines[row] for row in rows])

    def with_columns(self, columns: Mapping[str, Sequence[str]]) -> Table:
        """A copy with these columns, in place of any that have their names."""
        replaced = {place for name in columns for place in self._places(name)}
        kept = [place for place in range(len(self.header)) if place not in replaced]
        rows = list(zip(*map(self._cells, kept), *columns.values(), strict=True))
        return replace(self, header=[*(self.header[place] for place in kept), *columns], rows=rows)

    def place(self, row: int) -> str:
        line = self.lines[row]
        return f"line {line}" if isinstance(line, int) else line

    def numbers(self, column: str, advice: str = "", *, gaps: bool = False) -> list[float | None]:
        """The numbers of a column. A decimal comma is read where it is surely one.

        An empty cell gives None. With `gaps`, so does a mark such as NA.
        """
        texts = self.texts(column, advice)
        if gaps:
            texts = ["" if text.lower() in MISSING_MARKS else text for text in texts]
        numbers = [as_number(text) for text in texts]
        strays = [row for row, text in enumerate(texts) if text and numbers[row] is None]
        self.refuse(strays, f"'{column}' must hold plain numbers. {advice}".strip(), texts)
        unclear = [row for row, text in enumerate(texts) if _THOUSANDS.fullmatch(text)]
        commas = [text for text in texts if "," in text]
        if commas and (all(map(_THOUSANDS.fullmatch, commas)) or any("." in text for text in texts)):
            problem = f"these marks in '{column}' may be for decimals or thousands. Use only decimal points."
            self.refuse(unclear, problem, texts)
        return numbers

    def refuse(self, rows: Sequence[int], problem: str, shown: Sequence[str], fix: Sequence[str] = ()) -> None:
        """If there are any `rows`, raise an error that gives their lines and their entries in `shown`."""
        if rows:
            lines = (f"{self.place(row)}: {shown[row][:200] or '(empty)'}" for row in rows)
            raise ParabenchError(f"{self.path}: {problem}{listing(lines)}", fix=fix)


def table_of(path: Path, records: Sequence[Mapping[str, str]], lines: Sequence[int | str]) -> Table:
    """A table with a row per record, and a column for each key that any record has."""
    if not records:
        raise ParabenchError(f"{path} lists no clips.")
    header = list(dict.fromkeys(key for record in records for key in record))
    if len(records) > MOST_ROWS or len(records) * len(header) > MOST_CELLS:
        raise too_large(path)
    return Table(path, header, [[record.get(key, "") for key in header] for record in records], lines)


def read_table(
    path: str | Path,
    columns: Sequence[str] = (),
    *,
    header: bool = True,
    sheet: str | None = None,
    may_be_empty: bool = False,
) -> Table:
    """Read a CSV, TSV, ARFF, xlsx, JSON, JSON Lines or Parquet file.

    `columns` are names that the header is likely to have. They tell it from title rows, and settle
    the delimiter and the sheet. Without a `header` the columns are called 1, 2, 3 and so on.
    """
    path, wanted = Path(path), {plain(column) for column in columns}
    if holds_records(path):
        records, places = read_records(path, lambda name: plain(name) in wanted)
        return Table(path, [], [], []) if may_be_empty and not records else table_of(path, records, places)
    with readings(path) as ways:
        if sheet is not None and sheet not in ways:
            raise unknown_name(f"sheet of {path.name}", sheet, ways if is_workbook(path) else ())
        rows = list(ways[best_way(path, ways, wanted) if sheet is None else sheet]()) if ways else []
    if not rows:
        raise ParabenchError(f"{path} is empty.")
    if header:
        first = header_place(rows[:OPENING_ROWS], wanted)
        names = rows[first][1]
        # Tables that were joined end to end repeat their header.
        rows = [row for row in rows[first + 1 :] if row[1] != names]
        if not rows and not may_be_empty:
            raise ParabenchError(f"{path} has no rows below its header.")
    else:
        names = [str(place + 1) for place in range(max(len(cells) for _, cells in rows))]
    table = Table(path, names, [cells for _, cells in rows], [line for line, _ in rows])
    # In a sheet a remark beside the table shifts nothing. In a text, a stray delimiter does.
    if not is_workbook(path) and (long := [row for row, cells in enumerate(table.rows) if len(cells) > len(names)]):
        problem = f"these rows have more cells than the header's {len(names)}. Quote a cell that holds the delimiter."
        table.refuse(long, problem, [" | ".join(cells) for cells in table.rows])
    return table
