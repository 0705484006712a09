"""Fit a method on all of a task's labelled clips, to keep it."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from parabench.compute.runtime import Runtime
from parabench.compute.versions import versions
from parabench.contracts.identity import identity
from parabench.contracts.method import Method
from parabench.contracts.options import options_of
from parabench.corpus.loading import load_unsplit, trainable_rows, with_folds
from parabench.corpus.task_lookup import TaskLike, find_task
from parabench.features.store import FeatureStore
from parabench.results.provenance import now
from parabench.run import fitting
from parabench.run.experiment import Experiment
from parabench.run.method_lookup import MethodLike, find_method, rebuild
from parabench.run.saved_model import ModelInfo, SavedModel, check_replaceable, plugin_prints
from parabench.util.errors import ParabenchError


def train(
    task: TaskLike,
    method: MethodLike,
    *,
    out: str | Path,
    data: str | Path | None = None,
    options: Mapping[str, Any] | None = None,
    target: str | None = None,
    task_options: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
) -> SavedModel:
    """Tune as the task's protocol does, fit on every labelled clip, and save the model as the file `out`."""
    chosen_task, chosen_method = find_task(task, target, task_options), find_method(method, options)
    _check_rebuildable(chosen_method)
    check_replaceable(Path(out))
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    runtime = Runtime.detect(device, precision)
    dataset = load_unsplit(chosen_task, Path(data) if data else None)
    dataset = with_folds(dataset, [dataset.protocol.fold("all", dataset.clips, ~trainable_rows(dataset))])
    experiment = Experiment(dataset, chosen_method, FeatureStore(dataset.sources, runtime), seed)
    fitted, [fold] = experiment.method, dataset.folds
    with experiment.scratch() as scratch:
        experiment.store.prepare_for(fitted)
        model = fitting.fit(fitted, dataset, experiment.store, fold, seed, scratch / "training")
        info = ModelInfo(
            task=dataset.name,
            card=dataset.card,
            method=fitted.name,
            options=options_of(fitted),
            chosen_options=list(fitted.chosen_options()),
            seed=seed,
            precision=runtime.precision,
            models=runtime.revisions,
            folders=[name for name in runtime.revisions if runtime.checkpoint(name).local],
            plugins=plugin_prints(fitted),
            n_clips=len(fold.train),
            choices=dict(model.choices),
            tuning_score=model.tuning_score,
            created=now(),
            versions=versions(),
        )
        saved = SavedModel(info, fitted, model.state)
        saved.save(out)
    return saved


def _check_rebuildable(method: Method) -> None:
    with suppress(ParabenchError):
        rebuilt = rebuild(method.name, options_of(method), method.chosen_options())
        if identity(rebuilt) == identity(method):
            return
    raise ParabenchError(
        f"{method.name} cannot be saved. A model file holds no code, so its method must be registered (see "
        "parabench.load_plugin) and take only plain values as options. A scikit-learn estimator would need pickle."
    )
