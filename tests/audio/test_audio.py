import os
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

import parabench as pb
from parabench.audio import decoding, tracks
from parabench.corpus.audio_facts import sound_facts, source_of
from toys import write_tone

FORMATS = {
    "u8.wav": {"subtype": "PCM_U8"},
    "24.wav": {"subtype": "PCM_24"},
    "32.wav": {"subtype": "PCM_32"},
    "float.wav": {"subtype": "FLOAT"},
    "upper.WAV": {},
    "a.flac": {},
    "a.mp3": {},
    "a.ogg": {},
    "a.opus": {"format": "OGG", "subtype": "OPUS"},
    "a.sph": {"format": "NIST"},
    "a.aiff": {},
    "a.au": {},
    "a.w64": {},
    "a.rf64": {},
    "misnamed.raw": {"format": "WAV"},
}


def chord(rate, seconds=1):
    time = np.arange(rate * seconds) / rate
    return 0.3 * np.sin(2 * np.pi * 220 * time) + 0.2 * np.sin(2 * np.pi * 1330 * time)


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_sound(tmp_path, name):
    soundfile.write(tmp_path / name, chord(48_000), 48_000, **FORMATS[name])
    error = pb.read_waveform(tmp_path / name) - chord(16_000)
    assert error[400:-400].std() < (0.02 if name in ("a.mp3", "a.ogg", "a.opus", "u8.wav") else 1e-4)
    assert decoding.inspect(tmp_path / name).seconds == 1


@pytest.mark.parametrize("rate", [8000, 16_000, 22_050, 44_100, 48_000])
def test_channels_are_averaged_and_rates_converted(tmp_path, rate):
    soundfile.write(tmp_path / "a.wav", np.column_stack([1.5 * chord(rate), 0.5 * chord(rate)]), rate)
    waveform = pb.read_waveform(tmp_path / "a.wav")
    assert waveform.dtype == np.float32
    np.testing.assert_allclose(waveform[400:-400], chord(16_000)[400:-400], atol=2e-4)


@given(st.sampled_from([8000, 11_025, 44_100, 96_000]), st.integers(1, 30_000), st.integers(500, 9000))
def test_streaming_equals_resampling_at_once(tmp_path_factory, rate, length, block):
    path = tmp_path_factory.mktemp("stream") / "a.wav"
    samples = np.random.default_rng(length).uniform(-1, 1, length).astype(np.float32)
    soundfile.write(path, samples, rate, subtype="FLOAT")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tracks, "_BLOCK", block)
        waveform = pb.read_waveform(path)
    whole = soxr.resample(samples, rate, 16_000)
    np.testing.assert_allclose(waveform, np.pad(whole, (0, max(0, 1600 - len(whole)))), atol=1e-5)


def test_content_ignores_the_container_but_not_a_sample(tmp_path):
    samples = (chord(16_000) * 30_000).astype(np.int16)
    for name in ("a.wav", "a.flac"):
        soundfile.write(tmp_path / name, samples, 16_000)
    samples[-1] += 1
    soundfile.write(tmp_path / "b.wav", samples, 16_000)
    wav, flac, other = (decoding.inspect(tmp_path / name).content for name in ("a.wav", "a.flac", "b.wav"))
    assert wav == flac != other


@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_file_is_refused(tmp_path, name):
    path = write_tone(tmp_path / name, 300, seconds=3, **FORMATS[name])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(pb.ParabenchError, match=r"truncated|damaged"):
        decoding.inspect(path)


def test_an_mp3_of_variable_rate_without_an_index_is_read_whole(tmp_path):
    path = write_tone(tmp_path / "a.mp3", 300, seconds=3, rate=48_000)
    encoded = path.read_bytes()
    path.write_bytes(encoded[encoded.index(b"\xff\xfb", 4) :])  # without the index in its first frame
    assert soundfile.info(path).duration < 2
    assert decoding.inspect(path).seconds == pytest.approx(3, abs=0.1)


