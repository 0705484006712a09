"""Score each shortcut alone under a dataset's folds, and flag those that beat chance."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from parabench.analysis.decisions import with_decisions
from parabench.contracts.clip import Clip
from parabench.contracts.metrics import METRICS
from parabench.contracts.task_metric import metric_for
from parabench.corpus.dataset import Dataset
from parabench.features.store import FeatureStore
from parabench.results.findings import ShortcutScore
from parabench.results.outputs import Outputs
from parabench.run.shortcut import CUES, Shortcut
from parabench.run.shortcut_baseline import shortcut_outputs
from parabench.run.shortcut_model import is_number
from parabench.util.terminal import progress

COLUMN_PREFIX = "column:"
_CAUTION = 2
"""The bootstrap holds the fitted models still, so it misses the luck in fitting them, and the bar is raised for that.
tests/audit_simulation.py counts the false alarms that remain."""


def score_shortcuts(dataset: Dataset, store: FeatureStore, columns: Iterable[str]) -> tuple[list[ShortcutScore], float]:
    """Each shortcut's score in the task's metric, and that of chance."""
    methods = {str(cue): Shortcut(cues=(cue,)) for cue in CUES} | {"all": Shortcut()}
    methods |= {COLUMN_PREFIX + name: Shortcut(cues=(), columns=(name,)) for name in columns}
    outputs = {}
    with progress("Scoring shortcuts", len(methods)) as advance:
        for name, method in methods.items():
            card = dataset.card.model_copy(update={"public_columns": method.columns})
            outputs[name] = shortcut_outputs(method, replace(dataset, card=card), store)
            advance(1)
    chance = shortcut_outputs(Shortcut(cues=()), dataset, store)
    metric, flagged = metric_for(dataset.card), beating_chance(outputs, chance, len(outputs))
    scores = [ShortcutScore.of(outputs[name].scored(metric), name=name, flagged=name in flagged) for name in outputs]
    return scores, chance.score(metric)


def beating_chance(outputs: Mapping[str, Outputs], chance: Outputs, tests: int) -> list[str]:
    """The names of those that do, with 5% false alarms at most over all of an audit's `tests`."""
    # Whatever the task's metric: by F1, say, guessing at random beats always naming one class.
    judge = METRICS["uar" if chance.values.ndim == 2 else "rmse"]
    floor, names = chance.scored(judge), []
    for name, tested in outputs.items():
        scored = tested.scored(judge)
        if scored.bootstrap and scored.bootstrap.strata > 1:
            # Each speaker has one class, and a few of them can be split perfectly by luck. Their clips add nothing.
            scored = with_decisions(scored, scored.bootstrap.groups)
        lead = scored.minus(floor, comparisons=_CAUTION * tests)
        if lead.interval and (lead.interval[0] > 0 if judge.higher_is_better else lead.interval[1] < 0):
            names.append(name)
    return names


def column_cells(clips: Sequence[Clip]) -> dict[str, list[str]]:
    """A column called `speaker` is a part of the speakers' ids, which the folds keep apart."""
    names = dict.fromkeys(name for clip in clips for name in clip.columns if name != "speaker")
    return {name: [clip.columns.get(name, "") for clip in clips] for name in names}


def could_tell(cells: Sequence[str]) -> bool:
    """Whether a column could tell a label. It cannot if all its cells are equal, or if each is another text."""
    distinct = set(cells)
    return len(distinct) > 1 and (len(distinct) < len(cells) or all(map(is_number, distinct - {""})))
