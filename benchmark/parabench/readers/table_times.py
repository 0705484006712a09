"""Which part of its file a row means: its start, its end and its channel."""

import re
from collections.abc import Sequence

from parabench.readers.tables import MISSING_MARKS, Table, as_number
from parabench.util.errors import ParabenchError, task_set

type Times = list[float | None]

_TIME_NAME = re.compile(
    r"(?:seg|segment|clip|utt|time|t)?(?P<word>start|begin|onset|offset|end|stop|duration|dur)(?:time)?(?:in)?"
    r"(?:s|secs?|seconds|(?P<milliseconds>ms|msec|milliseconds)|(?P<counted>samples?|frames?))?"
)
_ROLES = {"start": ("start", "begin", "offset"), "end": ("end", "stop"), "duration": ("duration", "dur")}
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)", re.ASCII)
_WITH_UNIT = re.compile(r"(.+?) ?(ms|s|sec)")
_SIDES = {"a": 0, "b": 1, "l": 0, "r": 1, "left": 0, "right": 1}
_ROUNDING_SECONDS = 0.1


def _parse_name(column: str) -> re.Match[str] | None:
    return _TIME_NAME.fullmatch(re.sub(r"[\W_]", "", column.lower()))


def time_columns(header: Sequence[str]) -> dict[str, list[str]]:
    """The columns that could be the start, the end and the duration."""
    words = {column: found["word"] for column in header if (found := _parse_name(column))}
    # Alone, an onset is that of a disease, and an offset is a start.
    if {"onset", "offset"} <= set(words.values()):
        words = {column: {"onset": "start", "offset": "end"}.get(word, word) for column, word in words.items()}
    return {
        role: [column for wanted in spellings for column, word in words.items() if word == wanted]
        for role, spellings in _ROLES.items()
    }


def clock_seconds(text: str) -> float | None:
    """Seconds from `90.5`, `90.5 s`, `1:30.5`, `00:01:30,5` or pandas' `0 days 00:01:30.5`."""
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (as_number(part or "0") or 0.0 for part in clock.groups())
        return round(((24 * days + hours) * 60 + minutes) * 60 + seconds, 9)
    if (unit := _WITH_UNIT.fullmatch(text)) and (number := as_number(unit[1])) is not None:
        return number / 1000 if unit[2] == "ms" else number
    return as_number(text)


def read_spans(
    table: Table, start: str | None, end: str | None, duration: str | None, per_second: float | None
) -> tuple[Times, Times]:
    """Each row's start and end in seconds, from the columns of these names. None is the file's own start or end."""
    starts, ends = _seconds(table, start, "start", per_second), _seconds(table, end, "end", per_second)
    lengths = _seconds(table, duration, "duration", per_second)
    disagreeing, backwards = [], []
    for row, length in enumerate(lengths):
        first, last = starts[row] or 0.0, ends[row]
        if length is not None and last is None:
            last = ends[row] = round(first + length, 9)
        elif length is not None and last is not None and abs(last - first - length) > _ROUNDING_SECONDS:
            disagreeing.append(row)
        if first < 0 or (last is not None and last <= first):
            backwards.append(row)
    if disagreeing or backwards:
        shown = [", ".join(row) for row in table.rows]
        table.refuse(backwards, "a clip must start at 0 or later, and end after its start.", shown)
        problem = f"'{duration}' disagrees with '{end}'. To go by '{end}', add --task-set duration_column=none."
        table.refuse(disagreeing, problem, shown, task_set(duration_column="none"))
    return starts, ends


def _seconds(table: Table, column: str | None, role: str, per_second: float | None) -> Times:
    if column is None:
        return [None] * len(table.rows)
    name = _parse_name(column)
    if name and name["counted"] and not per_second:
        raise ParabenchError(
            f"{table.path}: '{column}' counts samples or frames. Say how many make a second, "
            "like --task-set times_per_second=16000."
        )
    scale = 1000 if name and name["milliseconds"] else per_second or 1
    cells = table.texts(column)
    clocks = {cell: clock_seconds(cell) for cell in set(cells) if as_number(cell) is None}
    strays = [row for row, cell in enumerate(cells) if clocks.get(cell, 0) is None and cell not in ("", "NaT")]
    problem = (
        f"'{column}' must hold seconds into the file, or times such as 1:30.5. "
        f"If it means something else, add --task-set {role}_column=none."
    )
    table.refuse(strays, problem, cells, task_set(**{f"{role}_column": "none"}))
    plain_cells = Table(table.path, [column], [["" if cell in clocks else cell] for cell in cells], table.lines)
    numbers = zip(cells, plain_cells.numbers(column), strict=True)
    return [clocks[cell] if number is None else number / scale for cell, number in numbers]


def names_channels(cells: Sequence[str]) -> bool:
    """Whether a column picks channels, as opposed to describing the line, as `telephone` does."""
    return any(_channel(cell, 0) is not None for cell in set(cells))


def read_channels(table: Table, column: str | None, first: int) -> list[int | None]:
    """Each row's channel, counted from 0. An empty cell means all of them."""
    if column is None:
        return [None] * len(table.rows)
    cells = table.texts(column)
    channels = {cell: _channel(cell, first) for cell in set(cells)}
    strays = [row for row, cell in enumerate(cells) if channels[cell] is None and cell.lower() not in MISSING_MARKS]
    problem = (
        f"'{column}' must hold a channel's number from {first}, or A, B, left or right. "
        "If it means something else, add --task-set channel_column=none."
    )
    table.refuse(strays, problem, cells, task_set(channel_column="none"))
    return [channels[cell] for cell in cells]


def _channel(cell: str, first: int) -> int | None:
    number = as_number(re.sub(r"^ch(annel)?[ _]?", "", cell.lower()))
    if number is not None and number.is_integer() and number >= first:
        return int(number) - first
    return _SIDES.get(cell.lower())