def test_times_that_count_samples_are_shown_with_their_unit(tmp_path):
    with pytest.raises(pb.ParabenchError, match=r"lasts 0\.20 s.* start 800 and end 1600 \(read as seconds\)"):
        decoding.inspect(write_tone(tmp_path / "a.wav", 300), 800, 1600)


def test_one_message_names_every_bad_file(tmp_path):
    whole = write_tone(tmp_path / "good.wav", 300).read_bytes()
    files = {"empty.wav": b"", "header.wav": whole[:44], "cut.wav": whole[:999], "phone.m4a": b"\0\0\0 ftypM4A " * 9}
    files["pointer.wav"] = b"version https://git-lfs.github.com/spec/v1\n"
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    soundfile.write(tmp_path / "none.wav", np.zeros(0), 16_000)
    soundfile.write(tmp_path / "nan.wav", np.array([0, np.nan]), 16_000, subtype="FLOAT")
    (tmp_path / "folder.wav").mkdir()
    reasons = {
        "empty.wav": "0 bytes",
        "header.wav": "truncated",
        "cut.wav": "truncated",
        "phone.m4a": "damaged",
        "pointer.wav": "Git LFS",
        "none.wav": "no samples",
        "nan.wav": "NaN",
        "folder.wav": "not a file",
        "missing.wav": "no such file",
    }
    with pytest.raises(pb.ParabenchError, match="9 of 10 clips") as refusal:
        sound_facts([pb.Clip(name, tmp_path / name) for name in ["good.wav", *reasons]])
    for line, (name, reason) in zip(str(refusal.value).splitlines()[1:], reasons.items(), strict=True):
        assert str(tmp_path / name) in line
        assert reason in line


@pytest.mark.parametrize("subtype", ["PCM_16", "GSM610"])
def test_a_segment_is_that_part_of_its_file(tmp_path, subtype):
    path = write_tone(tmp_path / "a.wav", 300, seconds=2, subtype=subtype)
    np.testing.assert_array_equal(pb.read_waveform(path, 0.5, 1.25), pb.read_waveform(path)[8000:20_000])
    assert len(pb.read_waveform(path, 1, 2.01)) == 16_000


@pytest.mark.parametrize(("start", "end"), [(1, 0.5), (-1, 1), (0, np.nan), (0, np.inf), (0, 3), (2.5, None)])
def test_an_impossible_segment_is_refused(tmp_path, start, end):
    with pytest.raises(pb.ParabenchError, match=r"a\.wav: .*start"):
        pb.read_waveform(write_tone(tmp_path / "a.wav", 300, seconds=2), start, end)


def test_a_file_overwritten_during_a_run_is_not_heard_under_its_old_key(tmp_path):
    clip = pb.Clip("a", write_tone(tmp_path / "a.wav", 300))
    os.utime(clip.path, (1, 1))
    source = source_of(clip, sound_facts([clip])[0], normalise=True)
    assert np.abs(source.load()).max() == pytest.approx(1)
    write_tone(clip.path, 900)
    with pytest.raises(pb.ParabenchError, match="changed during the run"):
        source.load()


@pytest.mark.skipif(sys.platform != "linux", reason="needs sparse files and address-space limits")
def test_a_recording_past_the_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    size, path = 30 * 3600 * 32_000, write_tone(tmp_path / "30-hours.wav", 300)
    with path.open("r+b") as file:
        for place, value in ((4, size + 36), (40, size)):
            file.seek(place)
            file.write(struct.pack("<I", value))
        file.truncate(size + 44)
    program = (
        "import resource as r; r.setrlimit(r.RLIMIT_AS, (1 << 30,) * 2); r.setrlimit(r.RLIMIT_CPU, (5, 5));"
        f"import parabench; parabench.read_waveform({str(path)!r})"
    )
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment)
    assert "longer than the limit of 4 hours" in done.stderr
    assert len(pb.read_waveform(path, 100_000, 100_001)) == 16_000
