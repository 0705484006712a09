"""The base class of methods, and what their `fit` returns."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from parabench.contracts.component import Component, Record
from parabench.contracts.extractor import Extractor
from parabench.contracts.method_inputs import Clips, TrainingSet
from parabench.contracts.options import options_of
from parabench.util.errors import ParabenchError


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
    """Handed to `predict`. It can be saved if it holds only dicts, lists, numbers, text, arrays and tensors."""
    choices: Mapping[str, str | float | int | bool] = field(default_factory=dict)
    """What tuning chose."""
    tuning_score: float | None = None
    figures: Sequence[Figure] = ()


class Method(Component):
    """Learns from a training set and predicts unlabelled clips, for classification and regression."""

    url: ClassVar[str] = ""
    reads_frames: ClassVar[bool] = False
    """Whether it reads its extractors' frames with `Clips.frames`. No pooled features are then extracted for it."""
    former_defaults: ClassVar[Mapping[str, Any]] = {}
    """For options that were added later: the values at which it works as in runs and models stored without them."""

    def extractors(self) -> Sequence[Extractor]:
        """The extractors that it will use. Naming them lets runs share passes and clusters spread them."""
        return ()

    def chunking(self) -> tuple[float, float, float] | None:
        """The arguments of `Clips.chunks`, if its extractors run on chunks and never on whole clips."""
        return None

    def describe(self) -> str:
        """What it does with the options in force, for the result's page. Name the pretrained model, if any."""
        return self.description()

    def unused_options(self) -> set[str]:
        """The options that have no effect, given the others. Setting one makes no new leaderboard entry."""
        return set()

    def effective_options(self, defaults: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The given options that make a difference, as JSON values. `defaults` are those that a task recommends."""

        def behaviour(options: Mapping[str, Any]) -> list[dict[str, Any]]:
            method = type(self)(**{**(defaults or {}), **options})
            own = {key: value for key, value in options_of(method).items() if key not in method.unused_options()}
            return [own, *map(options_of, method.extractors())]

        kept = self.chosen_options()
        wanted = behaviour(kept)
        for key in list(kept):
            others = {other: value for other, value in kept.items() if other != key}
            # An option that the method cannot do without stays.
            with suppress(ParabenchError):
                if behaviour(others) == wanted:
                    kept = others
        return {key: value for key, value in options_of(self).items() if key in kept}

    def seen_corpora(self) -> tuple[str, ...] | None:
        """The corpora that its pretrained models learnt from, by name. None means that this is not declared."""
        return None

    def uses_whole_test_set(self) -> bool:
        """Whether one test clip's prediction depends on the others. The harness also finds this out by itself."""
        return self.removes_speaker_differences()

    def removes_speaker_differences(self) -> bool:
        """Whether it normalises per speaker, which is refused where the label belongs to the speaker."""
        return False

    def fit(self, train: TrainingSet) -> Model:
        raise NotImplementedError

    def predict(self, state: Any, clips: Clips) -> np.ndarray:
        """(clips, classes) scores, higher for likelier classes; for regression, (clips,) values."""
        raise NotImplementedError
