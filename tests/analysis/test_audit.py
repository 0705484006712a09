import base64
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.stats.contingency import association

import parabench as pb
from audit_simulation import DESIGNS, flags_anything
from parabench.analysis.columns import groups_of
from planted import acted, clinic, write_corpus
from toys import held_out, tone_clips, toy_task

ONE_DEAL = {"repeats": 1}


def audit(table, **settings):
    return pb.audit(table, target="label", task_options=ONE_DEAL, **settings)


def flagged(found):
    return set(found.shortcuts.query("flagged")["name"])


@pytest.mark.parametrize(
    ("cue", "if_angry", "innocent"),
    [
        ("duration", {"seconds": 0.8}, {"channel"}),
        ("level", {"level": 0.2}, {"duration", "silence"}),
        ("silence", {"lead": 0.2, "seconds": 0.3}, {"channel"}),
        ("channel", {"rate": 8000}, {"duration", "level"}),
    ],
)
def test_a_planted_shortcut_is_flagged(tmp_path, cue, if_angry, innocent):
    found = audit(write_corpus(tmp_path, acted(), lambda row, _: if_angry if row["label"] == "angry" else {}))
    assert {cue, "all"} <= flagged(found)
    assert not flagged(found) & {*innocent, "column:sex"}
    assert found.shortcuts.set_index("name").loc[cue, "score"] > 90
    assert "does not make the score invalid" in " ".join(found.sentences)


@pytest.mark.parametrize("metric", ["uar", "f1"])
def test_nothing_is_flagged_where_nothing_tells_the_label(tmp_path, metric):
    found = pb.audit(write_corpus(tmp_path, clinic()), target="label", task_options={"metric": metric, "repeats": 2})
    assert len(found.shortcuts) == 9
    assert not flagged(found)
    assert "Each speaker has one label, so a score rests on 32 speakers, not on 64 clips." in found.sentences


def test_random_labels_raise_no_alarm():
    assert not any(flags_anything(design, 0, repeats=1) for design in DESIGNS.values())


def test_a_few_speakers_that_luck_could_split_raise_no_alarm(tmp_path):
    rows = [row | {"sex": "FM"[row["label"] == "ill"]} for row in clinic(8) for _ in range(3)]
    found = pb.audit(write_corpus(tmp_path, rows), target="label", task_options={"repeats": 1, "folds": 4})
    assert found.shortcuts.set_index("name").loc["column:sex", "score"] == 100
    assert not flagged(found)
    assert "too few speakers" in " ".join(found.sentences)


def test_the_level_is_measured_as_methods_hear_it(tmp_path):
    table = write_corpus(tmp_path, acted(), lambda row, _: {"level": 0.2 if row["label"] == "angry" else 0.05})
    rows = pd.read_csv(table).itertuples()
    clips = [pb.Clip(row.file, tmp_path / row.file, row.label, row.speaker) for row in rows]
    card = {"protocol": pb.SpeakerFolds(3, repeats=1), "classes": ("angry", "calm")}
    assert "level" in flagged(pb.audit(toy_task(clips, **card)))
    assert "level" not in flagged(pb.audit(toy_task(clips, **card, normalise_amplitude=True)))


