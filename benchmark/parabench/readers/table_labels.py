"""What the label, speaker and split cells of a user's table mean."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from parabench.contracts.clip import Clip, Note
from parabench.readers.tables import Table, as_number
from parabench.util.errors import ParabenchError, listing

_MOST_CLASS_CODES = 20
"""Up to this many different whole numbers could as well be codes of classes."""
SHARED_IDS = "If ids repeat across groups, add --task-set speaker_column=GROUP,ID."
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def holds_classes(table: Table, column: str) -> bool:
    """Whether a target column holds classes rather than values. Raises where it could be either."""
    texts = set(table.texts(column)) - {""}
    numbers = {number for text in texts if (number := as_number(text)) is not None}
    measured = len(numbers) > _MOST_CLASS_CODES or not all(number.is_integer() for number in numbers)
    if len(texts) > 2 and not measured and all(as_number(text) is not None for text in texts):
        raise ParabenchError(
            f"{table.path}: '{column}' holds {', '.join(sorted(texts, key=lambda text: (len(text), text)))}, "
            "which may be classes or values. Add --task-set kind=classification or --task-set kind=regression."
        )
    return len(texts) <= 2 or not measured


def merge_spellings(cells: Sequence[str], what: str) -> tuple[list[str], list[Note]]:
    """Give cells that differ only in letter case or spacing their commonest spelling.

    Those that differ only in how a number is written, such as `03` and `3`, stay apart and are named.
    """
    counts = Counter(cells)
    spellings: dict[str, list[str]] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        spellings.setdefault(_spaced(cell).casefold(), []).append(cell)
    chosen = {cell: _spaced(group[0]) for group in spellings.values() for cell in group}
    alike: dict[str, list[str]] = {}
    for cell in sorted(set(chosen.values())):
        alike.setdefault(re.sub(r"(?<![\d.,])0+(?=\d)|[.,]0+$", "", cell.casefold()), []).append(cell)
    findings = [
        (spellings, " = ", f"Some {what} differ only in letter case or spacing, and count as one."),
        (alike, " and ", f"Some {what} differ only in zeros, and are kept apart. If they are one, spell them alike."),
    ]
    notes = [
        Note(text=text, names=names)
        for groups, joint, text in findings
        if (names := tuple(sorted(joint.join(group) for group in groups.values() if len(group) > 1)))
    ]
    return [chosen[cell] for cell in cells], notes


def _spaced(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


def labels_vary_within_speaker(clips: Sequence[Clip], *, refuse: bool) -> tuple[bool, list[Note]]:
    """Whether at least half of the speakers with several clips have several labels. A smaller share is named."""
    labels: dict[str, list] = {}
    for clip in clips:
        if clip.label is not None:
            labels.setdefault(str(clip.speaker), []).append(clip.label)
    mixed = tuple(sorted(speaker for speaker, found in labels.items() if len(set(found)) > 1))
    if mixed and refuse:
        raise ParabenchError(
            f"unit=speaker needs one label a speaker. {SHARED_IDS} These have several:{listing(mixed)}"
        )
    if not mixed or 2 * len(mixed) >= sum(len(found) > 1 for found in labels.values()):
        return bool(mixed), []
    return False, [
        Note(text=f"Only {len(mixed)} of {len(labels)} speakers have several labels. {SHARED_IDS}", names=mixed)
    ]


def split_names(table: Table, column: str) -> list[str]:
    cells = table.texts(column)
    table.refuse(
        [row for row, cell in enumerate(cells) if cell.lower() not in _SPLITS],
        f"'{column}' must be train, dev or test. If it names folds, add --task-set fold_column={column}.",
        cells,
    )
    return [_SPLITS[cell.lower()] for cell in cells]
