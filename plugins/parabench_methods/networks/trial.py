"""Train one network by one recipe, in epochs that survive a kill."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import nn

import parabench as pb
from parabench_methods.networks.device_check import check_device
from parabench_methods.networks.learner import Learner, Weights
from parabench_methods.networks.objective import Objective, predictions
from parabench_methods.networks.recipe import Recipe
from parabench_methods.networks.stepper import Stepper


@dataclass
class History:
    losses: list[float] = field(default_factory=list)
    """The mean training loss of each epoch."""
    scores: list[float] = field(default_factory=list)
    """The task's metric on the held-out clips after each epoch."""
    weights: Weights = field(default_factory=dict)
    """Those of the best epoch; without held-out clips, of the last."""
    scale: list[float] = field(default_factory=list)
    diverged: bool = False

    def best_epoch(self, train: pb.TrainingSet) -> int:
        """Counted from 1. Of equal ones the last: a few held-out clips are all right long before learning ends."""
        return len(self.scores) - train.best(self.scores[::-1])


@dataclass(frozen=True)
class Trial:
    learner: Learner
    train: pb.TrainingSet
    split: pb.Split
    recipe: Recipe
    file: Path

    @property
    def batch(self) -> int:
        return max(2, min(self.recipe.batch, len(self.split.train)))

    @property
    def steps(self) -> int:
        """In one epoch."""
        return -(-len(self.split.train) // self.batch)

    def run(self, epochs: int, on_step: Callable[[int], None]) -> History:
        """The recipe's first `epochs`. `on_step` hears how many steps are done."""
        saved = pb.load_state(self.file) or {"history": {}}
        history = History(**saved["history"])
        if history.diverged or len(history.losses) >= epochs:
            return history
        stepper = self._stepper()
        history.scale = stepper.objective.scale
        if history.losses:
            pb.say(f"Resuming after epoch {len(history.losses)} of {epochs}.")
            stepper.restore(saved.pop("stepper"))
        with ThreadPoolExecutor(1) as writer:
            writing: Future[None] = writer.submit(lambda: None)
            while len(history.losses) < epochs and not history.diverged:
                losses = []
                for loss in self._epoch(stepper, len(history.losses)):
                    losses.append(loss)
                    on_step(len(history.losses) * self.steps + len(losses))
                self._judge(stepper, torch.stack(losses).mean().item(), history)
                writing.result()
                state = {"history": {**vars(history), "losses": [*history.losses], "scores": [*history.scores]}}
                if len(history.losses) < epochs and not history.diverged:
                    state["stepper"] = stepper.state()
                # The next epoch runs meanwhile: on a GPU, writing takes about as long as training.
                writing = writer.submit(pb.save_state, self.file, state)
                del state
            writing.result()
        return history

    def _stepper(self) -> Stepper:
        torch.manual_seed(self.train.seed)
        network = self.learner.build()
        for module in network.modules():
            if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
                # On a small corpus the usual 0.1 would judge each epoch by the statistics of earlier ones.
                module.momentum = max(0.1, min(0.5, 2 / self.steps))
        objective = Objective(self.train.task, self.train.labels, self.split.train, self.learner.device)
        if self.train.runtime.on_gpu:
            check_device(self.learner, network, objective, self.split.train[:2])
        return Stepper(self.learner, network, objective, self.recipe, self.batch)

    def _epoch(self, stepper: Stepper, epoch: int) -> Iterator[torch.Tensor]:
        """Yield each step's loss. All chance follows from the seed and the epoch's number."""
        random = np.random.default_rng([self.train.seed, epoch])
        torch.manual_seed(int(random.integers(2**32)))
        # The last batch is filled up from the first: one shape for all, and never a batch of one.
        rows = np.resize(random.permutation(self.split.train), (self.steps, self.batch))
        stepper.network.train()
        for step, draws in enumerate(self.learner.draw(rows, random), epoch * self.steps):
            loss = stepper.step(draws, self.recipe.rate(step, self.recipe.epochs * self.steps))
            yield loss
            if loss.is_cpu and not loss.isfinite():
                return

    def _judge(self, stepper: Stepper, loss: float, history: History) -> None:
        judged = len(self.split.dev) > 0
        outputs = self.learner.outputs(stepper.network, self.split.dev if judged else self.split.train[:1])
        if not (np.isfinite(loss) and np.isfinite(outputs).all()):
            history.diverged, history.weights = True, {}
            return
        history.losses.append(loss)
        if judged:
            history.scores.append(self.train.tuning_score(predictions(outputs, history.scale), [self.split]))
        if not judged or history.best_epoch(self.train) == len(history.scores):
            history.weights = stepper.network.weights()
