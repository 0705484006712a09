import json
import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile
from scipy.io import arff
from sklearn.metrics import balanced_accuracy_score

import parabench as pb
import standins
from parabench.corpus import guards
from parabench.corpus.data_check import check_data
from parabench.corpus.loading import load_dataset
from parabench.corpus.task_lookup import find_task
from parabench.run.outside_predictions import score
from tiny_models import save_tiny_model
from toys import Centroid, write_tone

TASKS = ["eat", "urtic", "aibo", "aibo-2", "taukadial", "taukadial-mmse", "avid", "avid-spl", "avid-energy"]


def build(task, folder, sound=None, **settings):
    return standins.BUILDERS[task.partition("-")[0]](folder / "corpus", sound or standins.blips(), **settings)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("xlsr")
    save_tiny_model("xlsr", folder)
    return str(folder)


def read(task, root, **options):
    return find_task(task, options=options).read(root)


def edit(path, change):
    path.write_text(change(path.read_text()))


@pytest.mark.parametrize("task", TASKS)
def test_runs_on_real_audio_in_the_owners_layout(task, tmp_path, corpora):
    root = build(task, tmp_path, standins.speech(corpora))
    result = pb.run(task, "spectrogram-svm", data=root, options={"input": "mfcc"})
    assert not result.complete
    assert "instead of" in result.notes[0].text
    assert result.protocol == ("official" if task == "urtic" else "reconstructed")
    assert result.speaker_check == ("unverifiable" if task in ("eat", "urtic") else "passed")
    assert (result.per_recording_score is not None) == task.startswith("taukadial")
    written = [path for path in result.path.parent.iterdir() if path.suffix in (".csv", ".arff", ".txt")]
    written.remove(result.path.with_name("outputs.csv"))
    assert len(written) == 1 + task.startswith(("eat", "taukadial"))
    for path in written:
        again = score(task, path, data=root)
        assert (again.score, again.fingerprint) == (pytest.approx(result.score), result.fingerprint)


