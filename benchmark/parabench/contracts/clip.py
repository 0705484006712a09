"""One clip of a corpus, and a remark about some clips."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from parabench.contracts.component import Record


@dataclass(frozen=True, slots=True)
class Clip:
    name: str
    """Unique in the corpus, and the same wherever the corpus lies: the `file` of the predictions."""
    path: Path
    label: str | float | None = None
    """A class, a number, or None for a test clip whose label is withheld."""
    speaker: str | None = None
    split: str | None = None
    """`train`, `dev` or `test` under `TrainTest`; the fold's name under `FixedFolds`."""
    start: float | None = None
    end: float | None = None
    """Seconds, for a clip that is part of its file."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """All else that is known of it, such as sex or age. A method sees only the card's `public_columns`."""
    channel: int | None = None
    """The one channel of the file that is meant, counted from 0. None mixes them all."""


class Note(Record):
    """A remark for the result. Clips and speakers go in `names`, which a restricted corpus never publishes."""

    text: str
    names: tuple[str, ...] = ()
