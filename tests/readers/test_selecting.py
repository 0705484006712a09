"""The options where, labels, drop and metric, and corpus files."""

import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import parabench as pb
from own_corpora import column, divided, heard, load, refusal, remarks, write
from parabench.corpus.loading import load_dataset
from parabench.corpus.task_lookup import find_task
from parabench.readers.conditions import rows_where
from toys import tone_clips, toy_task, write_tone

PEOPLE = pb.Table(
    Path("people.csv"),
    ["id", "age", "class", "home town", "verified"],
    [["008", "9", "Sad", "Köln", "true"], ["8", "18,5", "calm", "", "false"], ["x", "NA", "and", "Bad Ems", "TRUE"]],
    [2, 3, 4],
)


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("id == 008", [0, 1]),
        ("id == '008'", [0]),
        ("age>=10", [1]),
        ("age < 10 or class = calm", [0, 1]),
        ("class == 'sad' or verified and id != 8", [0, 2]),
        ("(class == 'sad' or verified) and id != 8", [2]),
        ("not verified", [1]),
        ('class not in ["calm", "and",]', [0]),
        ("class IN (sad) | `home town` == “Bad Ems”", [0, 2]),
        ("home_town != ''", [0, 2]),
        (unicodedata.normalize("NFD", "home_town == 'Köln'"), [0]),
    ],
)
def test_conditions(condition, kept):
    assert rows_where(PEOPLE, condition)[0] == kept


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("agee > 3", "no column 'agee'"),
        ("age >", "needs a value at its end"),
        ("age > ten", "compares the numbers"),
        ("class > 3", "plain numbers"),
        ("class == 'sad", "needs a value"),
        ("class == 'sda'", "No clip meets.*never sda, but Sad, calm"),
        ("class", "needs a comparison"),
        ("3 < age", "no column '3'"),
        ("open('ran', 'w')", "no column 'open'"),
        ("(" * 1000, "past the limit"),
    ],
)
def test_a_faulty_condition_is_explained(condition, message):
    with pytest.raises(pb.ParabenchError, match=message):
        rows_where(PEOPLE, condition)


def test_a_value_that_no_clip_has_is_noted():
    assert "never sda" in rows_where(PEOPLE, "class != 'sda'")[1][-1].names[0]


def test_rows_that_are_left_out_may_be_faulty(rows):
    extra = [*rows, {"file": "nowhere.wav", "speaker": "Unknown", "pitch": "xxx"}]
    assert load(extra, where="pitch != xxx").fingerprint == load(rows).fingerprint
    assert load(extra, labels="low,high").fingerprint == load(rows).fingerprint


def test_labels_rename_merge_and_leave_out(rows):
    graded = column(rows, "pitch", lambda number, _: ("Bass", "low", "high", "odd")[number % 4])
    dataset = load(graded, labels="bass:deep, low:deep, high")
    assert (dataset.card.classes, len(dataset.clips)) == (("deep", "high"), 18)
    assert "leaves out 6 clips of odd" in remarks(dataset)
    assert "Did you mean 'high'" in str(refusal(graded, labels="low,hihg"))
    assert "two new names" in str(refusal(graded, labels="low:a,low:b"))


def test_drop_lists_what_went(rows):
    files = [Path("corpus", row["file"]) for row in rows]
    files[0].unlink()
    files[1].write_text("not audio")
    soundfile.write(files[2], np.zeros(3200), 16_000)
    shutil.copy(files[4], files[8])
    shutil.copy(files[12], files[18])
    dataset = load(rows, drop="unreadable,silent,duplicates")
    went = [[rows.index(row) for row in rows if row["file"] in note.names] for note in dataset.notes]
    assert went == [[0, 1], [2], [12, 18], [8]]
    assert dataset.complete
    assert dataset.fingerprint == load([row for n, row in enumerate(rows) if n not in (0, 1, 2, 8, 12, 18)]).fingerprint


def test_of_two_copies_the_test_set_keeps_its_own(rows):
    shutil.copy("corpus/wav/s0_low_0.wav", "corpus/wav/s5_low_0.wav")
    assert load(divided(rows, "train train test test"), drop="duplicates").notes[0].names == ("wav/s0_low_0.wav",)


@pytest.fixture
def official(tmp_path):
    clips = [replace(clip, columns={"take": clip.name[-5]}) for clip in tone_clips(tmp_path / "toy")]
    clips = [replace(clip, label="mid") if clip.name.endswith("high_1.wav") else clip for clip in clips]
    published = (pb.Quoted(system="theirs", score=50, source="a paper"),)
    kind = type(toy_task(clips, classes=("low", "mid", "high"), published=published))

    def task(count=24):
        kind.card = kind.card.model_copy(update={"protocol": "official", "expected": pb.Expected(clips=count)})
        return kind()

    return task


