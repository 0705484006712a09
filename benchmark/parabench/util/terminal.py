"""Messages and progress bars. Both go to standard error, which leaves standard output to data."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache

lazy from rich import progress as columns
lazy from rich.console import Console
lazy from rich.progress import Progress
lazy from rich.table import Table

LOG_INTERVAL = 30.0
"""Seconds between progress lines where standard error is a file."""


def console(*, stderr: bool = False) -> Console:
    """A console that prints text as it is, since names come from users."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print aligned columns to standard output. The first holds names, which are never wrapped."""
    table = Table(box=None, pad_edge=False)
    for place, title in enumerate(header):
        table.add_column(title, style="" if place else "cyan", no_wrap=not place, overflow="fold")
    for row in rows:
        table.add_row(*row)
    console().print(table, "")


@cache
def _bars() -> Progress:
    return columns.Progress(
        columns.TextColumn("{task.description}", markup=False),
        columns.BarColumn(),
        columns.TaskProgressColumn(),
        columns.TimeElapsedColumn(),
        columns.TimeRemainingColumn(),
        columns.TextColumn("left"),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=3600,
        refresh_per_second=4,
    )


def say(message: str, style: str | None = None) -> None:
    _bars().console.print(message, style=style, soft_wrap=True)


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left, and yield the function that advances it. Bars nest."""
    bars = _bars()
    if not (bars.console.is_terminal or bars.console.is_jupyter):
        yield _logged_progress(description, total)
        return
    bar = bars.add_task(description, total=total)
    bars.start()
    try:
        yield lambda amount: bars.advance(bar, amount)
    finally:
        bars.remove_task(bar)
        if not bars.tasks:
            bars.stop()


def _logged_progress(description: str, total: float) -> Callable[[float], None]:
    started = logged = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, logged
        done += amount
        now = time.monotonic()
        if now - logged > LOG_INTERVAL and 0 < done < total:
            logged = now
            left = timedelta(seconds=round((now - started) * (total - done) / done))
            say(f"{description}: {done / total:.0%}, {left} left")

    return advance
