"""The one reader of tables: label files, a user's own corpus, and predictions. Cells stay text."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from parabench.readers.table_formats import Reading, Row, is_workbook, readings
from parabench.util.errors import ParabenchError, listing, unknown_name

_OPENING_ROWS = 100
"""The header is looked for among this many rows."""
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def plain(text: str) -> str:
    """What is left of a name without letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", text)).casefold()


def as_number(text: str) -> float | None:
    """The finite number written with a decimal point or comma, if it is one."""
    text = text.replace("−", "-")
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else None


@dataclass(frozen=True)
class Table:
    path: Path
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    """Where each row is in the file, for messages."""

    def _places(self, column: str) -> list[int]:
        exact = [place for place, name in enumerate(self.header) if name == column]
        return exact or [place for place, name in enumerate(self.header) if plain(name) == plain(column)]

    def __contains__(self, column: str) -> bool:
        return bool(self._places(column))

    def texts(self, column: str, advice: str = "") -> list[str]:
        """The cells of a column, named in any letter case. `advice` ends the error if there is none."""
        places = self._places(column)
        if not places:
            columns = ", ".join(name[:60] for name in self.header[:40] if name)
            raise ParabenchError(f"{self.path} has no column '{column}'. Its columns are: {columns}. {advice}".strip())
        if len(places) > 1:
            raise ParabenchError(f"{self.path} has {len(places)} columns called '{column}'. Rename all but one.")
        return [row[places[0]] if places[0] < len(row) else "" for row in self.rows]

    def numbers(self, column: str, advice: str = "") -> list[float | None]:
        """The numbers of a column; None for an empty cell. A decimal comma is read where it is surely one."""
        texts = self.texts(column, advice)
        numbers = [as_number(text) for text in texts]
        strays = [row for row, text in enumerate(texts) if text and numbers[row] is None]
        self.refuse(strays, f"'{column}' must hold plain numbers. {advice}".strip(), texts)
        unclear = [row for row, text in enumerate(texts) if _THOUSANDS.fullmatch(text)]
        commas = [text for text in texts if "," in text]
        if commas and (all(map(_THOUSANDS.fullmatch, commas)) or any("." in text for text in texts)):
            problem = f"these marks in '{column}' may be for decimals or thousands. Use only decimal points."
            self.refuse(unclear, problem, texts)
        return numbers

    def refuse(self, rows: Sequence[int], problem: str, shown: Sequence[str]) -> None:
        """If there are any `rows`, raise an error that gives their lines and their entries in `shown`."""
        if rows:
            lines = (f"line {self.lines[row]}: {shown[row][:200] or '(empty)'}" for row in rows)
            raise ParabenchError(f"{self.path}: {problem}{listing(lines)}")


def read_table(
    path: str | Path, columns: Sequence[str] = (), *, header: bool = True, sheet: str | None = None
) -> Table:
    """Read a CSV, TSV, ARFF or xlsx file.

    `columns` are names that the header is likely to have. They tell it from title rows, and settle
    the delimiter and the sheet. Without a `header` the columns are called 1, 2, 3 and so on.
    """
    path, wanted = Path(path), {plain(column) for column in columns}
    with readings(path) as ways:
        if sheet is not None and sheet not in ways:
            raise unknown_name(f"sheet of {path.name}", sheet, ways if is_workbook(path) else ())
        rows = list(ways[_best_way(path, ways, wanted) if sheet is None else sheet]()) if ways else []
    if not rows:
        raise ParabenchError(f"{path} is empty.")
    if header:
        first = _header_place(rows[:_OPENING_ROWS], wanted)
        names = rows[first][1]
        # Tables that were joined end to end repeat their header.
        rows = [row for row in rows[first + 1 :] if row[1] != names]
        if not rows:
            raise ParabenchError(f"{path} has no rows below its header.")
    else:
        names = [str(place + 1) for place in range(max(len(cells) for _, cells in rows))]
    table = Table(path, names, [cells for _, cells in rows], [line for line, _ in rows])
    # In a sheet a remark beside the table shifts nothing. In a text, a stray delimiter does.
    if not is_workbook(path) and (long := [row for row, cells in enumerate(table.rows) if len(cells) > len(names)]):
        problem = f"these rows have more cells than the header's {len(names)}. Quote a cell that holds the delimiter."
        table.refuse(long, problem, [" | ".join(cells) for cells in table.rows])
    return table


def _matches(cells: Sequence[str], wanted: set[str]) -> int:
    return len(wanted.intersection(map(plain, cells))) if wanted else 0


def _best_way(path: Path, ways: dict[str, Reading], wanted: set[str]) -> str:
    fits = {}
    for way, read in ways.items():
        opening: list[Row] = []
        # A wrong delimiter may trip over quotes. The right one's error comes again, in the full reading.
        with suppress(ParabenchError):
            opening.extend(islice(read(), _OPENING_ROWS))
        split = [cells for _, cells in opening if len(cells) > 1]
        matches = max((_matches(cells, wanted) for cells in split), default=0)
        # A title such as "Speaker list" is no header.
        fits[way] = (0 if way == " " and matches < 2 else matches, 2 * len(split) > len(opening))
    best = [way for way, fit in fits.items() if fit == max(fits.values())]
    if is_workbook(path) and len(best) > 1 and fits[best[0]][0]:
        raise ParabenchError(
            f"{path} has the table's columns on several sheets: {', '.join(best)}. "
            "Keep one; for your own corpus, --task-set sheet=NAME chooses."
        )
    return best[0]


def _header_place(rows: Sequence[Row], wanted: set[str]) -> int:
    """The first row with the most wanted names, or else the first that is as wide as most rows."""
    matches = [_matches(cells, wanted) for _, cells in rows]
    if any(matches):
        return matches.index(max(matches))
    widths = Counter(len(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (width > 1, widths[width]))
    return next(place for place, (_, cells) in enumerate(rows) if len(cells) >= usual)
