import shutil

import numpy as np
import pytest
import soundfile
from sklearn.metrics import f1_score

import parabench as pb
import standins
from parabench.corpus.task_lookup import find_task
from parabench_tasks import aibo
from toys import Centroid


def read(task, root, **options):
    return find_task(task, options=options).read(root)


def columns_of(task, root, name):
    return next(dict(clip.columns) for clip in read(task, root).clips if clip.name.startswith(name))


def test_open_corpora_keep_their_metadata_but_not_their_target(corpora):
    about = {"statement": "1", "repetition": "2", "sex": "female", "language": "en"}
    name, ravdess = "03-01-05-02-01-02-12", corpora / "ravdess"
    assert columns_of("ravdess", ravdess, name) == about | {"intensity": "strong"}
    assert columns_of("ravdess-intensity", ravdess, name) == about | {"emotion": "angry"}
    wanted = {"sex": "male", "age": "31", "language": "de", "sentence": "a01"}
    assert columns_of("emodb", corpora / "emodb", "03a01") == wanted
    assert columns_of("speechocean-age", corpora / "speechocean762", "00006") == {"sex": "female", "language": "en"}


def test_taukadial_keeps_age_and_sex_of_both_sides_and_shows_methods_neither(tmp_path):
    root = standins.taukadial(tmp_path, standins.blips())
    corpus = read("taukadial", root)
    found = {(clip.split, clip.columns["sex"], clip.columns["age"]) for clip in corpus.clips}
    assert found == {("train", "female", "71"), ("test", "male", "68")}
    assert all("mmse" in clip.columns and "dx" not in clip.columns for clip in corpus.clips)
    assert all("dx" in clip.columns and "mmse" not in clip.columns for clip in read("taukadial-mmse", root).clips)
    assert corpus.card.public_columns == ("subject", "picture")
    (root / "meta_test.csv").write_text("who;age\n")
    assert read("taukadial", root).notes[0].names == ("meta_test.csv",)


def test_taukadial_has_the_f1_of_mci_and_five_attempts(tmp_path):
    root = standins.taukadial(tmp_path / "corpus", standins.blips())
    result = pb.run("taukadial", "chance", data=root, task_options={"attempt": 5, "tuning_repeats": 1})
    rows = result.path.with_name("taukadial_results_task1_attempt5.txt").read_text().splitlines()[1:]
    said = dict(row.split(";") for row in rows)
    truth = dict(row.split(";")[:2] for row in (root / "testgroundtruth.csv").read_text().splitlines()[1:])
    pair = list(truth.values()), [said[name] for name in truth]
    assert result.metrics["f1"] == pytest.approx(100 * f1_score(*pair, pos_label="MCI"))
    assert f1_score(*pair, pos_label="MCI") != f1_score(*pair, average="macro")
    assert (
        result.fingerprint == pb.run("taukadial", Centroid(), data=root, task_options={"tuning_repeats": 1}).fingerprint
    )
    with pytest.raises(pb.ParabenchError, match="attempt"):
        find_task("taukadial", options={"attempt": 6})


@pytest.mark.parametrize("task", ["taukadial", "taukadial-mmse"])
def test_quoted_figures_say_whether_they_scored_recordings(task):
    baseline, *poster = find_task(task).card.published
    assert (baseline.system, baseline.unit) == ("Challenge baseline", "clip")
    assert {figure.unit for figure in poster} == {"speaker"}


def test_aibo_compares_its_dev_split_with_the_papers(tmp_path, monkeypatch):
    root = standins.aibo(tmp_path, standins.blips())
    [note] = read("aibo", root).notes
    assert "24 training and 12 dev chunks" in note.text
    assert "7,578 and 2,381, so it is not the same split" in note.text
    monkeypatch.setattr(aibo, "PAPER_SPLIT", (24, 12))
    assert "not the same" not in read("aibo", root).notes[0].text


@pytest.fixture
def avid(tmp_path):
    return standins.avid(tmp_path, standins.blips())


