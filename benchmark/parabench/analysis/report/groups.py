"""The task's metric for each group of a column, and the gap between the best group and the worst."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from parabench.analysis.audit.shortcuts import beating_chance, could_tell
from parabench.analysis.columns import EMPTY, SEX_COLUMNS, groups_of
from parabench.analysis.report.stored import Stored
from parabench.analysis.wording import counted
from parabench.results.findings import GroupGap, GroupScore
from parabench.results.outputs import Outputs
from parabench.results.result import metric_of
from parabench.results.scored import Scored
from parabench.run.shortcut import CUES
from parabench.run.shortcut_model import fit_additive, predict_additive
from parabench.util.errors import ParabenchError, unknown_name
from parabench.util.files import digest

FEWEST_SPEAKERS = 5
FEWEST_CLIPS = 20
"""A smaller group could show a person. Clips count only where there are no speaker ids."""
MOST_GROUPS = 200
_MOST_GROUPS_UNASKED = 12
_FOLDS = 5


@dataclass
class Groups:
    scores: list[GroupScore] = field(default_factory=list)
    gaps: list[GroupGap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def hides_people(group: GroupScore) -> bool:
    if group.n_speakers is None:
        return group.n_clips >= FEWEST_CLIPS
    return group.n_speakers >= FEWEST_SPEAKERS


def chosen_columns(stored: Stored, asked: Sequence[str]) -> list[str]:
    """Those asked for, or else sex, age and each column that tells the label."""
    if not asked:
        personal = [name for name in stored.metadata if name.lower() in (*SEX_COLUMNS, "age")]
        names = dict.fromkeys([*personal, *_telling_columns(stored)])
        return [name for name in names if 1 < len(groups_of(stored.clips[name]).categories) <= _MOST_GROUPS_UNASKED]
    known = [*stored.metadata, *(["speaker"] if stored.has_speakers else [])]
    errors = [str(unknown_name("column", name, known)) for name in asked if name not in known]
    if errors and not stored.complete:
        errors.append(f"This run stored no metadata. To store it, run again: {stored.result.provenance.command}")
    if errors:
        raise ParabenchError("\n".join(errors))
    return list(dict.fromkeys(asked))


def _telling_columns(stored: Stored) -> list[str]:
    """The audit's test, on the test clips alone. If they are one fold, their speakers are dealt into several."""
    names = [name for name in stored.metadata if could_tell(stored.clips[name].tolist())]
    tested, classes = stored.outputs, len(stored.result.card.classes)
    if len(np.unique(tested.folds)) == 1:
        tested = replace(tested, folds=tested.groups % _FOLDS)
    sides = []
    for repeat, fold in np.unique(np.column_stack([tested.repeats, tested.folds]), axis=0):
        deal = tested.repeats == repeat
        sides.append((deal & (tested.folds != fold), deal & (tested.folds == fold)))
    if not names or any(len(np.unique(tested.truth[train])) < max(classes, 1) for train, _ in sides):
        return []

    def held_out(variables: list[np.ndarray]) -> Outputs:
        values = np.zeros(tested.values.shape)
        for train, test in sides:
            state = fit_additive([cells[train] for cells in variables], tested.truth[train], classes, balanced=True)
            values[test] = predict_additive(state, [cells[test] for cells in variables], int(test.sum()))
        return replace(tested, values=values)

    outputs = {name: held_out([np.array(stored.table[name], str)]) for name in names}
    return beating_chance(outputs, held_out([]), tests=len(CUES) + 1 + len(names))


def row_groups(stored: Stored, column: str) -> pd.Categorical:
    """The group of each row of the stored table."""
    # Speakers' ids are names, even if they look like numbers.
    return pd.Categorical(stored.table[column]) if column == "speaker" else groups_of(stored.table[column])


def score_groups(stored: Stored, columns: Sequence[str]) -> Groups:
    found = Groups()
    for column in columns:
        groups = row_groups(stored, column)
        if len(groups.categories) > MOST_GROUPS:
            raise ParabenchError(f"The column '{column}' has more than the limit of {MOST_GROUPS} different values.")
        scored = [_score_group(stored, column, str(value), np.asarray(groups == value)) for value in groups.categories]
        defined = [pair for pair in scored if pair]
        shown = [pair for pair in defined if hides_people(pair[0]) or not stored.result.card.restricted]
        if withheld := len(defined) - len(shown):
            found.notes.append(
                f"Of `{column}`, {counted(withheld, 'group is', 'groups are')} left out: "
                "so small a group of a restricted corpus could show a person."
            )
        if undefined := len(scored) - len(defined):
            found.notes.append(f"The metric is undefined for {counted(undefined, 'group')} of `{column}`.")
        found.scores += [group for group, _ in shown]
        comparable = [(g, score) for g, score in shown if g.all_classes and g.interval and g.value != EMPTY]
        if len(comparable) > 1:
            found.gaps.append(_gap(column, comparable))
    return found


def _score_group(stored: Stored, column: str, value: str, rows: np.ndarray) -> tuple[GroupScore, Scored] | None:
    tested, metric, table = stored.outputs.subset(rows), metric_of(stored.result), stored.table[rows]
    classes = len(stored.result.card.classes)
    all_classes = not classes or len(np.unique(tested.truth)) == classes
    if not math.isfinite(tested.score(metric)) or (metric.compares_clips and not all_classes):
        return None
    # Groups of the same speakers are drawn alike, and so pair up. Groups of different speakers are drawn apart.
    seed = int(digest(tested.seed, np.unique(tested.groups).tolist())[:8], 16)
    scored = replace(tested, seed=seed).scored(metric)
    speakers = table["speaker"].nunique() if stored.has_speakers else None
    group = GroupScore.of(
        scored,
        column=column,
        value=value,
        n_clips=table["file"].nunique(),
        n_speakers=speakers,
        all_classes=all_classes,
    )
    return group, scored


def _gap(column: str, groups: list[tuple[GroupScore, Scored]]) -> GroupGap:
    metric = groups[0][1].metric
    (best, high), *_, (worst, low) = sorted(groups, key=lambda pair: pair[0].score, reverse=metric.higher_is_better)
    pairs = math.comb(len(groups), 2)
    # A difference takes its degrees of freedom from its first score. The smaller group has fewer.
    if (best.n_speakers or best.n_clips) <= (worst.n_speakers or worst.n_clips):
        return GroupGap.of(high.minus(low, pairs), column=column, best=best.value, worst=worst.value)
    reverse = low.minus(high, pairs)
    interval = reverse.interval and (-reverse.interval[1], -reverse.interval[0])
    return GroupGap(score=-reverse.value, interval=interval, column=column, best=best.value, worst=worst.value)
