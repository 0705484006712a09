"""Numbers in words, the same on pages, in downloads and in the terminal."""

import shlex
from typing import Any

import parabench as pb


def score_of(result: pb.Result) -> float:
    if result.score is None:
        raise pb.ParabenchError(f"{result.path} has no score: it ran without test labels.")
    return result.score


def as_quoted(score: float, metric: pb.Metric) -> str:
    """With all the digits that its source gives, and no fewer than a measured score has."""
    return max(metric.format(score), f"{score:g}", key=len)


def signed(value: float, metric: pb.Metric) -> str:
    return f"{value:+.{metric.decimals}f}" if value else metric.format(0)


def span(interval: tuple[float, float] | None, metric: pb.Metric, *, signs: bool = False) -> str:
    return " to ".join(signed(end, metric) if signs else metric.format(end) for end in interval or ())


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


def quoted_command(result: pb.Result) -> str:
    """Quoted afresh, so that pasting a stranger's command into a shell runs parabench and nothing else."""
    return shlex.join(shlex.split(result.provenance.command))
