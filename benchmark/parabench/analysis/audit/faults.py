"""What is wrong with a corpus's files: those that cannot be read, silent ones, and copies."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from parabench.audio.decoding import AudioFacts
from parabench.contracts.clip import Clip
from parabench.corpus.audio_facts import inspect_clips
from parabench.corpus.copies import copy_groups


class Faults(NamedTuple):
    unreadable: pd.DataFrame
    silent: tuple[str, ...]
    duplicates: pd.DataFrame


def find_faults(clips: Sequence[Clip]) -> Faults:
    clips = sorted(clips, key=lambda clip: clip.name)
    sound, facts, unreadable = [], [], []
    for clip, found in zip(clips, inspect_clips(clips), strict=True):
        if isinstance(found, AudioFacts) and found.seconds:
            sound.append(clip)
            facts.append(found)
        else:
            unreadable.append((clip.name, found if isinstance(found, str) else "it holds no samples"))

    groups = []
    for group in copy_groups(sound, facts):
        members = [sound[row] for row in group.rows]
        labels = [clip.label for clip in members]
        # Segments that overlap may well have different labels. Copies of one recording cannot.
        conflicting = group.kind != "overlapping segments" and len(set(labels) - {None}) > 1
        names, speakers = [clip.name for clip in members], [clip.speaker for clip in members]
        groups.append((group.kind, names, labels, speakers, conflicting))
    groups.sort(key=lambda row: (not row[-1], row[1]))
    return Faults(
        pd.DataFrame(unreadable, columns=["file", "reason"]),
        tuple(clip.name for clip, fact in zip(sound, facts, strict=True) if not fact.peak),
        pd.DataFrame(groups, columns=["kind", "clips", "labels", "speakers", "conflicting"]),
    )
