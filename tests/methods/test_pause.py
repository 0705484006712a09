import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import parabench as pb
from parabench_methods.features import voice_activity
from parabench_methods.features.pause import Pause
from parabench_methods.features.steady_voice import steady_voice
from parabench_methods.features.waveforms import peak_normalise
from spliced_speech import rates, spliced
from toys import Centroid, tone_clips, toy_task


def probabilities(waveform, **options):
    return next(Pause(**options).probabilities([waveform], pb.Runtime()))


def vectors(*waveforms):
    return [parts["vector"] for parts in Pause().extract_all(waveforms, ["vector"], pb.Runtime())]


def buzz(hertz, roll_off=1):
    phase = 2 * np.pi * np.cumsum(hertz) / 16_000
    return (sum(np.sin(harmonic * phase) / harmonic**roll_off for harmonic in range(1, 40)) / 2).astype(np.float32)


def noise(samples):
    return np.random.default_rng(0).normal(0, 0.1, samples).astype(np.float32)


def save_classifier(folder, kind=transformers.Wav2Vec2ForAudioFrameClassification, **settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    convolutions = {"conv_dim": (8, 8), "conv_kernel": (32, 16), "conv_stride": (32, 16)}
    model = kind(transformers.Wav2Vec2Config(**sizes, **convolutions, initializer_range=0.5, **settings)).eval()
    model.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return model


@pytest.mark.parametrize(("corpus", "most_false_filled"), [("speechocean762", 12), ("emodb", 3)])
def test_it_finds_spliced_silences_and_vowels_of_held_out_speakers(corpora, corpus, most_false_filled):
    measured = rates(spliced(corpora, corpus, every=3))
    assert measured["Silences found"] > 90
    assert measured["Vowels found"] > 75
    assert measured["Frames of loud speech marked silent"] < 7
    assert measured["Frames of loud speech marked filled"] < most_false_filled
    assert measured["Frames of silence marked filled"] < 3


def test_only_an_audible_steady_voice_is_a_filled_pause():
    time, steady = np.arange(32_000) / 16_000, np.full(32_000, 120)
    assert steady_voice(buzz(steady))[1:-1].min() > 0.9
    wavering_pitch = buzz(150 + 30 * np.sin(2 * np.pi * 3 * time))
    wavering_timbre = buzz(steady, 1.5 + 0.5 * np.sin(2 * np.pi * 4 * time))
    for other in (wavering_pitch, wavering_timbre, noise(32_000), buzz(steady) / 300):
        assert steady_voice(other).max() < 0.5


def test_the_vector_counts_frames_whatever_the_volume_and_the_clip_before():
    waveform = np.concatenate([buzz(np.full(16_000, 120)), np.zeros(48_000, np.float32)])
    first, _, again = vectors(waveform, noise(9000), waveform / 64)
    np.testing.assert_array_equal(first, again)
    counted = [np.mean(row > step / 50) for row in probabilities(waveform) for step in range(51)]
    np.testing.assert_allclose(first, counted, atol=1e-6)
    named = dict(zip(Pause().value_names("vector"), first, strict=True))
    np.testing.assert_allclose(
        [named["silent_pause_above_0.50"], named["filled_pause_above_0.50"]], [0.75, 0.25], atol=0.03
    )


def test_short_silence_is_all_silent_pause():
    for vector in vectors(*(np.zeros(samples, np.float32) for samples in (1600, 3073, 3583, 3584, 3585, 3840))):
        assert vector[[25, 51 + 25]].tolist() == [1, 0]


def test_the_detector_gives_the_probabilities_of_sileros_own_model():
    """The values are from silero-vad 6.3's TorchScript model, under torch 2.13."""
    expected = [0.67101, 0.76935, 0.79422, 0.64956, 0.24802, 0.2237, 0.16989, 0.06366]
    expected += [0.10257, 0.0516, 0.0282, 0.02799, 0.02115, 0.01095, 0.0068, 0.01512]
    waveform = peak_normalise(pb.read_waveform(Path(__file__).parents[1] / "fixtures/v1/audio/hum-115.flac"))
    np.testing.assert_allclose(voice_activity.speech_probabilities(waveform), expected, atol=1e-4)


def test_the_detector_keeps_its_state_from_block_to_block(monkeypatch):
    waveform = np.concatenate([noise(4000), buzz(np.full(8000, 120))])
    whole = voice_activity.speech_probabilities(waveform)
    monkeypatch.setattr(voice_activity, "_BLOCK_FRAMES", 5)
    np.testing.assert_allclose(voice_activity.speech_probabilities(waveform), whole, atol=1e-5)


def test_it_needs_no_torch_and_prints_nothing():
    code = (
        "import sys, numpy, parabench; from parabench_methods.features.pause import Pause\n"
        "next(Pause().probabilities([numpy.zeros(1600, 'f')], parabench.Runtime())); print('torch' in sys.modules)"
    )
    finished = subprocess.run([sys.executable, "-W", "always", "-c", code], capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("False\n", "")


@pytest.mark.parametrize(
    ("settings", "label", "probability"),
    [
        ({}, 1, lambda logits: logits.softmax(1)[:, 1]),
        ({"id2label": {0: "word", 1: "breath", 2: "um"}}, "um", lambda logits: logits.softmax(1)[:, 2]),
        ({"num_labels": 1}, 0, lambda logits: logits.sigmoid()[:, 0]),
    ],
)
def test_a_classifier_equals_transformers_in_each_window(tmp_path, settings, label, probability):
    model, waveform = save_classifier(tmp_path / "model", **settings), noise(1000 * 512)
    windows = torch.from_numpy(waveform).view(2, -1)
    with torch.inference_mode():
        logits = model((windows - windows.mean(1, keepdim=True)) / windows.std(1, keepdim=True)).logits
    filled = probabilities(waveform, classifier=tmp_path / "model", label=label)[1]
    assert filled.std() > 0.01
    np.testing.assert_allclose(filled, probability(logits.flatten(0, 1)), atol=1e-3)


def test_a_run_records_the_classifiers_revision(tmp_path):
    save_classifier(tmp_path / "model")
    extractor = Pause(classifier=tmp_path / "model")
    result = pb.run(toy_task(tone_clips(tmp_path / "audio")), Centroid(extractor=extractor))
    assert pb.Runtime().checkpoint(extractor.classifier).revision in result.model_dump_json()


def test_bad_classifiers_are_refused(tmp_path):
    save_classifier(tmp_path / "headless", transformers.Wav2Vec2Model)
    with pytest.raises(pb.ParabenchError, match=r"(?s)lacks these tensors.*classifier\.weight"):
        probabilities(noise(1600), classifier=tmp_path / "headless")
    with pytest.raises(pb.ParabenchError, match=r"Unknown label .* 'um'.*LABEL_1"):
        Pause(classifier=tmp_path / "headless", label="um").parts(pb.Runtime())
    transformers.BertConfig().save_pretrained(tmp_path / "text")
    with pytest.raises(pb.ParabenchError, match=r"has no model.safetensors"):
        probabilities(noise(1600), classifier=tmp_path / "text")
