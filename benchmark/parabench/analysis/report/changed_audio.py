"""A feature store over a dataset's test audio after a change."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from parabench.audio.changes import CHANGES_VERSION, Change
from parabench.audio.decoding import SAMPLE_RATE, SHORTEST, Source
from parabench.features.store import FeatureStore
from parabench.run.experiment import Experiment
from parabench.util.files import digest


@dataclass(frozen=True, slots=True, kw_only=True)
class ChangedSource(Source):
    """Its `start` and `end` count within the changed waveform, so that chunks are cut after the change."""

    original: Source
    change: Change
    normalise: bool

    def load(self) -> np.ndarray:
        whole = _changed_waveform(self.original, self.change, self.normalise)
        first = round((self.start or 0) * SAMPLE_RATE)
        piece = whole[first:] if self.end is None else whole[first : round(self.end * SAMPLE_RATE)]
        return np.pad(piece, (0, max(0, SHORTEST - len(piece))))


@lru_cache(maxsize=2)
def _changed_waveform(original: Source, change: Change, normalise: bool) -> np.ndarray:
    changed = change.apply(original.load())
    # A task that evens out the level would do so to a recording that arrived changed, too.
    return changed / (np.abs(changed).max() or 1) if normalise else changed


def changed_store(experiment: Experiment, change: Change) -> FeatureStore:
    """It has the rows of the run's store. Clips that are never tested stay as they are, and are not extracted again."""
    dataset = experiment.dataset
    sources = list(dataset.sources)
    for row in np.unique(dataset.test_rows).tolist():
        original = sources[row]
        sources[row] = ChangedSource(
            original.path,
            None,
            None,
            original.seconds + change.added_seconds,
            digest(original.key, str(change), dataset.card.normalise_amplitude, CHANGES_VERSION),
            rate=original.rate,
            codec=original.codec,
            original=original,
            change=change,
            normalise=dataset.card.normalise_amplitude,
        )
    return FeatureStore(sources, experiment.store.runtime, experiment.method.extractors())
