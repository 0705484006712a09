"""What the harness finds out about a method by trying it."""

import copy
import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import parabench as pb
from plugin_kit import own_registry
from toys import Bands, Centroid, held_out, outputs_of, run_toy, tone_clips, toy_task, write_tone

FINE_BANDS = Bands(bands=32, aggregations="mean")


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Each clip gives its speaker away, and the labels are drawn per speaker, so the truth is 50."""
    folder, labels = tmp_path_factory.mktemp("voices"), np.random.default_rng(1).permutation(["low", "high"] * 15)
    paths = {
        (s, take): write_tone(folder / f"{s}_{take}.wav", 250 * (s + 1), 2 * s + take)
        for s in range(30)
        for take in (0, 1)
    }
    return [pb.Clip(path.name, path, str(labels[s]), f"s{s}") for (s, _), path in paths.items()]


def linear_method(find_weights):
    """A least-squares classifier that goes on from the weights that it is given, and saves a copy of them."""

    class Linear(pb.Method):
        name = "linear"

        def extractors(self):
            return [FINE_BANDS]

        def fit(self, train):
            weights, features = np.asarray(find_weights(self)), train.features(FINE_BANDS)
            weights += np.linalg.lstsq(features, np.eye(2)[train.labels] - features @ weights, rcond=0.01)[0]
            return pb.Model(weights.copy())

        def predict(self, state, clips):
            return clips.features(FINE_BANDS) @ state

    return Linear


@functools.cache
def load_once(key):
    return np.zeros((32, 2))


SHARED = {"weights": np.zeros((32, 2))}


@pytest.mark.parametrize(
    ("find_weights", "named"),
    [
        (lambda method: load_once("trained in place"), "`load_once`"),
        (lambda method: SHARED["weights"], "`SHARED`"),
        (lambda method: type(method).weights, "`weights`"),
    ],
)
def test_a_network_that_is_trained_in_place_is_refused_with_the_cause(clips, find_weights, named):
    method = linear_method(find_weights)
    method.weights = np.zeros((32, 2))
    for _ in range(2):
        with pytest.raises(pb.ParabenchError, match=f"fit keeps what it learnt in {named}, .*fresh object"):
            run_toy(clips, method())


def test_a_torch_network_that_is_trained_in_place_is_refused(clips):
    import torch

    load = functools.cache(lambda: torch.nn.Linear(2, 32))
    with pytest.raises(pb.ParabenchError, match="keeps what it learnt in `load`"):
        run_toy(clips, linear_method(lambda method: load().weight.detach())())


def test_a_network_in_another_file_of_the_users_is_found_too(clips, monkeypatch):
    Path("my_nets.py").write_text("import numpy\nNETWORK = numpy.zeros((32, 2))")
    monkeypatch.syspath_prepend(Path.cwd())

    def find_weights(method):
        from my_nets import NETWORK

        return NETWORK

    with pytest.raises(pb.ParabenchError, match="keeps what it learnt in `NETWORK`"):
        run_toy(clips, linear_method(find_weights)())


def test_an_unseeded_method_that_keeps_a_log_runs_and_leaves_the_users_generator_alone(clips):
    losses = []

    class Logging(Centroid):
        def fit(self, train):
            losses.append(float(len(losses)))
            return pb.Model(super().fit(train).state + np.random.normal(size=16))

    np.random.seed(5)
    assert outputs_of(run_toy(clips, Logging())) == outputs_of(run_toy(clips, Logging()))
    assert np.random.random() == np.random.RandomState(5).random()


def test_seeds_from_before_an_edit_are_not_averaged_with_those_after(clips):
    for seed, offset in ((1, 0), (2, 0), (0, 1)):
        Path("mine.py").write_text(
            f"import toys\nclass Mine(toys.Centroid):\n    name = 'mine'\n    def edit(self): return {offset}"
        )
        with own_registry():
            pb.load_plugin("mine.py")
            result = run_toy(clips, "mine", seed=seed, out="results")
        stamped = result.provenance.model_copy(update={"created": f"203{offset}-01-01T00:00:00Z"})
        pb.save_result(result.model_copy(update={"provenance": stamped}), result.path)
    [entry] = pb.entries(pb.load_results("results"))
    assert (entry.seeds, len(entry.superseded)) == (1, 2)


def test_a_network_that_is_loaded_once_and_then_copied_or_reset_runs(clips):
    def reset(method):
        load_once("reset")[:] = 0
        return load_once("reset")

    copied = run_toy(clips, linear_method(lambda method: copy.deepcopy(load_once("copied")))())
    assert run_toy(clips, linear_method(reset)()).score == copied.score < 70


def test_plugin_check_blames_the_shared_network_and_not_the_seed():
    class Growing(Centroid):
        def fit(self, train):
            load_once("checked")[0, 0] += 1
            return pb.Model(super().fit(train).state + load_once("checked")[0, 0])

    with pytest.raises(pb.ParabenchError, match="keeps what it learnt in `load_once`") as raised:
        pb.check_plugin(Growing)
    assert "Draw all randomness" not in str(raised.value)


class Standardising(Centroid):
    def fit(self, train):
        features = self.standardised(train)
        return pb.Model(np.stack([features[train.labels == k].mean(0) for k in range(2)]))

    def predict(self, state, clips):
        return -np.linalg.norm(self.standardised(clips)[:, None] - state, axis=2)

    def standardised(self, clips):
        features = clips.features(self.extractor)
        return (features - features.mean(0)) / (features.std(0) + 1e-6)


class Deciding(Standardising):
    def predict(self, state, clips):
        return np.eye(2)[super().predict(state, clips).argmax(1)]


class Dithering(Centroid):
    def predict(self, state, clips):
        return super().predict(state, clips) + np.random.default_rng(next(DRAWS)).normal(0, 0.1, (len(clips), 2))


class NoisyByPlace(Centroid):
    def predict(self, state, clips):
        return super().predict(state, clips) + np.random.default_rng(0).normal(size=(len(clips), 2))


class NeedsMany(Centroid):
    def predict(self, state, clips):
        if len(clips) < 10:
            raise ValueError("One prompt has no clip.")
        return super().predict(state, clips)


DRAWS = iter(range(100))


@pytest.mark.parametrize(
    ("method", "track"),
    [
        (Standardising, "whole-test-set"),
        (Deciding, "whole-test-set"),
        (Centroid, "clip-by-clip"),
        (Dithering, "clip-by-clip"),
        (NoisyByPlace, "clip-by-clip"),
        (NeedsMany, "clip-by-clip"),
    ],
)
def test_the_track_follows_from_what_predict_does(tmp_path, method, track):
    result = run_toy(held_out(tone_clips(tmp_path, takes=4), {"s4", "s5"}), method(), pb.TrainTest())
    assert result.track == track
    assert any("other company" in note.text for note in result.notes) == (track == "whole-test-set")


def test_centring_the_test_clips_shows_in_values_far_from_zero(clips):
    import torch  # noqa: F401 - With torch loaded, bf16 gets the coarser tolerance.

    class Age(Centroid):
        def predict(self, state, clips):
            values = super().predict(state, clips)
            return 60 + values - values.mean()

    aged = [replace(clip, label=55 + int(clip.speaker[1:]) / 3) for clip in clips]
    assert run_toy(aged, Age(), card={"classes": (), "metric": "rmse"}, precision="bf16").track == "whole-test-set"


@pytest.mark.parametrize(
    ("seen", "overlap"), [(None, False), ((), False), (("LibriSpeech", "Emo-DB"), True), (("Emo",), False)]
)
def test_a_corpus_that_the_model_has_seen_is_flagged(clips, seen, overlap):
    class Pretrained(Centroid):
        def seen_corpora(self):
            return seen

    result = run_toy(clips, Pretrained(), card={"title": "EmoDB, four emotions"})
    assert (result.seen_corpora, result.seen_task) == (seen, overlap)


@pytest.mark.parametrize(
    ("method", "options", "variant"),
    [
        ("spectrogram-svm", {"hop": 20, "input": "mfcc", "C": "none"}, {"input": "mfcc"}),
        ("transformer-svm", {"extractor": "spectrogram", "layer": 7}, {"extractor": "spectrogram"}),
        ("resnet34", {"preset": "demo", "size": 32}, {"preset": "demo"}),
        ("resnet34", {"preset": "demo", "size": 224}, {"preset": "demo", "size": 224}),
    ],
)
def test_only_options_that_make_a_difference_name_an_entry(method, options, variant):
    assert pb.registry().method(method)(**options).effective_options() == variant


def test_an_option_at_its_default_counts_where_the_task_recommends_another():
    method = pb.registry().method("spectrogram-svm")
    assert method(hop=20, trim=False).effective_options({"hop": 10, "trim": False}) == {"hop": 20}


def test_training_is_not_refused_over_test_folds_that_it_does_not_use(clips):
    few = [replace(clip, label=("low", "high")[row // 2 % 2]) for row, clip in enumerate(clips[:8])]
    task = toy_task(few, pb.SpeakerFolds(5))
    with pytest.raises(pb.ParabenchError, match="needs at least 5 speakers"):
        pb.run(task, "chance")
    assert pb.train(task, "chance", out="model").info.n_clips == 8
