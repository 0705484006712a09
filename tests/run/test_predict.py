"""What `predict` takes, and the rows that it gives."""

import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import parabench as pb
from toys import tone_clips, toy_task, write_tone

RATE = 16_000


def tone(hertz, seconds):
    return soundfile.read(write_tone(Path("tone.wav"), hertz, seed=hertz, seconds=seconds))[0]


def train(clips, out, **card):
    return pb.train(toy_task(clips, **card), "spectrogram-svm", options={"input": "mel", "kernel": "linear"}, out=out)


@pytest.fixture
def model(tmp_path):
    return train(tone_clips(tmp_path / "audio"), "model")


@pytest.fixture
def talk():
    """Low for 2 s, digital silence for 1 s, the room's hiss for 1 s, then high for 1.5 s."""
    hiss = np.random.default_rng(0).normal(0, 0.005, RATE)
    soundfile.write("talk.wav", np.concatenate([tone(340, 2), np.zeros(RATE), hiss, tone(1540, 1.5)]), RATE)
    return "talk.wav"


def test_windows_follow_the_recording_and_those_without_sound_get_no_label(cli, model, talk):
    table = pd.read_csv(io.StringIO(cli("predict", "model", talk, "--window", 1).stdout))
    assert list(table.columns) == ["file", "start", "end", "prediction", "score_low", "score_high"]
    assert (table.start.tolist(), table.end.tolist()) == ([0, 1, 2, 3, 4, 5], [1, 2, 3, 4, 5, 5.5])
    assert table.prediction.fillna("").tolist() == ["low", "low", "", "", "high", "high"]
    assert table.score_low.isna().equals(table.prediction.isna())
    rows = json.loads(cli("predict", "model", talk, "--window", 3, "--hop", 0.5, "--json").stdout)
    assert [(row["start"], row["end"]) for row in rows] == [(start / 2, start / 2 + 3) for start in range(6)]


def test_a_silent_file_gets_no_label_and_a_quiet_one_does(model):
    soundfile.write("silent.wav", np.zeros(RATE), RATE)
    soundfile.write("quiet.wav", np.concatenate([tone(340, 0.5) / 100, np.zeros(RATE // 2)]), RATE)
    assert [decision is None for decision in model.predict(["silent.wav", "quiet.wav"]).decisions()] == [True, False]
    assert model.predict("silent.wav").to_csv() == "file,prediction,score_low,score_high\nsilent.wav,,,\n"


def test_a_table_of_segments_gives_their_rows_in_order(model, talk):
    Path("segments.csv").write_text(f"file,start,end\n{talk},4,\n{talk},0.5,1.5\n")
    table = pb.predict("model", "segments.csv").to_dataframe()
    assert table.iloc[:, :4].to_numpy().tolist() == [[talk, 4, 5.5, "high"], [talk, 0.5, 1.5, "low"]]


def test_a_model_that_was_scored_per_speaker_fuses_each_speakers_recordings(tmp_path):
    clips = [replace(clip, speaker=clip.speaker + clip.label) for clip in tone_clips(tmp_path / "audio")]
    model = train(clips, "model", unit="speaker")
    files = [write_tone(Path(f"{hertz}.wav"), hertz, seed=hertz) for hertz in (1500, 310, 900)]
    Path("visits.csv").write_text("file,speaker\n1500.wav,=b\n310.wav,a\n900.wav,=b\n")
    fused, single = model.predict("visits.csv"), model.predict(files).outputs
    np.testing.assert_allclose(fused.outputs, [single[[0, 2]].mean(0), single[1]])
    assert [line.split(",")[0] for line in fused.to_csv().splitlines()] == ["speaker", "'=b", "a"]
    Path("visits.csv").write_text("file,speaker\n1500.wav,8\n310.wav,008\n900.wav,Unknown\n")
    with pytest.raises(pb.ParabenchError, match=r"Unknown names nobody\n  .*8 look alike"):
        model.predict("visits.csv")


def test_arrays_give_what_their_files_give(model):
    file = write_tone(Path("new.wav"), 900, seconds=0.5, rate=44_100)
    (samples, rate), whole_numbers = soundfile.read(file), soundfile.read(file, dtype="int16")[0]
    wanted = model.predict(file).outputs
    for audio in (samples, whole_numbers, np.stack([samples] * 2), np.stack([samples] * 2, axis=1), [samples]):
        np.testing.assert_allclose(model.predict(audio, rate=rate).outputs, wanted)
    np.testing.assert_allclose(model.predict(soundfile.read(file)).outputs, wanted)


@pytest.mark.parametrize(
    ("audio", "settings", "message"),
    [
        (np.ones(RATE), {}, "needs its sample rate"),
        (np.ones((40, RATE)), {"rate": RATE}, "as a list of arrays"),
        (np.ones(RATE, int), {"rate": RATE}, "not int64"),
        (np.full(RATE, np.nan), {"rate": RATE}, "array 0.*NaN"),
        ({"array": np.ones(RATE), "sampling_rate": RATE}, {}, "not a dict"),
        (pd.DataFrame({"file": ["talk.wav"]}), {}, "not a DataFrame"),
        ([0.1, 0.2], {"rate": RATE}, "not a float"),
        ("talk.wav", {"hop": 1}, "A hop needs a window"),
        ("talk.wav", {"window": 0.01}, r"at least 0\.1 s"),
        ("talk.wav", {"window": 1, "hop": 1e-9}, "limit of 1,000,000 windows"),
    ],
)
def test_unusable_input_is_explained(model, talk, audio, settings, message):
    with pytest.raises(pb.ParabenchError, match=message):
        model.predict(audio, **settings)
