"""Numbers in words, the same on pages, in downloads and in the terminal."""

from typing import Any

import parabench as pb

PER_UNIT = {"clip": "per recording", "speaker": "per speaker"}


def quoted_text(figure: pb.Quoted, metric: pb.Metric) -> str:
    """With all the digits that its source gives, and no fewer than a measured score has."""
    numbers = [figure.score] if figure.sd is None else [figure.score, figure.sd]
    return " ± ".join(max(metric.format(number), f"{number:g}", key=len) for number in numbers)


def signed(value: float, metric: pb.Metric) -> str:
    return metric.format_difference(value)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 0.1:
        return "< 0.1 s"
    value, unit = (
        (seconds, "s") if seconds < 100 else (seconds / 60, "min") if seconds < 6000 else (seconds / 3600, "h")
    )
    return f"{value:.{int(value < 10)}f} {unit}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def setting(value: Any) -> str:
    """An option's or a choice's value."""
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value)) or "none"
    if isinstance(value, bool) or value is None:
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value) or "none"
