import sys

import numpy as np
import opensmile
import pytest
import soundfile

import parabench as pb
from parabench_methods.features.smile import Compare, Egemaps
from toys import Centroid, tone_clips, toy_task

both = pytest.mark.parametrize("extractor", [Compare(), Egemaps()], ids=lambda extractor: extractor.name)


@pytest.mark.parametrize(
    ("extractor", "feature_set", "size"),
    [(Compare(), opensmile.FeatureSet.ComParE_2016, 6373), (Egemaps(), opensmile.FeatureSet.eGeMAPSv02, 88)],
)
def test_quiet_speech_equals_opensmile_on_a_full_scale_file(corpora, extractor, feature_set, size):
    samples, _ = soundfile.read(corpora / "emodb/wav/03a01Fa.wav", dtype="int16")
    samples = np.clip(samples.astype(int) * 2, -32767, 32767)
    soundfile.write("loud.wav", samples.astype(np.int16), 16_000)
    table = opensmile.Smile(feature_set).process_file("loud.wav")
    expected = table.to_numpy()[0]
    assert list(extractor.value_names("vector")) == list(table.columns)
    # With a peak of 32768 these normalise to the file's values, but for the positive peaks, which must not wrap.
    assert (samples == 32767).any()
    quiet = np.where(samples == 32767, 32768, samples).astype(np.float32) / 2**20
    assert expected.shape == (size,)
    np.testing.assert_array_equal(extractor.extract(quiet), expected)


@both
def test_threads_change_nothing(corpora, extractor):
    waveforms = [*map(pb.read_waveform, sorted((corpora / "emodb/wav").iterdir())[:12])]
    threaded = [*pb.thread_map(extractor.extract, waveforms, threads=6)]
    np.testing.assert_array_equal(threaded, [*map(extractor.extract, waveforms)])


@both
@pytest.mark.filterwarnings("error")
def test_short_and_silent_clips_are_finite_and_quiet(extractor, capfd):
    noise = np.random.default_rng(0).normal(size=1600)
    for waveform in (np.zeros(1600), np.zeros(32_000), np.ones(1600), np.eye(1, 1600)[0], noise):
        assert np.isfinite(extractor.extract(waveform.astype(np.float32))).all()
    assert capfd.readouterr() == ("", "")


@both
def test_without_the_extra_a_run_gives_the_install_command(extractor, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "opensmile", None)
    with pytest.raises(pb.ParabenchError, match=r"pip install '\.\[opensmile\]'"):
        pb.run(toy_task(tone_clips(tmp_path)), Centroid(extractor=extractor))


def test_a_clip_too_long_for_memory_is_refused():
    with pytest.raises(pb.ParabenchError, match="up to 80 minutes, and one has 81"):
        Compare().extract(np.zeros(81 * 60 * pb.SAMPLE_RATE, np.float32))