@pytest.mark.parametrize(
    ("tasks", "settings"),
    [
        (["eat"], {"test_labels": False}),
        (["urtic"], {"test_labels": False}),
        (["aibo", "aibo-2"], {}),
        (["taukadial", "taukadial-mmse"], {"test_labels": False}),
        (["avid", "avid-spl", "avid-energy"], {}),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_full_size_copies_are_complete(tasks, settings, tmp_path):
    root = build(tasks[0], tmp_path, standins.linked_blips(), full=True, **settings)
    assert load_dataset(find_task(tasks[0]), root).complete
    for task in tasks[1:]:
        corpus = read(task, root)
        assert guards.differences(corpus.clips, corpus.card or find_task(task).card) == []
    corpus = read(tasks[0], root)
    if tasks[0] in ("eat", "aibo"):
        dev = {clip.speaker for clip in corpus.clips if clip.split == "dev"}
        assert sorted(dev) == sorted({clip.speaker for clip in corpus.clips if clip.split != "test"})[-6:]
    if tasks[0] == "taukadial":
        assert len(corpus.protocol.folds(corpus.clips)[0].tuning) == 100
    if tasks[0] == "avid":
        assert Counter(clip.split for clip in corpus.clips) == dict.fromkeys("12345", 2000)
        assert len(read("avid-spl", root).clips) == 9999
        # The stray name may as well be the missing take.
        sentences = root / "AVID" / "Repository 2" / "SENT"
        (sentences / "sp35_s1_sen4_loud.wav").unlink()
        write_tone(sentences / "sp35_s2_sen4_loud 2.wav", 200)
        corpus = read("avid", root)
        assert (len(corpus.clips), guards.differences(corpus.clips, corpus.card)) == (10_000, [])
        (sentences / "sp1_s1_sen1_loud.wav").unlink()
        corpus = read("avid", root)
        assert "9999 clips instead of 10000" in guards.differences(corpus.clips, corpus.card)
    shutil.rmtree(root)


@pytest.mark.parametrize("task", ["eat", "urtic", "aibo", "taukadial-mmse"])
def test_without_test_labels_there_is_a_tuning_score_and_predictions(task, tmp_path):
    result = pb.run(task, "chance", data=build(task, tmp_path, test_labels=False))
    assert result.score is None
    assert result.tuning_score > 0
    assert len(pb.read_table(result.path.with_name("predictions.csv")).rows) in (14, 15)


def test_gain_alone_tells_nothing_on_avid(tmp_path, corpora):
    root = build("avid", tmp_path)
    voices = sorted((corpora / "emodb").rglob("*.wav"))
    for path in root.rglob("SENT/sp*.wav"):
        speaker, session, _, level = path.stem.removesuffix(" 2").split("_")
        samples = soundfile.read(voices[20 * int(speaker[2:]) + int(session[1:])], frames=16_000)[0]
        soundfile.write(path, samples * 0.125 ** (3 - standins.LEVELS.index(level)), 16_000, "FLOAT")
    avid = pb.registry().task("avid")

    class WithGain(avid):
        card = avid.card.model_copy(update={"normalise_amplitude": False})

    assert pb.run("avid", Centroid(), data=root).score == 25
    assert pb.run(WithGain(), Centroid(), data=root).score > 70


def test_avid_levels_follow_the_cuts(tmp_path):
    root = build("avid", tmp_path)
    # The stand-in's first session lies exactly on the cuts.
    assert all(clip.name.endswith(f"_{clip.label}.wav") for clip in read("avid-spl", root).clips)
    assert {clip.label for clip in read("avid-spl", root, spl_column="spl mean af").clips} == {"soft"}
    edit(next(root.rglob("Metadata*")), lambda text: text.replace("SPL_mean_ZF", "Level"))
    with pytest.raises(pb.ParabenchError, match="--task-set spl_column=NAME"):
        read("avid-spl", root)

    def tone(path, decibels, rate):
        wave = 0.5 * 10 ** ((decibels - 94) / 20) * np.sin(2 * np.pi * 1000 * np.arange(rate // 10) / rate)
        soundfile.write(path, wave, rate, "FLOAT")

    tone(root / "tone.wav", 94, 44_100)
    wanted = {"soft": (78.9, 44_100), "normal": (79.1, 16_000), "loud": (92.9, 16_000), "veryloud": (93.1, 44_100)}
    paths = dict(
        zip(wanted, sorted(root.rglob("SENT/sp1_*_loud.wav")) + sorted(root.rglob("SENT/sp3_*_soft.wav")), strict=True)
    )
    for level, path in paths.items():
        tone(path, *wanted[level])
    labels = {clip.path: clip.label for clip in read("avid-energy", root, calibration="tone.wav").clips}
    assert [labels[path] for path in paths.values()] == list(wanted)


def test_guessed_rules_can_be_replaced(tmp_path):
    root = build("avid", tmp_path / "a")
    corpus = read("avid", root, folds="1+2,sp3+4+5")
    assert {clip.speaker for clip in corpus.clips if clip.split == "1"} == {"sp1", "sp2"}
    assert "the user chose" in corpus.card.protocol_notes
    with pytest.raises(pb.ParabenchError, match="each of these speakers once"):
        read("avid", root, folds="1+2,2+3+4+5")
    root = build("aibo", tmp_path / "b")
    usual, chosen = (check_data("aibo", data=root, task_options=o) for o in ({}, {"dev_speakers": "Ohm_51"}))
    assert usual.fingerprint != chosen.fingerprint
    with pytest.raises(pb.ParabenchError, match="Unknown training speaker 'Mont_51'"):
        read("aibo", root, dev_speakers="Mont_51")


def test_eat_finds_its_table_by_content(tmp_path):
    root = build("eat", tmp_path, test_labels=False)
    table, expected = root / "lab" / "eating.csv", read("eat", root).clips
    rows = [line.split(",") for line in table.read_text().splitlines()]
    (root / "guesses.csv").write_text("file,prediction\ntest_0001.wav,Apple\n")
    table.write_text(
        "Who;Food;Clip\r\n" + "".join(f"{s};{f.replace('_', ' ').lower()};{n[:-4]}\r\n" for n, f, s in rows)
    )
    assert read("eat", root).clips == expected
    edit(table, lambda text: text.replace("Prob", "P"))
    with pytest.raises(pb.ParabenchError, match="--task-set columns="):
        read("eat", root)
    for columns in ("clip,food,who", "3,2,1"):
        clips = read("eat", root, label_file=table, columns=columns, test_labels="guesses.csv").clips
        assert [clip.split for clip in clips] == [clip.split for clip in expected]
        assert clips[0].label == "Apple"
    assert str(tmp_path) not in " ".join(find_task("eat", options={"label_file": table}).command_words())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text + "train_0099.wav\tC\n", "audio is not under(?s:.*)train_0099"),
        (lambda text: text + "train_0001.wav\tC\ntrain_0001.wav\tNC\n", "disagree(?s:.*)line 2: train_0001"),
        (lambda text: text.replace("train_0002", "trian_0002"), "line 3: trian_0002"),
        (lambda text: text.replace("train_0001.wav", "TRAIN_0001.WAV"), "line 2: TRAIN_0001"),
        (lambda text: text.replace("C\n", "C\tNC\n"), "columns 2 and 3 both hold"),
        (lambda text: text.replace("\tNC", "\tflu", 1), "one of C, NC(?s:.*)'flu'"),
        (lambda text: text.replace("\tNC", "\t?", 1), "have no label"),
    ],
)
def test_faults_of_a_label_file_are_named(change, message, tmp_path):
    root = build("urtic", tmp_path)
    edit(next(root.rglob("*.tsv")), change)
    with pytest.raises(pb.ParabenchError, match=message):
        pb.run("urtic", "chance", data=root)


def test_taukadial_is_scored_and_submitted_per_subject(tmp_path, corpora):
    root = build("taukadial", tmp_path, standins.speech(corpora))
    assert all(clip.speaker not in clip.columns.values() for clip in read("taukadial", root).clips)
    result = pb.run("taukadial", Centroid(), data=root)
    header, *rows = result.path.with_name("taukadial_results_task1_attempt1.txt").read_text().splitlines()
    assert header == "tkdname;dx"
    said = dict(row.split(";") for row in rows)
    truth = dict(row.split(";")[:2] for row in (root / "testgroundtruth.csv").read_text().splitlines()[1:])
    assert len({(name[:-6], dx) for name, dx in said.items()}) == 5
    assert result.score == pytest.approx(100 * balanced_accuracy_score([*truth.values()], [said[n] for n in truth]))


@pytest.mark.parametrize(
    ("task", "paper", "departures"),
    [
        ("eat", {"normalise": "speaker", "clustering": "glr"}, [{"normalise": "global"}, {"speakers": 1}]),
        ("urtic", {"normalise": "global", "balance": "downsample"}, [{"balance": "weights"}]),
        ("aibo", {"normalise": "global", "balance": "downsample"}, [{"balance": "weights"}]),
    ],
)
def test_aggregation_svm_follows_its_paper_unasked(task, paper, departures, tmp_path, corpora, encoder):
    root = build(task, tmp_path, standins.speech(corpora))
    usual, *others = (
        pb.run(task, "aggregation-svm", data=root, options={"model": encoder, **options})
        for options in [{}, *departures]
    )
    options = usual.provenance.options
    assert options.items() >= (paper | {"layer": "conv", "select": "forward"}).items()
    assert usual.track == ("whole-test-set" if task == "eat" else "clip-by-clip")
    assert [len(figure.x) for figure in usual.folds[0].figures] == [11, 11]
    # The options are not just recorded: each departure from them changes the outputs.
    outputs = {result.path.with_name("predictions.csv").read_text() for result in [usual, *others]}
    assert len(outputs) == 1 + len(departures)


@pytest.mark.parametrize("task", ["taukadial", "taukadial-mmse"])
def test_feature_fusion_trains_a_model_per_picture(task, tmp_path, corpora):
    root = build(task, tmp_path, standins.speech(corpora))
    options = {"sets": "pause,spectrogram", "select": "all"}
    result = pb.run(task, "feature-fusion", data=root, options=options, task_options={"tuning_repeats": 1})
    assert [len(result.folds[0].choices[f"C ({name})"].split(" / ")) for name in ("pause", "spectrogram")] == [3, 3]
    assert (result.n_clips, result.bootstrap.groups) == (15, 5)


def test_taukadial_can_be_scored_per_recording(tmp_path):
    root = build("taukadial", tmp_path)
    options = {"unit": "clip", "tuning_folds": 3, "tuning_repeats": 2}
    assert len(load_dataset(find_task("taukadial-mmse", options=options), root).folds[0].tuning) == 6
    usual, chosen = (pb.run("taukadial-mmse", Centroid(), data=root, task_options=o) for o in ({}, {"unit": "clip"}))
    assert chosen.score == usual.per_recording_score != usual.score
    assert chosen.fingerprint != usual.fingerprint
    assert chosen.card.protocol_notes.endswith("the user chose unit=clip.")
    submission = chosen.path.with_name("taukadial_results_task2_attempt1.txt")
    assert score("taukadial-mmse", submission, data=root, task_options={"unit": "clip"}).score == chosen.score


def test_eat_submission_is_an_arff_that_scipy_reads(tmp_path):
    result = pb.run("eat", Centroid(), data=build("eat", tmp_path))
    path = result.path.with_name("ComParE2015_Eating_Predictions.arff")
    predictions = pb.read_table(result.path.with_name("predictions.csv"))
    # scipy has no string attributes.
    edit(
        path,
        lambda text: text.replace("name string", f"name {{{','.join(predictions.texts('file'))}}}").replace("'", ""),
    )
    rows, _ = arff.loadarff(path)
    assert rows["class"].astype(str).tolist() == predictions.texts("prediction")
    assert rows["score_Crisp"].tolist() == predictions.numbers("score_Crisp")


def test_data_check_reports_counts_and_unreadable_files(tmp_path, cli):
    root = build("aibo", tmp_path)
    report = json.loads(cli("data", "check", "aibo", "--data", root, "--json").stdout)
    assert (report["usable"], report["complete"], report["sample_rates"]) == (True, False, {"16000": 51})
    assert {"what": "speakers", "found": 9, "expected": 51} in report["counts"]
    (root / "wav" / "Ohm_51_000_00.wav").write_bytes(b"")
    outcome = cli("data", "check", "aibo", "--data", root)
    assert outcome.exit_code == 1
    assert "18216" in outcome.stdout
    assert "Ohm_51_000_00.wav: the file is empty" in outcome.stderr


@pytest.mark.parametrize(("task", "clips"), [("emodb", 339), ("speechocean-age", 315)])
def test_open_corpora_are_read(task, clips, corpora):
    chosen = find_task(task)
    assert len(chosen.read(corpora / (chosen.folder or task)).clips) == clips
