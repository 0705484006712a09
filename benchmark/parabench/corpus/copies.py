"""Find the clips that hold the same recording, wholly or in part."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from parabench.audio.decoding import AudioFacts
from parabench.contracts.clip import Clip

type CopyKind = Literal["identical", "overlapping segments", "near-copy"]

_OVERLAP_SHARE = 0.1
_OVERLAP_SECONDS = 1.0
"""Neighbouring segments often share a little padding. They overlap if they share more than either of these."""


class CopyGroup(NamedTuple):
    rows: tuple[int, ...]
    """Two or more places in the list of clips, in ascending order."""
    kind: CopyKind


def copy_groups(clips: Sequence[Clip], facts: Sequence[AudioFacts]) -> list[CopyGroup]:
    """The groups that must not be split between a training and a test side. A clip can be in one of each kind."""
    return [*identical_groups(facts), *overlapping_groups(clips, facts)]


def identical_groups(facts: Sequence[AudioFacts]) -> list[CopyGroup]:
    """Clips with the same samples. Digital silence is the same everywhere and teaches nothing, so it is left out."""
    rows_of = defaultdict(list)
    for row, fact in enumerate(facts):
        if fact.peak:
            rows_of[fact.content].append(row)
    return [CopyGroup(tuple(rows), "identical") for rows in rows_of.values() if len(rows) > 1]


def overlapping_groups(clips: Sequence[Clip], facts: Sequence[AudioFacts]) -> list[CopyGroup]:
    """Chains of segments of one file in which each overlaps another."""
    if all(clip.start is None and clip.end is None for clip in clips):
        return []
    real_path = {path: os.path.realpath(path) for path in {clip.path for clip in clips}}
    rows_of = defaultdict(list)
    for row, clip in enumerate(clips):
        if facts[row].peak:
            rows_of[real_path[clip.path], clip.channel].append(row)
    groups = []
    for rows in rows_of.values():
        for chain in _chains(sorted((clips[row].start or 0.0, facts[row].seconds, row) for row in rows)):
            if len({facts[row].content for row in chain}) > 1:
                groups.append(CopyGroup(tuple(sorted(chain)), "overlapping segments"))
    return groups


def _chains(segments: list[tuple[float, float, int]]) -> Iterator[list[int]]:
    chain: list[int] = []
    reach, reaching_seconds = -math.inf, 0.0
    for start, seconds, row in segments:
        shared = min(reach - start, seconds)
        if shared <= min(_OVERLAP_SECONDS, _OVERLAP_SHARE * min(seconds, reaching_seconds)):
            yield chain
            chain = []
        chain.append(row)
        if start + seconds > reach:
            reach, reaching_seconds = start + seconds, seconds
    yield chain
