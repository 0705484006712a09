"""Recompute what a result claims from what it stores.

This finds slips and careless edits. It cannot find predictions that were made up, or tuned on test labels.
"""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

import parabench as pb

_LARGEST_TOTAL = 1e100
"""Keeps the products in the metrics finite."""


def problems(result: pb.Result) -> list[str]:
    """Every way in which the result contradicts itself."""
    if found := [*_form_problems(result), *_totals_problems(result)]:
        return found
    if result.score is None:
        return []
    return [*_score_problems(result), *_interval_problems(result, result.score), *_details_problems(result)]


def same_test_set(first: pb.Result, second: pb.Result) -> bool:
    """Whether two results agree on all that does not depend on the method, as equal fingerprints promise."""
    (facts, labels), (other_facts, other_labels) = _test_set(first), _test_set(second)
    evenness = [each.bootstrap.evenness if each.bootstrap else 1 for each in (first, second)]
    return facts == other_facts and _same_values(labels, other_labels) and _close(*evenness)


def _test_set(result: pb.Result) -> tuple[tuple, dict[str, float]]:
    drawn, totals = result.bootstrap, result.total_arrays()
    facts = (result.metric, result.n_clips, result.card.unit, drawn and (drawn.unit, drawn.groups, drawn.sizes))
    if result.card.classes:
        return facts, dict(zip(result.card.classes, totals["confusion"].sum(1), strict=True))
    return facts, dict(zip(("count", "sum", "squares"), totals["moments"][[0, 1, 3]], strict=True))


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


def _totals_problems(result: pb.Result) -> Iterator[str]:
    if result.score is None:
        if result.totals or result.metrics or result.interval or result.bootstrap or result.details:
            yield "it has totals or an interval, but no score"
        return
    k = len(result.card.classes)
    shapes: dict[str, tuple[int, ...]] = {"confusion": (k, k), "ranking": (k, 2)} if k else {"moments": (6,)}
    try:
        totals = result.total_arrays()
    except ValueError:
        yield "its totals have rows of unequal length"
        return
    if lacking := {next(iter(shapes)), pb.METRICS[result.card.metric].source} - totals.keys():
        yield f"its totals lack {', '.join(sorted(lacking))}"
    elif any(values.shape != shapes.get(name) or abs(values).max() > _LARGEST_TOTAL for name, values in totals.items()):
        yield "its totals do not have the shape or the range that its task needs"
    else:
        count = float(totals["confusion"].sum() if k else totals["moments"][0])
        if not (1 <= count <= result.n_clips and (count == result.n_clips or result.card.unit == "speaker")):
            yield f"its totals count {count:g} {result.card.unit}s, but n_clips is {result.n_clips}"
        elif not (_possible_counts(totals) if k else _possible_moments(totals["moments"])):
            yield "no predictions could have given its totals"


def _possible_counts(totals: pb.Totals) -> bool:
    confusion = totals["confusion"]
    if (confusion < 0).any() or (confusion % 1).any():
        return False
    if "ranking" not in totals:
        return True
    members, (ordered, pairs) = confusion.sum(1), totals["ranking"].T
    return _close(pairs, members * (members.sum() - members)) and bool(((ordered >= 0) & (ordered <= pairs)).all())


def _possible_moments(moments: np.ndarray) -> bool:
    """They are the Gram matrix of (1, truth, prediction), which has no negative eigenvalue."""
    n, y, p, yy, pp, yp = moments
    eigenvalues = np.linalg.eigvalsh([[n, y, p], [y, yy, yp], [p, yp, pp]])
    return bool(eigenvalues[0] >= -1e-9 * eigenvalues[-1])


def _score_problems(result: pb.Result) -> Iterator[str]:
    totals = result.total_arrays()
    metrics = {name: float(metric(totals)) for name, metric in pb.METRICS.items() if metric.source in totals}
    if not _close(result.score, metrics[result.metric]):
        yield f"its score is {result.score:g}, but its totals give {metrics[result.metric]:g}"
    elif not _same_values(result.metrics, metrics):
        yield "its metrics are not those of its totals"
    confusion = totals.get("confusion", np.zeros((0, 0)))
    counts = zip(result.card.classes, confusion.diagonal(), confusion.sum(1), strict=True)
    if not _same_values(result.class_recall, {name: 100 * hits / count for name, hits, count in counts if count}):
        yield "its class recall is not that of its confusion matrix"
    scores = [fold.score for fold in result.folds if fold.score is not None]
    if any(abs(score) > _LARGEST_TOTAL for score in scores):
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
    floor, ceiling = pb.METRICS[result.metric].bounds
    # Replicates are stored with six digits.
    slack = 1e-5 * max(abs(score), 1)
    if not (floor <= lowest <= score + slack and score - slack <= highest <= min(ceiling, _LARGEST_TOTAL)):
        yield f"its replicates, from {lowest:g} to {highest:g}, cannot be those of the score {score:g}"
    elif drawn.groups > result.n_clips or (len(sizes), sum(sizes)) != (drawn.strata, drawn.groups):
        yield f"its bootstrap's numbers of {drawn.unit}s and strata are impossible"
    elif not _close(result.interval, (interval := drawn.interval(score, result.metric))):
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
    numbers = (isinstance(label, float) and abs(label) < _LARGEST_TOTAL for label in labels)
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
    # AUC needs the class scores, which details do not hold.
    if (metric := pb.METRICS[result.metric]).source == source and rows_of:
        each = metric.formula(np.stack([pb.tally(source, truth[rows], outputs[rows]) for rows in rows_of.values()]))
        if not _same_values(details.speaker_scores, dict(zip(rows_of, each, strict=True)), 1e-3):
            yield "its speakers' scores are not those of its predictions"
