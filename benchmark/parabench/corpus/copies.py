"""Find the clips that hold the same recording, wholly or in part."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from parabench.audio.decoding import SAMPLE_RATE, AudioFacts, read_waveform
from parabench.audio.same_recording import same_recording
from parabench.audio.sketch import HEARD_SECONDS
from parabench.contracts.clip import Clip
from parabench.corpus.audio_facts import VERSION
from parabench.corpus.near_copies import near_copy_labels
from parabench.features.shards import ShardFolder, write_shards
from parabench.util.files import digest
from parabench.util.locations import cache_root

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
    overlapping = overlapping_groups(clips, facts)
    return [*identical_groups(facts), *overlapping, *near_copy_groups(clips, facts, overlapping)]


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
            rows_of[real_path[clip.path]].append(row)
    groups = set()
    for rows in rows_of.values():
        # The mean of the channels overlaps each of them.
        channels = {clips[row].channel for row in rows} - {None}
        for channel in channels or {None}:
            heard = [row for row in rows if clips[row].channel in (channel, None)]
            for chain in _chains(sorted((clips[row].start or 0.0, facts[row].seconds, row) for row in heard)):
                if len({facts[row].content for row in chain}) > 1:
                    groups.add(CopyGroup(tuple(sorted(chain)), "overlapping segments"))
    return sorted(groups)


def near_copy_groups(
    clips: Sequence[Clip], facts: Sequence[AudioFacts], overlapping: Sequence[CopyGroup]
) -> list[CopyGroup]:
    """Clips of one recording whose samples differ, with their identical twins. Overlap alone makes no such group."""
    row_of = {fact.content: row for row, fact in enumerate(facts) if fact.sketch}
    contents = sorted(row_of)
    if len(contents) < 2:
        return []
    chain_of = {row: group.rows[0] for group in overlapping for row in group.rows}
    rows = [row_of[content] for content in contents]
    # Numbered in the order of the contents, so that the order of the clips does not matter to the cache.
    numbers: dict[int, int] = {}
    chains = [numbers.setdefault(chain_of.get(row, row), len(numbers)) for row in rows]
    labels = _remembered_labels([clips[row] for row in rows], [facts[row] for row in rows], chains)
    shared = np.flatnonzero(np.bincount(labels)[labels] > 1)
    label_of = {contents[place]: labels[place] for place in shared.tolist()}
    rows_of = defaultdict(list)
    for row, fact in enumerate(facts):
        if fact.content in label_of:
            rows_of[label_of[fact.content]].append(row)
    return [CopyGroup(tuple(members), "near-copy") for members in rows_of.values()]


def _remembered_labels(clips: list[Clip], facts: list[AudioFacts], chains: list[int]) -> np.ndarray:
    key = digest("near-copies", VERSION, "".join(fact.content for fact in facts), chains)
    folder = cache_root() / "surveys" / key
    if (known := ShardFolder(folder, [key]).read("labels")) is not None:
        return known[0]

    def opening(place: int) -> np.ndarray:
        clip, fact = clips[place], facts[place]
        end = (clip.start or 0) + HEARD_SECONDS if fact.seconds > HEARD_SECONDS else clip.end
        return read_waveform(clip.path, clip.start, end, fact.channel)

    def same(one: int, other: int) -> bool:
        return same_recording(opening(one), opening(other), SAMPLE_RATE)

    sketches = np.frombuffer(b"".join(fact.sketch for fact in facts), np.uint8).reshape(len(facts), -1)
    labels = near_copy_labels(sketches, np.array(chains), same)
    write_shards(folder, [(key, {"labels": labels})])
    return labels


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
