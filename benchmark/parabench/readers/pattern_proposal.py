"""Propose a pattern for a folder of audio that has no table."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from parabench.audio.file_names import without_audio_suffix
from parabench.readers.table_splits import split_kind
from parabench.util.errors import ParabenchError, examples, listing, task_set

_SPEAKER_WORD = "actor|speaker|spk|spkr|subject|subj|participant|talker"
_SPEAKER_ID = re.compile(rf"({_SPEAKER_WORD}|sp|s|p|[mf]|s[mf])\d+", re.IGNORECASE)
_BEFORE_SPEAKER = re.compile(_SPEAKER_WORD, re.IGNORECASE)
_MOST_CLASSES = 50


def propose(problem: str, files: Sequence[str]) -> ParabenchError:
    """An error that shows some paths, a pattern that fits them, and what each field would hold."""
    paths = [without_audio_suffix(file) for file in files]
    rows = _split_alike(paths, r"([/_\-. ])") or _split_alike(paths, r"([/_])") or _split_alike(paths, "(/)")
    rows = rows or _split_alike([path.rpartition("/")[2] for path in paths], r"([_\-. ])") or [[path] for path in paths]
    pieces = list(zip(*rows, strict=True))
    names = _name_fields(pieces)
    pattern = "".join(
        f"{{{names[place]}}}" if place in names else re.sub(r"[{}]", r"\g<0>\g<0>", piece[0])
        for place, piece in enumerate(pieces)
    )
    fields = (
        f"{name}: {len(set(pieces[place]))} values ({examples(sorted(pieces[place]))})" for place, name in names.items()
    )
    words = (*task_set(pattern=pattern), "--target", "label")
    named = {"speaker", "label"} <= set(names.values())
    advice = "If the names are right, add" if named else "Rename the fields that are the speaker and the label, and add"
    return ParabenchError(
        f"{problem} Its files are like:{listing(files[:: len(files) // 4 or 1][:4])}\n"
        f"The pattern {pattern} gives these columns:{listing(fields)}\n{advice}: {shlex.join(words)}",
        fix=words if named else (),
    )


def _split_alike(paths: Sequence[str], separator: str) -> list[list[str]]:
    """The paths in pieces, if nearly all have the same separators. The few others are left out."""
    rows = [re.split(separator, path) for path in paths]
    [(usual, count)] = Counter(tuple(row[1::2]) for row in rows).most_common(1)
    return [row for row in rows if tuple(row[1::2]) == usual] if count >= 0.95 * len(rows) else []


def _name_fields(pieces: Sequence[Sequence[str]]) -> dict[int, str]:
    """A name for each piece that varies. A wrong speaker would leak, so it is named only where its spelling tells."""
    values = {place: found for place, piece in enumerate(pieces) if len(found := set(piece)) > 1}
    guesses: dict[str, int] = {}
    for place, found in values.items():
        announced = place >= 2 and place - 2 not in values and _BEFORE_SPEAKER.fullmatch(pieces[place - 2][0])
        if announced or all(map(_SPEAKER_ID.fullmatch, found)):
            guesses.setdefault("speaker", place)
        elif all(map(split_kind, found)):
            guesses.setdefault("split", place)
    classes = [place for place in values if place not in guesses.values() and len(values[place]) <= _MOST_CLASSES]
    words = [place for place in classes if all(value.isalpha() for value in values[place])]
    if "speaker" in guesses and classes:
        guesses["label"] = (words or classes)[0]
    known = {place: name for name, place in guesses.items()}
    return {place: known.get(place, f"field{number}") for number, place in enumerate(values, 1)}
