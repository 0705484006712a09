"""The shortcut method's score beside every result."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from parabench.compute.executors import Executor
from parabench.contracts.code_hash import code_hash, own_code_hash
from parabench.contracts.metric import Metric
from parabench.corpus.dataset import Dataset
from parabench.features.store import FeatureStore
from parabench.results.bootstrap import Bootstrap
from parabench.results.findings import Estimate, ShortcutBaseline
from parabench.results.outputs import Outputs
from parabench.results.result import Result
from parabench.results.scored import Scored
from parabench.run.fitting import fit, predict
from parabench.run.shortcut import RecordingMeasures, Shortcut
from parabench.util.arrays import load_state, save_state
from parabench.util.files import digest
from parabench.util.terminal import say


def shortcut_baseline(
    dataset: Dataset, store: FeatureStore, result: Result, executor: Executor | None = None
) -> ShortcutBaseline | None:
    """None where there is nothing to compare, or where the shortcut could not be scored."""
    if result.score is None or (result.method, result.variant) == (Shortcut.name, ""):
        return None
    own = result.scored
    try:
        # A store of its own keeps this work out of the method's time and cost.
        shortcut = _cached_score(dataset, FeatureStore(dataset.sources, store.runtime), own.metric, executor)
    except Exception as error:
        # The method's result may have taken hours, and is sound without this.
        say(f"The shortcut baseline could not be scored: {error}", "yellow")
        return None
    difference = Estimate.of(own.minus(shortcut))
    better = (difference.score > 0) == own.metric.higher_is_better
    return ShortcutBaseline.of(shortcut, difference=difference, ahead=better and difference.excludes_zero)


def shortcut_outputs(method: Shortcut, dataset: Dataset, store: FeatureStore) -> Outputs:
    """Under the dataset's folds. The method needs no seed and writes no checkpoint."""
    outputs = []
    for fold in dataset.folds:
        model = fit(method, dataset, store, fold, seed=0, scratch=Path())
        outputs.append(predict(method, model.state, dataset.view(store, fold.test)))
    return Outputs.of(dataset, np.concatenate(outputs))


def _cached_score(dataset: Dataset, store: FeatureStore, metric: Metric, executor: Executor | None) -> Scored:
    audio = [(clip.name, s.key, s.rate, s.codec) for clip, s in zip(dataset.clips, dataset.sources, strict=True)]
    kind: type = type(metric)
    key = digest(dataset.secret, audio, code_hash(kind), own_code_hash())
    # Beside the measures, so that it is pruned with them.
    path = store.folder(RecordingMeasures()) / "scores" / f"{key}.npz"
    if saved := load_state(path):
        bootstrap = saved["bootstrap"] and Bootstrap(**saved["bootstrap"])
        return Scored(metric, saved["score"], bootstrap, tuple(saved["repeat_scores"]))
    store.prepare([RecordingMeasures()], executor)
    scored = shortcut_outputs(Shortcut(), dataset, store).scored(metric)
    bootstrap = scored.bootstrap and scored.bootstrap.model_dump()
    with suppress(OSError):
        save_state(path, {"score": scored.score, "bootstrap": bootstrap, "repeat_scores": scored.repeat_scores})
    return scored
