"""The option `pattern`: columns from the paths of files."""

import re
import string
from collections.abc import Sequence

from parabench.audio.file_names import without_audio_suffix
from parabench.readers.table_audio import tidy_path
from parabench.util.errors import ParabenchError

_FORM = re.compile(r"\.?(?P<width>[1-9]\d{0,2})?(?P<kind>[dl]?)")
_CHARACTERS = {"": "[^/]", "d": r"\d", "l": r"[^\W\d_]"}


def pattern_columns(pattern: str, files: Sequence[str]) -> dict[str, list[str]]:
    """Each field's text in each file's path. All are empty for a file that the pattern does not fit.

    If it fits no whole path, it is tried on the paths' ends, so that outer folders need not be spelt out.
    """
    expression, fields = _compile(pattern)
    paths = [without_audio_suffix(tidy_path(file)) for file in files]
    matches = [expression.fullmatch(path) for path in paths]
    if not any(matches):
        parts = pattern.replace("\\", "/").count("/") + 1
        matches = [expression.fullmatch("/".join(path.split("/")[-parts:])) for path in paths]
    return {name: [match[place] if match else "" for match in matches] for place, name in enumerate(fields, 1)}


def _compile(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    advice = "Write it like {emotion}/{speaker}_{take}. {} skips text, and {speaker:2} takes two characters."
    try:
        pieces = list(string.Formatter().parse(without_audio_suffix(tidy_path(pattern))))
    except ValueError as error:
        raise ParabenchError(f"pattern={pattern}: {error}. {advice}") from None
    expression = ""
    fields: list[str] = []
    for literal, field, form, _ in pieces:
        expression += re.escape(literal)
        if field is None:
            continue
        if not (parts := _FORM.fullmatch(form or "")):
            raise ParabenchError(f"pattern={pattern}: '{form}' is no width, d (digits) or l (letters). {advice}")
        text = _CHARACTERS[parts["kind"]] + (f"{{{parts['width']}}}" if parts["width"] else "+?")
        if not (name := field.strip()):
            expression += text
        elif name in fields:
            expression += f"(?P=field{fields.index(name)})"
        else:
            expression += f"(?P<field{len(fields)}>{text})"
            fields.append(name)
    if not fields:
        raise ParabenchError(f"pattern={pattern} names no column. {advice}")
    return re.compile(expression, re.IGNORECASE), fields
