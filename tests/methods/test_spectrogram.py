import tracemalloc

import librosa
import numpy as np
import pytest

import parabench as pb
from parabench_methods.encoders.mel import htk_centres, slaney_filters
from parabench_methods.features.spectrogram import Spectrogram

INPUTS = ["spectrogram", "mel", "mfcc"]


def by_librosa(waveform, input, hop=20, window=25):
    stft = {"n_fft": 1024, "hop_length": round(hop * 16), "win_length": round(window * 16), "window": "hamming"}
    if input == "spectrogram":
        return librosa.power_to_db(np.abs(librosa.stft(waveform, **stft)) ** 2, top_db=None).T
    if input == "mfcc":
        waveform = librosa.effects.preemphasis(waveform, coef=0.97)
    mel = librosa.feature.melspectrogram(y=waveform, sr=16_000, n_mels=128, htk=True, **stft)
    mel = librosa.power_to_db(mel, top_db=None)
    if input == "mel":
        return mel.T
    cepstra = librosa.feature.mfcc(S=mel, n_mfcc=13)
    mode = "interp" if cepstra.shape[1] >= 9 else "nearest"
    return np.vstack([cepstra, *(librosa.feature.delta(cepstra, order=order, mode=mode) for order in (1, 2))]).T


def swelling_noise(samples):
    return (np.random.default_rng(0).normal(0, 0.1, samples) * (1.1 + np.sin(np.arange(samples) / 900))).astype("f")


@pytest.mark.parametrize("input", INPUTS)
@pytest.mark.parametrize(
    ("samples", "hop", "window"),
    [(24_001, 20, 25), (48_000, 5, 25), (1600, 20, 25), (2560, 20, 25), (1600, 1000, 64), (9000, 1, 20.06)],
)
def test_frames_equal_librosas(input, samples, hop, window):
    waveform = swelling_noise(samples)
    frames = Spectrogram(input=input, hop=hop, window=window, normalise=False).extract(waveform)
    assert frames.dtype == np.float32
    np.testing.assert_allclose(frames, by_librosa(waveform, input, hop, window), atol=0.02)


@pytest.mark.parametrize("input", INPUTS)
def test_normalised_speech_equals_librosas(corpora, input):
    waveform = pb.read_waveform(min((corpora / "emodb").rglob("03a01Fa.*")))
    difference = Spectrogram(input=input).extract(waveform / 8) - by_librosa(librosa.util.normalize(waveform), input)
    # Bins some 100 dB under a frame's peak are at the end of float32's precision.
    assert np.abs(difference).max() < 0.5
    assert np.abs(difference).mean() < 1e-3


@pytest.mark.parametrize("input", INPUTS)
@pytest.mark.parametrize("trim", [False, True])
def test_silence_is_finite(input, trim):
    parts = Spectrogram(input=input, trim=trim).extract_parts(np.zeros(1600, np.float32), pb.AGGREGATIONS)
    assert np.isfinite(list(parts.values())).all()


def test_trim_drops_the_silent_frames():
    sound, gap = swelling_noise(6400), np.zeros(6400, np.float32)
    trimmed = Spectrogram(trim=True).extract(np.concatenate([gap, sound, gap]))
    np.testing.assert_array_equal(trimmed, Spectrogram().extract(sound))


def test_a_long_recording_is_pooled_without_holding_its_frames():
    waveform, extractor = swelling_noise(60 * 16_000), Spectrogram(input="spectrogram", hop=5)
    frames = extractor.extract(waveform)
    tracemalloc.start()
    parts = extractor.extract_parts(waveform, ["mean", "std"])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < frames.nbytes / 2
    np.testing.assert_allclose(parts["mean"], frames.mean(0, dtype=float), atol=1e-4)
    np.testing.assert_allclose(parts["std"], frames.std(0, dtype=float), atol=1e-4)


@pytest.mark.parametrize("options", [{"window": 65}, {"hop": 0}, {"input": "chroma"}])
def test_bad_options_are_named(options):
    with pytest.raises(pb.ParabenchError, match=f"bad option {next(iter(options))}="):
        Spectrogram(**options)


@pytest.mark.parametrize(
    ("input", "loudest"), [("spectrogram", "bin_1000Hz_mean"), ("mel", "mel_986Hz_mean"), ("mfcc", "mfcc1_mean")]
)
def test_each_value_has_a_name_that_says_what_it_is(input, loudest):
    extractor, tone = Spectrogram(input=input), np.sin(2 * np.pi * np.arange(8000) / 16).astype(np.float32)
    names, means = extractor.value_names("mean"), extractor.extract(tone).mean(0)
    assert len(set(names)) == len(means)
    assert names[means.argmax()] == loudest


def test_the_bands_centres_and_whispers_filters_equal_librosas():
    np.testing.assert_allclose(htk_centres(128), librosa.mel_frequencies(130, fmax=8000, htk=True)[1:-1])
    np.testing.assert_allclose(slaney_filters(400, 80), librosa.filters.mel(sr=16_000, n_fft=400, n_mels=80), atol=1e-8)
