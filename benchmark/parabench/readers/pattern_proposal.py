"""Propose a pattern for a folder of audio that has no table."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from parabench.audio.file_names import without_audio_suffix
from parabench.readers.table_splits import split_kind
from parabench.util.errors import ParabenchError, examples, listing, task_set

type Piece = Sequence[str]
"""What each path has at one place: a field's values, or the same text each time."""

_SPEAKER_WORD = re.compile("actor|speaker|spk|spkr|subject|subj|participant|talker", re.IGNORECASE)
_SPEAKER_ID = re.compile(rf"({_SPEAKER_WORD.pattern}|sp|s|p|[mf]|s[mf])\d+", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_CODE = re.compile(r"\d+|[A-Z][a-z]{2,}|[A-Z]+|[a-z]+")
_FEWEST_CODES = 3
_MOST_CLASSES = 50
_NEARLY_ALL = 0.95


def propose(problem: str, files: Sequence[str], target: str) -> ParabenchError:
    """An error that shows some paths, a pattern that fits them, and what each field would hold."""
    label = target or "label"
    pieces = _pieces([without_audio_suffix(file).split("/") for file in files])
    names = _name_fields(pieces, label)
    pattern = "".join(_written(pieces, place, names) for place in range(len(pieces)))
    values = {name: sorted(set(pieces[place])) for place, name in names.items()}
    fields = (f"{name}: {len(found)} values ({examples(found)})" for name, found in values.items())
    words = (*task_set(pattern=pattern), "--target", label)
    unnamed = " and ".join(name for name in ("speaker", label) if name not in values)
    advice = f"Give the right fields the name {unnamed}, and add" if unnamed else "If the names are right, add"
    return ParabenchError(
        f"{problem} Its files are like:{listing(files[:: len(files) // 4 or 1][:4])}\n"
        f"The pattern {pattern} gives these columns:{listing(fields)}\n{advice}: {shlex.join(words)}",
        fix=() if unnamed else words,
    )


def _pieces(paths: list[list[str]]) -> list[Piece]:
    """The folders and the file's name, each cut at the separators that all paths have there."""
    [(depth, count)] = Counter(map(len, paths)).most_common(1)
    if count < _NEARLY_ALL * len(paths):
        depth = min(map(len, paths))
        paths = [path[-depth:] for path in paths]
    *folders, names = zip(*(path for path in paths if len(path) == depth), strict=True)
    pieces: list[Piece] = []
    for folder in folders:
        pieces += [*_cut(folder, share=1), ["/"]]
    of_names = _cut(names, share=_NEARLY_ALL)
    if len(of_names) == 1:
        of_names = _cut_codes(of_names[0])
    return [*pieces, *of_names]


def _cut_codes(names: Sequence[str]) -> list[Piece]:
    """Names without separators, such as `03a01Fa`, are cut where all change between digits and letters."""
    rows = [_CODE.findall(name) for name in names]
    widths = {tuple(map(len, row)) for row in rows}
    nothing_lost = all("".join(row) == name for row, name in zip(rows, names, strict=True))
    if nothing_lost and len(widths) == 1 and len(rows[0]) >= _FEWEST_CODES:
        return list(zip(*rows, strict=True))
    return [names]


def _cut(names: Sequence[str], share: float) -> list[Piece]:
    for separators in ("_. -", "_", "-"):
        token = re.compile(rf"{_UUID.pattern}|[{separators}]|[^{separators}]+", re.IGNORECASE)
        rows = [token.findall(name) for name in names]
        shapes = [tuple(piece if piece in separators else "" for piece in row) for row in rows]
        [(usual, count)] = Counter(shapes).most_common(1)
        if count >= share * len(names):
            return list(zip(*(row for row, shape in zip(rows, shapes, strict=True) if shape == usual), strict=True))
    return [names]


def _name_fields(pieces: Sequence[Piece], label: str) -> dict[int, str]:
    """A name for each piece that varies. A wrong speaker would leak, so it is named only where its spelling tells."""
    values = {place: found for place, piece in enumerate(pieces) if len(found := set(piece)) > 1}
    guesses: dict[str, int] = {}
    for place, found in values.items():
        announced = place >= 2 and place - 2 not in values and _SPEAKER_WORD.fullmatch(pieces[place - 2][0])
        recurring_uuid = len(found) < len(pieces[place]) and all(map(_UUID.fullmatch, found))
        if announced or recurring_uuid or all(map(_SPEAKER_ID.fullmatch, found)):
            guesses.setdefault("speaker", place)
        elif all(map(split_kind, found)):
            guesses.setdefault("split", place)
    classes = [place for place in values if place not in guesses.values() and len(values[place]) <= _MOST_CLASSES]
    words = [place for place in classes if all(re.fullmatch(r"\D+", value) for value in values[place])]
    # Without a speaker, the words could be people's names.
    if "speaker" in guesses and classes:
        guesses.setdefault(label, (words or classes)[0])
    known = {place: name for name, place in guesses.items()}
    return {place: known.get(place, f"field{number}") for number, place in enumerate(values, 1)}


def _written(pieces: Sequence[Piece], place: int, names: dict[int, str]) -> str:
    piece, name = pieces[place], names.get(place)
    if name is None:
        return piece[0].replace("{", "{{").replace("}", "}}")
    # Without a width, a field would end too soon: at a UUID's first dash, or before the code that follows it.
    code_follows = place + 1 < len(pieces) and pieces[place + 1][0].isalnum()
    if code_follows or all(map(_UUID.fullmatch, piece)):
        return f"{{{name}:{len(piece[0])}}}"
    return f"{{{name}}}"