def test_a_column_that_tells_the_label_is_flagged_and_put_in_words(tmp_path):
    rows = [row | {"sex": "M" if row["label"] == "ill" else "MFFF"[n // 4 % 4]} for n, row in enumerate(clinic(48))]
    found = audit(write_corpus(tmp_path, rows))
    assert flagged(found) == {"column:sex"}
    assert "All `ill` clips are from men." in " ".join(found.sentences)
    counts = pd.crosstab(*(pd.DataFrame(rows)[name] for name in ("sex", "label")))
    assert found.associations.set_index("column").loc["sex", "strength"] == pytest.approx(association(counts))


def test_values_are_audited_too(tmp_path):
    rows = [row | {"label": row["age"] / 10 + 0.01 * (n // 2 % 5)} for n, row in enumerate(clinic())]
    found = audit(write_corpus(tmp_path, rows, lambda row, _: {"seconds": row["label"] / 8}), out=tmp_path / "out")
    assert {"duration", "column:age"} <= flagged(found)
    assert not flagged(found) & {"level", "column:sex"}
    assert any(sentence.startswith("The mean label is") for sentence in found.sentences)


def test_a_corpus_that_a_run_refuses_has_its_faults_named(tmp_path, cli):
    table = write_corpus(tmp_path, [{"label": row["label"]} for row in acted()], lambda *_: {"seconds": 1.2})
    (tmp_path / "clip9.wav").write_bytes(b"not audio")
    shutil.copy(tmp_path / "clip0.wav", tmp_path / "clip2.wav")
    waveform, rate = soundfile.read(tmp_path / "clip4.wav")
    soundfile.write(tmp_path / "clip5.wav", waveform / 2, rate)
    soundfile.write(tmp_path / "clip7.wav", np.zeros(rate), rate)
    words = ["--task", table, "--target", "label", "--task-set", "repeats=1"]
    assert cli("run", *words, "--method", "chance").exit_code == 1

    found = json.loads(cli("audit", *words, "--json").stdout)
    assert [clip["file"] for clip in found["unreadable"]] == ["clip9.wav"]
    assert found["silent"] == ["clip7.wav"]
    assert [
        (group["kind"], group["clips"], group["labels"], group["conflicting"]) for group in found["duplicates"]
    ] == [
        ("identical", ["clip0.wav", "clip2.wav"], ["calm", "angry"], True),
        ("near-copy", ["clip4.wav", "clip5.wav"], ["calm", "calm"], False),
    ]
    assert [shortcut["name"] for shortcut in found["shortcuts"]] == ["duration", "level", "silence", "channel", "all"]
    assert (found["n_clips"], found["n_scored"], found["n_speakers"]) == (48, 44, None)
    assert "There are no speaker ids" in cli("audit", *words).stdout


def test_a_corpus_that_cannot_be_split_is_still_described(tmp_path):
    rows = [row | {"split": "test" if number % 4 == 0 else "train"} for number, row in enumerate(acted())]
    found = pb.audit(write_corpus(tmp_path, rows), target="label", out=tmp_path / "out")
    assert found.shortcuts.empty
    assert "on both sides" in found.page.read_text()


def test_a_mistake_in_the_command_is_an_error(tmp_path):
    with pytest.raises(pb.ParabenchError, match="lable"):
        pb.audit(write_corpus(tmp_path, acted(6)), target="lable")


def test_withheld_test_labels_leave_the_tuning_splits_to_score(tmp_path):
    clips = held_out(tone_clips(tmp_path, speakers=8), {"s7"})
    clips = [pb.Clip(c.name, c.path, None if c.split == "test" else c.label, c.speaker, c.split) for c in clips]
    found = pb.audit(toy_task(clips, pb.TrainTest()), out=tmp_path / "out")
    assert len(found.shortcuts) == 5
    assert "tuning splits" in " ".join(found.sentences)


def test_out_holds_a_page_that_keeps_text_as_text_and_a_result_for_the_site(tmp_path):
    rows = [row | {"<b>room": ("=cmd()", "<script>alert(1)</script>")[row["label"] == "calm"]} for row in acted()]
    found = audit(write_corpus(tmp_path, rows), out=tmp_path / "out")
    page = found.page.read_text()
    saved = "".join(base64.b64decode(text).decode() for text in re.findall(r'href="data:[^",]+base64,([^"]+)', page))
    assert "<script" not in page
    assert "<b>room" not in page
    assert "&lt;b&gt;room" in saved
    assert "\n'=cmd()" in saved
    assert not re.search(r'(src|href)="(?!data:)', page)
    [file] = pb.find_results([tmp_path / "out"])
    result = pb.load_result(file)
    assert result.findings.audit.shortcuts == found.scores
    assert result.score == pytest.approx(found.shortcuts.set_index("name").loc["all", "score"])


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["b", "", "a"], ["a", "b", "(empty)"]),
        (["10", "9", "9"], ["9", "10"]),
        ([*map(str, range(20, 50)), ""], ["under 30", "30 to 38", "39 and over", "(empty)"]),
        (["0"] * 50 + [f"{n}.5" for n in range(10)], ["under 0.5", "0.5 and over"]),
    ],
)
def test_a_column_becomes_groups_in_reading_order(cells, groups):
    assert list(groups_of(cells).categories) == groups
    assert not groups_of(cells).isna().any()


def test_the_faults_of_the_cough_corpus_are_found(corpora):
    found = pb.audit(corpora / "cough/metadata.json", data=corpora / "cough/raw", target="covid19")
    identical = found.duplicates.query("kind == 'identical'")
    assert (len(found.unreadable), len(identical), identical["conflicting"].sum()) == (2, 114, 111)
    assert {"channel", "column:source"} <= flagged(found)
    assert "`sample rate = 48000 Hz`" in " ".join(found.sentences)
