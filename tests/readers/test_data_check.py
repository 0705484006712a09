"""One attempt shows every mistake, and `data check` also what looks wrong."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import parabench as pb
from own_corpora import column, heard, load, mended, refusal, remarks, renamed, without, write
from parabench.readers import table_audio
from toys import write_tone


def test_all_missing_columns_are_named_at_once():
    error = str(refusal([{"a": "1", "b": "2"}]))
    assert all(f"no column '{name}'" in error for name in ("file", "pitch", "speaker"))


def test_one_refusal_gives_the_options_that_work(rows):
    Path("corpus/wav/s0_low_0.wav").unlink()
    Path("corpus/wav/s1_low_0.wav").write_text("not audio")
    shutil.copy("corpus/wav/s2_low_0.wav", "corpus/wav/s3_low_0.wav")
    table = renamed(without(rows, "speaker"), pitch="Pitches")
    error = refusal(table)
    assert all(f"s{speaker}_low_0.wav" in str(error) for speaker in range(4))
    assert len(load(table, **mended(error)).clips) == 21


def test_a_table_of_missing_files_is_refused_before_all_are_looked_for(rows, monkeypatch):
    looked_for = []
    monkeypatch.setattr(table_audio._Finder, "candidates", lambda _, cell: looked_for.append(cell))
    with pytest.raises(pb.ParabenchError, match="Over 5 of the table's audio files are missing"):
        table_audio.locate_audio([row["file"] for row in rows], Path("corpus"), most_missing=5)
    assert len(looked_for) == 6


def test_json_lists_every_case_and_the_terminal_the_first(rows, cli):
    table = write(column(rows, "pitch", lambda number, row: "" if number < 22 else row["pitch"]))
    outcome = cli("data", "check", table, "--target", "pitch", "--json")
    assert json.loads(outcome.stdout)["problem"].count("\n  line ") == 22
    assert "... and 2 more" in outcome.stderr
    assert outcome.exit_code == 1


def test_missing_files_do_not_hide_unreadable_ones(rows):
    Path("corpus/wav/s0_low_0.wav").unlink()
    Path("corpus/wav/s1_low_0.wav").write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\n")
    report = pb.check_data(write(rows), target="pitch")
    assert [Path(path).name for path in report.unreadable] == ["s0_low_0.wav", "s1_low_0.wav"]
    assert "Git LFS" in report.problem
    assert report.fix == ("--task-set", "drop=unreadable")


def test_what_looks_wrong_is_shown(rows):
    ages = column(rows, "pitch", lambda number, _: 1234 if number >= 23 else 20.5 + number)
    assert remarks(pb.check_data(write(rows), target="pitch")) == ""
    soundfile.write("corpus/wav/s0_low_0.wav", np.zeros(3200), 16_000)
    samples = soundfile.read("corpus/wav/s1_low_0.wav")[0]
    soundfile.write("corpus/wav/s1_low_0.wav", np.stack([samples, -samples], axis=1), 16_000, "FLOAT")
    write_tone(Path("corpus/wav/s2_low_0.wav"), 200, seed=99, seconds=3)
    report = pb.check_data(write(ages), target="pitch")
    found = [("wav/s0_low_0.wav",), ("1234 (wav/s5_high_1.wav)",), ("wav/s1_low_0.wav",), ("wav/s2_low_0.wav (3 s)",)]
    assert ([note.names for note in report.notes], report.usable) == (found, True)
    assert [note.names for note in load(ages).notes] == found[:2]


def test_cough_as_published(corpora):
    """An eighth of it, which has both of its unreadable files, since decoding it all takes long."""
    options = {"target": "covid19", "where": "filename < '1' or filename > 'a' and filename < 'b'"}
    error = refusal(corpora / "cough" / "metadata.json", **options)
    assert mended(error) == {"speakers": "one-per-file", "drop": "unreadable,duplicates"}
    clips = heard(corpora / "cough" / "metadata.json", **options, **mended(error))
    assert len({content for content, *_ in clips}) == len(clips) > 100
