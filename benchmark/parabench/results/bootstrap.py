"""A score's replicates, from a bootstrap over speakers."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveInt

from parabench.contracts.component import Record
from parabench.contracts.metrics import Metric

REPLICATES = 2000
_CELLS_AT_ONCE = 2_000_000


class Bootstrap(Record):
    """A score's replicates. Results with one fingerprint drew the same speakers, so theirs pair up."""

    unit: Literal["speaker", "clip"]
    groups: int = Field(ge=2)
    strata: int = Field(ge=1)
    replicates: tuple[float, ...] = Field(min_length=REPLICATES, max_length=REPLICATES)
    sizes: tuple[PositiveInt, ...] = ()
    """The groups in each stratum, if there are several."""
    evenness: float = Field(default=1.0, gt=0, le=1)
    """Where some groups weigh more in the score than others, they count as this share of their number (Kish)."""
    decisions: float | None = Field(default=None, ge=1)
    """How many equally weighted clips, or fused speakers, the score is worth. Format 1 did not record it."""


class Deal(NamedTuple):
    """What is scored in one deal of the speakers into folds: a row per clip, or per fused speaker."""

    truth: np.ndarray
    outputs: np.ndarray
    groups: np.ndarray
    """What is drawn as a whole: the row's speaker, or else its clip."""


def resample(metric: Metric, deals: Sequence[Deal], *, unit: Literal["speaker", "clip"], seed: int) -> Bootstrap | None:
    """Draw the groups with replacement, and average the deals' scores in each draw. None if there is one group."""
    names, first, member = np.unique(
        np.concatenate([deal.groups for deal in deals]), return_index=True, return_inverse=True
    )
    if len(names) < 2:
        return None
    truth = np.concatenate([deal.truth for deal in deals])
    one_class_each = metric.classification and (truth == truth[first][member]).all()
    pools = _pools(truth[first] if one_class_each else np.zeros(len(names)))
    resamplers = [
        metric.resampler(deal.truth, deal.outputs, np.searchsorted(names, deal.groups), len(names)) for deal in deals
    ]
    # RandomState's stream is frozen, so results made under different numpy versions still pair up.
    streams = [np.random.RandomState([seed, number]) for number in range(len(pools))]
    step = max(1, _CELLS_AT_ONCE // max(len(names), deals[0].outputs[0].size ** 2))
    batches = []
    for done in range(0, REPLICATES, step):
        counts = np.zeros((min(step, REPLICATES - done), len(names)))
        for pool, stream in zip(pools, streams, strict=True):
            counts[:, pool] = _draw(stream, len(counts), len(pool))
        batches.append(np.mean([values(counts) for values in resamplers], axis=0))
    replicates = np.concatenate(batches)
    defined = np.isfinite(replicates)
    if defined.mean() < 0.5:
        return None
    # A draw on which the metric is undefined repeats another, which keeps both the spread and the pairing of the rest.
    replicates[~defined] = np.resize(replicates[defined], (~defined).sum())

    classes_weigh_alike = metric.classification and metric.name != "accuracy"
    weights = 1 / np.bincount(truth)[truth] if classes_weigh_alike else np.ones(len(truth))
    return Bootstrap(
        unit=unit,
        groups=len(names),
        strata=len(pools),
        replicates=tuple(_six_digits(replicates).tolist()),
        sizes=tuple(map(len, pools)) if len(pools) > 1 else (),
        evenness=_evenness(np.bincount(member, weights), pools),
        decisions=max(1, round(weights.sum() ** 2 / (weights**2).sum() / len(deals), 1)),
    )


def _six_digits(values: np.ndarray) -> np.ndarray:
    """More would only lengthen the result's file."""
    scale = 10.0 ** (5 - np.floor(np.log10(np.maximum(np.abs(values), 1e-300))).clip(min=-290))
    return np.round(values * scale) / scale


def _pools(strata: np.ndarray) -> list[np.ndarray]:
    """The groups of each stratum, each drawn from apart."""
    pools = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    if len(pools) == len(strata):
        return [np.arange(len(strata))]
    # In the order of their first groups, so that the draws do not depend on the order of the classes.
    return sorted(pools, key=lambda pool: pool[0])


def _evenness(weights: np.ndarray, pools: list[np.ndarray]) -> float:
    squared_shares = sum(((weights[pool] / weights[pool].sum()) ** 2).sum() for pool in pools)
    return float(f"{sum(1 / len(pool) for pool in pools) / squared_shares:.2g}")


def _draw(stream: np.random.RandomState, rows: int, size: int) -> np.ndarray:
    """Per row, how often each of `size` groups comes up in `size` draws."""
    draws = stream.randint(size, size=(rows, size)) + size * np.arange(rows)[:, None]
    return np.bincount(draws.ravel(), minlength=rows * size).reshape(rows, size)
