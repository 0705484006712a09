import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile

import parabench as pb
from parabench.run.reopen import reopen
from parabench_methods.aggregation_svm import AggregationSvm
from parabench_methods.feature_fusion import FeatureFusion
from parabench_methods.features.transformer import Transformer
from parabench_methods.spectrogram_svm import SpectrogramSvm
from tiny_models import save_tiny_model
from toys import Bands, held_out, toy_task, write_tone

SETTINGS = [
    ("aggregation-svm", {}),
    ("aggregation-svm", {"select": "all", "layer": "last", "balance": "downsample", "aggregations": "mean,p75"}),
    ("aggregation-svm", {"select": "concatenate", "aggregations": "mean,std"}),
    ("aggregation-svm", {"frame_weights": True, "augment": "noise,pitch,mask", "aggregations": "mean"}),
    ("transformer-svm", {"layer": "best"}),
    ("feature-fusion", {"sets": "conv,hidden,spectrogram:input=mfcc"}),
    ("layer-fusion", {}),
    ("layer-fusion", {"robust": True, "layers": "all"}),
    ("layer-fusion", {"extractor": Bands}),
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    save_tiny_model("xlsr", folder)
    return str(folder)


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """All speakers hum the same two tones, which even a random encoder tells apart."""
    folder, clips = tmp_path_factory.mktemp("tones"), []
    for number in range(48):
        speaker, high, take = number % 8, number // 8 % 2, number // 16
        path = write_tone(folder / f"{speaker}_{high}_{take}.wav", (300, 1500)[high], number)
        clips.append(pb.Clip(path.name, path, ("low", "high")[high], f"s{speaker}"))
    return held_out(clips, {"s2", "s5"})


def run(clips, method, options, **card):
    return pb.run(toy_task(clips, pb.TrainTest(), **card), method, options=options, precision="fp32", device="cpu")


def predictions(result):
    return pd.read_csv(result.path.with_name("predictions.csv"), index_col="file").drop(columns="prediction")


@pytest.mark.parametrize(("method", "options"), SETTINGS)
def test_classes_and_values_are_learned(method, options, model, clips):
    assert run(clips, method, {"model": model, **options}).score > 90
    valued = [replace(clip, label=30.0 + 10 * (clip.label == "high")) for clip in clips]
    assert run(valued, method, {"model": model, **options}, classes=(), metric="rmse").score < 2.5


@pytest.mark.parametrize("method", ["aggregation-svm", "layer-fusion", "transformer-svm"])
def test_a_clips_scores_depend_on_no_other_test_clip(method, model, clips):
    whole = predictions(run(clips, method, {"model": model}))
    part = predictions(run([clip for clip in clips if clip.speaker != "s5"], method, {"model": model}))
    np.testing.assert_allclose(part, whole.loc[part.index], atol=1e-6)


class LogPitch(pb.Extractor):
    name = "toy-pitch"
    hop: int = 160

    def extract(self, waveform):
        return np.log([np.abs(np.fft.rfft(waveform)).argmax()])


@pytest.mark.parametrize("clustering", ["learned", "glr"])
@pytest.mark.parametrize("method", ["aggregation-svm", "layer-fusion"])
def test_found_speakers_recover_a_label_that_is_relative_to_the_speaker(method, clustering, tmp_path):
    clips = []
    for number in range(96):
        speaker, high = number % 8, number // 8 % 2
        path = write_tone(tmp_path / f"{number}.wav", 300 * 1.5**speaker * (1 + 0.1 * high), number, seconds=0.5)
        clips.append(pb.Clip(path.name, path, ("low", "high")[high], f"s{speaker}"))
    clips = held_out(clips, {"s1", "s6"})
    plain = run(clips, method, {"extractor": LogPitch})
    relative = run(clips, method, {"extractor": LogPitch, "normalise": "speaker", "clustering": clustering})
    assert (plain.track, relative.track) == ("clip-by-clip", "whole-test-set")
    assert plain.score <= 75
    assert relative.score == 100


def test_removing_speakers_is_refused_where_the_label_is_theirs(model, clips):
    one_tone_each = [clip for clip in clips if (clip.label == "high") == (int(clip.speaker[1]) % 2 == 1)]
    with pytest.raises(pb.ParabenchError, match="would remove the label"):
        run(one_tone_each, "layer-fusion", {"model": model, "normalise": "speaker"})


def test_the_result_keeps_each_aggregations_score_and_the_path(model, clips):
    [fold] = run(clips, "aggregation-svm", {"model": model}).folds
    alone, path = fold.figures
    assert alone.x == pb.AGGREGATIONS
    assert sorted(path.x) == sorted(pb.AGGREGATIONS)
    assert path.series["tuning score"][0] == max(alone.series["tuning score"])
    assert "+".join(path.x).startswith(fold.choices["aggregations"])


def test_layer_fusion_is_unsure_of_audio_unlike_its_training_set(clips, tmp_path):
    options = {"extractor": "spectrogram:input=mel"}
    model = pb.train(toy_task(clips, pb.TrainTest()), "layer-fusion", options=options, out="model.npz")
    alike = write_tone(tmp_path / "alike.wav", 300, 100)
    unlike = tmp_path / "unlike.wav"
    soundfile.write(unlike, np.random.default_rng(0).uniform(-0.9, 0.9, pb.SAMPLE_RATE), pb.SAMPLE_RATE)
    for_alike, for_unlike = model.predict([alike, unlike]).outputs.max(1)
    assert 0.8 < for_alike < 0.995
    assert for_unlike < 0.55


@pytest.fixture
def passes(monkeypatch):
    """For each pass of an encoder: whether it was over degraded copies, and how many clips it took."""
    found, extract_all = [], Transformer.extract_all

    def counted(self, waveforms, parts, runtime):
        waveforms = list(waveforms)
        found.append((self.augment == "degrade", len(waveforms)))
        return extract_all(self, waveforms, parts, runtime)

    monkeypatch.setattr(Transformer, "extract_all", counted)
    return found


def test_layer_fusion_copies_some_clips_to_train_and_predicts_in_one_pass(model, clips, passes):
    trained = pb.train(toy_task(clips, pb.TrainTest()), "layer-fusion", options={"model": model}, out="model.npz")
    [(_, originals), (degraded, copies)] = passes
    assert degraded
    assert originals / 6 < copies < originals / 2
    passes.clear()
    trained.predict([write_tone(clips[0].path.with_name(f"new{seed}.wav"), 300, seed) for seed in (100, 101)])
    assert passes == [(False, 2)]


def test_a_run_that_was_stored_without_an_option_is_set_up_as_it_ran(model, clips, tmp_path):
    table = tmp_path / "tones.csv"
    table.write_text("file,speaker,tone\n" + "".join(f"{c.path},{c.speaker},{c.label}\n" for c in clips))
    path = pb.run(pb.TableTask(table=table, target="tone", repeats=1), "layer-fusion", options={"model": model}).path
    stored = json.loads(path.read_text())
    stored["provenance"]["options"] = {"model": model, "robust": False}
    path.write_text(json.dumps(stored))
    method = reopen(path).method
    assert (method.layers, method.padded, method.robust) == ("all", False, False)


def test_the_encoder_can_hear_a_long_recording_whole():
    windows = [FeatureFusion(sets="hidden", **given).extractors()[0].window for given in ({}, {"window": 600})]
    assert windows == [30, 600]


def test_an_outside_extractor_keeps_its_own_defaults():
    assert SpectrogramSvm(extractor=LogPitch).extractors()[0].hop == 160
    assert SpectrogramSvm(extractor=LogPitch, hop=10).extractors()[0].hop == 10
    assert AggregationSvm(extractor="spectrogram:input=mfcc").extractors()[0].input == "mfcc"
    assert [each.bands for each in FeatureFusion(sets=[Bands(bands=4), Bands()]).extractors()] == [4, 8]


def test_a_picture_that_no_dev_clip_describes_shares_the_one_model(clips):
    sides = [replace(clip, split="dev") if clip.speaker in ("s0", "s1") else clip for clip in clips]
    pictured = [replace(c, columns={"picture": "cat" if c.split == "dev" else c.name[-5]}) for c in sides]
    pictured = [replace(c, columns={"picture": "cat"}) if c.columns["picture"] == "0" else c for c in pictured]
    card = {"prompt_column": "picture", "public_columns": ("picture",)}
    assert run(pictured, "feature-fusion", {"sets": [Bands()]}, **card).score == 100


def test_chunks_are_extracted_in_place_of_whole_recordings(tmp_path):
    lengths = []

    class Noted(Bands):
        def extract(self, waveform):
            lengths.append(len(waveform) / pb.SAMPLE_RATE)
            return super().extract(waveform)

    clips = []
    for number in range(8):
        path = write_tone(tmp_path / f"{number}.wav", (300, 1500)[number % 2], number, seconds=58)
        clips.append(pb.Clip(path.name, path, ("low", "high")[number % 2], f"s{number // 2}"))
    assert run(held_out(clips, {"s0"}), "feature-fusion", {"sets": [Noted()], "chunks": True}).score == 100
    assert sorted(lengths) == [28] * 8 + [30] * 16


@pytest.mark.parametrize(("metric", "expected"), [("uar", 50), ("accuracy", 75)])
def test_chance_scores_at_chance(metric, expected, clips):
    kept = [clip for clip in clips if clip.label == "high" or clip.name.endswith("0.wav")]
    assert run(kept, "chance", {}, metric=metric).score == expected


def test_the_papers_recipe_works_on_real_speech(corpora):
    speakers = {"03": "test", "08": "test", "09": "train", "10": "train", "11": "train", "13": "train"}
    paths = [path for path in sorted((corpora / "emodb" / "wav").glob("??a0[12]*")) if path.name[:2] in speakers]
    clips = [
        pb.Clip(path.name, path, "high" if path.name[5] in "WF" else "low", path.name[:2], speakers[path.name[:2]])
        for path in paths
    ]
    assert run(clips, "aggregation-svm", {"model": "facebook/wav2vec2-base-960h"}).score > 85
