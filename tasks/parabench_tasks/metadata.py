"""What corpora say about their clips beside the label, under the same names and spellings in every task."""

from collections.abc import Iterable

import parabench as pb
from parabench_tasks.label_files import WITHHELD, stem_of

_SEXES = {"f": "female", "female": "female", "m": "male", "male": "male"}


def sex(cell: str) -> str:
    return _SEXES.get(cell.lower(), cell)


def by_clip(table: pb.Table, name_column: str, wanted: Iterable[str]) -> dict[str, dict[str, str]]:
    """Each clip's cells in those of the `wanted` columns that the table has. `gender` counts as `sex`."""
    names = {column: column.strip().lower().replace("gender", "sex") for column in table.header}
    stems = [stem_of(name) for name in table.texts(name_column)]
    columns: dict[str, dict[str, str]] = {stem: {} for stem in stems}
    for column, name in names.items():
        if name in wanted:
            for stem, cell in zip(stems, table.texts(column), strict=True):
                if cell not in WITHHELD:
                    columns[stem][name] = sex(cell) if name == "sex" else cell
    return columns