def test_avid_takes_sex_from_the_owners_table_and_runs_without_it(avid):
    about = {"language": "en", "session": "2", "sentence": "1"}
    assert columns_of("avid", avid, "sp3_s2_sen1_soft") == about | {"sex": "female"}
    assert columns_of("avid-spl", avid, "sp3_s2_sen1_soft") == about | {"sex": "female", "asked": "soft"}
    next(avid.rglob("Metadata*")).unlink()
    assert columns_of("avid", avid, "sp3_s2_sen1_soft") == about


@pytest.mark.parametrize("task", ["avid", "avid-spl", "avid-energy"])
def test_a_take_saved_under_the_other_sessions_name_is_used(task, avid):
    wanted = {clip.name: clip.label for clip in read(task, avid).clips}
    take = next(avid.rglob("SENT/sp3_s1_sen1_loud.wav"))
    take = take.rename(take.with_name("sp3_s2_sen1_loud 2.wav"))
    shutil.copy(take, take.with_name("sp4_s1_sen1_soft 2.wav"))
    corpus = read(task, avid)
    assert {clip.name: clip.label for clip in corpus.clips} == wanted
    assert "sp3_s2_sen1_loud 2 as sp3_s1_sen1_loud" in corpus.notes[0].names
    assert corpus.notes[1].names == ("sp4_s1_sen1_soft 2",)


def test_a_mere_copy_does_not_stand_in_for_a_missing_take(avid):
    take = next(avid.rglob("SENT/sp3_s1_sen1_loud.wav"))
    shutil.copy(take, take.with_name("sp3_s1_sen1_loud 2.wav"))
    take.with_name("sp3_s2_sen1_loud.wav").unlink()
    assert len(read("avid", avid).clips) == 39


@pytest.mark.parametrize(
    "name",
    [
        "sp{speaker}_gain{gain}",
        "Spk{speaker}_2806_{gain}dB",
        "gain_{gain}_speaker_{speaker:02}",
        "{gain}.5dB_tone_{speaker}",
        "cal_sp{speaker}_s{session}_g{gain}",
    ],
)
def test_each_session_finds_its_tone_whatever_gain_is_in_the_names(name, avid):
    tones = avid / "AVID" / "Calibration_tones"
    shutil.rmtree(tones)
    tones.mkdir()
    wave = np.sin(np.arange(800) / 3)
    decibels = dict(zip(standins.LEVELS, (75, 82, 90, 97), strict=True))
    # Gains are numbered like speakers and sessions. Speaker 3's was changed between the sessions.
    gains = {1: (2, 2), 2: (1, 1), 3: (5, 25), 4: (3, 3), 5: (12, 12)}
    for path in avid.rglob("SENT/sp*.wav"):
        speaker, session, _, level = path.stem.removesuffix(" 2").split("_")
        speaker, session = int(speaker[2:]), int(session[1:])
        gain = gains[speaker][session - 1]
        tone = wave * 10 ** ((gain - 40) / 20)
        soundfile.write(
            tones / f"{name.format(speaker=speaker, session=session, gain=gain)}.wav", tone, 16_000, "FLOAT"
        )
        soundfile.write(path, tone * 10 ** ((decibels[level] - 94) / 20), 16_000, "FLOAT")
    corpus = read("avid-energy", avid)
    assert len(corpus.clips) == 40
    assert all(clip.label == clip.columns["asked"] for clip in corpus.clips)
    guessed = [len(note.names) for note in corpus.notes if "calibration tones" in note.text]
    assert guessed == ([] if "session" in name else [2])


@pytest.mark.parametrize("command", ["run --method chance --task", "data check", "audit --task"])
def test_a_wrong_folder_is_told_by_the_tasks_layout(command, cli, tmp_path):
    done = cli(*command.split(), "emodb", "--data", tmp_path)
    assert done.exit_code != 0
    assert "wav/03a01Wa.wav" in done.stderr
    assert "\\d" not in done.stderr
