import json
import shlex
import shutil
from pathlib import Path

import pytest

import parabench as pb
from own_corpora import heard, load, mended, refusal, without
from parabench.corpus.task_lookup import find_task
from parabench.readers.pattern_proposal import propose
from parabench.readers.patterns import pattern_columns
from toys import write_tone

PATTERN = "{speaker}_{pitch}_{take}"


@pytest.mark.parametrize(
    ("pattern", "file", "columns"),
    [
        ("{a}/{b}_{c}", "Sad/s1_take_2.wav", {"a": "Sad", "b": "s1", "c": "take_2"}),
        ("{a}_{b}", "x_y/s1_2.FLAC", {"a": "s1", "b": "2"}),
        ("{a}\\{b}.wav", "sad\\v1.2.mp3", {"a": "sad", "b": "v1.2"}),
        ("{a:2}{:3}{b:1}{}", "03a01Wb.wav", {"a": "03", "b": "W"}),
        ("{a:l}{b:d}", "sad007.wav", {"a": "sad", "b": "007"}),
        ("Actor_{a}/{}-{a}", "actor_01/3-5-01.wav", {"a": "01"}),
        ("Actor_{a}/{}-{a}", "Actor_01/3-5-02.wav", {"a": ""}),
    ],
)
def test_fields(pattern, file, columns):
    assert pattern_columns(pattern, [file]) == {name: [cell] for name, cell in columns.items()}


def test_a_field_never_holds_a_slash():
    assert pattern_columns("{a}/{b}", ["sad/1.wav", "sad/old/1.wav"]) == {"a": ["sad", ""], "b": ["1", ""]}


@pytest.mark.parametrize("pattern", ["{speaker", "speaker_pitch", "{speaker:x}"])
def test_a_faulty_pattern_is_explained(pattern):
    with pytest.raises(pb.ParabenchError, match="Write it like"):
        pattern_columns(pattern, ["a.wav"])


def test_a_pattern_reads_a_folder_or_the_file_cells_of_a_table(rows):
    assert heard("corpus", pattern=PATTERN) == heard(without(rows, "speaker", "pitch"), pattern=PATTERN) == heard(rows)


def test_a_bare_folder_is_refused_with_the_pattern_that_works(rows):
    assert heard("corpus", **mended(refusal("corpus"))) == heard(rows)


def test_files_that_do_not_fit_are_named_and_left_out_only_on_request(rows):
    write_tone(Path("corpus/wav/calibration.wav"), 1000)
    error = refusal("corpus", pattern=PATTERN)
    assert "wav/calibration.wav" in str(error)
    assert heard("corpus", pattern=PATTERN, **mended(error)) == heard(rows)


def test_a_speaker_is_proposed_only_where_its_spelling_tells():
    digits = propose("", [f"{digit}_{name}.wav" for digit in range(3) for name in ("ann", "bo")], "")
    assert "{field1}_{field2}" in str(digits)
    assert not digits.fix
    ids = [f"{digit * 8}-0000-0000-0000-{'0' * 12}" for digit in "12"]
    files = [f"{reason}/{each}-{len(reason)}.wav" for reason in ("belly_pain", "tired") for each in ids]
    assert pattern_columns(mended(propose("", files, "reason"))["pattern"], files)["speaker"] == ids * 2


def test_names_without_separators_are_cut_into_their_codes():
    error = propose("", ["wav/03a01Fa.wav", "wav/03b02Wb.wav", "wav/14a01Wc.wav"], "emotion")
    assert "pattern=wav/{field1:2}{field2:1}{field3:2}{field4:1}{field5}" in str(error)
    assert "field4: 2 values (F, W)" in str(error)
    assert "pattern={field1}'" in str(propose("", ["3a01F.wav", "14a01W.wav"], "emotion"))


def test_ravdess_as_a_folder(corpora):
    options = mended(refusal(corpora / "ravdess", target="emotion"))
    task = pb.TableTask(table=corpora / "ravdess", **options)
    corpus = task.read(task.locate(None))
    assert (corpus.name, len(corpus.clips), len(corpus.card.classes)) == ("ravdess-emotion", 1440, 8)
    assert all(clip.path.stem.split("-")[2::4] == [clip.label, clip.speaker] for clip in corpus.clips)


def test_a_folder_is_told_from_the_task_of_its_name(rows):
    shutil.move("corpus/wav", "ravdess")
    Path("ravdess/speakers.csv").write_text("speaker,age\ns0,40\n")
    Path("own.toml").write_text(f"source = 'ravdess'\npattern = '{PATTERN}'")
    assert heard("ravdess", **mended(refusal("ravdess"))) == heard("./ravdess", pattern=PATTERN)
    assert find_task("ravdess").name == "ravdess"
    assert find_task("own.toml").name == "table"
    assert load("./ravdess", target="intensity", pattern="{speaker}_{intensity}_{}").name == "ravdess-intensity-own"


def test_the_recorded_command_gives_the_same_fingerprint(rows, cli):
    options = {"pattern": PATTERN, "labels": {"low": "a, b", "high": "c"}, "where": "take == 0", "repeats": 1}
    result = pb.run("corpus/wav", "chance", target="pitch", task_options=options)
    shutil.move("corpus/wav", "wav")
    again = cli(*shlex.split(result.provenance.command)[1:], "--json")
    assert json.loads(again.stdout)["fingerprint"] == result.fingerprint
