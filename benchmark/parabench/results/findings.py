"""What `parabench report` and the shortcut baseline found, as a result stores it.

These records may be published: none holds anything about a single clip or speaker.
"""

from collections.abc import Callable
from typing import Any, Self

from parabench.contracts.component import Record
from parabench.results.scored import Difference, Scored


class Estimate(Record):
    """A score with its 95% interval, or with None where too few speakers give none."""

    score: float
    interval: tuple[float, float] | None = None

    def text(self, show: Callable[[float], str]) -> str:
        """As `80.9 (78.2 to 83.4)`, with each number written by `show`."""
        if self.interval is None:
            return show(self.score)
        low, high = self.interval
        return f"{show(self.score)} ({show(low)} to {show(high)})"

    @classmethod
    def of(cls, found: Scored | Difference, **fields: Any) -> Self:
        """From a score, or from a difference between two."""
        return cls(score=found.score if isinstance(found, Scored) else found.value, interval=found.interval, **fields)

    @property
    def excludes_zero(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


class ShortcutBaseline(Estimate):
    """The score of duration, level, silence and recording channel together, under the result's own folds."""

    difference: Estimate
    """The result's score minus this one, paired over the same speakers."""
    ahead: bool
    """Whether the result is better, by a difference whose interval excludes 0."""

    def sentence(self, show: Callable[[float], str]) -> str:
        """The line that every run prints. `show` is the metric's `format`."""
        found = f"Duration, level, silence and channel alone score {self.text(show)}."
        if self.ahead:
            return found
        return f"{found} This method is not clearly ahead of that."


class ShortcutScore(Estimate):
    """The task's metric for one shortcut alone."""

    name: str
    """`duration`, `level`, `silence`, `channel`, `all` or `column:NAME`."""
    flagged: bool
    """Whether it beats chance, with at most 5% false alarms over all the shortcuts of an audit."""


class AuditSummary(Record):
    """What `parabench audit` found about the result's corpus."""

    shortcuts: tuple[ShortcutScore, ...]
    chance: float
    """The score of a method that hears nothing."""
    copy_groups: int
    conflicting_groups: int
    """Those groups of copies that have more than one label."""


class GroupScore(Estimate):
    """The task's metric on the clips that have one value in one column."""

    column: str
    value: str
    n_clips: int
    n_speakers: int | None = None
    all_classes: bool = True
    """False if the group lacks a class. Its score is then not comparable, and it enters no gap."""


class GroupGap(Estimate):
    """The score of a column's best group minus that of its worst. The interval allows for having picked them."""

    column: str
    best: str
    worst: str


class Permutation(Record):
    """How often the method scored as well after being fitted on shuffled labels."""

    p: float
    count: int
    score: float
    """On the true labels. Like each shuffled score, it is that of one deal of the speakers."""
    shuffled: str
    """At which level: `between speakers`, `within speakers` or `between clips`."""
    null_mean: float
    null_interval: tuple[float, float]
    """The middle 95% of the scores on shuffled labels."""


class ChangeScore(Estimate):
    """The score on changed test audio, of models that were trained on the audio as it is."""

    change: str
    difference: Estimate
    """This score minus the result's, paired over the same speakers."""


class CurvePoint(Estimate):
    """The score on the same test clips after training on a share of the training speakers."""

    fraction: float
    n_speakers: float | None = None
    """The mean over the folds, like `n_clips`."""
    n_clips: float


class Importance(Estimate):
    """How much worse the held-out AUC or RMSE gets when one named feature takes the values of other clips."""

    feature: str
    direction: str = ""
    """What a higher value makes the model predict: a class, `higher` or `lower`."""


class Findings(Record):
    """What `parabench report` has found about a result. A part that was not asked for is empty."""

    metrics: dict[str, Estimate] = {}
    """By name, such as `sensitivity`, `specificity`, `auc`, `brier` or `bias`."""
    subject_metrics: dict[str, Estimate] = {}
    """The same with each speaker's outputs averaged, where the task scores clips but the label is the speaker's."""
    positive: str = ""
    """The class that `sensitivity` is about."""
    groups: tuple[GroupScore, ...] = ()
    gaps: tuple[GroupGap, ...] = ()
    permutation: Permutation | None = None
    robustness: tuple[ChangeScore, ...] = ()
    learning_curve: tuple[CurvePoint, ...] = ()
    importances: tuple[Importance, ...] = ()
    """In AUC for classes and in RMSE for values, whatever the task's metric."""
    audit: AuditSummary | None = None
    """Only the result that `parabench audit --out` leaves has it."""
