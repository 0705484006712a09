"""Find a table's delimiter or sheet, and its header, by the names that the header is likely to have."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from parabench.readers.table_formats import Reading, Row, is_workbook
from parabench.util.errors import ParabenchError

OPENING_ROWS = 100
"""The header is looked for among this many rows."""


def plain(text: str) -> str:
    """What is left of a name without letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", text)).casefold()


def _matches(cells: Sequence[str], wanted: set[str]) -> int:
    return len(wanted.intersection(map(plain, cells))) if wanted else 0


def best_way(path: Path, ways: dict[str, Reading], wanted: set[str]) -> str:
    fits = {}
    for way, read in ways.items():
        opening: list[Row] = []
        # A wrong delimiter may trip over quotes. The right one's error comes again, in the full reading.
        with suppress(ParabenchError):
            opening.extend(islice(read(), OPENING_ROWS))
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


def header_place(rows: Sequence[Row], wanted: set[str]) -> int:
    """The first row with the most wanted names, or else the first that is as wide as most rows."""
    matches = [_matches(cells, wanted) for _, cells in rows]
    if any(matches):
        return matches.index(max(matches))
    widths = Counter(len(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (width > 1, widths[width]))
    return next(place for place, (_, cells) in enumerate(rows) if len(cells) >= usual)
