"""Tables as LaTeX that needs only booktabs, and fits the page however long or wide they are."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from parabench.analysis.table_layout import Cell, Sheet, one_line

# In characters and lines of \footnotesize, on the smallest usual page: that of the article class.
_PAGE_WIDTH = 76
_PAGE_LINES = 44
_COLUMN_GAP = 2
_LONGEST_WORD = 14
_LONGEST_NUMBER = 18
_FLOATS_AT_ONCE = 12

_SIGNS = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", '"': "''"}
    | {"±": r"$\pm$", "×": r"$\times$", "−": "$-$", "–": "--", "’": "'", "↑": r"$\uparrow$", "↓": r"$\downarrow$"}
    | {"†": r"\dag{}", "‡": r"\ddag{}", "§": r"\S{}", "¶": r"\P{}"}
)
_SAFE_LETTERS = re.compile("[À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")


def as_latex(sheets: Sequence[Sheet]) -> str:
    """One float per sheet. A sheet that is too wide or too long for a page continues in further ones."""
    floats = [text for sheet in sheets for text in _floats(sheet)]
    # LaTeX can hold back only so many floats.
    for place in reversed(range(_FLOATS_AT_ONCE, len(floats), _FLOATS_AT_ONCE)):
        floats.insert(place, "\\clearpage\n")
    return "% Needs \\usepackage{booktabs}.\n" + "\n".join(floats)


def _floats(sheet: Sheet) -> Iterator[str]:
    title, notes = sheet.title.rstrip("."), " ".join(sheet.notes)
    caption = f"{title}."
    # A caption's letters are larger, and the notes go under every float.
    framing = 1.5 * len(textwrap.wrap(caption, _PAGE_WIDTH - 20)) + len(textwrap.wrap(notes, _PAGE_WIDTH))
    grid = [[Cell(title) for title in sheet.header], *sheet.cells]
    needs = [_needs(column, place in sheet.text_columns) for place, column in enumerate(zip(*grid, strict=True))]
    for places in _column_blocks([least for least, _ in needs]):
        widths = _widths([needs[place] for place in places])
        left = [place in sheet.text_columns for place in places]
        header, *body = ([row[place] for place in places] for row in grid)
        room = _PAGE_LINES - framing - _height(header, widths)
        while True:
            count = _rows_that_fit(body, widths, room)
            yield _float(caption, _tabular(header, body[:count], widths, left), notes)
            caption, body = f"{title}, continued.", body[count:]
            if not body:
                break


def _needs(column: Sequence[Cell], is_text: bool) -> tuple[int, int]:
    """The least width that a column can do with, and the width at which nothing wraps."""
    longest = max(len(cell.plain) for cell in column)
    if is_text:
        return min(longest, _LONGEST_WORD + 4) + 1, longest + 1
    heading = max(map(len, column[0].text.split()), default=0)
    numbers = max((len(cell.text + cell.marks) for cell in column[1:]), default=0)
    least = max(min(heading, _LONGEST_WORD), min(numbers, _LONGEST_NUMBER)) + 1
    return least, max(least, longest + 1)


def _column_blocks(least: Sequence[int]) -> list[list[int]]:
    """The columns of each float. Every one begins with the first column, which names the rows."""
    blocks = [[0]]
    for place in range(1, len(least)):
        taken = sum(least[other] + _COLUMN_GAP for other in blocks[-1])
        if taken + least[place] > _PAGE_WIDTH and len(blocks[-1]) > 1:
            blocks.append([0])
        blocks[-1].append(place)
    return blocks


def _widths(needs: Sequence[tuple[int, int]]) -> list[float]:
    """Each column gets its least width, and what is left goes to those that would wrap."""
    spare = _PAGE_WIDTH - _COLUMN_GAP * (len(needs) - 1) - sum(least for least, _ in needs)
    wanted = sum(most - least for least, most in needs)
    share = min(1, spare / wanted) if wanted else 0
    return [least + share * (most - least) for least, most in needs]


def _height(row: Sequence[Cell], widths: Sequence[float]) -> int:
    return max(len(textwrap.wrap(cell.plain, int(width))) for cell, width in zip(row, widths, strict=True))


def _rows_that_fit(rows: Sequence[Sequence[Cell]], widths: Sequence[float], lines: float) -> int:
    for count, row in enumerate(rows):
        lines -= _height(row, widths)
        if lines < 0:
            return max(count, 1)
    return len(rows)


def _float(caption: str, tabular: list[str], notes: str) -> str:
    lines = [
        r"\begin{table*}",
        r"\centering\footnotesize",
        rf"\caption{{\raggedright {_latex_text(caption)}}}",
        r"\medskip",
        *tabular,
    ]
    if notes:
        lines.append(rf"\par\smallskip{{\raggedright {_latex_text(notes)}\par}}")
    return "\n".join([*lines, r"\end{table*}", ""])


def _tabular(header: list[Cell], body: list[list[Cell]], widths: list[float], left: list[bool]) -> list[str]:
    def line(row: list[Cell]) -> str:
        alignments = (r"\raggedright " if is_left else r"\raggedleft " for is_left in left)
        cells = (alignment + _latex_cell(cell) for alignment, cell in zip(alignments, row, strict=True))
        return " & ".join(cells) + r" \tabularnewline"

    # Widths and gaps are shares of the line, so that they add up to no more than it on any page.
    columns = "".join(rf"p{{{0.995 * width / _PAGE_WIDTH:.3f}\linewidth}}" for width in widths)
    return [
        rf"\setlength{{\tabcolsep}}{{{_COLUMN_GAP / 2 / _PAGE_WIDTH:.3f}\linewidth}}",
        rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
        r"\toprule",
        line(header),
        r"\midrule",
        *map(line, body),
        r"\bottomrule",
        r"\end{tabular}",
    ]


def _latex_cell(cell: Cell) -> str:
    text = _latex_text(cell.text)
    if cell.bold:
        text = rf"\textbf{{{text}}}"
    if cell.marks:
        text += rf"\textsuperscript{{{_latex_text(cell.marks)}}}"
    if cell.detail:
        text += rf" {{\scriptsize {_latex_text(cell.detail)}}}"
    return text


def _latex_text(text: str) -> str:
    with_minus_signs = re.sub(r"(?<![^ (])-(?=\d)", "−", unicodedata.normalize("NFC", one_line(text)))
    return " ".join(map(_latex_word, with_minus_signs.split()))


def _latex_word(word: str) -> str:
    """A long word may break after a sign such as `=` or `/`, and failing that anywhere."""
    pieces = [word]
    if len(word) > _LONGEST_WORD:
        parts = re.split(r"(?<=[-=,/_:])", word)
        pieces = [
            piece for part in parts for piece in ([part] if len(part) <= _LONGEST_WORD else textwrap.wrap(part, 5))
        ]
    return r"\allowbreak{}".join("".join(map(_latex_character, piece)) for piece in pieces if piece)


def _latex_character(character: str) -> str:
    if character in _SIGNS:
        return _SIGNS[character]
    if character.isascii() or _SAFE_LETTERS.match(character):
        return character
    # pdfLaTeX stops at most other characters, so it gets the bare letter or a question mark. XeTeX and LuaTeX do not.
    bare = unicodedata.normalize("NFKD", character)[0]
    substitute = bare if bare.isascii() and bare.isalnum() else "?"
    return rf"\ifdefined\Umathcode {character}\else {substitute}\fi{{}}"
