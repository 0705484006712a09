"""Whether a result's totals could have come from any predictions."""

from collections.abc import Iterator

import numpy as np

import parabench as pb

LARGEST_TOTAL = 1e100
"""Keeps the products in the metrics finite."""


def totals_problems(result: pb.Result) -> Iterator[str]:
    try:
        deals = [result.total_arrays(repeat) for repeat in range(1 + len(result.later_totals))]
    except ValueError:
        yield "its totals have rows of unequal length"
        return
    if len(deals) != max(len(result.repeat_scores), 1):
        yield f"it has the totals of {len(deals)} deals, and the scores of {len(result.repeat_scores)}"
    elif problem := next(filter(None, (_problem_of_deal(result, totals) for totals in deals)), None):
        yield problem
    elif not all(np.allclose(labels_in(totals), labels_in(deals[0])) for totals in deals):
        yield "its deals do not have the same test labels"


def labels_in(totals: pb.Totals) -> np.ndarray:
    """What the totals say of the true labels alone: each class's count, or the count, sum and sum of squares."""
    return totals["confusion"].sum(1) if "confusion" in totals else totals["moments"][[0, 1, 3]]


def _problem_of_deal(result: pb.Result, totals: pb.Totals) -> str | None:
    k = len(result.card.classes)
    shapes: dict[str, tuple[int, ...]] = {"confusion": (k, k), "ranking": (k, 2)} if k else {"moments": (6,)}
    needed = {next(iter(shapes)), *result.totals}
    if result.metric_info is None and (source := result.scored.metric.source):
        needed.add(source)
    if lacking := needed - totals.keys():
        return f"its totals lack {', '.join(sorted(lacking))}"
    if any(values.shape != shapes.get(name) or abs(values).max() > LARGEST_TOTAL for name, values in totals.items()):
        return "its totals do not have the shape or the range that its task needs"
    count = float(totals["confusion"].sum() if k else totals["moments"][0])
    if not (1 <= count <= result.n_clips and (count == result.n_clips or result.card.unit == "speaker")):
        return f"its totals count {count:g} {result.card.unit}s, but n_clips is {result.n_clips}"
    if not (_possible_counts(totals) if k else _possible_moments(totals["moments"])):
        return "no predictions could have given its totals"
    return None


def _possible_counts(totals: pb.Totals) -> bool:
    confusion = totals["confusion"]
    if (confusion < 0).any() or (confusion % 1).any():
        return False
    if "ranking" not in totals:
        return True
    members, (ordered, pairs) = confusion.sum(1), totals["ranking"].T
    return np.allclose(pairs, members * (members.sum() - members)) and bool(((ordered >= 0) & (ordered <= pairs)).all())


def _possible_moments(moments: np.ndarray) -> bool:
    """They are the Gram matrix of (1, truth, prediction), which has no negative eigenvalue."""
    n, y, p, yy, pp, yp = moments
    eigenvalues = np.linalg.eigvalsh([[n, y, p], [y, yy, yp], [p, yp, pp]])
    return bool(eigenvalues[0] >= -1e-9 * eigenvalues[-1])
