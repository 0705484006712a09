"""The parts of a report that fit the method again."""

import json
import os
from collections import Counter

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import parabench as pb
from parabench.analysis.report import processes
from parabench.analysis.report.changed_audio import changed_store
from parabench.analysis.report.permutations import shuffled
from parabench.analysis.report.refitting import with_fewer_speakers
from planted import acted, clinic, write_corpus


def loud_if_ill(row, random):
    return {"level": 0.1 if row["label"] in ("ill", "angry") else 0.03}


def run(folder, rows, sound=loud_if_ill, method="shortcut", cues="level", **task_options):
    table, options = write_corpus(folder / "corpus", rows, sound), {"cues": cues} if method == "shortcut" else {}
    return pb.run(table, method, options=options, target="label", task_options={"repeats": 2, **task_options})


def labels_by_speaker(dataset):
    found = {}
    for clip in dataset.clips:
        found.setdefault(clip.speaker, []).append(clip.label)
    return {speaker: sorted(labels) for speaker, labels in found.items()}


def test_a_real_effect_beats_every_shuffle_and_none_does_not(tmp_path):
    report = pb.report(run(tmp_path / "real", clinic()), permutations=19)
    assert (report.permutation.p, report.permutation.shuffled) == (1 / 20, "between speakers")
    assert report.permutation.null_mean == pytest.approx(50, abs=8)

    null = pb.report(run(tmp_path / "null", clinic(), lambda *_: {}), permutations=19)
    assert null.permutation.p == (1 + (null.shuffled_scores >= null.permutation.score).sum()) / 20 > 0.1
    assert pb.report(run(tmp_path / "null", clinic(), method="chance"), permutations=4).permutation.p == 1


def test_labels_are_shuffled_at_the_level_at_which_they_vary(tmp_path):
    random = np.random.default_rng(0)
    between = pb.reopen(run(tmp_path / "clinic", clinic()).path).dataset
    before, after = labels_by_speaker(between), labels_by_speaker(shuffled(between, random))
    assert after != before
    assert sorted(after.values()) == sorted(before.values())

    within = pb.reopen(run(tmp_path / "acted", acted()).path).dataset
    mixed = shuffled(within, random)
    assert labels_by_speaker(mixed) == labels_by_speaker(within)
    assert (mixed.labels != within.labels).any()


def test_changed_audio_gives_a_paired_drop_and_leaves_the_clean_cache_alone(tmp_path, cli):
    result = run(tmp_path, clinic())
    printed = json.loads(cli("report", result.path.parent, "--test-with", "gain:-20,gain:0", "--json").stdout)
    quiet, same = printed["robustness"]
    assert (result.score, quiet["change"], quiet["score"], quiet["difference"]["score"]) == (100, "gain:-20", 50, -50)
    assert quiet["difference"]["interval"][1] < 0
    assert (same["score"], same["difference"]["score"]) == (100, 0)
    again = pb.report(result, test_with=["noise:30"], train_fraction=1)
    assert again.learning_curve["score"][0] == 100
    assert [each.change for each in again.result.findings.robustness] == ["gain:-20", "gain:0", "noise:30"]


def test_chunks_are_cut_after_the_change(tmp_path):
    experiment = pb.reopen(run(tmp_path, acted(6, 1)).path)
    store = changed_store(experiment, pb.Change.parse("silence:0.5"))
    clip = experiment.dataset.view(store, np.array([0]))
    chunks, _ = clip.chunks(0.4, 0.4, 0.0)
    joined = np.concatenate([chunks.waveform(index) for index in range(len(chunks))])
    padded = np.pad(experiment.dataset.sources[0].load(), 8000)
    assert np.array_equal(clip.waveform(0), padded)
    assert np.array_equal(joined[: len(padded)], padded)


def test_the_learning_curve_thins_speakers_and_keeps_the_test_clips(tmp_path):
    result = run(tmp_path, clinic(40))
    dataset = pb.reopen(result.path).dataset
    quarter, half = with_fewer_speakers(dataset, 0.25), with_fewer_speakers(dataset, 0.5)
    for small, larger, whole in zip(quarter.folds, half.folds, dataset.folds, strict=True):
        assert set(small.train) < set(larger.train) < set(whole.train)
        assert np.array_equal(small.test, whole.test)
        assert Counter(dataset.clips[row].label for row in small.train) == {"ill": 8, "control": 8}
    curve = pb.report(result, train_fraction="0.5,0.25", out=tmp_path).learning_curve
    assert curve[["fraction", "n_speakers", "n_clips"]].to_numpy().tolist() == [[0.25, 8, 16], [0.5, 16, 32]]


def test_a_run_across_corpora_can_be_fitted_again(tmp_path):
    for name, rows in (("here", clinic(12)), ("there", clinic(16))):
        write_corpus(tmp_path / name, rows, loud_if_ill, seed=len(rows))
    here, there = (pb.TableTask(table=tmp_path / name / "clips.csv", target="label") for name in ("here", "there"))
    report = pb.report(pb.run(here, pb.Shortcut(cues="level"), train_on=there), permutations=9, train_fraction=0.5)
    assert report.permutation.p == 0.1
    assert report.learning_curve[["n_speakers", "score"]].to_numpy().tolist() == [[8, 100]]


def test_importances_name_the_feature_and_its_direction(tmp_path):
    result = run(tmp_path, clinic(), lambda row, _: {"seconds": 0.6 if row["label"] == "ill" else 0.4}, cues="duration")
    report = pb.report(result, importances=True, out=tmp_path)
    first, *others = report.importances.itertuples()
    assert (first.feature, first.direction) == ("duration", "ill")
    assert first.low > 0
    assert {(each.score, each.direction) for each in others} == {(0, "")}

    # The model's only input is shuffled, which is the same as shuffling its outputs.
    deal = pb.load_outputs(result).query("repeat == 0")
    assert first.score == pytest.approx(roc_auc_score(deal["truth"], deal["score_ill"]) - 0.5, abs=0.08)
    with pytest.raises(pb.ParabenchError, match="needs features with names"):
        pb.report(run(tmp_path, clinic(), method="chance"), importances=True)


def test_other_processes_give_the_same_shuffled_scores(tmp_path, monkeypatch):
    result = run(tmp_path, clinic(16))
    here = pb.report(result, permutations=6).shuffled_scores
    monkeypatch.setattr(processes, "_WORTH_IT_SECONDS", 0)
    monkeypatch.setattr(processes, "_SLOWEST_JOB_SECONDS", 60)
    monkeypatch.setattr(processes, "cpu_count", lambda: 2)
    assert np.array_equal(pb.report(result, permutations=6).shuffled_scores, here)
    assert processes.spread(lambda number: os.getpid(), 3, lambda done: None)[-1] != os.getpid()