@pytest.mark.parametrize(
    ("options", "classes", "count"),
    [
        ({"where": "take == 0"}, ("low", "high"), 12),
        ({"labels": "low,mid:up,high:up"}, ("low", "up"), 24),
        ({"metric": "f1"}, ("low", "mid", "high"), 24),
    ],
)
def test_a_selection_of_a_built_in_task_is_complete_but_not_official(options, classes, count, official):
    whole, part = load_dataset(official(), None), load_dataset(official().with_options(options), None)
    assert (whole.card.protocol, part.card.protocol, part.card.published) == ("official", "reconstructed", ())
    assert (part.card.classes, len(part.clips), part.complete) == (classes, count, True)
    assert part.fingerprint != whole.fingerprint
    assert "24 clips instead of 30" in remarks(load_dataset(official(30).with_options(options), None))


def test_a_task_keeps_its_own_meaning_of_an_option(official):
    class Older(type(official())):
        labels: str = pb.option("", "The label file.")

    assert len(load_dataset(Older(labels="labels.csv"), None).clips) == 24


def test_a_corpus_file_says_what_the_flags_would(rows):
    Path("corpus/notes").mkdir()
    Path("corpus/notes/hums.toml").write_text(
        'source = "../wav"\ntarget = "pitch"\npattern = "{speaker}_{pitch}_{take}"\nwhere = "take == 0"\n'
        'labels = { low = 0, high = 1 }\nlicense = "CC BY 4.0"\ncitation = "Our paper"\nrestricted = false\n'
    )
    dataset = load("corpus/notes/hums.toml", target=None)
    flags = load("corpus/wav", pattern="{speaker}_{pitch}_{take}", where="take == 0", labels="low:0,high:1")
    assert (dataset.name, dataset.fingerprint) == ("hums", flags.fingerprint)
    assert (dataset.card.licence, dataset.card.citation, dataset.card.restricted) == ("CC BY 4.0", "Our paper", False)
    assert len(heard("corpus/notes/hums.toml", where="")) == 24
    assert load("corpus/notes/hums.toml", restricted=True).card.restricted
    assert dataset.task.command_words()[:2] == ["--task", "hums.toml"]


def test_a_corpus_file_on_a_registered_task(corpora):
    Path("two.toml").write_text(f"source = 'emodb'\ndata = '{corpora}/emodb'\nlabels = ['anger', 'sadness']\n")
    dataset = load_dataset(find_task("two.toml"), None)
    assert (dataset.name, dataset.card.classes, len(dataset.clips)) == ("two", ("anger", "sadness"), 127 + 62)


def test_a_corpus_file_finds_files_beside_it_and_lifts_no_restriction(tmp_path):
    path = tmp_path / "notes" / "cold.toml"
    files = [write_tone(tmp_path / "cold" / f"{split}_0001.wav", 200) for split in ("train", "devel", "test")]
    write([{"file": file.name, "label": "C"} for file in files], path.with_name("own.csv"))
    path.write_text("source = 'urtic'\ndata = '../cold'\nlabel_file = 'own.csv'\nrestricted = false")
    assert find_task(path).label_file == path.with_name("own.csv")
    assert "cannot lift the restriction" in str(refusal(path, target=None))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("target = 3\nrestricted = 'no'", "needs a line like source(?s:.*)restricted must be true or false"),
        ("source = 'corpus'\npatern = 'x'", "Did you mean 'pattern'"),
        ("source = corpus", "not valid TOML"),
        ("source = 'corpsu'", "no registered task, and there is no corpsu"),
    ],
)
def test_a_faulty_corpus_file_is_explained(text, message, rows):
    Path("hums.toml").write_text(text)
    with pytest.raises(pb.ParabenchError, match=message):
        find_task("hums.toml")


@pytest.mark.parametrize(
    ("table", "name"),
    [("hums/data/metadata.csv", "hums-pitch"), ("hums/train.csv", "hums-pitch"), ("hums/pilot.csv", "pilot-pitch")],
)
def test_an_own_task_is_named_after_its_corpus(table, name, rows):
    dataset = load(write(rows, table), Path("corpus"))
    assert (dataset.name, dataset.fingerprint) == (name, load(rows, task_name="labels-pitch").fingerprint)


def test_a_task_is_never_named_after_the_home_folder(rows, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "corpus")
    assert load(rows).name == "labels-pitch"


@pytest.mark.parametrize("file", ["some.csv", Path("lab/Cold.TSV")])
def test_a_file_given_as_labels_points_to_label_file(file):
    with pytest.raises(pb.ParabenchError, match=f"label_file={file}"):
        find_task("urtic", options={"labels": file})
