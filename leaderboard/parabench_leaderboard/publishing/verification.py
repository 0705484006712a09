"""Recompute what a result claims from what it stores.

This finds slips and careless edits. It cannot find predictions that were made up, or tuned on test labels.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import parabench as pb
from parabench_leaderboard.publishing.stored_totals import LARGEST_TOTAL, labels_in, totals_problems


def problems(result: pb.Result) -> list[str]:
    """Every way in which the result contradicts itself."""
    if found := list(_form_problems(result)):
        return found
    if result.score is None:
        has_figures = result.totals or result.metrics or result.interval or result.bootstrap or result.details
        return ["it has totals or an interval, but no score"] if has_figures else []
    if found := list(totals_problems(result)):
        return found
    found = [*_score_problems(result, result.score), *_fold_problems(result)]
    return [*(found or _interval_problems(result, result.score)), *_details_problems(result)]


def same_test_set(first: pb.Result, second: pb.Result) -> bool:
    """Whether two results agree on all that does not depend on the method, as equal fingerprints promise."""
    (facts, labels), (other_facts, other_labels) = _test_set(first), _test_set(second)
    evenness = [each.bootstrap.evenness if each.bootstrap else 1 for each in (first, second)]
    return facts == other_facts and _same_values(labels, other_labels) and _close(*evenness)


def _test_set(result: pb.Result) -> tuple[tuple, dict[str, float]]:
    drawn = result.bootstrap and (result.bootstrap.unit, result.bootstrap.groups, result.bootstrap.sizes)
    facts = (result.metric, result.n_clips, result.card.unit, len(result.later_totals), drawn)
    names = result.card.classes or ("count", "sum", "squares")
    return facts, dict(zip(names, labels_in(result.total_arrays()), strict=True))


def _close(claimed: Any, computed: Any, tolerance: float = 1e-6) -> bool:
    return bool(np.allclose(claimed, computed, rtol=tolerance, atol=tolerance))


def _same_values(claimed: Mapping[str, float], computed: Mapping[str, float], tolerance: float = 1e-6) -> bool:
    return claimed.keys() == computed.keys() and _close(
        [claimed[name] for name in computed], list(computed.values()), tolerance
    )


def _form_problems(result: pb.Result) -> Iterator[str]:
    for name in ("metric", "protocol", "synthetic"):
        if getattr(result, name) != getattr(result.card, name):
            yield f"its {name} is not that of its task card"
    names = {result.metric, *result.metrics} - ({result.metric} if result.metric_info else set())
    fitting = {name for name, metric in pb.METRICS.items() if metric.classification == bool(result.card.classes)}
    if unfit := names - fitting:
        yield f"its task cannot be scored by {', '.join(sorted(unfit))}"
    if result.card.positive_class not in ("", *result.card.classes):
        yield "its positive class is not one of its classes"
    if len(set(result.card.classes)) < len(result.card.classes):
        yield "its task card repeats a class"
    if not re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", result.provenance.created):
        yield "its time of creation is not of the form 2027-01-31T12:00:00Z"
    try:
        if shlex.split(result.provenance.command)[:1] != ["parabench"]:
            yield "its command is not a parabench command"
    except ValueError as error:
        yield f"its command cannot be read: {error}"
    for fold in result.folds:
        for figure in fold.figures:
            if any(len(values) != len(figure.x) for values in figure.series.values()):
                yield f"the figure '{figure.title}' has a series that does not match its x values"


def _score_problems(result: pb.Result, score: float) -> Iterator[str]:
    """Some metrics, those of plugins among them, do not follow from totals. They are only held to their bounds."""
    per_deal = result.metrics_from_totals()
    computed = {name: float(np.mean(values)) for name, values in per_deal.items()}
    floor, ceiling = np.clip(result.scored.metric.bounds, -LARGEST_TOTAL, LARGEST_TOTAL)
    scores = (score, *result.repeat_scores)
    if result.metric in computed and not _close(score, computed[result.metric]):
        yield f"its score is {score:g}, but its totals give {computed[result.metric]:g}"
    elif not all(floor - 1e-6 <= each <= ceiling + 1e-6 for each in scores):
        yield "its score is outside the range of its metric"
    elif result.metric not in result.metrics or not _close(score, result.metrics[result.metric]):
        yield "its score is not among its metrics"
    elif not _same_values({name: result.metrics[name] for name in computed}, computed):
        yield "its metrics are not those of its totals"
    elif result.repeat_scores and not (
        _close(score, np.mean(result.repeat_scores))
        and _close(result.repeat_scores, per_deal.get(result.metric, result.repeat_scores))
    ):
        yield "the scores of its deals do not agree with its score and its totals"

    recall = {}
    if result.card.classes:
        confusion = np.sum([totals["confusion"] for totals in (result.totals, *result.later_totals)], axis=0)
        counts = zip(result.card.classes, confusion.diagonal(), confusion.sum(1), strict=True)
        recall = {name: 100 * hits / count for name, hits, count in counts if count}
    if not _same_values(result.class_recall, recall):
        yield "its class recall is not that of its confusion matrix"
    if result.shortcut and not _close(result.shortcut.difference.score, score - result.shortcut.score, 1e-3):
        yield "its difference from the shortcut baseline is not that of the two scores"


def _fold_problems(result: pb.Result) -> Iterator[str]:
    scores = [fold.score for fold in result.folds if fold.score is not None]
    if any(abs(score) > LARGEST_TOTAL for score in scores):
        yield "a fold's score is out of range"
    elif len(scores) > 1:
        claimed = (result.fold_mean, result.fold_sd)
        if None in claimed or not _close(claimed, (np.mean(scores), np.std(scores, ddof=1))):
            yield "its fold mean and SD are not those of its folds"


def _interval_problems(result: pb.Result, score: float) -> Iterator[str]:
    drawn = result.bootstrap
    if not (drawn and result.interval):
        if drawn or result.interval:
            yield "it needs both an interval and bootstrap replicates, or neither"
        return
    lowest, highest, sizes = min(drawn.replicates), max(drawn.replicates), drawn.sizes or (drawn.groups,)
    floor, ceiling = np.clip(result.scored.metric.bounds, -LARGEST_TOTAL, LARGEST_TOTAL)
    # Replicates are stored with six digits.
    slack = 1e-5 * max(abs(score), 1)
    if not (floor <= lowest <= score + slack and score - slack <= highest <= ceiling):
        yield f"its replicates, from {lowest:g} to {highest:g}, cannot be those of the score {score:g}"
    elif drawn.groups > result.n_clips or (len(sizes), sum(sizes)) != (drawn.strata, drawn.groups):
        yield f"its bootstrap's numbers of {drawn.unit}s and strata are impossible"
    elif not _close(result.interval, (interval := result.scored.interval or ())):
        yield "its interval is {:g} to {:g}, but its replicates give {:g} to {:g}".format(*result.interval, *interval)


def _details_problems(result: pb.Result) -> Iterator[str]:
    details, classes = result.details, result.card.classes
    if details is None:
        return
    count, labels = len(details.truth), {*details.truth, *details.predicted}
    optional = {len(details.names), len(details.embedding)} - {0}
    if not count or {len(details.predicted), len(details.speakers), *optional} != {count}:
        yield "the columns of its details differ in length"
        return
    numbers = (isinstance(label, float) and abs(label) < LARGEST_TOTAL for label in labels)
    if not (labels <= set(classes) if classes else all(numbers)):
        yield "its details hold labels that its task does not have"
        return

    truth, outputs = np.array(details.truth), np.array(details.predicted)
    if classes:
        index: dict[str | float, int] = {name: place for place, name in enumerate(classes)}
        truth = np.array([index[name] for name in details.truth])
        outputs = np.eye(len(classes), dtype=bool)[[index[name] for name in details.predicted]]
    source = "confusion" if classes else "moments"
    if not _close(result.totals[source], pb.tally(source, truth, outputs)):
        yield "its totals are not those of its predictions"

    rows_of: dict[str, list[int]] = {}
    for row, speaker in enumerate(details.speakers):
        if speaker is not None:
            rows_of.setdefault(speaker, []).append(row)
    drawn = ("clip", count) if None in details.speakers else ("speaker", len(rows_of))
    if result.bootstrap and (result.bootstrap.unit, result.bootstrap.groups) != drawn:
        yield f"its bootstrap is not over the {drawn[1]} {drawn[0]}s of its details"
    # Other metrics may need the class scores, which details do not hold.
    metric = result.scored.metric
    if result.metric_info is None and metric.source == source and rows_of:
        each = [metric.value(truth[rows], outputs[rows]) for rows in rows_of.values()]
        if not _same_values(details.speaker_scores, dict(zip(rows_of, each, strict=True)), 1e-3):
            yield "its speakers' scores are not those of its predictions"
