"""What the tests of trained networks share."""

from pathlib import Path

import numpy as np
import pytest
import torch

import parabench as pb
from parabench.corpus.loading import load_dataset
from parabench.features.store import FeatureStore
from parabench_methods.networks.image_learner import ImageLearner, read_images, row_statistics
from parabench_methods.networks.methods import ResNet34
from parabench_methods.networks.stepper import Stepper
from toys import held_out, tone_clips, toy_task

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]


@pytest.fixture(autouse=True)
def one_thread():
    """On a busy machine, threads that wait for each other make tiny networks many times slower."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def tone_task(clips=None, **card):
    """One fold: four training speakers, of whom tuning holds out one, and two test speakers."""
    return toy_task(held_out(clips or tone_clips(Path("audio").absolute()), {"s4", "s5"}), pb.TrainTest(), **card)


def training_set(task=None, device="cpu", precision="fp32"):
    dataset = load_dataset(task or tone_task(), None)
    store = FeatureStore(dataset.sources, pb.Runtime(device, precision))
    return dataset.training_set(store, dataset.folds[0], 0, Path("scratch").absolute())


def tiny(kind=ResNet34, **options):
    return kind(**{"preset": "demo", "width": 4, "epochs": 4, **options})


def image_learner_of(method, train):
    images = read_images(train, method.extractors())
    return ImageLearner(method.design(), train, images, row_statistics(images, np.arange(len(train))))


def count_steps(monkeypatch, interrupt_at=None):
    """A list that grows with each step of training. Step `interrupt_at` meets a Ctrl-C."""
    steps, step = [], Stepper.step

    def counted(self, draws, rate):
        steps.append(draws)
        if len(steps) == interrupt_at:
            raise KeyboardInterrupt
        return step(self, draws, rate)

    monkeypatch.setattr(Stepper, "step", counted)
    return steps
