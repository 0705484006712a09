"""What an audit found."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from parabench.analysis.audit.associations import Association
from parabench.analysis.frames import estimates_frame, records, summary_html
from parabench.contracts.metric import Metric
from parabench.contracts.task_card import TaskCard
from parabench.results.findings import AuditSummary, ShortcutScore


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit:
    """What, other than the voice, could explain a score on a corpus, and what is wrong with its files."""

    task: str
    card: TaskCard
    metric: Metric
    sentences: tuple[str, ...]
    """The findings in plain words. Names are in `backticks`."""
    notes: tuple[str, ...]
    """Those that a result on this corpus would carry."""
    n_clips: int
    n_speakers: int | None
    n_scored: int
    """The clips that the shortcuts were trained and tested on, which may be fewer."""
    scores: tuple[ShortcutScore, ...]
    chance: float | None
    """None, with no `scores`, where the corpus cannot be split into folds."""
    duplicates: pd.DataFrame
    """A row per group of copies: `kind`, `clips`, `labels`, `speakers` and `conflicting`."""
    unreadable: pd.DataFrame
    """A row per clip: `file` and `reason`."""
    silent: tuple[str, ...]
    links: tuple[Association, ...]
    measures: pd.DataFrame
    """A row per scored clip, with its label and all that the shortcuts learn from."""
    page: Path | None = None

    @property
    def shortcuts(self) -> pd.DataFrame:
        """A row per shortcut: `name`, `flagged`, `score`, `low` and `high`."""
        return estimates_frame(self.scores, ShortcutScore)

    @property
    def associations(self) -> pd.DataFrame:
        """A row for the speaker and for each column: `column`, `strength` from 0 to 1, and `text`."""
        rows = [(link.column, link.strength, link.text) for link in self.links]
        return pd.DataFrame(rows, columns=["column", "strength", "text"])

    def publishable(self) -> AuditSummary:
        assert self.chance is not None
        return AuditSummary(
            shortcuts=self.scores,
            chance=self.chance,
            copy_groups=len(self.duplicates),
            conflicting_groups=int(self.duplicates["conflicting"].sum()),
        )

    def to_json(self) -> str:
        fields: dict[str, Any] = {
            "task": self.task,
            "metric": self.card.metric,
            "findings": self.sentences,
            "notes": self.notes,
            "n_clips": self.n_clips,
            "n_speakers": self.n_speakers,
            "n_scored": self.n_scored,
            "chance": self.chance,
            "shortcuts": [score.model_dump() for score in self.scores],
            "duplicates": records(self.duplicates),
            "unreadable": records(self.unreadable),
            "silent": self.silent,
            "associations": records(self.associations),
            "page": self.page and str(self.page),
        }
        return json.dumps(fields, indent=2)

    def __repr__(self) -> str:
        return "\n".join([f"Audit of {self.task}", *self.sentences])

    def _repr_html_(self) -> str:
        return summary_html(f"Audit of {self.task}", self.sentences, self.shortcuts)
