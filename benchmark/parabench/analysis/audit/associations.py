"""How the label goes with the speaker and with each column, in words."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.stats import hypergeom

from parabench.analysis.columns import EMPTY, SEX_COLUMNS, groups_of
from parabench.analysis.wording import counted, joined
from parabench.contracts.clip import Clip

_MOST_VALUES = 50
_FEW_SPEAKERS = 5
_BY_CHANCE = 0.001
_PEOPLE = {"m": "men", "male": "men", "f": "women", "female": "women"}


@dataclass(frozen=True)
class Association:
    column: str
    strength: float | None
    """From 0 to 1: Cramér's V for classes, and the correlation ratio for values."""
    text: str
    notable: bool
    counts: pd.DataFrame | None = None
    """Clips by the column's group and class. For values, each group's clips and mean label."""


def associations(
    clips: Sequence[Clip], columns: Mapping[str, Sequence[str]], flagged: Collection[str]
) -> list[Association]:
    """The speaker's, then each column's. All `clips` have a label."""
    labels = pd.Series([clip.label for clip in clips], name="label")
    speakers = pd.Series([clip.speaker for clip in clips])
    # A speaker's clips are one piece of evidence, however many they are.
    units = speakers.fillna(pd.Series([clip.name for clip in clips]))
    found = [_with_speaker(labels, speakers)]
    for name, cells in columns.items():
        groups = pd.Series(groups_of(cells), name=name)
        if not 1 < groups.nunique() <= _MOST_VALUES:
            continue
        if isinstance(clips[0].label, str):
            found.append(_with_classes(labels, groups, units, name in flagged))
        else:
            found.append(_with_values(labels, groups, name in flagged))
    return found


def _with_speaker(labels: pd.Series, speakers: pd.Series) -> Association:
    if speakers.isna().all():
        text = "There are no speaker ids, so one person may be on both sides of a fold, and intervals are too narrow."
        return Association("speaker", None, text, notable=True)
    labels, speakers = labels[speakers.notna()], speakers.dropna()
    people = counted(speakers.nunique(), "speaker")
    classes = isinstance(labels.iloc[0], str)
    strength = _cramers_v(pd.crosstab(speakers, labels)) if classes else _correlation_ratio(labels, speakers)
    labels_each = labels.groupby(speakers).nunique()
    if speakers.is_unique:
        text = "No speaker has two clips. If the ids only number the clips, one person may be on both sides of a fold."
        return Association("speaker", strength, text, notable=True)
    if (labels_each == 1).all():
        text = f"Each speaker has one label, so a score rests on {people}, not on {counted(len(labels), 'clip')}."
    elif 2 * (labels_each > 1).sum() < (speakers.value_counts() > 1).sum():
        text = f"All but {(labels_each > 1).sum()} of the {people} have one label, so a score rests on those people."
    elif not classes:
        text = f"{strength**2:.0%} of the label's variance lies between the {people}, and the rest within them."
    else:
        text = f"{(labels_each == labels.nunique()).sum()} of the {people} have clips of every class."
    speakers_each = speakers.groupby(labels).nunique() if classes else pd.Series(dtype=int)
    thin = speakers_each[(speakers_each < _FEW_SPEAKERS) & (speakers_each < speakers.nunique())]
    for label, count in thin.items():
        text += f" All `{label}` clips are from {counted(count, 'speaker')}."
    return Association("speaker", strength, text, notable=len(thin) > 0 or bool((labels_each == 1).all()))


def _with_classes(labels: pd.Series, groups: pd.Series, units: pd.Series, flagged: bool) -> Association:
    column, counts = str(groups.name), pd.crosstab(groups, labels)
    distinct = pd.DataFrame({"unit": units, "label": labels, "group": groups}).drop_duplicates()
    beyond_chance = _beyond_chance(pd.crosstab(distinct["group"], distinct["label"]))
    sentences = []
    for (group, row), too_full in zip(counts.iterrows(), beyond_chance, strict=True):
        have = _having(column, str(group))
        certain = row.index[too_full]
        if whole := [f"`{label}`" for label in certain if row[label] == counts[label].sum()]:
            sentences.append(f"All {joined(whole)} clips {have}.")
        sentences += [f"All clips that {have} are labelled `{label}`." for label in certain if row[label] == row.sum()]
    text = " ".join(sentences[:4]) or _largest_contrast(column, counts)
    return Association(column, _cramers_v(counts), text, flagged or bool(sentences), counts)


def _beyond_chance(counts: pd.DataFrame) -> np.ndarray:
    """The cells that are too full for chance, by Fisher's exact test."""
    cells = counts.to_numpy()
    p = hypergeom.sf(cells - 1, cells.sum(), cells.sum(axis=1, keepdims=True), cells.sum(axis=0))
    return p < _BY_CHANCE


def _largest_contrast(column: str, counts: pd.DataFrame) -> str:
    cells = counts.to_numpy()
    within = cells / cells.sum(axis=0)
    others = (cells.sum(axis=1, keepdims=True) - cells) / np.maximum(cells.sum() - cells.sum(axis=0), 1)
    row, place = np.unravel_index((within - others).argmax(), cells.shape)
    if within[row, place] - others[row, place] < 0.02:
        return f"Every class has about the same mix of `{column}`."
    have = _having(column, str(counts.index[row]))
    label = counts.columns[place]
    return f"{within[row, place]:.0%} of the `{label}` clips {have}, against {others[row, place]:.0%} of the others."


def _with_values(labels: pd.Series, groups: pd.Series, flagged: bool) -> Association:
    column, means = str(groups.name), labels.groupby(groups).mean()
    table = pd.DataFrame({"clips": labels.groupby(groups).size(), "mean label": means})
    highest, lowest = (_having(column, str(group)) for group in (means.idxmax(), means.idxmin()))
    text = (
        f"The mean label is {means.max():.4g} for clips that {highest}, and {means.min():.4g} for those that {lowest}."
    )
    return Association(column, _correlation_ratio(labels, groups), text, flagged, table)


def _having(column: str, group: str) -> str:
    if column.lower() in SEX_COLUMNS and group.lower() in _PEOPLE:
        return f"are from {_PEOPLE[group.lower()]}"
    if group == EMPTY:
        return f"have no `{column}`"
    return f"have `{column} = {group}`"


def _cramers_v(counts: pd.DataFrame) -> float:
    cells = counts.to_numpy(float)
    phi_squared = (cells**2 / np.outer(cells.sum(axis=1), cells.sum(axis=0))).sum() - 1
    return float(np.sqrt(max(phi_squared, 0) / max(min(cells.shape) - 1, 1)))


def _correlation_ratio(values: pd.Series, groups: pd.Series) -> float:
    return float(np.sqrt(values.groupby(groups).transform("mean").var() / (values.var() or 1)))
