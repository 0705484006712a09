"""ResNet34 training against a plain loop, and the time that it would take at AVID's size. It needs no corpus."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import plain_resnet
import torch
from measure import Bench, Comparison, timed

import parabench as pb
from parabench.corpus.loading import load_dataset
from parabench.features.store import FeatureStore
from parabench_methods.networks.image_learner import ImageLearner, read_images, row_statistics
from parabench_methods.networks.methods import ResNet34
from parabench_methods.networks.objective import Objective
from parabench_methods.networks.process import reproducible
from parabench_methods.networks.recipe import Recipe
from parabench_methods.networks.stepper import Stepper
from parabench_tasks.synthetic import Synthetic

AVID_FOLDS, AVID_TRAINING, AVID_HELD_OUT = 5, 6_000, 2_000
"""Of 10,000 clips, a fold tests on a fifth, and holds out a quarter of the rest."""
BATCH = plain_resnet.BATCH


def _our_seconds(method: ResNet34, train: pb.TrainingSet, steps: int, warm_up: int) -> tuple[float, float]:
    """For a step of training, and for an epoch at AVID's size with its held-out clips and its checkpoint."""
    rows, random = np.arange(len(train)), np.random.default_rng(0)
    images = read_images(train, method.extractors())
    learner = ImageLearner(method.design(), train, images, row_statistics(images, rows))
    with reproducible(learner):
        network, recipe = learner.build(), Recipe(method.epochs, method.optimizer, method.lr)
        stepper = Stepper(learner, network, Objective(train.task, train.labels, rows, learner.device), recipe, BATCH)

        def learn(count: int) -> float:
            network.train()
            batches = learner.draw(random.choice(rows, (count, BATCH)), random)
            return torch.stack([stepper.step(draws, recipe.lr) for draws in batches]).mean().item()

        learn(warm_up)
        step = timed(lambda: learn(steps))[0] / steps
        learner.outputs(network, rows[:BATCH])
        judging = timed(lambda: learner.outputs(network, np.resize(rows, steps * BATCH)))[0] / steps
        return step, (AVID_TRAINING * step + AVID_HELD_OUT * judging) / BATCH + timed(stepper.state)[0]


def compare(bench: Bench, size: int = 224) -> Iterator[Comparison]:
    runtime, dataset = pb.Runtime.detect(bench.device), load_dataset(Synthetic(), None)
    train = dataset.training_set(FeatureStore(dataset.sources, runtime), dataset.folds[0], 0, bench.scratch)
    steps, warm_up = (200, 20) if runtime.on_gpu else (4, 2)
    step, epoch = _our_seconds(thesis := ResNet34(size=size, pretrained=False), train, steps, warm_up)
    plain = plain_resnet.seconds_per_step(size, len(train.task.classes), steps, warm_up, runtime.device)
    yield Comparison(
        f"resnet34: a training step on {BATCH} images of {size}×{size}",
        step,
        plain,
        "a plain fp32 loop on three channels",
        "4x" if runtime.precision == "bf16" and not runtime.on_gpu else "2x",
        remark=f"{BATCH / step:.1f} against {BATCH / plain:.1f} images/s; at AVID's size, a projected "
        f"{epoch:.1f} s an epoch and {timedelta(seconds=round(AVID_FOLDS * thesis.epochs * epoch))} in all",
    )
    _, epoch = _our_seconds(quick := ResNet34(preset="quick"), train, 5 * steps, warm_up)
    yield Comparison(
        f"resnet34, preset=quick: {AVID_FOLDS} folds of {quick.epochs} epochs, projected to AVID's size",
        AVID_FOLDS * quick.epochs * epoch / 60,
        60,
        "an hour",
        "about 1x on two cores",
        unit="min",
        remark=f"{epoch:.1f} s an epoch",
    )
