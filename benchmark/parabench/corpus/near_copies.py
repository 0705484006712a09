"""Group recordings that differ only by gain, trimming, a filter or a codec, without comparing every pair.

Sorting the sketches by a few of their bytes puts similar ones side by side. That proposes a partner
for a few clips, and the two waveforms then decide. Time is n log n, and memory a few numbers a clip.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from parabench.audio.sketch import BITS
from parabench.util.terminal import progress
from parabench.util.threads import thread_map

_SORTINGS = 128
_NEIGHBOURS = 8
_TRIES = 3
"""A clip is let be once this many of its likeliest partners have proved to be other recordings."""


def near_copy_labels(sketches: np.ndarray, families: np.ndarray, same: Callable[[int, int], bool]) -> np.ndarray:
    """A number for each row of bytes in `sketches`, equal for rows that `same` links directly or in a chain.

    Rows with the same number in `families` are already known to be related, and are not compared.
    """
    labels = np.arange(len(sketches))
    rows, refusals = labels.copy(), np.zeros(len(sketches), int)
    nearest_allowed = np.zeros(len(sketches), int)
    farthest, same = _farthest(len(sketches)), cache(same)
    while len(rows) > 1:
        partners, distances = _nearest(sketches[rows], labels[rows], families[rows], nearest_allowed[rows], farthest)
        hopeful = (distances <= farthest) & (refusals[rows] < _TRIES)
        proposals = np.column_stack([rows, rows[partners], distances])[hopeful]
        pairs = _one_per_pair_of_groups(proposals, labels)
        verdicts = dict(zip(pairs, _judged(list(pairs.values()), same), strict=True))
        for row, partner, distance in proposals.tolist():
            if not verdicts[_groups(labels, row, partner)]:
                refusals[row] += 1
                nearest_allowed[row] = distance + 1
        labels = _joined(labels, [groups for groups, confirmed in verdicts.items() if confirmed])
        rows = np.unique(proposals[:, :2])
    return labels


def _farthest(count: int) -> int:
    """The most bits in which candidates may differ. Unrelated sketches differ in 50%, give or take 3%.

    More pairs bring closer chance matches, so the limit falls from 35% to 29% at 100,000 clips.
    """
    return round(BITS * (0.35 - 0.035 * max(0, math.log10(count / 2000))))


def _nearest(
    sketches: np.ndarray, labels: np.ndarray, families: np.ndarray, nearest_allowed: np.ndarray, farthest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's closest neighbour outside its group and family, and the number of bits in which they differ."""
    partners, distances = np.arange(len(sketches)), np.full(len(sketches), BITS)
    words, columns = sketches.view(np.uint64).T.copy(), sketches.T.copy()
    random = np.random.default_rng(0)
    # Among few rows, one sorting shows every pair in less time.
    few = len(sketches) <= _SORTINGS * _NEIGHBOURS
    for _ in range(1 if few else _SORTINGS):
        key = np.zeros(len(sketches), np.uint32)
        for column in random.choice(len(columns), 4, replace=False):
            key = key << 8 | columns[column]
        order = np.argsort(key.astype(np.uint64) << 32 | np.arange(len(key), dtype=np.uint64))
        ordered = words.take(order, axis=1)
        for step in range(1, len(sketches) if few else _NEIGHBOURS + 1):
            differing = np.bitwise_count(ordered[:, step:] ^ ordered[:, :-step]).sum(0, dtype=np.uint16)
            close = np.flatnonzero(differing <= farthest)
            if not len(close):
                continue
            before, after, found = order[close], order[close + step], differing[close]
            strangers = (labels[before] != labels[after]) & (families[before] != families[after])
            for one, other in ((before, after), (after, before)):
                better = strangers & (nearest_allowed[one] <= found) & (found < distances[one])
                partners[one[better]], distances[one[better]] = other[better], found[better]
    return partners, distances


def _groups(labels: np.ndarray, row: int, partner: int) -> frozenset[int]:
    return frozenset((int(labels[row]), int(labels[partner])))


def _one_per_pair_of_groups(proposals: np.ndarray, labels: np.ndarray) -> dict[frozenset[int], tuple[int, int]]:
    """The closest two rows stand for their groups."""
    pairs: dict[frozenset[int], tuple[int, int]] = {}
    for row, partner, _ in proposals[np.argsort(proposals[:, 2], kind="stable")].tolist():
        pairs.setdefault(_groups(labels, row, partner), (min(row, partner), max(row, partner)))
    return pairs


def _judged(pairs: list[tuple[int, int]], same: Callable[[int, int], bool]) -> list[bool]:
    verdicts = []
    if pairs:
        with progress("Comparing similar clips", len(pairs)) as advance:
            for verdict in thread_map(lambda pair: same(*pair), pairs):
                verdicts.append(verdict)
                advance(1)
    return verdicts


def _joined(labels: np.ndarray, links: list[frozenset[int]]) -> np.ndarray:
    if not links:
        return labels
    ends = np.array([tuple(link) for link in links]).T
    graph = coo_array((np.ones(len(links)), (ends[0], ends[1])), shape=(len(labels), len(labels)))
    return connected_components(graph, directed=False)[1][labels]
