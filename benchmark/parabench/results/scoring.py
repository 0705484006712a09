"""From the outputs for a dataset's test clips to a result, and its folder."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Note
from parabench.contracts.metrics import BUILT_IN, METRICS, Metric, fuse, tally
from parabench.contracts.predictions import Predictions
from parabench.contracts.task_card import TaskCard
from parabench.contracts.task_metric import metric_for
from parabench.corpus.dataset import Dataset
from parabench.results.outputs import Outputs
from parabench.results.outputs_file import OUTPUTS_FILE, outputs_csv
from parabench.results.parts import Details, FoldReport, MetricInfo
from parabench.results.result import Result, save_result
from parabench.util.files import atomic_write, digest, file_name, remove_partials

_LEVELLED = (
    "The outputs mainly echo the mean label of each fold's training side, which pooling would turn into a score "
    "below chance. For correlations and AUC, the folds were therefore given the same mean output."
)


def score_outputs(
    dataset: Dataset, outputs: np.ndarray, reports: Sequence[FoldReport] = (), *, ranked_scores: bool = True
) -> dict[str, Any]:
    """The fields of a result that follow from the dataset and from `outputs`, one per `dataset.test_rows`.

    Without `ranked_scores` the outputs only mark the predicted class, and no AUC is reported.
    """
    card, tested = dataset.card, Outputs.of(dataset, outputs)
    metric, notes = metric_for(card), list(dataset.notes)
    fields: dict[str, Any] = {
        "task": dataset.name,
        "metric": card.metric,
        "metric_info": None if card.metric in BUILT_IN else MetricInfo.of(metric),
        "score": None,
        "interval": None,
        "n_clips": int((tested.repeats == 0).sum()),
        "complete": dataset.complete,
        "protocol": card.protocol,
        "fingerprint": dataset.fingerprint,
        "synthetic": card.synthetic,
        "card": card,
        "notes": notes,
        "folds": _score_folds(dataset, tested, metric, reports),
        "outputs_digest": _digest(dataset, outputs),
    }
    if not len(tested.truth):
        notes.append(Note(text="There are no test labels, so there is no score to rank."))
        return fields

    scored = tested.scored(metric)
    fields |= {"score": scored.score, "interval": scored.interval, "repeat_scores": scored.repeat_scores}
    fields |= {"bootstrap": scored.bootstrap, "details": _details(dataset, tested, metric)}
    fields |= _other_figures(card, tested, ranked_scores)
    fields["metrics"][card.metric] = scored.score
    if card.unit == "speaker":
        fields["per_recording_score"] = _defined(replace(tested, fused=False).score(metric))
    fold_scores = [fold.score for fold in fields["folds"] if fold.score is not None]
    if len(fold_scores) > 1:
        fields |= {"fold_mean": np.mean(fold_scores), "fold_sd": np.std(fold_scores, ddof=1)}

    if fields["levelled"] and metric.compares_clips:
        notes.append(Note(text=_LEVELLED))
    if scored.bootstrap is None and len(np.unique(tested.groups)) == 1:
        notes.append(Note(text="One test speaker gives no interval."))
    elif scored.bootstrap is None:
        notes.append(Note(text=f"There is no interval: {metric.label} is undefined on most draws of the speakers."))
    if tested.drawn == "clip":
        notes.append(Note(text="Without speaker ids the interval is over clips, and far too narrow."))
    return fields


def _defined(score: float) -> float | None:
    return score if math.isfinite(score) else None


def _digest(dataset: Dataset, outputs: np.ndarray) -> str:
    # Adding 0 turns -0.0 into 0.0. The secret keeps a published digest from confirming a guess at the outputs.
    rounded = np.round(outputs.astype(float), 9) + 0.0
    return digest(dataset.secret, hashlib.sha256(rounded.tobytes()).hexdigest())[:16]


def _other_figures(card: TaskCard, tested: Outputs, ranked_scores: bool) -> dict[str, Any]:
    """The totals of each deal, and every built-in metric that fits the task."""
    names = [name for name in BUILT_IN if METRICS[name].classification == bool(card.classes)]
    sources = ["confusion", "ranking"] if card.classes else ["moments"]
    if card.classes and not ranked_scores:
        names.remove("auc")
        sources.remove("ranking")
    totals = [{source: tally(source, deal.truth, deal.outputs).tolist() for source in sources} for deal in tested.deals]
    pairs = zip(tested.deals, tested.levelled_deals, strict=True)
    figures = {
        "totals": totals[0],
        "later_totals": totals[1:],
        "metrics": {name: tested.score(metric_for(card, name)) for name in names},
        "levelled": any(not np.array_equal(raw.outputs, levelled.outputs) for raw, levelled in pairs),
    }
    if card.classes:
        confusion = np.sum([deal["confusion"] for deal in totals], axis=0)
        counts = zip(card.classes, confusion.diagonal(), confusion.sum(1), strict=True)
        figures["class_recall"] = {name: 100 * hits / count for name, hits, count in counts if count}
    return figures


def _score_folds(dataset: Dataset, tested: Outputs, metric: Metric, reports: Sequence[FoldReport]) -> list[FoldReport]:
    scored = []
    for index, fold in enumerate(dataset.folds):
        speakers = {dataset.clips[row].speaker for row in fold.test.tolist()}
        update: dict[str, Any] = {"repeat": fold.repeat, "n_speakers": None if None in speakers else len(speakers)}
        if (rows := tested.folds == index).any():
            update["score"] = _defined(tested.subset(rows).score(metric))
        report = reports[index] if reports else FoldReport(name=fold.name, n_clips=len(fold.test))
        scored.append(report.model_copy(update=update))
    return scored


def _details(dataset: Dataset, tested: Outputs, metric: Metric) -> Details:
    first, rows = tested.subset(tested.repeats == 0), dataset.first_deal().test_rows
    clips = [dataset.clips[row] for row in rows[dataset.labelled[rows]].tolist()]
    names, speakers = [without_audio_suffix(clip.name) for clip in clips], [clip.speaker for clip in clips]
    truth, outputs = first.truth, first.values
    if first.fused:
        ids, truth, outputs = fuse(np.array(speakers), truth, outputs)
        names, speakers = ids.tolist(), ids.tolist()

    rows_of: dict[str, list[int]] = {}
    for row, speaker in enumerate(speakers):
        if speaker is not None:
            rows_of.setdefault(speaker, []).append(row)
    scores = {speaker: metric.value_or_nan(truth[own], outputs[own]) for speaker, own in sorted(rows_of.items())}
    classes = np.array(dataset.card.classes)
    return Details(
        names=tuple(names),
        speakers=tuple(speakers),
        truth=(classes[truth] if len(classes) else truth).tolist(),
        predicted=(classes[outputs.argmax(1)] if len(classes) else outputs).tolist(),
        speaker_scores={speaker: round(score, 4) for speaker, score in scores.items() if math.isfinite(score)},
    )


def result_folder(out: Path, task: str, method: str, run_id: str) -> Path:
    return out / f"{file_name(task)}_{file_name(method)}_{run_id}"


def write_result(result: Result, dataset: Dataset, outputs: np.ndarray, out: Path) -> Result:
    """Write the run's folder under `out`. `result.json` comes last, and marks it as finished."""
    folder = result_folder(out, result.task, result.method, result.run_id)
    remove_partials(folder)
    clips = [dataset.clips[row] for row in dataset.first_deal().test_rows.tolist()]
    predictions = Predictions(clips, dataset.card.classes, outputs[: len(clips)]).by_name()
    with atomic_write(folder / "predictions.csv") as file:
        file.write(predictions.to_csv().encode())
    with atomic_write(folder / OUTPUTS_FILE) as file:
        file.write(outputs_csv(dataset, outputs).encode(errors="backslashreplace"))
    dataset.task.write_submission(predictions, folder)
    return save_result(result, folder / "result.json")
