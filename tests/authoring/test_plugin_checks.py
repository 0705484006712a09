"""Every built-in passes the checks, and each check catches the fault that it is for."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import parabench as pb
import standins
from plugin_kit import EXTRACTOR, built_in, own_registry, small_options
from toys import Bands, Centroid, held_out, tone_clips, toy_task

REAL_CORPORA = {"emodb": "emodb", "ravdess": "ravdess", "speechocean": "speechocean762"}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    from tiny_models import save_tiny_model

    save_tiny_model("wav2vec2", folder := tmp_path_factory.mktemp("encoder"))
    return folder


@pytest.mark.parametrize(("kind", "name"), [(k, name) for k in ("method", "extractor") for name in built_in(k)])
def test_built_in_methods_and_extractors_pass(kind, name, encoder):
    assert len(pb.check_plugin(name, options=small_options(kind, name, encoder))) >= 6


@pytest.mark.parametrize("name", built_in("task"))
def test_built_in_tasks_pass(name, tmp_path, request):
    corpus, data = name.partition("-")[0], None
    if corpus in REAL_CORPORA:
        data = request.getfixturevalue("corpora") / REAL_CORPORA[corpus]
    elif corpus in standins.BUILDERS:
        data = standins.BUILDERS[corpus](tmp_path / "corpus", standins.blips())
    assert len(pb.check_plugin(name, data=data)) == 5


class Faulty(pb.Extractor):
    name = "faulty"


class NanOnSilence(Faulty):
    def extract(self, waveform):
        return np.array([waveform.std() or np.nan])


class NeedsASecond(Faulty):
    def extract(self, waveform):
        return waveform[[4000]]


class GivesFrames(Faulty):
    def extract(self, waveform):
        return waveform[::160]


class Dithers(Faulty):
    def extract(self, waveform):
        return np.array([1000 * waveform.std(), np.random.default_rng().random()])


class PadsItsBatch(Faulty):
    def extract_all(self, waveforms, parts, runtime):
        waveforms = list(waveforms)
        return ({"vector": np.array([np.abs(each).sum() / len(waveforms[0])])} for each in waveforms)


class MixesItsParts(Bands):
    def extract_parts(self, waveform, parts):
        return {part: values * len(parts) for part, values in super().extract_parts(waveform, parts).items()}


class BadDefault(Bands):
    bands: int = pb.option(8, "How many.", le=4)


class Unseeded(Centroid):
    def fit(self, train):
        return pb.Model(super().fit(train).state + np.random.default_rng().random())


class HidesItsExtractor(Centroid):
    def extractors(self):
        return []


class KeepsAnObject(Centroid):
    def fit(self, train):
        return pb.Model({"model": super().fit(train)})

    def predict(self, state, clips):
        return super().predict(state["model"].state, clips)


class CentresTheTestSet(Centroid):
    def predict(self, state, clips):
        outputs = super().predict(state, clips)
        return outputs - outputs.mean(0)


class Unfinished(pb.Method):
    name = "unfinished"


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        (NanOnSilence, "no NaN for a silent clip"),
        (NeedsASecond, r"a 10 ms clip: IndexError.*test_plugin_checks.py, line \d+"),
        (GivesFrames, "subclass FrameExtractor"),
        (Dithers, "changed in a second pass"),
        (PadsItsBatch, "failed 1 of .*\n.*changes with the batch"),
        (MixesItsParts, "when it is extracted alone"),
        (BadDefault, "its options are valid.*bands=8"),
        (Unseeded, "Draw all randomness from train.seed"),
        (HidesItsExtractor, "`extractors` must return toy-bands"),
        (KeepsAnObject, "A Model cannot be saved"),
        (CentresTheTestSet, "`uses_whole_test_set` must return True"),
        (Unfinished, "does not implement `fit`"),
    ],
)
def test_a_faulty_method_or_extractor_fails(plugin, message):
    with pytest.raises(pb.ParabenchError, match=message):
        pb.check_plugin(plugin)


@pytest.mark.parametrize("name", sorted(pb.METRICS))
def test_built_in_metrics_pass(name):
    assert len(pb.check_plugin(type(pb.METRICS[name]))) == 3


def test_a_metric_that_points_the_wrong_way_fails():
    class Error(pb.Metric):
        name = "error"

        def value(self, truth, outputs):
            return np.abs(truth - outputs).mean()

    with pytest.raises(pb.ParabenchError, match="Is `higher_is_better` right"):
        pb.check_plugin(Error)


def test_faulty_tasks_fail(tmp_path):
    clips, readings = tone_clips(tmp_path), itertools.count()

    class Overlapping(pb.Protocol):
        def test_sides(self, clips):
            return {name: np.array([clip.speaker in ("s0", name) for clip in clips]) for name in ("s1", "s2")}

    class Shifting(pb.Protocol):
        def test_sides(self, clips):
            speaker = f"s{next(readings)}"
            return {"test": np.array([clip.speaker == speaker for clip in clips])}

    faults = {
        "share no speaker(.|\n)*s0": toy_task(
            [*held_out(clips[1:], {"s5"}), *held_out(clips[:1], {"s0"})], pb.TrainTest()
        ),
        "its folds overlap": toy_task(clips, Overlapping()),
        "shuffle unseeded": toy_task(clips, Shifting()),
        "the column hint is": toy_task([replace(c, columns={"hint": c.label}) for c in clips], public_columns=["hint"]),
    }
    for message, task in faults.items():
        with pytest.raises(pb.ParabenchError, match=message):
            pb.check_plugin(task)


def test_a_file_is_checked_as_a_whole(cli):
    Path("two.py").write_text(f"{EXTRACTOR}\nclass Empty(pb.Extractor):\n    name = 'empty'\n")
    Path("broken.py").write_text("import no_such_library")
    with own_registry():
        two, broken = (cli("plugin", "check", file) for file in ("two.py", "broken.py"))
    assert two.exit_code == broken.exit_code == 1
    assert "two.py failed 1 of 8 checks:\n  empty: " in two.stderr
    assert "no_such_library" in broken.stderr
