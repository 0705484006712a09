"""The report's tables of curves, subjects and clips. Where there are several deals, they pool them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from parabench.analysis.columns import bands
from parabench.analysis.report.groups import FEWEST_CLIPS, FEWEST_SPEAKERS, row_groups
from parabench.analysis.report.metrics import BIAS, CalibrationError
from parabench.analysis.report.stored import Stored
from parabench.contracts.metrics import METRICS, tally
from parabench.results.bootstrap import Deal
from parabench.results.result import metric_of

MOST_MISTAKES = 10
_ERROR_RANGES = 5


def _pooled(deals: Sequence[Deal]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate([deal.truth for deal in deals]), np.concatenate([deal.outputs for deal in deals])


def confusion(stored: Stored) -> pd.DataFrame:
    """True class by predicted class: the mean count of a deal."""
    classes, deals = list(stored.result.card.classes), stored.outputs.deals
    counts = tally("confusion", *_pooled(deals)) / len(deals)
    return pd.DataFrame(counts, pd.Index(classes, name="truth"), classes)


def roc(stored: Stored, positive: int) -> pd.DataFrame:
    """Sensitivity and specificity, in percent, if every score at or above the threshold counts as positive."""
    truth, outputs = _pooled(stored.outputs.levelled_deals)
    thresholds, level = np.unique(outputs[:, positive], return_inverse=True)

    def share_from(members: np.ndarray) -> np.ndarray:
        reached = np.bincount(level[members], minlength=len(thresholds))[::-1].cumsum()
        return np.append(0, 100 * reached / max(members.sum(), 1))

    return pd.DataFrame(
        {
            "threshold": np.append(np.inf, thresholds[::-1]),
            "sensitivity": share_from(truth == positive),
            "specificity": 100 - share_from(truth != positive),
        }
    )


def calibration(stored: Stored, positive: int | None) -> pd.DataFrame:
    """For each tenth of the range: the mean stated probability, how often it came true, and the cases per deal."""
    deals = stored.outputs.deals
    probability, came_true, bins = CalibrationError(positive).claims(*_pooled(deals))
    grouped = pd.DataFrame({"probability": probability, "observed": came_true}).groupby(bins)
    return grouped.mean().assign(count=grouped.size() / len(deals)).reset_index(drop=True)


def errors_by_range(stored: Stored) -> pd.DataFrame:
    """The bias, MAE and RMSE in each fifth of the true values."""
    ranges, rows = bands(stored.outputs.truth, _ERROR_RANGES), []
    for name in ranges.categories:
        within = np.asarray(ranges == name)
        tested, row = stored.outputs.subset(within), {"range": name, "n_clips": stored.table["file"][within].nunique()}
        for metric in (BIAS, METRICS["mae"], METRICS["rmse"]):
            scored = tested.scored(metric)
            low, high = scored.interval or (np.nan, np.nan)
            row |= {metric.name: scored.score, f"{metric.name}_low": low, f"{metric.name}_high": high}
        rows.append(row)
    return pd.DataFrame(rows)


def subjects(stored: Stored) -> pd.DataFrame:
    """Each speaker's averaged outputs where the label is the speaker's, and otherwise each speaker's score."""
    if stored.label_is_the_speakers:
        grouped = stored.clips.groupby(["speaker", "truth"])
        averaged = grouped[stored.score_columns or ["prediction"]].mean()
        frame = grouped.size().to_frame("n_clips").assign(prediction=None).assign(**averaged)
        return stored.with_decisions(frame).reset_index()
    frame = stored.clips.groupby("speaker").size().to_frame("n_clips")
    metric, rows_of = metric_of(stored.result), stored.table.groupby("speaker").indices
    scores = [stored.outputs.subset(np.asarray(rows_of[speaker])).score(metric) for speaker in frame.index]
    return frame.assign(score=scores).reset_index()


def participants(stored: Stored, columns: Sequence[str]) -> pd.DataFrame:
    """Who was tested: speakers by class, in all and in each group, and their age. Without ids it counts clips."""
    table, card = stored.table, stored.result.card
    unit, fewest = ("speaker", FEWEST_SPEAKERS) if stored.has_speakers else ("file", FEWEST_CLIPS)
    parts = {"everyone": table}
    for column in columns:
        groups = row_groups(stored, column)
        parts |= {f"{column}: {value}": table[np.asarray(groups == value)] for value in groups.categories}
    rows: list[tuple] = []
    for name, part in parts.items():
        count = part[unit].nunique()
        if card.restricted and count < fewest and part is not table:
            continue
        by_class = [part[unit][part["truth"] == label].nunique() for label in card.classes]
        if by_class and not card.labels_vary_within_speaker:
            # A patient and a control who share an id are two subjects, as in the table of subjects.
            count = sum(by_class)
        rows.append((name, count, *by_class))
    for column in (name for name in columns if name.lower() == "age"):
        people = table.drop_duplicates([unit, "truth"] if card.classes else unit)
        ages = pd.to_numeric(people[column], errors="coerce")
        each = [ages, *(ages[people["truth"] == label] for label in card.classes)]
        if min(own.count() for own in each) >= fewest:
            rows += [
                (f"{column}: mean", *(own.mean() for own in each)),
                (f"{column}: SD", *(own.std() for own in each)),
            ]
    total = "speakers" if stored.has_speakers else "clips"
    return pd.DataFrame(rows, columns=["group", total, *card.classes])


def mistakes(stored: Stored) -> pd.DataFrame:
    """The clips that are most wrong: by the predicted class's lead over the true one, or by the error's size."""
    clips, classes = stored.clips, stored.result.card.classes
    if classes:
        scores = clips[stored.score_columns].to_numpy()
        true_scores = scores[np.arange(len(clips)), pd.Index(classes).get_indexer(pd.Index(clips["truth"]))]
        clips = clips.assign(margin=scores.max(axis=1) - true_scores)
    else:
        clips = clips.assign(margin=(clips["prediction"] - clips["truth"]).abs())
    wrong = clips[clips["prediction"] != clips["truth"]].nlargest(MOST_MISTAKES, "margin")
    shown = ["file", "speaker", "truth", "prediction", "margin", "path", "start", "end", "channel"]
    return wrong[shown].reset_index(drop=True)
