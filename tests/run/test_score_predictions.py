import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, root_mean_squared_error

import parabench as pb
from parabench.run.outside_predictions import score
from toys import Centroid, held_out, tone_clips, toy_task


@pytest.fixture
def clips(tmp_path):
    return tone_clips(tmp_path / "audio")


def write(tmp_path, lines, header="file,prediction"):
    (tmp_path / "mine.csv").write_text("\n".join([header, *lines]))
    return tmp_path / "mine.csv"


def test_reads_back_a_runs_own_predictions(clips):
    names = ["=1+1.wav", "ä,b.wav", "语音 1.wav", "-a/x.wav", "b/x.wav", "x.wav", *(clip.name for clip in clips[6:])]
    guarded = {"low": "=low", "high": "-high"}
    clips = [replace(clip, name=name, label=guarded[clip.label]) for clip, name in zip(clips, names, strict=True)]
    task = toy_task(clips, classes=tuple(guarded.values()))
    result = pb.run(task, Centroid())
    again = score(task, result.path.parent, track="whole-test-set", name="mine")
    assert (again.metrics, again.interval, again.details) == (result.metrics, result.interval, result.details)
    assert (again.self_reported, again.track, again.speaker_check) == (True, "whole-test-set", "not run")


def test_classes_agree_with_scikit_learn(clips, tmp_path, cli):
    said = np.random.default_rng(0).choice(["low", "high"], len(clips))
    lines = [f"C:\\data\\{clip.name[:-4]}.flac;{label.upper()}" for clip, label in zip(clips, said, strict=True)]
    table = tmp_path / "audio" / "labels.csv"
    table.write_text("file,speaker,pitch\n" + "".join(f"{c.name},{c.speaker},{c.label}\n" for c in clips))
    outcome = cli("score", "--task", table, "--target", "pitch", write(tmp_path, lines[::-1], "name;class"), "--json")
    result = json.loads(outcome.stdout)
    assert result["score"] == pytest.approx(100 * balanced_accuracy_score([clip.label for clip in clips], said))
    assert (result["method"], "auc" in result["metrics"]) == ("mine", False)
    assert str(tmp_path) not in outcome.stdout


def test_values_agree_with_scikit_learn(clips, tmp_path):
    truth, said = np.random.default_rng(0).normal(size=(2, len(clips))).tolist()
    task = toy_task([replace(c, label=value) for c, value in zip(clips, truth, strict=True)], classes=(), metric="rmse")
    lines = [f"{clip.name},{value}" for clip, value in zip(clips, said, strict=True)]
    assert score(task, write(tmp_path, lines)).score == pytest.approx(root_mean_squared_error(truth, said))
    with pytest.raises(pb.ParabenchError, match=r"line 2: \(empty\)"):
        score(task, write(tmp_path, [f"{clips[0].name},", *lines[1:]]))


def test_the_prediction_wins_over_scores_that_disagree(clips, tmp_path):
    lines = [f"{clip.name},{clip.label},0.6,0.4" for clip in clips]
    result = score(toy_task(clips), write(tmp_path, lines, "file,prediction,score_low,score_high"))
    assert (result.score, "auc" in result.metrics) == (100, False)
    assert "score columns were left out" in result.notes[-1].text


def test_faults_are_listed_together(clips, tmp_path):
    lines = [f"{clip.name},low" for clip in clips]
    with pytest.raises(pb.ParabenchError) as error:
        score(toy_task(clips), write(tmp_path, [*lines[1:], lines[1], "other.wav,low"]))
    assert "without a prediction (1):\n  s0_low_0.wav" in str(error.value)
    assert "no test clip (1):\n  line 26: other.wav" in str(error.value)
    assert "repeat a clip (2):\n  line 2: s0_low_1.wav" in str(error.value)
    with pytest.raises(pb.ParabenchError, match=r"one of low, high(?s:.*)line 2: middle"):
        score(toy_task(clips), write(tmp_path, [lines[0].replace(",low", ",middle"), *lines[1:]]))
    with pytest.raises(pb.ParabenchError, match="needs a header"):
        score(toy_task(clips), write(tmp_path, lines[1:], lines[0]))
    with pytest.raises(pb.ParabenchError, match="no column 'prediction'"):
        score(toy_task(clips), write(tmp_path, [f"{line},low" for line in lines], "file,label,guess"))
    assert not (tmp_path / "results").exists()


def test_a_training_clip_is_not_taken_for_a_test_clip_of_the_same_name(clips, tmp_path):
    clips = [replace(c, name=f"{c.speaker}/{c.name[3:]}") for c in held_out(clips, {"s0"})]
    task, lines = toy_task(clips, pb.TrainTest()), [f"{clip.name},{clip.label}" for clip in clips]
    assert score(task, write(tmp_path, [line.removeprefix("s0/") for line in lines[:4]])).score == 100
    with pytest.raises(pb.ParabenchError, match=r"no test clip \(4\)"):
        score(task, write(tmp_path, lines[4:8]))


