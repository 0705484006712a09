import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import soundfile
import soxr

import parabench as pb
from encoded_audio import encode
from parabench.authoring.sample_sounds import hum, write_hums
from parabench.corpus import copies
from parabench.corpus.audio_facts import sound_facts
from parabench.corpus.copies import copy_groups
from parabench.corpus.near_copies import near_copy_labels
from toys import tone_clips, write_tone


def groups(clips):
    return sorted((group.kind, group.rows) for group in copy_groups(clips, sound_facts(clips)))


def whole(paths):
    return [pb.Clip(str(path), Path(path)) for path in paths]


def wav(name, samples, rate=16_000):
    soundfile.write(f"{name}.wav", samples, rate)
    return f"{name}.wav"


def noise(seed, seconds=1):
    return np.random.default_rng(seed).normal(0, 0.1, round(16_000 * seconds))


TELEPHONE = scipy.signal.butter(4, [300, 3400], "band", fs=16_000, output="sos")
COPIES = {
    "half gain": lambda name, x: wav(name, x / 2),
    "inverted": lambda name, x: wav(name, -x),
    "trimmed": lambda name, x: wav(name, x[800:]),
    "trimmed at both ends": lambda name, x: wav(name, x[2001:-3000]),
    "padded": lambda name, x: wav(name, np.pad(x, (8003, 16_000))),
    "resampled": lambda name, x: wav(name, soxr.resample(x / 2, 16_000, 44_100), 44_100),
    "telephone": lambda name, x: wav(name, scipy.signal.sosfilt(TELEPHONE, x / 2)[::2], 8000),
    "noisy": lambda name, x: wav(name, x / 2 + noise(0, len(x) / 16_000) * x.std() / 10),
    "mp3": lambda name, x: encode(f"{name}.mp3", x, "mp3"),
    "aac": lambda name, x: encode(f"{name}.m4a", x, "aac", bit_rate=32_000),
    "opus": lambda name, x: encode(f"{name}.webm", x, "libopus", bit_rate=24_000),
    "all three": lambda name, x: encode(f"{name}.mp3", x[800:] / 2, "mp3"),
}


@pytest.mark.parametrize("change", COPIES)
def test_a_changed_copy_is_found_and_another_take_is_not(change, corpora):
    # Vowels, one actor's repeats of one sentence, and coughs.
    patterns = {"als": "*.flac", "ravdess": "03-01-01-01-01-*-01.flac", "cough": "*.mp3"}
    paths = [path for name, pattern in patterns.items() for path in sorted((corpora / name).rglob(pattern))[:2]]
    changed = [COPIES[change](row, pb.read_waveform(path)) for row, path in enumerate(paths)]
    assert groups(whole(paths + changed)) == [("near-copy", (row, row + 6)) for row in range(6)]


@pytest.mark.parametrize("corpus", ["als", "emodb", "speechocean762", "ravdess/Actor_01"])
def test_real_corpora_raise_no_false_alarm(corpus, corpora):
    clips = whole(path for path in (corpora / corpus).rglob("*.*") if path.suffix in (".wav", ".flac"))
    assert len(clips) >= 60
    assert groups(clips) == []


def test_made_sounds_raise_no_false_alarm(tmp_path):
    synthetic = pb.registry().task("synthetic")()
    assert groups(synthetic.read(synthetic.locate(None)).clips) == []
    assert groups(tone_clips(tmp_path / "tones", takes=4) + write_hums(tmp_path / "hums")) == []
    assert groups(whole(wav(seed, hum(110, 2, 44 * seed)) for seed in range(6))) == []


def test_lone_clicks_in_silence_are_no_copies():
    assert groups(whole(wav(place, np.eye(1, 8000, place)[0] / 2) for place in (3000, 3100, 4000))) == []


def test_a_shared_background_or_prompt_makes_no_copy(tmp_path):
    assert groups(whole(write_tone(tmp_path / f"{hertz}.wav", hertz, seconds=1) for hertz in (300, 320, 900))) == []
    assert groups(whole(wav(seed, np.concatenate([noise(0), noise(seed)])) for seed in (1, 2, 3))) == []


def test_many_copies_of_one_recording_are_one_group_with_their_twins():
    paths = [wav(gain, noise(0) * gain / 10) for gain in range(1, 7)]
    paths += [wav(f"cut-{gain}", noise(0)[2400:] * gain / 10) for gain in range(1, 7)]
    paths += [
        shutil.copy(paths[0], "twin.wav"),
        wav("other", noise(1)),
        wav("a", np.zeros(9000)),
        wav("b", np.zeros(9000)),
    ]
    assert groups(whole(paths)) == [("identical", (0, 12)), ("near-copy", tuple(range(13)))]


def test_segments_overlap_in_chains_but_not_by_a_little_padding(tmp_path):
    path = Path(wav("long", noise(0, 10)))
    (tmp_path / "link.wav").symlink_to(path.absolute())
    times = [(0, 1), (0.5, 1.5), (1.25, 2.25), (3, 4), (3.95, 5), (6, 10), (6.5, 6.7)]
    clips = [pb.Clip(str(start), path, start=start, end=end) for start, end in times]
    clips.append(pb.Clip("link", tmp_path / "link.wav", start=9))
    assert groups(clips) == [("overlapping segments", (0, 1, 2)), ("overlapping segments", (5, 6, 7))]
    assert groups([clips[3], pb.Clip("all", path)]) == [("overlapping segments", (0, 1))]


def test_overlapping_windows_are_found_in_a_copy_of_the_file_too():
    paths = [Path(wav(name, noise(0, 3))) for name in ("a", "b")]
    clips = [pb.Clip("a", paths[0], start=0, end=2), pb.Clip("b", paths[1], start=0.5, end=2.5)]
    assert groups(clips) == [("near-copy", (0, 1))]


def test_two_channels_do_not_overlap_but_each_overlaps_their_mean():
    path = Path(wav("call", np.column_stack([noise(0, 3), noise(1, 3)])))
    left, right = (pb.Clip(str(channel), path, start=0, end=2, channel=channel) for channel in (0, 1))
    assert groups([left, right]) == []
    assert groups([left, pb.Clip("both", path, start=1.7)]) == [("overlapping segments", (0, 1))]


def test_a_second_look_compares_nothing_until_a_file_changes(monkeypatch):
    clips = whole([wav("a", noise(0)), wav("b", noise(0) / 2)])
    found = groups(clips)
    with monkeypatch.context() as patch:
        patch.setattr(copies, "near_copy_labels", None)
        assert groups(clips[::-1]) == found == [("near-copy", (0, 1))]
    wav("b", noise(1))
    assert groups(clips) == []


def test_among_many_clips_only_likely_pairs_are_compared():
    random, count, planted = np.random.default_rng(0), 10_000, 100
    sketches = random.integers(0, 256, (count, 64), np.uint8)
    sketches[-planted:] = sketches[:planted] ^ np.packbits(random.random((planted, 512)) < 0.2, axis=1)
    # As with tones: all alike, yet no two are one recording.
    sketches[1000:1500] = sketches[1000] ^ np.packbits(random.random((500, 512)) < 0.1, axis=1)
    compared = []

    def same(one, other):
        compared.append((one, other))
        return other - one == count - planted

    labels = near_copy_labels(sketches, np.arange(count), same)
    assert (labels[:planted] == labels[-planted:]).all()
    assert len(set(labels)) == count - planted
    assert len(compared) <= planted + 3 * 500
