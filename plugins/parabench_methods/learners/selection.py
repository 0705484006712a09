"""Choose among feature sets by their out-of-fold outputs, and plot the choice."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

import parabench as pb

Select = Literal["forward", "all"]


class Selection(NamedTuple):
    names: list[str]
    score: float
    figures: list[pb.Figure]


def select(train: pb.TrainingSet, outputs: Mapping[str, np.ndarray], how: Select, noun: str) -> Selection:
    """`forward` keeps adding the set that most helps the mean output, then keeps the best prefix."""
    alone = {name: train.tuning_score(values) for name, values in outputs.items()}
    figures = [score_figure(train, f"Tuning score per {noun}", noun, alone)] if len(outputs) > 1 else []
    if how == "all" or len(outputs) == 1:
        return Selection(list(outputs), train.tuning_score(np.mean(list(outputs.values()), axis=0)), figures)
    path: dict[str, float] = {}
    total = np.zeros_like(next(iter(outputs.values())))
    while left := [name for name in outputs if name not in path]:
        scores = [train.tuning_score((total + outputs[name]) / (len(path) + 1)) for name in left]
        best = train.best(scores)
        path[left[best]] = scores[best]
        total += outputs[left[best]]
    names = list(path)[: train.best(list(path.values())) + 1]
    figures.append(score_figure(train, "Forward selection", f"{noun} added", path, "line"))
    return Selection(names, path[names[-1]], figures)


def score_figure(
    train: pb.TrainingSet, title: str, x_label: str, scores: Mapping[str, float], kind: Literal["bars", "line"] = "bars"
) -> pb.Figure:
    series = {"tuning score": tuple(round(score, 3) for score in scores.values())}
    y_label = train.metric.label
    return pb.Figure(title=title, kind=kind, x_label=x_label, y_label=y_label, x=tuple(scores), series=series)
