from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

import parabench as pb
from parabench.results.summary import headline, summary_rows
from toys import toy_task


def test_the_score_is_the_mean_of_the_deals_scores(dataset_of, made):
    result = made(dataset_of(repeats=3))
    deals = [rows for _, rows in pb.load_outputs(result).groupby("repeat")]
    each = [100 * balanced_accuracy_score(rows.truth, rows.prediction) for rows in deals]
    assert len(set(each)) > 1
    assert (result.repeat_scores, result.score) == (pytest.approx(each), pytest.approx(np.mean(each)))
    f1 = [100 * f1_score(rows.truth, rows.prediction, average="macro") for rows in deals]
    assert (result.metrics["f1"], result.metrics_from_totals()["f1"]) == (pytest.approx(np.mean(f1)), pytest.approx(f1))
    assert (result.n_clips, [fold.repeat for fold in result.folds]) == (72, [0, 0, 0, 1, 1, 1, 2, 2, 2])
    assert "mean of 3 deals" in dict(summary_rows(result))["Deals"]
    first = pd.read_csv(result.path.parent / "predictions.csv").set_index("file").prediction
    assert first.to_dict() == deals[0].set_index("file").prediction.to_dict()


@pytest.mark.parametrize("unit", ["clip", "speaker"])
def test_stored_outputs_give_the_same_score_and_interval(clips, dataset_of, made, unit):
    diagnosed = [replace(clip, label="low" if int(clip.speaker[1:]) % 2 else "high") for clip in clips]
    result = made(dataset_of(diagnosed, repeats=2, unit=unit), skill=0.3)
    again = pb.outputs_from(result, pb.load_outputs(result.path.parent)).scored(pb.metric_of(result))
    assert (again.score, again.interval, again.bootstrap) == (result.score, result.interval, result.bootstrap)


def test_a_subset_of_the_outputs_is_scored_by_any_metric(clips, dataset_of, made):
    result = made(dataset_of([replace(clip, columns={"take": clip.name[-5]}) for clip in clips]))
    rows = pb.load_outputs(result).query("take == '1'")
    found = pb.outputs_from(result, rows).scored(pb.METRICS["accuracy"])
    assert (len(rows), found.score) == (24, pytest.approx(100 * (rows.truth == rows.prediction).mean()))


def test_users_text_comes_back_as_it_was_and_runs_in_no_spreadsheet(clips, dataset_of, made):
    texts = {"=sum": "=1+1", "truth": "'quoted", "id": "007", "gap": "NA", "note": 'two\r\nlines, "ä"', "cr": "a\rb"}
    result = made(dataset_of([replace(clip, speaker=f"@{clip.speaker}", columns=texts) for clip in clips]))
    row = pb.load_outputs(result).iloc[0]
    assert [row[name] for name in ("=sum", "column_truth", "id", "gap", "note", "cr")] == list(texts.values())
    assert row.speaker.startswith("@s")
    cells = pd.read_csv(result.path.parent / "outputs.csv", header=None, dtype=str).stack().dropna()
    assert not cells.str.startswith(("=", "@")).any()


@pytest.mark.parametrize("metric", ["pearson", "rmse"])
def test_chance_has_no_correlation(clips, metric):
    aged = [replace(clip, label=20.0 + int(clip.speaker[1:]) ** 2) for clip in clips]
    result = pb.run(toy_task(aged, pb.LeaveOneSpeakerOut(), classes=(), metric=metric), "chance")
    assert [result.metrics[name] for name in ("pearson", "ccc", "spearman")] == pytest.approx([0, 0, 0], abs=1e-9)
    assert result.interval[0] < result.score < result.interval[1]
    rows = pb.load_outputs(result)
    assert result.metrics["rmse"] == pytest.approx(np.sqrt(((rows.truth - rows.prediction) ** 2).mean()))
    assert any("echo the mean label" in note.text for note in result.notes) == (metric == "pearson")


def test_ids_that_never_repeat_are_shown_as_not_checked(clips, dataset_of, made):
    dataset = dataset_of([replace(clip, speaker=clip.name) for clip in clips])
    first, second = made(dataset), made(dataset, "other")
    assert "over 72 recordings; speakers not checked" in headline(first)
    table = pb.table([first, second])
    for text in (table.text(), table.markdown(), table.latex(), table.csv(), pb.compare(first, second).verdict()):
        assert "speakers not checked" in text.lower()
    assert "not checked" not in headline(made(dataset_of()))


def test_the_summary_says_what_the_model_has_seen_and_how_shortcuts_do(dataset_of, made):
    shortcut = pb.ShortcutBaseline(score=70, difference=pb.Estimate(score=1), ahead=False)
    result = made(dataset_of(), shortcut=shortcut, seen_corpora=("toy",), seen_task=True)
    rows = dict(summary_rows(result))
    assert "includes this task's corpus" in rows["Model has seen"]
    assert "score 70.0. This method is not clearly ahead" in rows["Shortcuts"]
    assert "§ its model has seen this corpus" in pb.table([result]).text()
    assert dict(summary_rows(made(dataset_of(), self_reported=True)))["Model has seen"] == "not declared"
