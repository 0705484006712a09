"""From the outputs for a dataset's test clips to a result, and its folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from parabench.audio.file_names import without_audio_suffix
from parabench.contracts.clip import Note
from parabench.contracts.metrics import METRICS, fuse, measure, tally
from parabench.contracts.predictions import Predictions
from parabench.corpus.dataset import Dataset
from parabench.results.bootstrap import resample
from parabench.results.result import Details, FoldReport, Result, load_result
from parabench.util.files import atomic_write, digest, file_name, remove_partials


def score_outputs(
    dataset: Dataset, outputs: np.ndarray, reports: Sequence[FoldReport] = (), *, ranked_scores: bool = True
) -> dict[str, Any]:
    """The fields of a result that follow from the dataset and from `outputs`, one per `dataset.test_rows`.

    Without `ranked_scores` the outputs only mark the predicted class, and no AUC is reported.
    """
    card, rows = dataset.card, dataset.test_rows
    scored = dataset.labelled[rows]
    fields: dict[str, Any] = {
        "task": dataset.name,
        "metric": card.metric,
        "score": None,
        "interval": None,
        "n_clips": int(scored.sum()),
        "complete": dataset.complete,
        "protocol": card.protocol,
        "fingerprint": dataset.fingerprint,
        "synthetic": card.synthetic,
        "card": card,
        "notes": list(dataset.notes),
        "folds": _score_folds(dataset, outputs, reports),
    }
    if not scored.any():
        fields["notes"].append(Note(text="There are no test labels, so there is no score to rank."))
        return fields

    rows, outputs = rows[scored], outputs[scored]
    names, speakers, truth, fused = _units(dataset, rows, outputs)
    sources = ["moments"] if not card.classes else ["confusion", "ranking"] if ranked_scores else ["confusion"]
    totals = {source: tally(source, truth, fused) for source in sources}
    fields["totals"] = {source: values.tolist() for source, values in totals.items()}
    fields["metrics"] = {name: float(metric(totals)) for name, metric in METRICS.items() if metric.source in totals}
    fields["score"] = score = fields["metrics"][card.metric]
    if card.classes:
        counts = zip(card.classes, totals["confusion"].diagonal(), totals["confusion"].sum(1), strict=True)
        fields["class_recall"] = {name: 100 * hits / count for name, hits, count in counts if count}
    if card.unit == "speaker":
        fields["per_recording_score"] = measure(card.metric, dataset.labels[rows], outputs)
    fold_scores = [fold.score for fold in fields["folds"] if fold.score is not None]
    if len(fold_scores) > 1:
        fields |= {"fold_mean": np.mean(fold_scores), "fold_sd": np.std(fold_scores, ddof=1)}

    known = None not in speakers
    # The draws are public. A secret order keeps anyone from tracing replicates back to a speaker.
    hidden = {name: digest(dataset.secret, name) for name in set(speakers if known else names)}
    groups = np.array([hidden[name] for name in (speakers if known else names)])
    one_label_each = len(set(zip(groups, truth, strict=True))) == len(hidden)
    fields["bootstrap"] = bootstrap = resample(
        card.metric,
        truth,
        fused,
        groups,
        unit="speaker" if known else "clip",
        stratified=bool(card.classes) and one_label_each,
        seed=int(dataset.fingerprint[:8], 16),
    )
    if bootstrap:
        fields["interval"] = bootstrap.interval(score, card.metric)
    else:
        fields["notes"].append(Note(text="One test speaker gives no interval."))
    if card.unit == "speaker" and fields["interval"] == (100, 100):
        fields["notes"].append(Note(text="No speaker was misjudged, so the interval has no width. It is too narrow."))
    if not known:
        fields["notes"].append(Note(text="Without speaker ids the interval is over clips, and far too narrow."))
    fields["details"] = _details(dataset, names, speakers, truth, fused)
    return fields


def _units(
    dataset: Dataset, rows: np.ndarray, outputs: np.ndarray
) -> tuple[list[str], list[str | None], np.ndarray, np.ndarray]:
    """The names, speakers, labels and outputs of what is scored: clips, or speakers."""
    speakers, truth = [dataset.clips[row].speaker for row in rows], dataset.labels[rows]
    if dataset.card.unit == "clip":
        return [without_audio_suffix(dataset.clips[row].name) for row in rows], speakers, truth, outputs
    names, truth, fused = fuse(np.array(speakers), truth, outputs)
    return names.tolist(), names.tolist(), truth, fused


def _score_folds(dataset: Dataset, outputs: np.ndarray, reports: Sequence[FoldReport]) -> list[FoldReport]:
    scored, first = [], 0
    for index, fold in enumerate(dataset.folds):
        labelled, last = dataset.labelled[fold.test], first + len(fold.test)
        speakers = {dataset.clips[row].speaker for row in fold.test}
        update: dict[str, Any] = {"n_speakers": None if None in speakers else len(speakers)}
        if labelled.any():
            *_, truth, fused = _units(dataset, fold.test[labelled], outputs[first:last][labelled])
            update["score"] = measure(dataset.card.metric, truth, fused)
        report = reports[index] if reports else FoldReport(name=fold.name, n_clips=len(fold.test))
        scored.append(report.model_copy(update=update))
        first = last
    return scored


def _details(
    dataset: Dataset, names: list[str], speakers: list[str | None], truth: np.ndarray, outputs: np.ndarray
) -> Details:
    classes, rows_of = np.array(dataset.card.classes), dict[str, list[int]]()
    for row, speaker in enumerate(speakers):
        if speaker is not None:
            rows_of.setdefault(speaker, []).append(row)
    return Details(
        names=tuple(names),
        speakers=tuple(speakers),
        truth=(classes[truth] if len(classes) else truth).tolist(),
        predicted=(classes[outputs.argmax(1)] if len(classes) else outputs).tolist(),
        speaker_scores={
            speaker: round(measure(dataset.card.metric, truth[rows], outputs[rows]), 4)
            for speaker, rows in sorted(rows_of.items())
        },
    )


def result_folder(out: Path, task: str, method: str, run_id: str) -> Path:
    return out / f"{file_name(task)}_{file_name(method)}_{run_id}"


def write_result(result: Result, dataset: Dataset, outputs: np.ndarray, out: Path) -> Result:
    """Write the run's folder under `out`. `result.json` comes last, and marks it as finished."""
    folder = result_folder(out, result.task, result.method, result.run_id)
    remove_partials(folder)
    clips = [dataset.clips[row] for row in dataset.test_rows]
    predictions = Predictions(clips, dataset.card.classes, outputs).by_name()
    with atomic_write(folder / "predictions.csv") as file:
        file.write(predictions.to_csv().encode())
    dataset.task.write_submission(predictions, folder)
    with atomic_write(folder / "result.json") as file:
        file.write(result.to_json().encode())
    return load_result(folder)
