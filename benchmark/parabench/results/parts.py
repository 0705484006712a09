"""The records within a result."""

import math
from typing import Any, Self

from pydantic import Field

from parabench.contracts.component import Record
from parabench.contracts.method import Figure
from parabench.contracts.metrics import Metric
from parabench.util.errors import ParabenchError


class FoldReport(Record):
    name: str
    repeat: int = 0
    """The deal of the speakers that it belongs to."""
    n_clips: int | None = None
    """Withheld, like `score`, where it would tell of single speakers of a restricted corpus."""
    n_speakers: int | None = None
    score: float | None = None
    tuning_score: float | None = None
    choices: dict[str, str | float | int | bool] = {}
    figures: tuple[Figure, ...] = ()


class Details(Record):
    """One entry per scored unit (a clip, or a speaker) of the first deal. Never published for a restricted corpus."""

    names: tuple[str, ...]
    speakers: tuple[str | None, ...]
    truth: tuple[str | float, ...]
    predicted: tuple[str | float, ...]
    speaker_scores: dict[str, float] = {}
    embedding: tuple[tuple[float, float], ...] = ()
    """Two coordinates per unit that map its features, if they were asked for."""
    embedded_features: str = ""
    """The extractors behind `embedding`."""


class Provenance(Record):
    """What it takes to run it again."""

    command: str
    created: str
    options: dict[str, Any] = {}
    task_options: dict[str, Any] = {}
    seed: int | None = None
    device: str | None = None
    precision: str | None = None
    hardware: str | None = None
    models: dict[str, str] = {}
    """The revision of each pretrained model."""
    versions: dict[str, str] = {}
    code: str = ""
    """A hash of the plugins' code behind the method and its extractors."""
    seconds: dict[str, float] = {}
    """Of this run's stages: `loading`, `extraction`, `learning`, `scoring`."""
    cost_seconds: float | None = None
    """Learning plus extraction, counting cached features at what they once took."""


class MetricInfo(Record):
    """What it takes to show and rank a plugin's metric where that plugin is not installed."""

    label: str
    higher_is_better: bool
    lowest: float | None
    highest: float | None
    decimals: int = Field(ge=0, le=15)

    @classmethod
    def of(cls, metric: Metric) -> Self:
        lowest, highest = (bound if math.isfinite(bound) else None for bound in metric.bounds)
        return cls(
            label=metric.label,
            higher_is_better=metric.higher_is_better,
            lowest=lowest,
            highest=highest,
            decimals=metric.decimals,
        )


class AbsentMetric(Metric):
    """Stands in for the metric of a plugin that is not installed. It can do all but score new outputs."""

    def __init__(self, name: str, info: MetricInfo, *, classification: bool) -> None:
        self.name, self.label, self.classification = name, info.label, classification
        self.higher_is_better, self.decimals = info.higher_is_better, info.decimals
        self.bounds = (
            -math.inf if info.lowest is None else info.lowest,
            math.inf if info.highest is None else info.highest,
        )

    def value(self, truth: Any, outputs: Any) -> float:
        raise ParabenchError(f"Scoring by {self.name} needs the plugin that defines it. Install it, or give --plugin.")
