"""The checks that a task, method, extractor or metric must pass for its scores to be trusted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from parabench.authoring.sample_sounds import Hums, awkward_sounds, hum
from parabench.compute.runtime import Runtime
from parabench.contracts.component import Component
from parabench.contracts.extractor import Extractor
from parabench.contracts.method import Method
from parabench.contracts.metric import Metric
from parabench.contracts.options import options_of
from parabench.contracts.task import Task
from parabench.corpus.fetching import corpus_folder
from parabench.corpus.loading import load_dataset
from parabench.features.store import FeatureStore
from parabench.plugins.loading import describe_fault
from parabench.plugins.lookup import configure
from parabench.plugins.registry import KINDS, load_plugin, registry
from parabench.run import fitting
from parabench.run.behaviour import TOLERANCE
from parabench.run.shared_state import changed_names, explain_carry_over, snapshot
from parabench.util.arrays import load_state, save_state
from parabench.util.errors import ParabenchError, listing, unknown_name

CHECKED_KINDS = ("task", "method", "extractor", "metric")

Check = Callable[[str], Any]
"""Makes a context in which any exception fails the check of that name."""


def check_plugin(
    plugin: str | Path | Component | Metric | type[Component | Metric],
    *,
    options: Mapping[str, Any] | None = None,
    data: str | Path | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> list[str]:
    """Check a task, method, extractor or metric, or all those of a `.py` file.

    Returns the checks passed, or raises with those that failed.
    Methods and extractors are tried on generated sounds, and a task on its corpus, in `data`.
    """
    __tracebackhide__ = True
    passed: list[str] = []
    failed: list[str] = []
    subjects = _subjects(plugin)

    @contextmanager
    def check(name: str) -> Iterator[None]:
        name = f"{subject_name}: {name}" if len(subjects) > 1 else name
        try:
            yield
        except Exception as error:
            failed.append(f"{name}: {describe_fault(error)}")
        else:
            passed.append(name)

    runtime = Runtime.detect(device, "fp32" if precision == "auto" else precision)
    for kind, subject in subjects:
        subject_name = subject if isinstance(subject, str) else getattr(subject, "name", "")
        if kind == "metric":
            provided = registry().find(kind, subject) if isinstance(subject, str) else subject
            _check_metric(provided() if isinstance(provided, type) else provided, check)
            continue
        component = configure(kind, subject, options or {})
        with check("its options are valid, and survive being stored"):
            _check_options(component)
        if isinstance(component, Task):
            _check_task(component, Path(data) if data else None, check)
        elif isinstance(component, Extractor):
            _check_extractor(component, runtime, check)
        else:
            for regression in (False, True):
                with TemporaryDirectory() as folder:
                    _check_method(component, Hums(regression=regression), Path(folder), runtime, check)
    if failed:
        count = f"{len(failed)} of {len(failed) + len(passed)}"
        raise ParabenchError(
            f"{subject_name if len(subjects) == 1 else plugin} failed {count} checks:{listing(failed)}"
        )
    return passed


def _subjects(plugin: Any) -> list[tuple[str, Any]]:
    """The kind of each thing that `plugin` stands for, and that thing."""
    if isinstance(plugin, str | Path) and Path(plugin).suffix == ".py":
        load_plugin(plugin)
        file, entries = Path(plugin).expanduser().resolve(), registry().entries
        found = [(kind, name) for kind in CHECKED_KINDS for name, entry in entries[kind].items() if entry.file == file]
        _require(found, f"{plugin} provides nothing to check.")
        return found
    if isinstance(plugin, str):
        kinds = [kind for kind in CHECKED_KINDS if plugin in registry().all(kind)]
    else:
        cls = plugin if isinstance(plugin, type) else type(plugin)
        kinds = [kind for kind in CHECKED_KINDS if issubclass(cls, KINDS[kind])]
    if not kinds:
        raise unknown_name("name", str(plugin), {name for kind in CHECKED_KINDS for name in registry().all(kind)})
    return [(kind, plugin) for kind in kinds]


def _require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise ParabenchError(otherwise)


def _require_close(found: np.ndarray, wanted: np.ndarray, tolerance: float, otherwise: str) -> None:
    """Rows are clips. Each column is judged on its own scale, so that large ones hide nothing."""
    _require(found.shape == wanted.shape, f"the shape changed from {wanted.shape} to {found.shape}.")
    scale = np.nan_to_num(np.abs(wanted.astype(float)), posinf=0).max(axis=0)
    floor = tolerance * 0.1 * np.median(scale)
    _require(np.isclose(found, wanted, rtol=0, atol=tolerance * scale + floor, equal_nan=True).all(), otherwise)


def _check_options(component: Component) -> None:
    # pydantic takes defaults on trust, so passing them in is what checks them.
    stored = options_of(component)
    again = options_of(type(component)(**stored))
    _require(again == stored, f"the options {stored} come back as {again}.")


def _check_task(task: Task, data: Path | None, check: Check) -> None:
    corpus_folder(task, data)  # A missing corpus is the user's to mend, and no fault of the task.
    dataset = None
    with check("its clips are sound, and its splits share no speaker and no recording"):
        dataset = load_dataset(task, data)
    if dataset is None:
        return
    clips = [clip for clip in dataset.clips if clip.label is not None]
    with check("no clip is tested twice"):
        tested = dataset.first_deal().test_rows
        _require(len(set(tested)) == len(tested), "the test sides of its folds overlap.")
    with check("a second reading gives the same clips and splits"):
        _require(load_dataset(task, data).fingerprint == dataset.fingerprint, "they differ. Is a shuffle unseeded?")
    with check("no public column is the label"):
        for name in dataset.card.public_columns:
            _require(any(clip.columns.get(name) != str(clip.label) for clip in clips), f"the column {name} is.")


def _check_metric(metric: Metric, check: Check) -> None:
    random = np.random.default_rng(0)
    truth: np.ndarray = np.arange(60) % 2 if metric.classification else random.uniform(1, 5, 60)
    perfect = 0.1 + 0.8 * np.eye(2)[truth] if metric.classification else truth
    guesses, order = random.permutation(perfect), random.permutation(len(truth))
    with check("its value is a number within its bounds"):
        for value in (metric.value(truth, perfect), metric.value(truth, guesses)):
            _require(np.isfinite(value) and metric.bounds[0] <= value <= metric.bounds[1], f"it gave {value}.")
    with check("the order of the clips does not matter"):
        _require(np.isclose(metric.value(truth[order], guesses[order]), metric.value(truth, guesses)), "it does.")
    with check("right outputs score better than guesses"):
        gain = metric.value(truth, perfect) - metric.value(truth, guesses)
        _require(gain > 0 if metric.higher_is_better else gain < 0, "they do not. Is `higher_is_better` right?")


def _check_extractor(extractor: Extractor, runtime: Runtime, check: Check) -> None:
    def extract(waveforms: Sequence[np.ndarray], parts: Sequence[str] = ()) -> dict[str, np.ndarray]:
        parts = parts or extractor.parts(runtime)
        outputs = list(extractor.extract_all((waveform.copy() for waveform in waveforms), parts, runtime))
        _require(len(outputs) == len(waveforms), f"it gave {len(outputs)} outputs for {len(waveforms)} clips.")
        shapes = {tuple(np.shape(output[part]) for part in parts) for output in outputs}
        _require(len(shapes) == 1, "the shape depends on the clip. To give frames, subclass FrameExtractor.")
        return {part: np.array([np.ravel(output[part]) for output in outputs], float) for part in parts}

    def require_numbers(features: dict[str, np.ndarray]) -> None:
        for part, values in features.items():
            _require(values.size and np.isfinite(values).all(), f"its {part} holds NaN, infinity or nothing.")

    def compare(found: dict[str, np.ndarray], otherwise: str, tolerance: float = TOLERANCE[runtime.precision]) -> None:
        for part, values in found.items():
            _require_close(values, together[part], tolerance, f"its {part} {otherwise}")

    sounds = [hum(120, 2.5, 1), hum(210, 1, 2, level=0.002), hum(160, 1, 3), hum(300, 0.6, 4)]
    together: dict[str, np.ndarray] = {}
    with check("it gives numbers of one shape for clips of any length"):
        together = extract(sounds)
        require_numbers(together)
    if not together:
        return
    for name, waveform in awkward_sounds().items():
        with check(f"it gives no NaN for {name}"):
            require_numbers(extract([sounds[-1], waveform]))
    with check("the same clips give the same features"):
        compare(extract(sounds), "changed in a second pass.", tolerance=1e-5)
    with check("features do not depend on batch or order"):
        alone = [extract([waveform]) for waveform in reversed(sounds)][::-1]
        compare({part: np.concatenate([each[part] for each in alone]) for part in together}, "changes with the batch.")
    if len(together) > 1:
        with check("a part does not depend on which others are asked for"):
            compare(extract(sounds, [*together][-1:]), "changes when it is extracted alone.")


def _check_method(method: Method, task: Hums, folder: Path, runtime: Runtime, check: Check) -> None:
    dataset, kind = load_dataset(task, folder), "regression" if task.regression else "classification"
    store, [fold] = FeatureStore(dataset.sources, runtime), dataset.folds

    def fit(scratch: str) -> Any:
        return fitting.fit(method, dataset, store, fold, 0, folder / scratch).state

    def predict(state: Any, rows: np.ndarray = fold.test) -> np.ndarray:
        return fitting.predict(method, state, dataset.view(store, rows))

    outputs = None
    with check(f"{kind}: it fits and predicts, with short and silent clips too"):
        store.prepare_for(method)
        outputs = predict(state := fit("first"))
    if outputs is None:
        return
    with check(f"{kind}: it names the extractors that it uses"):
        unnamed = store.used.keys() - {
            store.folder(extractor, frames=method.reads_frames) for extractor in method.extractors()
        }
        names = ", ".join(sorted(path.name.rpartition("-")[0] for path in unnamed))
        _require(not unnamed, f"`extractors` must return {names}, or editing that would not start a new run.")
    with check(f"{kind}: a second fit with the same seed gives the same predictions"):
        left_behind = snapshot(method)
        again = predict(fit("second"))
        kept = changed_names(left_behind, snapshot(method))
        cause = explain_carry_over(method, kept) if kept else "Draw all randomness from train.seed."
        _require_close(again, outputs, 1e-6, f"they differ. {cause}")
        outputs = predict(state)
    with check(f"{kind}: its state can be saved, and then predicts the same"):
        save_state(folder / "state.npz", state)
        _require_close(predict(load_state(folder / "state.npz")), outputs, 1e-6, "the predictions differ.")
    if not method.uses_whole_test_set():
        with check(f"{kind}: a prediction does not depend on the other test clips"):
            pieces = [predict(state, rows) for rows in np.split(fold.test[::-1], [1, 4])]
            advice = "it does. If that is meant, `uses_whole_test_set` must return True."
            _require_close(np.concatenate(pieces)[::-1], outputs, TOLERANCE[runtime.precision], advice)
