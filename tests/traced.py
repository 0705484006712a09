"""A single-file plugin whose extractor and method log each step, so that a test can strike between steps."""

import os
import time
from pathlib import Path

import numpy as np

import parabench as pb


def step(kind):
    """Log the step. While a file `hold-KIND-N` lies beside the log, the Nth step of its kind stalls."""
    log = Path(os.environ["TRACE"])
    with log.open("a") as file:
        file.write(f"{kind} {os.getpid()}\n")
    hold = log.with_name(f"hold-{kind}-{log.read_text().count(kind)}")
    while hold.exists():
        time.sleep(0.01)


class Spectrum(pb.Extractor):
    name = "traced-spectrum"

    def extract(self, waveform):
        step("extract")
        return np.log(np.abs(np.fft.rfft(waveform[:1024]))[:512].reshape(16, -1).sum(1) + 1e-8)


class Traced(pb.Method):
    """The nearest class mean, blurred by seeded noise."""

    name = "traced"

    def extractors(self):
        return [Spectrum()]

    def fit(self, train):
        step("fit")
        features = train.features(Spectrum())
        means = np.stack([features[train.labels == k].mean(0) for k in range(len(train.task.classes))])
        return pb.Model(means + np.random.default_rng(train.seed).normal(size=means.shape))

    def predict(self, state, clips):
        return -np.linalg.norm(clips.features(Spectrum())[:, None] - state, axis=2)
