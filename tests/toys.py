"""A tiny task, extractor and method, for testing the harness without models."""

import csv
import tempfile
from dataclasses import replace
from typing import Any

import numpy as np
import soundfile

import parabench as pb


def write_tone(path, hertz, seed=0, seconds=0.2, rate=16_000, **format):
    time = np.arange(round(seconds * rate)) / rate
    noise = np.random.default_rng(seed).normal(0, 0.02, len(time))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.3 * np.sin(2 * np.pi * hertz * time) + noise, rate, **format)
    return path


def tone_clips(folder, speakers=6, takes=2):
    """Each speaker hums `low` and `high` tones."""
    clips = []
    for speaker in range(speakers):
        for label, hertz in (("low", 300), ("high", 1500)):
            for take in range(takes):
                name = f"s{speaker}_{label}_{take}.wav"
                path = write_tone(folder / name, hertz + 20 * speaker, seed=len(clips))
                clips.append(pb.Clip(name, path, label, f"s{speaker}"))
    return clips


def held_out(clips, test_speakers):
    return [replace(clip, split="test" if clip.speaker in test_speakers else "train") for clip in clips]


def toy_task(clips, protocol=None, **card):
    """A task over these clips. `card` overrides fields of its TaskCard."""
    card_fields = {"title": "Toy", "classes": ("low", "high"), "restricted": False, **card}

    class Toy(pb.Task):
        name = "toy"
        card = pb.TaskCard(**card_fields)

        def locate(self, data):
            return clips[0].path.parent

        def read(self, root):
            return pb.Corpus(clips, protocol or pb.SpeakerFolds(3, repeats=1))

    return Toy()


class Bands(pb.FrameExtractor):
    """Log energy in a few bands."""

    name = "toy-bands"
    bands: int = 8

    def extract(self, waveform):
        frames = waveform[: len(waveform) // 256 * 256].reshape(-1, 256)
        power = np.abs(np.fft.rfft(frames)[:, :128]) ** 2
        return np.log(power.reshape(len(frames), self.bands, -1).sum(-1) + 1e-8)


class Centroid(pb.Method):
    """The nearest class mean, or least squares."""

    name = "toy-centroid"
    extractor: Any = Bands()

    def extractors(self):
        return [self.extractor]

    def fit(self, train):
        features = train.features(self.extractor)
        if train.task.classes:
            return pb.Model(np.stack([features[train.labels == k].mean(0) for k in range(len(train.task.classes))]))
        return pb.Model(np.linalg.lstsq(np.column_stack([features, np.ones(len(train))]), train.labels)[0])

    def predict(self, state, clips):
        features = clips.features(self.extractor)
        if clips.task.classes:
            return -np.linalg.norm(features[:, None] - state, axis=2)
        return features @ state[:-1] + state[-1]


def run_toy(clips, method=None, protocol=None, card=None, **settings):
    """Each call writes to a new folder, so that no earlier result is returned."""
    settings.setdefault("out", tempfile.mkdtemp(dir="."))
    return pb.run(toy_task(clips, protocol, **(card or {})), method or Centroid(), **settings)


def outputs_of(result):
    """The rest of each row of predictions.csv, by file."""
    with (result.path.parent / "predictions.csv").open(encoding="utf-8", newline="") as file:
        return {name: rest for name, *rest in list(csv.reader(file))[1:]}
