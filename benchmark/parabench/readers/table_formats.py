"""From a CSV, TSV, ARFF or xlsx file to rows of text, within stated limits."""

import csv
import io
import math
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path

lazy import openpyxl

from parabench.util.errors import ParabenchError

LARGEST_MB = 100
MOST_ROWS = 2_000_000
MOST_CELLS = 20_000_000
LONGEST_LINE = 1_000_000
LARGEST_UNPACKED_MB = 100
MOST_WORKBOOK_CELLS = 2_000_000
"""An xlsx file is zipped XML, which is far slower to read than text."""
DELIMITERS = ("\t", ";", ",", "|", " ")
"""In order of trust: a decimal comma or a space also occurs inside cells."""

type Row = tuple[int, list[str]]
"""A line number, and the cells without surrounding spaces and without empty ones at the end."""
type Reading = Callable[[], Iterator[Row]]


@contextmanager
def readings(path: Path) -> Iterator[dict[str, Reading]]:
    """The ways to read the file: one per sheet of a workbook, or one per delimiter of a text."""
    content = read_bytes(path)
    if is_workbook(path):
        with _sheets(path, content) as sheets:
            yield sheets
        return
    text = decode(path, content)
    _check_text_size(path, text)
    if path.suffix.lower() == ".arff":
        yield {"arff": partial(_arff_rows, path, text)}
    else:
        lines = _lines(text)
        yield {delimiter: partial(_text_rows, path, lines, delimiter) for delimiter in DELIMITERS}


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise ParabenchError(f"There is no table file {path.absolute()}.")
        if path.stat().st_size > LARGEST_MB << 20:
            raise ParabenchError(f"{path} is larger than the limit of {LARGEST_MB} MB for a table.")
        return path.read_bytes()
    except OSError as error:
        raise ParabenchError(f"{path}: {error.strerror}.") from None


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def decode(path: Path, content: bytes) -> str:
    advice = 'Save it as "CSV UTF-8" or as xlsx.'
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ParabenchError(f"{path}, line {line}: this is not UTF-8 text. {advice}") from None
    if "\0" in text:
        raise ParabenchError(f"{path} holds NUL characters, so it is not UTF-8 text. {advice}")
    return text


def _check_text_size(path: Path, text: str) -> None:
    if max(map(text.count, "\r\n")) > MOST_ROWS or max(map(text.count, DELIMITERS)) > MOST_CELLS:
        raise too_large(path)
    if max(map(len, text.splitlines()), default=0) > LONGEST_LINE:
        raise ParabenchError(f"{path} has a line past the limit of {LONGEST_LINE:,} characters.")


def too_large(path: Path) -> ParabenchError:
    return ParabenchError(f"{path} is past the limit of {MOST_ROWS:,} rows or {MOST_CELLS:,} cells for a table.")


def _tidy(path: Path, rows: Iterable[Row]) -> Iterator[Row]:
    cells_read = 0
    for line, cells in rows:
        cells_read += len(cells)
        if line > MOST_ROWS or cells_read > MOST_CELLS:
            raise too_large(path)
        cells = [cell.strip().strip("\ufeff\u200b") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline=None).readlines()


def _text_rows(path: Path, lines: list[str], delimiter: str, quote: str = '"') -> Iterator[Row]:
    # The csv module's own limit on a cell is lower than ours on a file.
    csv.field_size_limit(max(csv.field_size_limit(), LARGEST_MB << 20))
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)

    def numbered() -> Iterator[Row]:
        line, width = 1, 0
        for cells in reader:
            open_quote = reader.line_num > line or (len(cells) < width and lines[line - 1].count(quote) % 2)
            spanned = lines[line - 1 : reader.line_num] if open_quote else ()
            if open_quote and all(each.count(delimiter) == width - 1 for each in spanned if each.strip()):
                # Each line is a whole row, so the quotation marks belong to the text, as in a transcript.
                yield from enumerate((each.split(delimiter) for each in spanned), line)
            elif open_quote and _holds_a_row(cells, delimiter):
                raise ParabenchError(
                    f"{path}, line {line}: a cell runs on over what look like further rows. "
                    "Is a quotation mark left open?"
                )
            else:
                width = len(cells) or width
                yield line, cells
            line = reader.line_num + 1

    return _tidy(path, numbered())


def _holds_a_row(cells: list[str], delimiter: str) -> bool:
    further_lines = (line for cell in cells for line in cell.split("\n")[1:])
    return any(line.count(delimiter) >= max(1, len(cells) - 1) for line in further_lines)


def _arff_rows(path: Path, text: str) -> Iterator[Row]:
    """The attributes' names, then the data."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    names = re.findall(r"""(?im)^[ \t]*@attribute[ \t]+('[^'\n]*'|"[^"\n]*"|[^\s{]+)""", text)
    yield 1, [name.strip("'\"") for name in names]
    data = re.sub(r"(?m)^[ \t]*[@%].*", "", text)
    yield from _text_rows(path, _lines(data), ",", quote='"' if re.search(r'(?m)^"', data) else "'")


@contextmanager
def _sheets(path: Path, content: bytes) -> Iterator[dict[str, Reading]]:
    def rows(name: str) -> Iterator[Row]:
        sheet = book[name]
        # Some writers state a wrong size, at which openpyxl would stop.
        sheet.reset_dimensions()
        cells = ([cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
        with _workbook_errors(path):
            yield from _tidy(path, enumerate(cells, 1))

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
        with _workbook_errors(path):
            _check_workbook_size(path, content)
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        yield {sheet.title: partial(rows, sheet.title) for sheet in book.worksheets if sheet.sheet_state == "visible"}


def _check_workbook_size(path: Path, content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        if (
            sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED_MB << 20
            or sum(sheet.count(b"<c") for sheet in sheets) > MOST_WORKBOOK_CELLS
        ):
            raise ParabenchError(
                f"{path} unpacks to more than the limit of {LARGEST_UNPACKED_MB} MB or {MOST_WORKBOOK_CELLS:,} cells "
                'for a workbook. Save it as "CSV UTF-8".'
            )


@contextmanager
def _workbook_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except ParabenchError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise.
        raise ParabenchError(f"{path} is not a readable xlsx workbook ({error}).") from None


def cell_text(value: object) -> str:
    """A typed value as a CSV file would hold it."""
    match value:
        case None:
            return ""
        case float():
            return "" if math.isnan(value) else f"{value:.15g}"
        case timedelta():
            return f"{value.total_seconds():.15g}"
    return str(value)
