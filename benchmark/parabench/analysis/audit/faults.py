"""What is wrong with a corpus's files: those that cannot be read, silent ones, and copies."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from parabench.contracts.clip import Clip
from parabench.corpus.audio_facts import inspect_clips
from parabench.corpus.copies import copy_groups
from parabench.corpus.faulty_clips import readable, unreadable
from parabench.corpus.oddities import is_silent


class Faults(NamedTuple):
    unreadable: pd.DataFrame
    silent: tuple[str, ...]
    duplicates: pd.DataFrame


def find_faults(clips: Sequence[Clip]) -> Faults:
    clips = sorted(clips, key=lambda clip: clip.name)
    inspected = inspect_clips(clips)
    usable = readable(inspected)
    sound, facts = [clips[row] for row in usable], list(usable.values())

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
        pd.DataFrame(
            [(clips[row].name, why) for row, why in unreadable(inspected).items()], columns=["file", "reason"]
        ),
        tuple(clip.name for clip, fact in zip(sound, facts, strict=True) if is_silent(fact)),
        pd.DataFrame(groups, columns=["kind", "clips", "labels", "speakers", "conflicting"]),
    )
