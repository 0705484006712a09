"""The error that users see, and the wording that its messages share."""

import difflib
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice

_LISTING_ALL = ContextVar("listing_all", default=False)


class ParabenchError(Exception):
    """A mistake that the user can mend. The command line shows it without a traceback."""

    def __init__(self, *args: object, fix: Sequence[str] = ()) -> None:
        super().__init__(*args)
        self.fix = tuple(fix)
        """Words that mend it when they are added to the command."""


def task_set(**options: object) -> tuple[str, ...]:
    """The words that set these options of a task."""
    return tuple(word for key, value in options.items() for word in ("--task-set", f"{key}={value}"))


class Problems(list[ParabenchError]):
    """Mistakes that are gathered, so that one attempt shows them all."""

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Keep the block's error, and go on after the block."""
        try:
            yield
        except ParabenchError as error:
            self.append(error)

    def combined(self) -> ParabenchError:
        """One error for all. It has a fix if each of them has one."""
        texts = list(dict.fromkeys(map(str, self)))
        if len(texts) > 1:
            texts = [f"{len(texts)} things need your attention.", *(f"{n}. {text}" for n, text in enumerate(texts, 1))]
        fixes = dict.fromkeys(error.fix for error in self)
        fix = [word for words in fixes for word in words] if all(fixes) else []
        if fix and len(self) > 1:
            texts.append(f"If that is what you mean, add: {shlex.join(fix)}")
        return ParabenchError("\n\n".join(texts), fix=fix)


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> ParabenchError:
    known = sorted(choices)
    close = difflib.get_close_matches(name.lower(), [choice.lower() for choice in known], n=1)
    hint = "".join(f" Did you mean '{choice}'?" for choice in known if [choice.lower()] == close)
    return ParabenchError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(known) or '(none)'}.")


def listing(items: Iterable[object], most: int | None = 20) -> str:
    """One indented line per item, cut after `most` of them."""
    rest = iter(items)
    lines = [f"\n  {item}" for item in islice(rest, None if _LISTING_ALL.get() else most)]
    if left_out := sum(1 for _ in rest):
        lines.append(f"\n  ... and {left_out} more")
    return "".join(lines)


@contextmanager
def listing_all() -> Iterator[None]:
    """Within the block, no listing is cut."""
    with _LISTING_ALL.set(True):
        yield


def cut_listings(text: str) -> str:
    """Cut the listings in a text that was written within `listing_all`."""
    return re.sub(r"(\n  .*)+", lambda found: listing(found[0].split("\n  ")[1:]), text)


def examples(values: Iterable[str], most: int = 6) -> str:
    """The first few different values, on one line."""
    different = list(dict.fromkeys(values))
    shown = ", ".join(value[:60] or "(empty)" for value in different[:most])
    return f"{shown}, ..." if len(different) > most else shown
