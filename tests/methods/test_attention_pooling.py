from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch

import parabench as pb
from network_runs import DEVICES, one_thread, tone_task  # noqa: F401
from parabench_methods.networks.attention import AttentivePooling, frame_statistics
from parabench_methods.networks.attention_pooling import AttentionPooling
from tiny_models import save_tiny_model
from toys import Bands, tone_clips, write_tone


def test_pooling_is_a_weighted_mean_and_deviation_that_ignores_padding():
    torch.manual_seed(0)
    pooling, frames = AttentivePooling(5, heads=2).eval(), torch.randn(1, 9, 5)
    found = pooling((frames, torch.arange(9)[None] < 6))[0].detach()
    real = frames[0, :6].numpy()
    weights = pooling.scores(frames[0, :6]).exp().detach().numpy()[:, [0, 0, 0, 1, 1]]
    mean = np.average(real, 0, weights)
    np.testing.assert_allclose(found, [*mean, *np.sqrt(np.average((real - mean) ** 2, 0, weights))], atol=1e-4)


def test_statistics_count_every_frame_alike():
    clips = [np.random.default_rng(length).normal(length, 2, (length, 3)).astype("f2") for length in (2, 30)]
    joined = np.concatenate(clips).astype(float)
    np.testing.assert_allclose(frame_statistics(pb.Frames(clips)), [joined.mean(0), joined.std(0)], rtol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
def test_it_finds_the_few_frames_that_hold_the_label(device, tmp_path):
    """Of twelve tones, only the one that comes with a whistle tells the class."""
    clips, random = tone_clips(tmp_path / "audio", takes=12), np.random.default_rng(0)
    for clip in clips:
        hertz = random.uniform(200, 4000, 12)
        beep = random.integers(12)
        hertz[beep] = {"low": 500, "high": 1500}[clip.label] + random.uniform(-300, 300)
        phases = 2 * np.pi * np.arange(256) / 16_000
        frames = 0.3 * np.sin(hertz[:, None] * phases) + random.normal(0, 0.01, (12, 256))
        frames[beep] += 0.3 * np.sin(7500 * phases)
        soundfile.write(clip.path, frames.ravel(), 16_000)
    method = AttentionPooling(extractor=Bands(), heads=1, epochs=20, lr=0.03)
    assert pb.run(tone_task(clips), method, device=device).score > 90
    assert pb.run(tone_task(clips), "aggregation-svm", extractor=Bands(), options={"aggregations": "mean"}).score < 80


def test_it_learns_values_and_extracts_no_pooled_features(tmp_path):
    clips = [replace(clip, label={"low": 300.0, "high": 1500.0}[clip.label]) for clip in tone_clips(tmp_path / "audio")]
    result = pb.run(tone_task(clips, classes=(), metric="rmse"), AttentionPooling(extractor=Bands(), epochs=25))
    assert result.score < 300  # The mean would be 600 off.
    assert {entry.kind for entry in pb.cache_entries() if entry.name == "toy-bands"} == {"frames"}


def test_a_saved_model_over_an_encoder_labels_each_clip_by_itself(tmp_path):
    save_tiny_model("whisper", tmp_path / "model")
    pb.train(tone_task(), "attention-pooling", options={"model": tmp_path / "model", "layer": 2}, out="tones.model")
    files = [write_tone(tmp_path / "new" / f"{hertz}.wav", hertz, seed=99) for hertz in (340, 1540)]
    files.append(write_tone(tmp_path / "long.wav", 800, seconds=2))
    model = pb.load_model("tones.model")
    together, alone = model.predict(files).outputs, model.predict(files[0]).outputs
    assert together[:2].argmax(1).tolist() == [0, 1]
    np.testing.assert_array_equal(together[0], alone[0])


def test_options_of_an_encoder_mean_nothing_to_another_extractor():
    method = AttentionPooling(extractor="spectrogram", layer=7, model="other")
    assert method.effective_options() == {"extractor": "spectrogram"}
    assert (method.seen_corpora(), "spectrogram" in method.describe()) == ((), True)
    assert "layer 7 of openai/whisper-small" in AttentionPooling(layer=7).describe()
