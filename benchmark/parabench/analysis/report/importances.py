"""Which named features a method relies on: what it loses on held-out clips when one of them is shuffled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from parabench.analysis.decisions import with_decisions
from parabench.analysis.report.refitting import fitted_state
from parabench.contracts.extractor import Extractor
from parabench.contracts.metrics import METRICS, Metric
from parabench.contracts.task_card import TaskCard
from parabench.features.store import FeatureStore
from parabench.results.findings import Importance
from parabench.results.outputs import Outputs
from parabench.run.experiment import Experiment
from parabench.run.fitting import predict
from parabench.util.errors import ParabenchError
from parabench.util.terminal import progress

LEADING = 15
"""So many features get an interval, and are stored with the result."""
_SHUFFLES = 4


class Feature(NamedTuple):
    name: str
    extractor: Extractor
    part: str
    place: int


def importance_metric(card: TaskCard) -> Metric:
    """One feature seldom changes a decision, so classes are judged by AUC, which sees smaller shifts."""
    return METRICS["auc" if card.classes else "rmse"]


def named_features(experiment: Experiment) -> list[Feature]:
    method, features = experiment.method, []
    extractors = () if method.reads_frames else method.extractors()
    for extractor in extractors:
        prefix = f"{extractor.name}: " if len(extractors) > 1 else ""
        for part in extractor.parts(experiment.store.runtime):
            names = extractor.value_names(part) or ()
            features += [Feature(prefix + name, extractor, part, place) for place, name in enumerate(names)]
    if not features:
        raise ParabenchError(
            f"--importances needs features with names, and those of {method.name} have none. "
            "openSMILE's, the pause features and the spectrogram's have them, as has any extractor with value_names."
        )
    return features


@dataclass
class _Edited:
    """A feature store in which one value of every clip is another clip's or, without a seed, a little higher."""

    store: FeatureStore
    feature: Feature
    seed: int | None

    def __getattr__(self, name: str) -> Any:
        return getattr(self.store, name)

    @cached_property
    def _column(self) -> np.ndarray:
        everything = np.arange(len(self.store.sources))
        values = self.store.read(self.feature.extractor, self.feature.part, everything)
        column = values.reshape(len(values), -1)[:, self.feature.place]
        if self.seed is None:
            return column + column.std() / 2
        # Among all clips, since a fold may hold a single speaker, and so a single label.
        return np.random.default_rng(self.seed).permutation(column)

    def read(self, extractor: Extractor, part: str, rows: np.ndarray) -> np.ndarray:
        values = self.store.read(extractor, part, rows)
        if part != self.feature.part or self.store.folder(extractor) != self.store.folder(self.feature.extractor):
            return values
        flat = values.reshape(len(rows), -1)
        flat[:, self.feature.place] = self._column[rows]
        return flat.reshape(values.shape)

    def chunked(self, seconds: float, hop: float, shortest: float) -> tuple[_Edited, np.ndarray]:
        store, owners = self.store.chunked(seconds, hop, shortest)
        return replace(self, store=store), owners


class _HeldOut:
    """The models of the first deal, to be tested on edited features."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.dataset = experiment, experiment.dataset.first_deal()
        self.states = [fitted_state(experiment, self.dataset, fold) for fold in self.dataset.folds]
        self.clean = Outputs.of(self.dataset, self._predict(experiment.store))

    def _predict(self, store: FeatureStore) -> np.ndarray:
        pairs = zip(self.states, self.dataset.folds, strict=True)
        return np.concatenate([predict(self.experiment.method, s, self.dataset.view(store, f.test)) for s, f in pairs])

    def edited(self, feature: Feature, seed: int | None) -> np.ndarray:
        values = self._predict(cast(FeatureStore, _Edited(self.experiment.store, feature, seed)))
        return values[self.dataset.labelled[self.dataset.test_rows]]

    def shuffled(self, feature: Feature) -> Outputs:
        """Each shuffle counts as a deal, so the score is their mean and the interval covers their spread."""
        count = len(self.clean.truth)
        values = np.concatenate([self.edited(feature, seed) for seed in range(_SHUFFLES)])
        repeated = self.clean.subset(np.tile(np.arange(count), _SHUFFLES))
        return replace(repeated, values=values, repeats=np.arange(_SHUFFLES).repeat(count))

    def direction(self, feature: Feature) -> str:
        shift = (self.edited(feature, None) - self.clean.values).mean(axis=0)
        if np.abs(shift).max() < 1e-12:
            return ""
        if classes := self.dataset.card.classes:
            return classes[shift.argmax()]
        return "higher" if shift > 0 else "lower"


def importances(experiment: Experiment, features: list[Feature]) -> Iterator[Importance]:
    """The most important first."""
    held_out, metric = _HeldOut(experiment), importance_metric(experiment.dataset.card)
    # A difference between two methods is given a margin of one decision. One model against itself needs none.
    clean, measured = with_decisions(held_out.clean.scored(metric), None), []
    with progress("Shuffling features", len(features)) as advance:
        for feature in features:
            change = held_out.shuffled(feature).score(metric) - clean.score
            loss = -change if metric.higher_is_better else change
            measured.append((round(loss, 12), feature, held_out.direction(feature)))
            advance(1)
    measured.sort(key=lambda entry: -entry[0])
    for rank, (loss, feature, direction) in enumerate(measured):
        interval = None
        if rank < LEADING:
            shuffled = with_decisions(held_out.shuffled(feature).scored(metric), None)
            interval = (clean.minus(shuffled) if metric.higher_is_better else shuffled.minus(clean)).interval
        yield Importance(feature=feature.name, direction=direction, score=loss, interval=interval)
