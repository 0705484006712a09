import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import parabench as pb
from toys import Bands, Centroid, held_out, run_toy, tone_clips, write_tone


@pytest.fixture
def clips(tmp_path):
    return held_out(tone_clips(tmp_path / "audio"), {"s4", "s5"})


def refusal(clips, protocol=None, **settings):
    """The message, which must come before any extraction."""
    with pytest.raises(pb.ParabenchError) as raised:
        run_toy(clips, protocol=protocol or pb.TrainTest(), **settings)
    assert not (pb.cache_root() / "features").exists()
    return str(raised.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"split": "test"}, "These speakers are on both sides of fold test:\n  s0"),
        ({"split": "dev"}, "These speakers are on both sides of a tuning split of fold test:\n  s0"),
        ({"name": "s1_low_0.wav"}, "listed more than once:\n  s1_low_0.wav"),
        ({"name": "\udce4.wav"}, "not valid UTF-8, so no result could hold them:\n  '\\udce4.wav'"),
        ({"label": "Low"}, "one of low, high. These are not:\n  s0_low_0.wav: 'Low'"),
        ({"label": None}, "have no label:\n  s0_low_0.wav"),
    ],
)
def test_a_faulty_clip_is_named(clips, change, message):
    assert message in refusal([replace(clips[0], **change), *clips[1:]])


def test_one_recording_on_both_sides_is_refused_whatever_its_name_and_format(clips):
    copy = clips[0].path.with_name("other.flac")
    soundfile.write(copy, *soundfile.read(clips[0].path, dtype="int16"))
    message = refusal([*clips, replace(clips[-1], name=copy.name, path=copy)])
    assert message.startswith("The same recording is on both sides of fold test:\n  other.flac = s0_low_0.wav\n")


def test_overlapping_segments_on_both_sides_are_refused_by_name(clips, tmp_path):
    talk = write_tone(tmp_path / "talk.wav", 400, seed=99, seconds=3)
    first = pb.Clip("talk-1", talk, "low", "s0", "train", 0, 2)
    second = pb.Clip("talk-2", talk, "low", "s5", "test", 1, 3)
    assert "overlap are on both sides of fold test:\n  talk-1, talk-2" in refusal([*clips, first, second])
    assert run_toy([*clips, first, replace(second, start=2)], protocol=pb.TrainTest()).n_clips == 9


@pytest.mark.parametrize(("gain", "cut", "suffix"), [(0.5, 0, "wav"), (1, 800, "wav"), (1, 0, "mp3")])
def test_an_altered_copy_on_the_other_side_is_refused_by_name(clips, corpora, tmp_path, gain, cut, suffix):
    original = min((corpora / "als" / "ALS").iterdir())
    samples, rate = soundfile.read(original)
    soundfile.write(copy := tmp_path / f"copy.{suffix}", gain * samples[cut:], rate)
    pair = [pb.Clip("original", original, "low", "s0", "train"), pb.Clip("copy", copy, "low", "s5", "test")]
    assert "altered copy of it are on both sides of fold test:\n  copy ~ original" in refusal([*clips, *pair])


def test_ids_that_only_tell_the_files_apart_are_not_a_passed_check(clips):
    assert run_toy(clips).speaker_check == "passed"
    nameless = [replace(clip, speaker=clip.name) for clip in clips]
    assert run_toy(nameless).speaker_check == "unverifiable"
    assert run_toy([replace(clips[0], speaker=clips[1].name), *nameless[1:]]).speaker_check == "unverifiable"


def test_in_the_owners_splits_duplicate_and_empty_clips_are_recorded(clips):
    shutil.copy(clips[0].path, clips[-1].path)
    soundfile.write(clips[-2].path, np.zeros(0), 16_000)
    result = run_toy(clips, protocol=pb.TrainTest(), card={"owners_splits": True})
    assert [note.names for note in result.notes] == [("s0_low_0.wav = s5_high_1.wav",), ("s5_high_0.wav",)]
    assert result.n_clips == 8


def test_a_training_side_that_lacks_a_class_is_named(clips):
    rare = [clip for clip in clips if clip.label == "low" or clip.speaker == "s2"]
    assert "training side of fold 3 has no clip of class 'high'" in refusal(rare, pb.LeaveOneSpeakerOut())
    assert "a tuning split of fold test has no clip of class 'high'" in refusal(rare)
    assert "at least two different labels" in refusal([clip for clip in clips if clip.label == "low"])


