"""Evidence that groups, such as patients and controls, use the same ids for different people."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from parabench.contracts.clip import Clip
from parabench.contracts.task_card import TaskCard
from parabench.readers.tables import MISSING_MARKS, as_number

_GROUP_COLUMNS = ("group", "diagnosis", "dx", "cohort", "site", "school", "corpus", "dataset")
_KIND_OF_PERSON = re.compile(r"controls?|ctrl|healthy|hc|nc|cn|patients?|pathological|(fe)?male", re.IGNORECASE)
_MOST_GROUPS = 4
_YEARS_OF_A_STUDY = 10
_FEWEST_NUMBERS = 3
_DENSE = 0.7
"""A group that is numbered from 1 still has this share of its numbers."""

type Groups = dict[str, dict[str, list[Clip]]]
"""Clips by group and speaker id."""


class Sharing(NamedTuple):
    column: str | None
    """What tells the groups apart; None for the label."""
    ids: list[str]
    evidence: str
    few: bool
    """Few of each group's ids are shared, as when two lists of numbers happen to meet."""

    def speaker_of(self, clip: Clip) -> str | None:
        return clip.speaker and f"{_group_of(clip, self.column)}/{clip.speaker}"


def shared_between_groups(clips: Sequence[Clip], card: TaskCard) -> Sharing | None:
    columns = [name for name in (clips[0].columns if clips else ()) if name.lower() in _GROUP_COLUMNS]
    for column in [None, *columns] if card.classes else columns:
        groups: Groups = defaultdict(lambda: defaultdict(list))
        for clip in clips:
            if clip.speaker and (group := _group_of(clip, column)):
                groups[group][clip.speaker].append(clip)
        if not 1 < len(groups) <= _MOST_GROUPS:
            continue
        speakers = {speaker for members in groups.values() for speaker in members}
        shared = sorted(speaker for speaker in speakers if sum(speaker in members for members in groups.values()) > 1)
        if shared and (evidence := _evidence(groups, shared, column or card.title)):
            return Sharing(column, shared, evidence, few=2 * len(shared) < min(map(len, groups.values())))
    return None


def _group_of(clip: Clip, column: str | None) -> str:
    return str(clip.columns.get(column, "") if column else clip.label or "")


def _evidence(groups: Groups, shared: list[str], about: str) -> str:
    """One person can be in two groups, before and after a treatment, so that alone is no evidence."""
    sides = [[members[speaker] for members in groups.values() if speaker in members] for speaker in shared]
    if 2 * sum(map(_differ_in_person, sides)) >= len(shared):
        return "their sex or age differs between the groups"
    highest = [_numbered_up_to(list(members)) for members in groups.values()]
    named_as_people = any(map(_KIND_OF_PERSON.fullmatch, groups))
    named_as_people |= any(word in _GROUP_COLUMNS for word in re.findall("[a-z]+", about.lower())[-1:])
    # Those who miss a session are not just the last ones enrolled.
    unbroken = all(top == len(members) for top, members in zip(highest, groups.values(), strict=True))
    if min(highest) >= _FEWEST_NUMBERS and (named_as_people or (unbroken and max(highest) - min(highest) > 2)):
        return "each group is numbered from 1"
    if named_as_people and all(map(_same_file_names, sides)):
        return "each group has its own files of the same names"
    return ""


def _differ_in_person(sides: list[list[Clip]]) -> bool:
    sexes = {value[0] for side in sides for value in _values(side, ("sex", "gender"))}
    ages = [age for side in sides for value in _values(side, ("age",)) if (age := as_number(value)) is not None]
    return len(sexes) > 1 or (bool(ages) and max(ages) - min(ages) > _YEARS_OF_A_STUDY)


def _values(clips: list[Clip], names: Sequence[str]) -> list[str]:
    cells = (str(cell).lower() for name, cell in clips[0].columns.items() if name.lower() in names)
    return [cell for cell in cells if cell not in MISSING_MARKS]


def _numbered_up_to(speakers: list[str]) -> int:
    """How far the ids count up from 0 or 1, or 0 if they do not."""
    numbers = {int(found[1]) for speaker in speakers if (found := re.fullmatch(r"\D*(\d{1,9})", speaker))}
    if len(numbers) < len(speakers) or min(numbers) > 1:
        return 0
    count = max(numbers) - min(numbers) + 1
    return count if len(numbers) >= _DENSE * count else 0


def _same_file_names(sides: list[list[Clip]]) -> bool:
    first, second = ({os.path.basename(clip.path): clip.path for clip in side} for side in sides[:2])
    return any(name in second and second[name] != path for name, path in first.items())
