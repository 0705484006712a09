"""How often an audit flags anything when the labels mean nothing: python tests/audit_simulation.py [AUDITS]

The audio is left out. Each speaker gets measures of their own, and each clip varies around them.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

import parabench as pb
from parabench.analysis.audit.shortcuts import column_cells, score_shortcuts
from parabench.audio.decoding import Source
from parabench.audio.measures import MEASURES
from parabench.corpus.dataset import Dataset


class Design(NamedTuple):
    speakers: int
    clips_each: int
    classes: int
    """0 for regression."""
    label_per_speaker: bool


DESIGNS = {
    "64 speakers, 2 clips, one of 2 classes each": Design(64, 2, 2, True),
    "16 speakers, 10 clips, one of 2 classes each": Design(16, 10, 2, True),
    "10 speakers, 10 clips, one of 2 classes each": Design(10, 10, 2, True),
    "12 speakers, 30 clips, 4 classes within each": Design(12, 30, 4, False),
    "300 speakers, 1 clip, 2 classes": Design(300, 1, 2, True),
    "60 speakers, 3 clips, one value each": Design(60, 3, 0, True),
}


class UntunedFolds(pb.SpeakerFolds):
    """The shortcut method tunes nothing, and dealing the tuning splits would take longer than its fits."""

    def tuning(self, clips, fold):
        return ()


class MadeUpStore:
    runtime = None

    def __init__(self, measures, sources):
        self.measures, self.sources = measures, sources

    def read(self, extractor, part, rows):
        return self.measures[rows]


def flags_anything(design, seed, repeats=None):
    random = np.random.default_rng(seed)
    speaker = np.arange(design.speakers).repeat(design.clips_each)
    units = design.speakers if design.label_per_speaker else len(speaker)
    labels = random.permutation(units) % design.classes if design.classes else random.normal(size=units)
    labels = labels[speaker] if design.label_per_speaker else labels
    own = random.normal(size=(design.speakers, len(MEASURES)))
    measures = own[speaker] + random.normal(0, 0.7, (len(speaker), len(MEASURES)))
    sex, age, site, rate = random.integers([2, 60, 4, 2], size=(design.speakers, 4))[speaker].T

    clips, sources = [], []
    for row, label in enumerate(labels.tolist()):
        columns = {"sex": "FM"[sex[row]], "age": str(20 + age[row]), "site": "abcd"[site[row]], "take": str(row % 2)}
        clips.append(
            pb.Clip(str(row), Path(), str(label) if design.classes else label, str(speaker[row]), columns=columns)
        )
        sources.append(Source(Path(), None, None, 1, str(row), rate=(8000, 16000)[rate[row]]))
    classes = tuple(map(str, range(design.classes)))
    card = pb.TaskCard(title="Made up", classes=classes, metric="uar" if classes else "rmse")
    protocol = UntunedFolds(5, repeats=repeats)
    fields = {"task": None, "data": None, "name": "made-up", "facts": (), "notes": (), "gaps": ()}
    dataset = Dataset(
        **fields,
        card=card,
        metric=pb.metric_for(card),
        clips=clips,
        sources=sources,
        protocol=protocol,
        folds=protocol.folds(clips),
    )
    scores, _ = score_shortcuts(dataset, MadeUpStore(measures, sources), column_cells(clips))
    return any(score.flagged for score in scores)


if __name__ == "__main__":
    audits = int(sys.argv[1]) if sys.argv[1:] else 100
    for name, design in DESIGNS.items():
        alarms = sum(flags_anything(design, seed) for seed in range(audits))
        print(f"{name}: {alarms} of {audits}", flush=True)
