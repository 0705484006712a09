import json
import shutil
import unicodedata

import pytest
import soundfile

import parabench as pb
from own_corpora import column, load, write
from parabench.corpus.loading import load_dataset
from parabench.readers.table_task import TableTask
from toys import Centroid, write_tone


def test_runs_from_the_command_line_and_records_no_path(rows, tmp_path, cli):
    outcome = cli("run", "--task", tmp_path / write(rows), "--target", "pitch", "--method", "chance", "--json")
    result = json.loads(outcome.stdout)
    assert (result["task"], result["metric"], result["n_clips"], result["card"]["protocol_notes"]) == (
        "corpus-pitch",
        "uar",
        24,
        "5 folds by speaker.",
    )
    assert result["card"]["restricted"]
    assert result["card"]["labels_vary_within_speaker"]
    assert result["provenance"]["command"].startswith("parabench run --task labels.csv --target pitch --method chance")
    assert str(tmp_path) not in outcome.stdout


def test_the_fingerprint_ignores_row_order_encoding_and_location(rows, tmp_path):
    fingerprint = load(rows).fingerprint
    assert load(rows[::-1]).fingerprint == fingerprint
    assert load(column(rows, "file", lambda _, row: ".\\" + row["file"].replace("/", "\\"))).fingerprint == fingerprint
    assert load(column(rows, "file", lambda _, row: tmp_path / "corpus" / row["file"])).fingerprint == fingerprint
    for path in list(tmp_path.rglob("*.wav")):
        soundfile.write(path.with_suffix(".flac"), *soundfile.read(path))
        path.unlink()
    shutil.move("corpus/wav", tmp_path / "elsewhere" / "wav")
    assert load(rows, tmp_path / "elsewhere").fingerprint == fingerprint
    assert load(rows, tmp_path / "elsewhere", folds=3).fingerprint != fingerprint
    with pytest.raises(pb.ParabenchError, match=f"--data.\n  {tmp_path}/corpus/wav/s0_low_0.wav"):
        load(rows)


def test_bare_names_are_found_unless_two_files_match(rows, tmp_path):
    rows = column(rows, "file", lambda _, row: row["file"][4:])
    (tmp_path / "corpus/wav/s0_low_0.wav").rename(tmp_path / "corpus/wav" / unicodedata.normalize("NFD", "ä.wav"))
    rows[0]["file"] = "ä.wav"
    write_tone(tmp_path / "corpus" / "__MACOSX" / "s1_low_0.wav", 200)
    assert len(load(rows).clips) == 24
    write_tone(tmp_path / "corpus" / "old" / "s1_low_0.wav", 200)
    with pytest.raises(pb.ParabenchError, match=r"match several files(?s:.*)old/s1_low_0\.wav and "):
        load(rows)


def test_labels_and_speakers_stay_text_and_near_duplicates_are_named(rows):
    rows = column(rows, "pitch", lambda number, _: ("1", "01", "NA", "None")[number % 4])
    rows = column(rows, "speaker", lambda _, row: {"s0": "03", "s1": "3"}.get(row["speaker"], row["speaker"]))
    rows[3]["pitch"], rows[-1]["speaker"] = " none", "S5"
    dataset = load(rows, similar_ids="different")
    assert dataset.card.classes == ("01", "1", "NA", "None")
    assert len({clip.speaker for clip in dataset.clips}) == 6
    assert {name for note in dataset.notes for name in note.names} == {"None = none", "01 and 1", "s5 = S5", "03 and 3"}


def test_numbers_need_a_kind_only_where_they_could_be_classes(rows):
    assert load(column(rows, "pitch", lambda number, _: number % 2)).card.classes == ("0", "1")
    assert load(column(rows, "pitch", lambda number, _: number / 2)).card.metric == "rmse"
    grades = column(rows, "pitch", lambda number, _: number % 4)
    with pytest.raises(pb.ParabenchError, match="--task-set kind=regression"):
        load(grades)
    assert load(grades, kind="regression").card.metric == "rmse"
    assert load(grades, metric="accuracy").card.classes == ("0", "1", "2", "3")
    with pytest.raises(pb.ParabenchError, match="line 7: NA"):
        load(column(rows, "pitch", lambda number, _: "NA" if number == 5 else number + 20))


def test_split_and_fold_columns(rows):
    split = column(rows, "Split", lambda _, row: {"s0": "Test", "s1": "val"}.get(row["speaker"], "train"))
    [fold] = load(split).folds
    assert (len(fold.test), [len(each.dev) for each in fold.tuning]) == (4, [4])
    assert len(load(split, folds=3, repeats=1).folds) == 3
    both = column(split, "fold", lambda number, _: "AB"[number // 12])
    assert [fold.name for fold in load(both, fold_column="fold").folds] == ["A", "B"]
    with pytest.raises(pb.ParabenchError, match="split in several ways"):
        load(both)
    unlabelled = column(split, "pitch", lambda _, row: "" if row["speaker"] == "s0" else row["pitch"])
    assert pb.run(TableTask(table=write(unlabelled), target="pitch"), Centroid()).score is None
    split[0]["Split"] = "train"
    with pytest.raises(pb.ParabenchError, match=r"speakers are on both sides(?s:.*)s0"):
        load(split)


def test_segments_are_clips_of_their_own(rows):
    halves = [{**row, "start": start, "end": end} for row in rows for start, end in ((0, 0.1), (0.1, ""))]
    dataset = load(halves)
    assert {"wav/s0_low_0@0-0.1.wav", "wav/s0_low_0@0.1-end.wav"} < {clip.name for clip in dataset.clips}
    assert {round(source.seconds, 3) for source in dataset.sources} == {0.1}
    halves[0]["start"] = 0.15
    with pytest.raises(pb.ParabenchError, match=r"end after its start.\n  line 2"):
        load(halves)


def test_without_speakers_it_stops_unless_told(rows):
    anonymous = [{"file": row["file"], "pitch": row["pitch"]} for row in rows]
    with pytest.raises(pb.ParabenchError, match=r"inflates the score.*--task-set speakers=one-per-file"):
        load(anonymous)
    assert "not checked" in load(anonymous, speakers="one-per-file").notes[0].text
    with pytest.raises(pb.ParabenchError, match="has speaker ids"):
        load(rows, speakers="one-per-file")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pitch": ""}, "have no 'pitch'(?s:.*)line 2"),
        ({"speaker": ""}, "'speaker' is empty(?s:.*)line 2"),
        ({"file": "wav/s0_low_1.wav"}, "listed more than once"),
        ({"file": "wav/s0_low_1"}, "listed more than once"),
        ({"file": "s0_low_1.wav"}, "listed more than once"),
    ],
)
def test_faulty_rows_are_named(change, message, rows):
    with pytest.raises(pb.ParabenchError, match=message):
        load([rows[0] | change, *rows[1:]])


def test_als_whose_groups_share_three_ids(corpora):
    task = TableTask(table=corpora / "als" / "labels.csv", target="diagnosis", prompt_column="vowel")
    dataset = load_dataset(task, None)
    assert not dataset.card.labels_vary_within_speaker
    assert dataset.notes[0].names == ("024", "028", "042")
    with pytest.raises(pb.ParabenchError, match="--task-set speaker_column=GROUP,ID"):
        pb.run(task, "chance", task_options={"unit": "speaker"})
    result = pb.run(task, "chance", task_options={"unit": "speaker", "speaker_column": "diagnosis,speaker"})
    assert (result.n_clips, len(result.details.names), result.bootstrap.groups) == (128, 64, 64)
