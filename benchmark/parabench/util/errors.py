"""The error that users see, and the wording that its messages share."""

import difflib
from collections.abc import Iterable, Sequence


class ParabenchError(Exception):
    """A mistake that the user can mend. The command line shows it without a traceback."""

    def __init__(self, *args: object, fix: Sequence[str] = ()) -> None:
        super().__init__(*args)
        self.fix = tuple(fix)
        """Words that mend it when they are added to the command."""


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> ParabenchError:
    known = sorted(choices)
    close = difflib.get_close_matches(name.lower(), [choice.lower() for choice in known], n=1)
    hint = "".join(f" Did you mean '{choice}'?" for choice in known if [choice.lower()] == close)
    return ParabenchError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(known) or '(none)'}.")


def listing(items: Iterable[object], most: int | None = 20) -> str:
    """One indented line per item, cut after `most` of them."""
    lines = [f"\n  {item}" for item in items]
    if most is not None and len(lines) > most:
        lines[most:] = [f"\n  ... and {len(lines) - most} more"]
    return "".join(lines)