def test_the_listed_splits_are_those_of_a_run(clips, tmp_path, cli):
    table = tmp_path / "audio" / "labels.csv"
    table.write_text("file,speaker,pitch\n" + "".join(f"{c.name},{c.speaker},{c.label}\n" for c in clips))
    listed = tmp_path / "audio" / "splits.csv"
    listed.write_text(cli("data", "splits", table, "--target", "pitch").stdout)
    assert len(set(pb.read_table(listed).texts("fold"))) == 5
    again = pb.check_data(listed, target="label", task_options={"file_column": "path"})
    assert again.fingerprint == pb.check_data(table, target="pitch", task_options={"repeats": 1}).fingerprint
    rows = pb.list_splits(toy_task(held_out(clips, {"s0"}), pb.TrainTest()))
    assert {row["speaker"] for row in rows if row["split"] == "test"} == {"s0"}


def test_a_segment_goes_by_its_name_or_by_its_file_and_times(clips, tmp_path, cli):
    rows = [f"{c.name},{c.speaker},{c.label},{times}\n" for c in clips for times in ("0,0.1", "0.1,")]
    table = tmp_path / "audio" / "labels.csv"
    table.write_text("file,speaker,prediction,start,end\n" + "".join(rows))
    listed = cli("data", "splits", table, "--target", "prediction").stdout
    (tmp_path / "named.csv").write_text(listed.replace("label", "prediction", 1))
    for predictions in (table, tmp_path / "named.csv"):
        result = score(table, predictions, target="prediction")
        assert (result.score, result.n_clips) == (100, 48)


def test_one_prediction_per_clip_is_scored_on_the_first_deal(clips, tmp_path):
    file = write(tmp_path, [f"{clip.name},{clip.label}" for clip in clips])
    result = score(toy_task(clips, pb.SpeakerFolds(3, repeats=3)), file)
    assert "first of 3 deals" in result.notes[-1].text
    assert result.fingerprint == pb.run(toy_task(clips, pb.SpeakerFolds(3, repeats=1)), Centroid()).fingerprint


def test_a_repeat_column_is_scored_on_every_deal(clips, tmp_path):
    task = toy_task(clips, pb.SpeakerFolds(3, repeats=2))
    lines = [line for clip in clips for line in (f"{clip.name},1,low", f"{clip.name},0,{clip.label}")]
    result = score(task, write(tmp_path, lines, "file,repeat,prediction"))
    assert (result.repeat_scores, result.score) == ((100, 50), 75)
    run = pb.run(task, Centroid())
    again = score(task, run.path.parent / "outputs.csv")
    assert (again.fingerprint, again.metrics, again.interval) == (run.fingerprint, run.metrics, run.interval)
    with pytest.raises(pb.ParabenchError, match=r"in repeat 1.\nTest clips without a prediction \(1\)"):
        score(task, write(tmp_path, lines[1:], "file,repeat,prediction"))
    with pytest.raises(pb.ParabenchError, match="give --task-set repeats=2 here too"):
        score(toy_task(clips, pb.SpeakerFolds(3, repeats=3)), write(tmp_path, lines, "file,repeat,prediction"))


def test_a_track_that_nobody_declared_is_ranked_apart(clips, tmp_path):
    file = write(tmp_path, [f"{clip.name},{clip.label}" for clip in clips])
    silent, declared = score(toy_task(clips), file), score(toy_task(clips), file, track="clip-by-clip")
    assert (silent.track, "--track" in silent.provenance.command) == ("undeclared", False)
    assert len(pb.table([silent, declared]).boards) == 2
    assert "track not declared" in pb.table([silent]).text()


def test_files_with_one_name_are_separate_entries(clips, tmp_path):
    results = []
    for wrong, folder in enumerate(["first", "second", "other/second", "chance"]):
        (tmp_path / folder).mkdir(parents=True)
        lines = [
            f"{clip.name},{'high' if row < wrong else clip.label}" for row, clip in enumerate(clips[::2] + clips[1::2])
        ]
        lines[-1] = f"{clips[-1].name},{'low' if wrong == 2 else 'high'}"
        (tmp_path / folder / "predictions.csv").write_text("\n".join(["file,prediction", *lines]))
        results.append(score(toy_task(clips), tmp_path / folder / "predictions.csv"))
    assert sorted(row["method"] for row in pb.table(results).rows) == ["first", "my-chance", "second", "second"]


@pytest.mark.parametrize(
    ("name", "why"), [("", "blank"), ("  ", "blank"), ("\u200b", "blank"), (" Chance", "installed")]
)
def test_a_blank_or_built_in_name_is_refused(clips, tmp_path, name, why):
    with pytest.raises(pb.ParabenchError, match=why):
        score(toy_task(clips), write(tmp_path, [f"{clip.name},low" for clip in clips]), name=name)
