"""The base class of methods, and what their `fit` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from parabench.contracts.component import Component, Record
from parabench.contracts.extractor import Extractor
from parabench.contracts.method_inputs import Clips, TrainingSet


class Figure(Record):
    """A small plot for the result's page. It is published, so it holds nothing per clip or speaker."""

    title: str
    kind: Literal["bars", "line"]
    x_label: str
    y_label: str
    x: tuple[str, ...]
    series: dict[str, tuple[float, ...]]


@dataclass(frozen=True)
class Model:
    state: Any
    """Handed to `predict`. It can be saved if it holds only dicts, lists, numbers, text and arrays."""
    choices: Mapping[str, str | float | int | bool] = field(default_factory=dict)
    """What tuning chose."""
    tuning_score: float | None = None
    figures: Sequence[Figure] = ()


class Method(Component):
    """Learns from a training set and predicts unlabelled clips, for classification and regression."""

    url: ClassVar[str] = ""

    def extractors(self) -> Sequence[Extractor]:
        """The extractors that it will use. Naming them lets runs share passes and clusters spread them."""
        return ()

    def chunking(self) -> tuple[float, float, float] | None:
        """The arguments of `Clips.chunks`, if its extractors run on chunks and never on whole clips."""
        return None

    def uses_whole_test_set(self) -> bool:
        """Whether one test clip's prediction depends on the others. Such runs are ranked apart."""
        return self.removes_speaker_differences()

    def removes_speaker_differences(self) -> bool:
        """Whether it normalises per speaker, which is refused where the label belongs to the speaker."""
        return False

    def fit(self, train: TrainingSet) -> Model:
        raise NotImplementedError

    def predict(self, state: Any, clips: Clips) -> np.ndarray:
        """(clips, classes) scores, higher for likelier classes; for regression, (clips,) values."""
        raise NotImplementedError
