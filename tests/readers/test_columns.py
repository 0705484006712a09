"""Tables whose columns are named or written in other ways. Most must give just what the clean table gives."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

import parabench as pb
from own_corpora import column, divided, heard, load, mended, refusal, remarks, renamed, without, write
from parabench.readers.recordings import read_recordings
from toys import Centroid


@pytest.mark.parametrize(
    ("file", "speaker"),
    [("path", "client_id"), ("FileName", "Speaker ID"), ("file_id", "spk_id"), ("Aufnahme", "participant")],
)
def test_the_usual_names_are_taken_and_said(file, speaker, rows):
    named = renamed(rows, file=file, speaker=speaker)
    assert heard(named) == heard(rows)
    assert f"Columns taken: {file} as file; {speaker} as speaker." in remarks(load(named))


def test_two_columns_that_compete_are_asked_about(rows):
    clean = heard(rows)
    both = column(renamed(rows, file="path"), "filename", lambda _, row: Path(row["path"]).name)
    assert heard(column(both, "speaker_id", lambda _, row: row["speaker"][1:])) == clean
    error = refusal(column(column(both, "audio", lambda *_: "noisy.wav"), "client_id", lambda number, _: number % 5))
    assert "could each be the file" in str(error)
    assert "speaker and client_id could each be the speaker" in str(error)
    assert heard("corpus/labels.csv", **mended(error)) == clean


def test_other_columns_are_kept_and_hidden_from_methods(rows):
    class Peeking(Centroid):
        def fit(self, train):
            assert list(train.columns) == ["prompt"]
            return super().fit(train)

    table = column(column(rows, "sex", lambda *_: "F"), "vowel", lambda *_: "a")
    assert load(table).clips[0].columns == {"sex": "F", "vowel": "a"}
    assert pb.run(write(table), Peeking(), target="pitch", task_options={"prompt_column": "vowel", "repeats": 1}).score


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (lambda start, end: {"start": start, "stop": end}, {}),
        (lambda start, end: {"onset": start, "offset": end}, {}),
        (lambda start, end: {"offset": start, "duration": 0.2}, {}),
        (lambda start, end: {"Begin Time (s)": start, "End Time (s)": end, "duration": 0.2}, {}),
        (lambda start, end: {"start_ms": round(1000 * start), "end_ms": round(1000 * end)}, {}),
        (lambda start, end: {"start": f"0 days 00:00:{start:09f}", "end": f"0 days 00:00:{end:09f}"}, {}),
        (lambda start, end: {"StartTime": f"00:00:{start:06.3f}".replace(".", ","), "EndTime": f"0:0{end}"}, {}),
        (lambda start, end: {"start": f"{start}s", "end": f"{end * 1000:.0f} ms"}, {}),
        (lambda start, end: {"a": start, "b": end}, {"start_column": "a", "end_column": "b"}),
    ],
)
def test_times_in_any_form_mean_the_same_audio(times, options, rows, segments):
    timed = [
        row | times(each["start"], each["end"])
        for row, each in zip(without(segments, "start", "end"), segments, strict=True)
    ]
    assert heard(timed, **options) == heard(rows)


@pytest.mark.parametrize("per_second", [1000, 16_000])
def test_times_that_count_samples_are_refused_with_the_fix(per_second, rows, segments):
    counted = [row | {key: round(row[key] * per_second) for key in ("start", "end")} for row in segments]
    error = refusal(counted)
    assert "read as seconds" in str(error)
    assert heard(counted, **mended(error)) == heard(rows)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": "n/a"}, "'start' must hold seconds(?s:.*)line 2: n/a"),
        ({"duration": 5}, "'duration' disagrees with 'end'"),
        ({"offset": 0.1}, "start and offset could each be the start"),
    ],
)
def test_times_in_doubt_are_refused(change, message, segments):
    with pytest.raises(pb.ParabenchError, match=message):
        load([row | change for row in segments])


def test_a_duration_alone_must_be_the_length_of_the_file(rows):
    clean = heard(rows)
    for length in (0.2, 0.21, 200, 3200):
        assert heard(column(rows, "duration", lambda *_, length=length: length)) == clean
    months = column(rows, "duration", lambda *_: 36)
    assert heard(months, **mended(refusal(months))) == clean
    cut = load(column(rows, "duration", lambda *_: 0.1), duration_column="duration")
    assert {round(source.seconds, 3) for source in cut.sources} == {0.1}


@pytest.mark.parametrize(("cell", "options"), [("1", {}), ("B", {}), ("right", {}), ("2", {"first_channel": 1})])
def test_a_channel_column_picks_the_channel(cell, options, rows):
    clean = heard(rows)
    for row in rows:
        samples = soundfile.read(f"corpus/{row['file']}", dtype="int16")[0]
        soundfile.write(f"corpus/{row['file']}", np.stack([samples[::-1], samples], axis=1), 16_000)
    assert heard(column(rows, "channel", lambda *_: cell), **options) == clean
    assert heard(column(rows, "channel", lambda *_: cell), channel_column="none") != clean


def test_a_channel_that_describes_the_line_is_an_ordinary_column(rows):
    assert load(column(rows, "channel", lambda *_: "telephone")).clips[0].columns == {"channel": "telephone"}
    assert "first_channel=1" in str(refusal(column(rows, "channel", lambda *_: 1)))


def test_several_test_sets_are_tested_together_or_one_is_chosen(rows):
    numbered = divided(rows, "Train Development Test1 Test2", "Split_Set")
    assert heard(numbered) == heard(divided(rows, "train dev test test"))
    assert "test_split=test1" in remarks(load(numbered))
    assert {speaker for *_, speaker, split in heard(numbered, test_split="Test2") if split == "test"} == {"s5"}
    assert len(heard(numbered, test_split="Test2")) == 20
    assert "Did you mean 'Test1'" in str(refusal(numbered, test_split="Tst1"))
    assert heard(divided(rows, "train-clean dev eval eval")) == heard(divided(rows, "train dev test test"))
    assert heard(divided(rows, "train eval test test")) == heard(divided(rows, "train dev test test"))


def test_a_table_with_nothing_to_test_on_says_so(rows):
    table = divided(rows, "train train dev dev")
    report = pb.check_data(write(table), target="pitch")
    assert any("nothing to test on. Add --task-set test_split=dev" in note.text for note in report.notes)
    assert heard(table, test_split="dev") == heard(divided(rows, "train train test test"))


@pytest.mark.parametrize("mark", ["?", "NA", "unknown", "-1"])
def test_a_mark_in_place_of_all_test_labels_means_withheld(mark, rows):
    def withheld(mark):
        table = divided(rows, "train dev test test")
        return heard(column(table, "pitch", lambda _, row: mark if row["split"] == "test" else row["pitch"]))

    assert withheld(mark) == withheld("")


def test_rows_without_a_label_can_be_left_out(rows):
    gaps = column(rows, "pitch", lambda number, row: {0: "?", 1: ""}.get(number, row["pitch"]))
    assert heard(gaps, **mended(refusal(gaps))) == heard(rows[2:])


def test_a_table_without_a_header_is_told_and_can_be_given_one(rows):
    lines = (f"{row['speaker']} {Path(row['file']).stem} - {row['pitch']}\n" for row in rows)
    Path("corpus/protocol.txt").write_text("".join(lines))
    assert "no header row" in str(refusal("corpus/protocol.txt"))
    assert heard("corpus/protocol.txt", header="speaker,file,attack,pitch") == heard(rows)


@pytest.mark.parametrize("prefix", ["/elsewhere/corpus/", "D:\\data\\", "{data_root}/"])
def test_paths_from_another_machine_or_of_videos_are_found(prefix, rows):
    assert heard(column(rows, "file", lambda _, row: prefix + row["file"].replace(".wav", ".mp4"))) == heard(rows)


def test_a_table_beside_the_audio_names_the_folder(rows):
    error = refusal(write(column(rows, "file", lambda _, row: row["file"][4:]), "corpus/meta/labels.csv"))
    assert len(load("corpus/meta/labels.csv", Path(mended(error)["data"])).clips) == 24


def test_recordings_need_no_labels_or_speakers(segments):
    Path("corpus/list.jsonl").write_text("\n".join(map(json.dumps, without(segments, "speaker", "pitch"))))
    second = read_recordings(Path("corpus/list.jsonl"))[1]
    assert (second.name, second.start, second.end, second.speaker) == ("long/s0.wav", 0.2, 0.4, None)
    assert read_recordings(Path(write(renamed(segments, speaker="client_id"))))[-1].speaker == "s5"
