from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import parabench as pb
from parabench.corpus.loading import load_dataset
from parabench.results.scoring import score_outputs, write_result
from toys import tone_clips, toy_task


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return tone_clips(tmp_path_factory.mktemp("audio"), speakers=12, takes=3)


@pytest.fixture
def dataset_of(clips):
    def load(chosen=None, repeats=1, folds=3, name="toy", **card):
        task = toy_task(chosen or clips, pb.SpeakerFolds(folds, repeats=repeats), **card)
        return replace(load_dataset(task, None), name=name)

    return load


@pytest.fixture
def made():
    """Writes the result of outputs whose right class has the margin `skill`. Each is newer than the last."""
    clock = count()

    def make(dataset, method="mine", skill=1.0, seed=0, noise=None, outputs=None, **fields):
        truth = dataset.labels[dataset.test_rows]
        if outputs is None:
            random = np.random.default_rng([seed if noise is None else noise, *method.encode()])
            outputs = skill * np.eye(2)[truth] + random.normal(size=(len(truth), 2))
        tick = next(clock)
        result = pb.Result(
            **score_outputs(dataset, outputs),
            **{"speaker_check": "passed" if dataset.speakers_checked else "unverifiable", **fields},
            run_id=f"{tick:012x}",
            method=method,
            provenance=pb.Provenance(command="parabench run", created=f"2027-01-01T00:{tick:02}:00Z", seed=seed),
        )
        return write_result(result, dataset, outputs, Path("results"))

    return make
