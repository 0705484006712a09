"""Which entries are ranked together, in what order, and which of them the leader really beats."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from parabench.contracts.metrics import Metric
from parabench.results.entries import Entry, entries, ranked_with, recency
from parabench.results.result import Result
from parabench.results.scored import Difference

type Verdict = Literal["leader", "tied", "behind", "no verdict", "only entry"]


@dataclass(frozen=True)
class Standing:
    """An entry's place among those that it is ranked with."""

    entry: Entry
    rank: int
    verdict: Verdict
    to_leader: Difference | None = None
    """Its score minus the leader's, adjusted for all the pairs that the entries form."""
    behind_as_a_pair: bool = False
    """It is tied here, though `compare`, which tests one pair alone, finds the leader better."""


@dataclass(frozen=True)
class Board:
    """Entries with one fingerprint, one track and one source of training data, the best first."""

    standings: Sequence[Standing]

    @property
    def result(self) -> Result:
        """The newest run. It names the board, and stands for all that the entries share."""
        return max((run for standing in self.standings for run in standing.entry.runs), key=recency)

    @property
    def metric(self) -> Metric:
        return self.standings[0].entry.scored.metric


def ranks(scores: Sequence[float], metric: Metric) -> list[int]:
    """1 for the best. Equal scores share the better rank."""
    rounded = np.round(scores, 9)
    badness = -rounded if metric.higher_is_better else rounded
    return (np.searchsorted(np.sort(badness), badness) + 1).tolist()


def pairs_among(count: int) -> int:
    """The comparisons to allow for. The scores pick the leader, so any pair might have been the one on show."""
    return math.comb(count, 2)


def rank(rivals: Iterable[Entry]) -> list[Standing]:
    """Order entries that may be ranked together. If all are equally good, none is `behind` 95 times in 100."""
    by_name = sorted(rivals, key=lambda entry: entry.name)
    places = ranks([entry.score for entry in by_name], by_name[0].scored.metric)
    (_, leader), *others = sorted(zip(places, by_name, strict=True), key=lambda pair: pair[0])
    standings = [Standing(leader, 1, "leader" if others else "only entry")]
    for place, entry in others:
        gap = entry.scored.minus(leader.scored, pairs_among(len(by_name)))
        if gap.real is None:
            standings.append(Standing(entry, place, "no verdict", gap))
        elif gap.real:
            standings.append(Standing(entry, place, "behind", gap))
        else:
            standings.append(Standing(entry, place, "tied", gap, bool(entry.scored.minus(leader.scored).real)))
    return standings


def boards(results: Iterable[Result]) -> list[Board]:
    """All the results' entries, each ranked with those that it may be. A task's plainest board comes first."""
    rivals: dict[tuple, list[Entry]] = {}
    for entry in entries(results):
        rivals.setdefault(ranked_with(entry.result), []).append(entry)
    return sorted((Board(rank(found)) for found in rivals.values()), key=_board_order)


def _board_order(board: Board) -> tuple:
    result = board.result
    apart = (result.trained_on, result.track != "clip-by-clip", not result.complete, result.synthetic)
    return result.task, *apart, -len(board.standings), -result.n_clips, result.fingerprint, result.track
