"""What the loaders share: finding the owners' label files, and joining their rows to the audio."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import PlainSerializer

import parabench as pb

FileOption = Annotated[Path, PlainSerializer(lambda path: path.name, return_type=str)]
"""A path that starts at the corpus folder or the working folder. Results record only its last part."""
WITHHELD = ("", "?")


def given_path(root: Path, path: Path) -> Path:
    return root / path if (root / path).exists() else path.expanduser().absolute()


def label_file(root: Path, name: str, given: Path | None) -> Path:
    path = given_path(root, given) if given else pb.find_file(root, name)
    if path is None:
        raise pb.ParabenchError(
            f"There is no {name} under {root}. Name the label file with --task-set label_file=FILE."
        )
    return path


def stem_of(cell: str) -> str:
    """A clip's name without folder and extension."""
    return pb.without_audio_suffix(cell.replace("\\", "/").rpartition("/")[2])


def column_like(table: pb.Table, pattern: str) -> list[str] | None:
    """The column with the most cells like `pattern`, for a file whose header is absent or not known."""
    like = re.compile(pattern, re.IGNORECASE)
    columns = [table.texts(column) for column in table.header[:100]]
    hits = [sum(bool(like.fullmatch(stem_of(cell))) for cell in cells) for cells in columns]
    if not any(hits):
        return None
    best = {name: cells for name, cells, count in zip(table.header, columns, hits, strict=False) if count == max(hits)}
    if len({tuple(stem for stem in map(stem_of, cells) if like.fullmatch(stem)) for cells in best.values()}) > 1:
        raise pb.ParabenchError(
            f"{table.path}: columns {' and '.join(best)} both hold {pattern}, and differ. Keep one."
        )
    return next(iter(best.values()))


def by_clip[T](table: pb.Table, names: Sequence[str], values: Sequence[T], pattern: str) -> dict[str, T]:
    """The value of each clip. A row may repeat; only a title or header may lack a name like `pattern`."""
    stems, like = [stem_of(name) for name in names], re.compile(pattern)
    rows = [row for row, stem in enumerate(stems) if like.fullmatch(stem)]
    strays = [row for row, stem in enumerate(stems) if not like.fullmatch(stem) and re.search(r"_\d|-\d", stem)]
    # Above the first clip stand titles, which may hold a date.
    strays = [row for row in strays if not rows or row > rows[0] or pb.without_audio_suffix(names[row]) != names[row]]
    table.refuse(strays, f"a clip's name is like {pattern}.", names)
    found = {stems[row]: values[row] for row in rows}
    unsure = {stems[row] for row in rows if found[stems[row]] != values[row]}
    table.refuse([row for row in rows if stems[row] in unsure], "these rows disagree on one clip.", names)
    return found


def spelt_as(classes: Iterable[str], cells: Sequence[str]) -> list[str | None]:
    """The class that each cell spells, in any letter case. Other text stays, for the guards to name."""
    spellings = {_letters(name): name for name in classes}
    return [None if cell in WITHHELD else spellings.get(_letters(cell), cell) for cell in cells]


def _letters(text: str) -> str:
    return re.sub(r"[\s_-]", "", text).lower()


def read_classes(path: Path, pattern: str, classes: Sequence[str]) -> dict[str, str | None]:
    """The class of each clip, from a table whose columns are known by what they hold."""
    table = pb.read_table(path, header=False)
    names, labels = column_like(table, pattern), column_like(table, class_pattern(classes))
    if names is None or labels is None:
        raise pb.ParabenchError(
            f"{path} needs a column of clip names like {pattern} and a column of {', '.join(classes)}."
        )
    return by_clip(table, names, spelt_as(classes, labels), pattern)


def class_pattern(classes: Iterable[str]) -> str:
    return "|".join(name.replace("_", "[ _-]?") for name in classes)


def merged[T](tables: Iterable[Mapping[str, T | None]]) -> dict[str, T | None]:
    """The entries of several label files, which may fill each other's gaps but not disagree."""
    entries: dict[str, T | None] = {}
    unsure = set()
    for table in tables:
        for stem, value in table.items():
            if entries.get(stem) is None:
                entries[stem] = value
            elif value not in (None, entries[stem]):
                unsure.add(stem)
    if unsure:
        raise pb.ParabenchError(f"The label files disagree on these clips:{pb.listing(sorted(unsure))}")
    return entries


def require_audio(root: Path, files: Mapping[str, Path], listed: Iterable[str]) -> None:
    if missing := sorted(set(listed) - files.keys()):
        raise pb.ParabenchError(
            f"The label file lists clips whose audio is not under {root} ({len(missing)}). "
            f"Add it, or delete their rows to run on an incomplete copy:{pb.listing(missing, 1000)}"
        )


def dev_speakers(training: Iterable[str], chosen: Sequence[str]) -> set[str]:
    """`chosen`, or else the six highest ids; of a partial copy, at most a third of its speakers."""
    speakers = sorted(set(training), key=lambda speaker: (len(speaker), speaker))
    for speaker in chosen:
        if speaker not in speakers:
            raise pb.unknown_name("training speaker", speaker, speakers)
    return set(chosen or speakers[-max(1, min(6, len(speakers) // 3)) :])


def reconstruction(card: pb.TaskCard, override: str) -> pb.TaskCard:
    """The card of a run in which the user replaced one of parabench's rules."""
    return card.model_copy(update={"protocol_notes": f"{card.protocol_notes} In this run, {override}."})
