"""What a report found."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from parabench.analysis.frames import estimates_frame, records, summary_html
from parabench.contracts.metric import Metric
from parabench.results.findings import (
    ChangeScore,
    CurvePoint,
    Estimate,
    Findings,
    GroupGap,
    GroupScore,
    Importance,
    Permutation,
)
from parabench.results.result import Result
from parabench.results.summary import title


@dataclass(frozen=True, kw_only=True, repr=False)
class Report:
    """Whether a result holds. A table that does not apply, or was not asked for, is empty."""

    result: Result
    findings: Findings
    metric_by_name: dict[str, Metric]
    """The label and the format of each of `metrics`."""
    sentences: tuple[str, ...]
    """The findings in plain words. Names are in `backticks`."""
    notes: tuple[str, ...]
    """What could not be done, and why."""
    clips: pd.DataFrame
    """A row per test clip, with its outputs averaged over the deals."""
    participants: pd.DataFrame
    confusion: pd.DataFrame = field(default_factory=pd.DataFrame)
    roc: pd.DataFrame = field(default_factory=pd.DataFrame)
    calibration: pd.DataFrame = field(default_factory=pd.DataFrame)
    errors: pd.DataFrame = field(default_factory=pd.DataFrame)
    subjects: pd.DataFrame = field(default_factory=pd.DataFrame)
    mistakes: pd.DataFrame = field(default_factory=pd.DataFrame)
    shuffled_scores: np.ndarray = field(default_factory=lambda: np.zeros(0))
    page: Path | None = None

    @property
    def metrics(self) -> pd.DataFrame:
        return _by_name(self.findings.metrics)

    @property
    def subject_metrics(self) -> pd.DataFrame:
        return _by_name(self.findings.subject_metrics)

    @property
    def groups(self) -> pd.DataFrame:
        return estimates_frame(self.findings.groups, GroupScore)

    @property
    def gaps(self) -> pd.DataFrame:
        return estimates_frame(self.findings.gaps, GroupGap)

    @property
    def permutation(self) -> Permutation | None:
        return self.findings.permutation

    @property
    def robustness(self) -> pd.DataFrame:
        return estimates_frame(self.findings.robustness, ChangeScore)

    @property
    def learning_curve(self) -> pd.DataFrame:
        return estimates_frame(self.findings.learning_curve, CurvePoint)

    @property
    def importances(self) -> pd.DataFrame:
        return estimates_frame(self.findings.importances, Importance)

    def to_json(self) -> str:
        result = self.result
        fields: dict[str, Any] = {"task": result.task, "method": result.method, "metric": result.metric}
        fields |= {"score": result.score, "interval": result.interval, "findings": self.sentences, "notes": self.notes}
        fields |= self.findings.model_dump(exclude={"audit"})
        fields["shortcut"] = result.shortcut and result.shortcut.model_dump()
        fields["confusion"] = self.confusion.to_dict("index")
        # The curve starts at an infinite threshold, which JSON cannot write.
        fields["roc"] = records(self.roc.replace(np.inf, np.nan))
        for name in ("calibration", "errors", "subjects", "mistakes"):
            fields[name] = records(getattr(self, name))
        return json.dumps(fields | {"page": self.page and str(self.page)}, indent=2)

    def __repr__(self) -> str:
        return "\n".join([f"Report on {title(self.result)}", *self.sentences, *self.notes])

    def _repr_html_(self) -> str:
        lines = [*self.sentences, *self.notes]
        return summary_html(f"Report on {title(self.result)}", lines, self.metrics.reset_index())


def _by_name(metrics: dict[str, Estimate]) -> pd.DataFrame:
    return estimates_frame(metrics.values(), Estimate).set_axis(pd.Index(list(metrics), name="metric"))
