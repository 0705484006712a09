"""Train a network, choosing its recipe and epoch on held-out training speakers."""

import math
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import torch

import parabench as pb
from parabench_methods.networks.learner import Learner
from parabench_methods.networks.objective import predictions
from parabench_methods.networks.process import reproducible
from parabench_methods.networks.recipe import Recipe
from parabench_methods.networks.trial import History, Trial

_INFERENCE_COST = 0.3
"""Of a clip, as a share of training on it."""
_TIMED_SECONDS = 0.5


def train_network(learner: Learner, train: pb.TrainingSet, recipes: Sequence[Recipe], refit: bool = False) -> pb.Model:
    """With `refit`, a new network then learns from the held-out speakers too, up to the chosen epoch."""
    split = train.tuning[0]
    trials = [Trial(learner, train, split, recipe, train.scratch / f"{n}.npz") for n, recipe in enumerate(recipes)]
    total = sum(trial.steps * trial.recipe.epochs for trial in trials)
    if refit:
        total += recipes[0].epochs * math.ceil(len(train) / trials[0].batch)
    overhead = 1 + _INFERENCE_COST * len(split.dev) / len(split.train)
    with reproducible(learner), pb.progress("Training", total) as advance:
        clock = _Clock(total, train, overhead, advance)
        histories: dict[Recipe, History] = {}
        for trial in trials:
            history = trial.run(trial.recipe.epochs, clock.reach)
            clock.begin_after(trial.steps * trial.recipe.epochs)
            if not history.diverged:
                histories[trial.recipe] = history
                recipe = _keep_best(train, histories)
            elif len(trials) > 1:
                pb.say(f"Training with {trial.recipe} diverged, and is left out.")
        if not histories:
            raise _divergence(trial.recipe, history)
        kept = histories[recipe]
        epoch = kept.best_epoch(train)
        if refit:
            everything = pb.Split(np.arange(len(train)), np.arange(0))
            kept = Trial(learner, train, everything, recipe, train.scratch / "refit.npz").run(epoch, clock.reach)
            if kept.diverged:
                raise _divergence(recipe, kept)
    choices = {"epoch": epoch} | ({"optimizer": recipe.optimizer, "lr": recipe.lr} if len(recipes) > 1 else {})
    state = {"weights": kept.weights, "scale": kept.scale}
    return pb.Model(state, choices, histories[recipe].scores[epoch - 1], _curves(train, histories))


def predict_network(learner: Learner, state: dict[str, Any]) -> np.ndarray:
    """For all the learner's clips, from the state that `train_network` gave."""
    with reproducible(learner):
        network = learner.build()
        network.set_weights(state["weights"])
        return predictions(learner.outputs(network, np.arange(len(learner.clips))), state["scale"])


def _keep_best(train: pb.TrainingSet, histories: dict[Recipe, History]) -> Recipe:
    """The best recipe so far. The others' weights are let go."""
    best = [*histories][train.best([each.scores[train.best(each.scores)] for each in histories.values()])]
    for recipe in histories.keys() - {best}:
        histories[recipe].weights = {}
    return best


def _divergence(recipe: Recipe, history: History) -> pb.ParabenchError:
    return pb.ParabenchError(
        f"Training diverged in epoch {len(history.losses) + 1}: with {recipe.optimizer} at lr={recipe.lr:g}, "
        "the network's outputs are no longer finite. Set a lower lr."
    )


def _curves(train: pb.TrainingSet, histories: dict[Recipe, History]) -> list[pb.Figure]:
    epochs = tuple(str(number + 1) for number in range(next(iter(histories)).epochs))
    scores = {str(recipe): tuple(history.scores) for recipe, history in histories.items()}
    losses = {str(recipe): tuple(history.losses) for recipe, history in histories.items()}
    curves = [
        ("Held-out training speakers, by epoch", train.metric.label, scores),
        ("Training loss, by epoch", "Loss", losses),
    ]
    return [
        pb.Figure(title=title, kind="line", x_label="Epoch", y_label=label, x=epochs, series=series)
        for title, label, series in curves
    ]


class _Clock:
    """Advances the progress bar, and after a few steps says how long the run will take."""

    def __init__(self, total: int, train: pb.TrainingSet, overhead: float, advance: Callable[[float], None]) -> None:
        self.total, self.train, self.overhead, self.advance = total, train, overhead, advance
        self.before = self.done = self.timed = 0
        self.started, self.told = 0.0, False

    def begin_after(self, steps: int) -> None:
        self.before, self.timed = self.before + steps, 0

    def reach(self, step: int) -> None:
        self.advance(self.before + step - self.done)
        self.done = self.before + step
        if self.told:
            return
        if self.train.runtime.on_gpu:
            torch.accelerator.synchronize()
        # The clock starts after the first step, which also prepares the kernels.
        if not self.timed:
            self.started = time.perf_counter()
        elif (seconds := time.perf_counter() - self.started) > _TIMED_SECONDS and self.timed > 1:
            folds, self.told = self.train.folds_left, True
            left = (self.total * folds - self.done) * self.overhead * seconds / self.timed
            later = f" and {folds - 1} more" if folds > 1 else ""
            pb.say(f"Training will take about {timedelta(seconds=round(left))} for this fold{later}.")
        self.timed += 1
