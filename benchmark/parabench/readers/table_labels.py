"""What the label and speaker cells of a user's table mean."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from parabench.contracts.clip import Note
from parabench.readers.tables import MISSING_MARKS, Table, as_number
from parabench.util.errors import ParabenchError, Problems, examples, task_set, unknown_name

_MOST_CLASS_CODES = 20
"""Up to this many different whole numbers could as well be codes of classes."""
_MOST_CLASSES_SHOWN = 200


def holds_classes(table: Table, column: str) -> bool:
    """Whether a target column holds classes rather than values. Raises where it could be either."""
    texts = set(table.texts(column)) - {""}
    numbers = {number for text in texts if (number := as_number(text)) is not None}
    measured = len(numbers) > _MOST_CLASS_CODES or not all(number.is_integer() for number in numbers)
    if len(texts) > 2 and not measured and all(as_number(text) is not None for text in texts):
        if column.lower() == "age" and max(numbers) > _MOST_CLASS_CODES:
            return False
        if all(re.fullmatch(r"\d\d+", text) for text in texts) and any(text[0] == "0" for text in texts):
            # Codes such as 01 and 02 are padded. Measurements are not.
            return True
        raise ParabenchError(
            f"{table.path}: '{column}' holds {', '.join(sorted(texts, key=lambda text: (len(text), text)))}, "
            "which may be classes or values. Add --task-set kind=classification or --task-set kind=regression.",
            fix=task_set(kind="classification"),
        )
    return len(texts) <= 2 or not measured


def without_withheld(cells: Sequence[str], splits: Sequence[str | None]) -> list[str]:
    """Empty cells for `?`, and for a mark such as `NA` or `-1` that stands for the whole test set and nothing else."""
    tested = {cell for cell, split in zip(cells, splits, strict=True) if split == "test"}
    others = {cell for cell, split in zip(cells, splits, strict=True) if split != "test"}
    marks = {cell for cell in tested - others if cell.lower() in MISSING_MARKS or (cell == "-1" and len(tested) == 1)}
    withheld = {"?", *(marks if tested <= marks | {""} else ())}
    return ["" if cell in withheld else cell for cell in cells]


def class_names(classes: Sequence[str], labels: Mapping[str, str]) -> dict[str, str]:
    """The new name of each class that the option `labels` names, which it may do in any letter case."""
    names: dict[str, str] = {}
    problems = Problems()
    for old, new in labels.items():
        alike = [name for name in classes if folded(name) == folded(old)]
        names |= {name: new for name in alike if name == old or name not in labels}
        if not alike:
            problems.append(unknown_name("class in the option labels", old, classes[:_MOST_CLASSES_SHOWN]))
    if problems:
        raise problems.combined()
    return names


def labels_note(labels: Mapping[str, str], left_out: Sequence[str]) -> Note:
    """Says what the option `labels` did. `left_out` has the class of each clip that went."""
    renamed = ", ".join(old if old == new else f"{old} as {new}" for old, new in labels.items())
    rest = f" It leaves out {len(left_out)} clips of {examples(sorted(left_out), 20)}." if left_out else ""
    return Note(text=f"The option labels keeps {renamed}.{rest}")


def merge_spellings(cells: Sequence[str], what: str) -> tuple[list[str], list[Note]]:
    """Give cells that differ only in letter case or spacing their commonest spelling."""
    counts = Counter(cells)
    spellings: dict[str, list[str]] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        spellings.setdefault(folded(cell), []).append(cell)
    chosen = {cell: _spaced(group[0]) for group in spellings.values() for cell in group}
    merged = tuple(sorted(" = ".join(group) for group in spellings.values() if len(group) > 1))
    note = Note(text=f"Some {what} differ only in letter case or spacing, and count as one.", names=merged)
    return [chosen[cell] for cell in cells], [note] if merged else []


def look_alikes(names: set[str]) -> list[list[str]]:
    """Groups of names that differ only in how they are written, such as `03` and `3`, or `p_7` and `P07`."""
    groups: dict[str, list[str]] = {}
    for name in sorted(names):
        key = re.sub(r"(?<=[^\W\d_])[ _-]+(?=\d)", "", folded(name))
        groups.setdefault(re.sub(r"(?<![\d.,])0+(?=\d)|[.,]0+$", "", key), []).append(name)
    return [group for group in groups.values() if len(group) > 1]


def folded(cell: str) -> str:
    """Equal for cells that differ only in letter case, spacing or how their accents are stored."""
    return _spaced(cell).casefold()


def _spaced(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())
