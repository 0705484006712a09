"""A table of text cells, and its plain text and Markdown forms."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

lazy from rich.cells import cell_len

_TEXT_WIDTH = 100


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    marks: str = ""
    """Signs that the notes explain, such as `†`."""
    detail: str = ""
    """Follows the text, in small print where there is any."""

    @property
    def plain(self) -> str:
        return one_line(f"{self.text}{self.marks} {self.detail}")


@dataclass(frozen=True)
class Sheet:
    """All its text is plain: each format escapes it."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    notes: Sequence[str] = ()
    text_columns: Sequence[int] = (0,)
    """These are aligned left, and the others right."""

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows]


def one_line(text: str) -> str:
    """Without line breaks and control characters, which names from users may hold."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def as_text(sheets: Sequence[Sheet]) -> str:
    blocks = []
    for sheet in sheets:
        body = [list(row) for row in zip(*map(_text_column, zip(*sheet.cells, strict=True)), strict=True)]
        header, *rows = _aligned(sheet, [[*map(one_line, sheet.header)], *body])
        rule = ["-" * cell_len(cell) for cell in header]
        lines = [one_line(sheet.title), "", *("  ".join(row).rstrip() for row in (header, rule, *rows))]
        if sheet.notes:
            lines += ["", *(textwrap.fill(one_line(note), _TEXT_WIDTH) for note in sheet.notes)]
        blocks.append("\n".join(lines) + "\n")
    return "\n\n".join(blocks)


def _text_column(cells: Sequence[Cell]) -> list[str]:
    """Cells with fewer marks are padded, so that the digits line up."""
    most = max(len(cell.marks) for cell in cells)
    return [cell.plain + " " * (most - len(cell.marks)) for cell in cells]


def as_markdown(sheets: Sequence[Sheet]) -> str:
    blocks = []
    for sheet in sheets:
        body = [[*map(_markdown_cell, row)] for row in sheet.cells]
        rule = ["---" if place in sheet.text_columns else "--:" for place in range(len(sheet.header))]
        rows = _aligned(sheet, [[*map(_markdown_text, sheet.header)], rule, *body])
        lines = [f"### {_markdown_text(sheet.title)}", "", *(f"| {' | '.join(row)} |" for row in rows)]
        if sheet.notes:
            lines += ["", " ".join(map(_markdown_text, sheet.notes))]
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)


def _markdown_cell(cell: Cell) -> str:
    text = _markdown_text(cell.text)
    if cell.bold:
        text = f"**{text}**"
    return f"{text}{_markdown_text(cell.marks)} {_markdown_text(cell.detail)}".strip()


def _markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]|~$&#]|<(?! )", r"\\\g<0>", one_line(text))


def _aligned(sheet: Sheet, rows: list[list[str]]) -> list[list[str]]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(place: int, text: str) -> str:
        padding = " " * (widths[place] - cell_len(text))
        return text + padding if place in sheet.text_columns else padding + text

    return [[padded(place, text) for place, text in enumerate(row)] for row in rows]
