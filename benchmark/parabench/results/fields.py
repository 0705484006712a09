"""What a result holds, and what follows from that."""

from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, model_validator

from parabench.contracts.clip import Note
from parabench.contracts.component import Record
from parabench.contracts.metrics import BUILT_IN, METRICS, Metric, Totals
from parabench.contracts.task_card import TaskCard
from parabench.contracts.task_metric import metric_for
from parabench.contracts.totals import TotalsMetric
from parabench.results.bootstrap import Bootstrap
from parabench.results.findings import Findings, ShortcutBaseline
from parabench.results.parts import AbsentMetric, Details, FoldReport, MetricInfo, Provenance
from parabench.results.scored import Scored
from parabench.util.errors import ParabenchError
lazy from parabench.plugins.registry import registry

FORMAT_VERSION = 2

Track = Literal["clip-by-clip", "whole-test-set", "undeclared"]
type StoredTotals = dict[str, list[float] | list[list[float]]]


class ResultFields(Record):
    format_version: int = FORMAT_VERSION
    run_id: str = Field(pattern=r"^[0-9a-f]{8,32}$")
    task: str = Field(min_length=1)
    method: str = Field(min_length=1)
    variant: str = ""
    """The options that have an effect, as `key=value` words. With `method` it names an entry."""
    trained_on: tuple[str, ...] = ()
    """The other tasks that it was trained on. Empty where it learned from the task's own training side."""
    metric: str
    score: float | None
    """Pooled over each deal's folds, then averaged over the deals. None without test labels."""
    interval: tuple[float, float] | None
    repeat_scores: tuple[float, ...] = ()
    """The score of each deal of the speakers into folds, if there are several."""
    tuning_score: float | None = None
    """The mean of the folds' best tuning scores: optimistic, and never ranked."""
    n_clips: int
    complete: bool
    protocol: Literal["official", "reconstructed"]
    fingerprint: str = Field(pattern=r"^[0-9a-f]{16}$")
    track: Track = "clip-by-clip"
    self_reported: bool = False
    synthetic: bool = False
    speaker_check: Literal["passed", "unverifiable", "not run"]
    seen_corpora: tuple[str, ...] | None = None
    """The corpora that its pretrained model has seen. None where that is not declared."""
    seen_task: bool = False
    """Whether the task's corpus is among them."""
    shortcut: ShortcutBaseline | None = None
    metrics: dict[str, float] = {}
    """Each a mean over the deals, like `class_recall` and `per_recording_score`."""
    class_recall: dict[str, float] = {}
    per_recording_score: float | None = None
    """Beside `score`, where the scored unit is the speaker."""
    fold_mean: float | None = None
    fold_sd: float | None = None
    levelled: bool = False
    """Whether the folds' mean outputs were made equal before they were pooled for a correlation or AUC."""
    notes: tuple[Note, ...] = ()
    method_description: str = ""
    method_url: str = ""
    metric_info: MetricInfo | None = None
    """Only for a plugin's metric."""
    outputs_digest: str = ""
    """Equal for runs whose outputs are equal."""
    provenance: Provenance
    card: TaskCard
    findings: Findings | None = None
    folds: tuple[FoldReport, ...] = ()
    totals: StoredTotals = {}
    """Of the first deal."""
    later_totals: tuple[StoredTotals, ...] = ()
    """Of the deals after it."""
    bootstrap: Bootstrap | None = None
    details: Details | None = None

    _path: Path | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _metric_is_described(self) -> Self:
        if self.metric not in BUILT_IN and self.metric_info is None:
            raise ValueError(f"the metric {self.metric} is not built in, and metric_info does not describe it")
        return self

    @property
    def path(self) -> Path | None:
        """The file that it was read from or written to."""
        return self._path

    @property
    def scored(self) -> Scored:
        """Its score, with the interval and the paired differences that follow from its replicates."""
        if self.score is None:
            raise ParabenchError(f"{self.path or self.method} has no score: it ran without test labels.")
        return Scored(metric_of(self), self.score, self.bootstrap, self.repeat_scores)

    @property
    def speakers_unchecked(self) -> bool:
        """Whether there were no speaker ids, or only ids that tell the files apart."""
        drawn = self.bootstrap
        # Format 1 recorded ids that never repeat as checked.
        passed_wrongly = drawn is not None and drawn.decisions is None and drawn.groups == self.n_clips
        return self.speaker_check == "unverifiable" or passed_wrongly

    def total_arrays(self, repeat: int = 0) -> Totals:
        stored = (self.totals, *self.later_totals)[repeat]
        return {name: np.array(values, float) for name, values in stored.items()}

    def metrics_from_totals(self) -> dict[str, list[float]]:
        """Those of its metrics that can be worked out again from the totals, each with its value in every deal."""
        deals = [self.total_arrays(repeat) for repeat in range(1 + len(self.later_totals))]
        found = {}
        for name in self.metrics.keys() & BUILT_IN.keys():
            metric = metric_of(self, name)
            changed = metric.compares_clips and self.levelled
            if isinstance(metric, TotalsMetric) and metric.source in self.totals and not changed:
                found[name] = [float(metric(totals)) for totals in deals]
        return found


def metric_of(result: ResultFields, name: str | None = None) -> Metric:
    """The result's metric, or another of its `metrics`. It can be shown even where its plugin is not installed."""
    name, info = name or result.metric, result.metric_info
    if info is None or name != result.metric:
        return metric_for(result.card, name)
    if name in registry().entries["metric"]:
        installed = METRICS[name].for_classes(result.card.classes, result.card.positive_class)
        if MetricInfo.of(installed) == info:
            return installed
    return AbsentMetric(name, info, classification=bool(result.card.classes))
