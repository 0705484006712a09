"""Phrases that the audit and the report share."""

from collections.abc import Iterable


def counted(count: int, noun: str, plural: str = "") -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def joined(items: Iterable[str]) -> str:
    """As `a, b and c`."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last