def test_more_classes_than_the_limit_are_refused(clips):
    assert "501 classes, and the limit is 500" in refusal(clips, card={"classes": tuple(map(str, range(501)))})


def test_a_value_must_be_finite(clips):
    valued = [replace(clip, label=float(row) or np.nan) for row, clip in enumerate(clips)]
    assert "finite number. These are not:\n  s0_low_0.wav" in refusal(valued, card={"classes": (), "metric": "rmse"})


def test_scoring_per_speaker_needs_one_label_each(clips):
    assert "These speakers have several:\n  s0" in refusal(clips, card={"unit": "speaker"})


def test_damaged_audio_stops_the_run_before_extraction(clips):
    clips[0].path.unlink()
    clips[-1].path.write_bytes(b"")
    assert refusal(clips).startswith("2 of 24 clips cannot be used")


def test_removing_speaker_differences_is_ranked_apart_and_refused_where_it_removes_the_label(clips):
    class PerSpeaker(Centroid):
        def removes_speaker_differences(self):
            return True

    diagnosed = [replace(clip, label=("low", "high")[int(clip.speaker[1]) % 2]) for clip in clips]
    assert "would remove the label too" in refusal(diagnosed, method=PerSpeaker())
    assert (run_toy(clips, PerSpeaker()).track, run_toy(clips).track) == ("whole-test-set", "clip-by-clip")


def test_an_incomplete_copy_runs_and_says_what_differs(clips):
    card = {"classes": ("low", "middle", "high"), "expected": pb.Expected(clips=25, speakers=6)}
    result = run_toy(clips, card=card)
    assert not result.complete
    assert result.notes[0].text == "Incomplete copy: 24 clips instead of 25; scored without the classes middle."
    assert run_toy(clips, card={"expected": pb.Expected(clips=24, speakers=6)}).complete


def test_a_class_missing_from_the_test_side_is_not_dropped_silently(clips):
    result = run_toy([c for c in clips if (c.split, c.label) != ("test", "high")], protocol=pb.TrainTest())
    assert not result.complete
    assert "no test clip is of class high" in result.notes[0].text


def test_without_speaker_ids_the_check_is_unverifiable_and_the_interval_says_so(clips):
    nameless = [replace(c, speaker=None, split="dev" if c.speaker == "s0" else c.split) for c in clips]
    result = run_toy(nameless, protocol=pb.TrainTest())
    assert (result.speaker_check, result.bootstrap.unit) == ("unverifiable", "clip")
    assert "far too narrow" in result.notes[-1].text


@pytest.mark.parametrize(
    ("outputs", "message"),
    [(np.zeros(8), r"shape \(8, 2\), not \(8,\)"), (np.full((8, 2), np.nan), "gave NaN")],
)
def test_unusable_predictions_are_refused(clips, outputs, message):
    class Faulty(Centroid):
        def predict(self, state, clips):
            return outputs

    with pytest.raises(pb.ParabenchError, match=message):
        run_toy(clips, Faulty())


def test_nan_features_reach_neither_the_cache_nor_the_learner(clips):
    class Level(Bands):
        def extract(self, waveform):
            return np.full((1, 1), waveform.std() or np.nan)

    soundfile.write(clips[3].path, np.zeros(1600), 16_000)
    with pytest.raises(pb.ParabenchError, match=r"gave NaN.*s0_high_1\.wav"):
        run_toy(clips, Centroid(extractor=Level()))
    kept = []
    for path in (pb.cache_root() / "features").glob("*/*.npz"):
        with np.load(path) as shard:
            kept += shard["mean"].tolist()
    assert np.isfinite(kept).sum() == len(kept) == 23


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"seed": -1}, "between 0 and"),
        ({"device": "cuba"}, "Did you mean 'cuda'"),
        ({"device": "cuda:99"}, "no device cuda:99"),
        ({"precision": "fp16"}, "Unknown precision"),
    ],
)
def test_a_bad_setting_is_explained(clips, setting, message):
    assert message in refusal(clips, **setting)


def test_a_result_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "result.json").open("wb") as file:
        file.truncate(201 << 20)
    with pytest.raises(pb.ParabenchError, match="limit of 200 MB for a result"):
        pb.load_result(tmp_path)
