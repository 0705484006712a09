"""An audit's findings in plain words."""

from collections.abc import Iterator, Sequence

from parabench.analysis.audit.faults import Faults
from parabench.analysis.audit.shortcuts import COLUMN_PREFIX
from parabench.analysis.wording import counted, joined
from parabench.contracts.metric import Metric
from parabench.results.findings import ShortcutScore

_COPIES = {"identical": "identical audio", "near-copy": "near-copies", "overlapping segments": "overlapping segments"}


def about_shortcuts(scores: Sequence[ShortcutScore], chance: float, metric: Metric) -> Iterator[str]:
    ranked = sorted(scores, key=lambda score: score.score, reverse=metric.higher_is_better)
    flagged = {score.name: metric.format(score.score) for score in ranked if score.flagged}
    cues = [f"{name} ({score})" for name, score in flagged.items() if ":" not in name and name != "all"]
    columns = [
        f"`{name.removeprefix(COLUMN_PREFIX)}` ({score})"
        for name, score in flagged.items()
        if name.startswith(COLUMN_PREFIX)
    ]
    together = next(score for score in scores if score.name == "all")
    yield (
        f"Duration, level, silence and recording channel together score {metric.label} {together.text(metric.format)}, "
        f"{'which beats' if together.flagged else 'which is not clearly better than'} chance, {metric.format(chance)}."
    )
    if cues:
        yield f"Chance is beaten by {joined(cues)}{', each' if len(cues) > 1 else ''} alone."
    if len(columns) == 1:
        yield f"The column {columns[0]} beats chance with no audio at all."
    elif columns:
        yield f"The columns {joined(columns)} each beat chance with no audio at all."
    if together.interval is None:
        yield "One test speaker is too few to tell whether any shortcut beats chance."
    elif flagged:
        yield (
            "That could explain part of a method's score. It does not make the score invalid: "
            "level, say, is a real cue for anger."
        )
    else:
        yield f"None of the {len(scores)} shortcuts clearly beats chance."
    if doubtful := [
        f"`{score.name}`" for score in ranked if not score.flagged and _seems_better(score, chance, metric)
    ]:
        yield f"For {joined(doubtful)} the interval leaves out chance, but there are too few speakers to rule out luck."


def _seems_better(score: ShortcutScore, chance: float, metric: Metric) -> bool:
    if score.interval is None:
        return False
    return score.interval[0] > chance if metric.higher_is_better else score.interval[1] < chance


def about_faults(faults: Faults) -> Iterator[str]:
    if len(faults.unreadable):
        yield f"{counted(len(faults.unreadable), 'clip')} cannot be read."
    if faults.silent:
        yield f"{counted(len(faults.silent), 'clip is', 'clips are')} silent."
    for kind, groups in faults.duplicates.groupby("kind"):
        clips = counted(sum(map(len, groups["clips"])), "clip")
        text = f"{clips} form {counted(len(groups), 'group')} of {_COPIES[str(kind)]}."
        if conflicting := int(groups["conflicting"].sum()):
            text += f" In {counted(conflicting, 'group')} the labels conflict."
        yield text
    if not (len(faults.unreadable) or faults.silent or len(faults.duplicates)):
        yield "Every clip can be read, and none is a copy of another."
