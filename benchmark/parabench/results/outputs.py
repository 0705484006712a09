"""A method's outputs for test clips beside the truth: all that any score or interval is computed from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.metrics import Metric, fuse, level_folds
from parabench.corpus.dataset import Dataset
from parabench.results.bootstrap import Deal, resample
from parabench.results.scored import Scored
from parabench.util.errors import ParabenchError
from parabench.util.files import digest


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Each array has a row per labelled test clip and deal."""

    truth: np.ndarray
    """Class indices, or values."""
    values: np.ndarray
    """(rows, classes) scores, or (rows,) values."""
    groups: np.ndarray
    """Each row's speaker, or else its clip. Outputs with equal groups and `seed` give scores that pair up."""
    repeats: np.ndarray
    folds: np.ndarray
    drawn: Literal["speaker", "clip"] = "speaker"
    """What `groups` are."""
    fused: bool = False
    """Whether each speaker's outputs are averaged and scored as one."""
    seed: int = 0

    @classmethod
    def of(cls, dataset: Dataset, values: np.ndarray) -> Self:
        """From `values` for each of `dataset.test_rows`. Clips without a label are left out."""
        rows, sizes = dataset.test_rows, [len(fold.test) for fold in dataset.folds]
        groups, drawn = draw_order(dataset)
        everything = cls(
            truth=dataset.labels[rows],
            values=values,
            groups=groups,
            repeats=np.repeat([fold.repeat for fold in dataset.folds], sizes),
            folds=np.repeat(np.arange(len(sizes)), sizes),
            drawn=drawn,
            fused=dataset.card.unit == "speaker",
            seed=seed_of(dataset.fingerprint),
        )
        return everything.subset(dataset.labelled[rows])

    def subset(self, rows: np.ndarray) -> Self:
        """The rows that a mask or indices select."""
        arrays = ("truth", "values", "groups", "repeats", "folds")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def score(self, metric: Metric) -> float:
        """The mean of the deals' scores, without an interval. NaN where the metric is undefined."""
        return float(np.mean([metric.value_or_nan(deal.truth, deal.outputs) for deal in self._deals_for(metric)]))

    def scored(self, metric: Metric) -> Scored:
        """The mean of the deals' scores, with its interval."""
        deals = self._deals_for(metric)
        scores = tuple(float(metric.value(deal.truth, deal.outputs)) for deal in deals)
        if not np.isfinite(scores).all():
            raise ParabenchError(f"The metric {metric.name} gave NaN or infinity for these outputs.")
        bootstrap = resample(metric, deals, unit=self.drawn, seed=self.seed)
        return Scored(metric, float(np.mean(scores)), bootstrap, scores if len(scores) > 1 else ())

    @cached_property
    def deals(self) -> list[Deal]:
        """What is scored in each deal."""
        return [deal for deal, _ in self._deals_and_folds]

    @cached_property
    def levelled_deals(self) -> list[Deal]:
        """The same, for a metric that compares clips across folds."""
        return [
            deal._replace(outputs=level_folds(deal.truth, deal.outputs, folds)) for deal, folds in self._deals_and_folds
        ]

    def _deals_for(self, metric: Metric) -> list[Deal]:
        if not len(self.truth):
            raise ParabenchError("There is no labelled clip to score.")
        return self.levelled_deals if metric.compares_clips else self.deals

    @cached_property
    def _deals_and_folds(self) -> list[tuple[Deal, np.ndarray]]:
        found = []
        for repeat in np.unique(self.repeats):
            rows = np.flatnonzero(self.repeats == repeat)
            values = self.values[rows]
            if self.fused:
                _, rows, values = fuse(self.groups[rows], rows, values)
            found.append((Deal(self.truth[rows], values, self.groups[rows]), self.folds[rows]))
        return found


def seed_of(fingerprint: str) -> int:
    return int(fingerprint[:8], 16)


def draw_order(dataset: Dataset) -> tuple[np.ndarray, Literal["speaker", "clip"]]:
    """For each test row, the place of its speaker in the bootstrap's draws; or of its clip, without speaker ids."""
    rows, row_of = np.unique(dataset.test_rows, return_inverse=True)
    clips = [dataset.clips[row] for row in rows.tolist()]
    known = all(clip.speaker is not None for clip in clips if clip.label is not None)
    names = [clip.speaker if known else without_audio_suffix(clip.name) for clip in clips]
    # The draws are public. A secret order keeps anyone from tracing replicates back to a speaker.
    hidden = {name: digest(dataset.secret, name) for name in set(names)}
    _, places = np.unique([hidden[name] for name in names], return_inverse=True)
    return places[row_of], "speaker" if known else "clip"
