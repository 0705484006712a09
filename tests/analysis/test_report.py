"""What a report finds in stored outputs, against scikit-learn and scipy."""

import base64
import io
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

import parabench as pb
from planted import acted, clinic, write_corpus
from toys import Centroid, run_toy, tone_clips

RELEASED = Path(__file__).parents[1] / "fixtures/v1/results"


def noisy_level(row, random):
    """The level tells the label in men, and hardly in women."""
    louder = 1.0 if row["label"] in ("ill", "angry") else 0.0
    return {"level": 0.03 * np.exp(louder + random.normal(0, 0.3 if row["sex"] == "M" else 1.2))}


def run(folder, rows, sound=noisy_level, **task_options):
    table, options = write_corpus(folder / "corpus", rows, sound), {"repeats": 1, **task_options}
    return pb.run(table, "shortcut", options={"cues": "level"}, target="label", task_options=options)


def scores(report):
    return report.metrics["score"].to_dict()


def test_two_classes_agree_with_scikit_learn(tmp_path):
    result = run(tmp_path, clinic())
    report, table = pb.report(result), pb.load_outputs(result)
    ill, called, risk = table["truth"] == "ill", table["prediction"] == "ill", table["score_ill"]
    observed, stated = calibration_curve(ill, risk, n_bins=10, strategy="uniform")
    expected = {
        "sensitivity": 100 * metrics.recall_score(ill, called),
        "specificity": 100 * metrics.recall_score(~ill, ~called),
        "ppv": 100 * metrics.precision_score(ill, called),
        "npv": 100 * metrics.precision_score(~ill, ~called),
        "auc": metrics.roc_auc_score(ill, risk),
        "brier": metrics.brier_score_loss(ill, risk),
        "calibration_error": np.average(abs(observed - stated), weights=report.calibration["count"]),
    }
    assert {name: scores(report)[name] for name in expected} == pytest.approx(expected)
    assert (
        (report.metrics["low"] < report.metrics["score"]) & (report.metrics["score"] < report.metrics["high"])
    ).all()
    assert report.calibration[["observed", "probability"]].to_numpy() == pytest.approx(np.c_[observed, stated])
    false_alarms, hits, _ = metrics.roc_curve(ill, risk, drop_intermediate=False)
    assert report.roc["sensitivity"].to_numpy() == pytest.approx(100 * hits)
    assert report.roc["specificity"].to_numpy() == pytest.approx(100 - 100 * false_alarms)

    people = table.groupby("speaker").agg(truth=("truth", "first"), risk=("score_ill", "mean"))
    assert report.subjects["score_ill"].to_numpy() == pytest.approx(people["risk"].to_numpy())
    assert report.subject_metrics.loc["auc", "score"] == pytest.approx(
        metrics.roc_auc_score(*people.to_numpy().T.tolist())
    )
    wrong = table[ill != called]
    assert report.mistakes["file"][0] == wrong["file"][(wrong["score_ill"] - 0.5).abs().idxmax()]
    assert scores(pb.report(result, positive="control"))["sensitivity"] == pytest.approx(expected["specificity"])


def test_a_perfect_sensitivity_has_the_wilson_interval_of_its_patients(tmp_path):
    result = run(tmp_path, clinic(), lambda row, _: {"level": 0.2 if row["label"] == "ill" else 0.02}, unit="speaker")
    wilson = stats.binomtest(16, 16).proportion_ci(method="wilson")
    assert list(pb.report(result).metrics.loc["sensitivity"]) == pytest.approx([100, 100 * wilson.low, 100], abs=1e-3)


def test_several_classes_and_several_deals(tmp_path):
    rows = acted(takes=1) + [row | {"label": "sad"} for row in acted(takes=1)[::2]]
    result = run(tmp_path, rows, repeats=3)
    report, table = pb.report(result), pb.load_outputs(result)
    columns = [f"score_{name}" for name in sorted(result.card.classes)]
    brier = np.mean([metrics.brier_score_loss(deal["truth"], deal[columns]) for _, deal in table.groupby("repeat")])
    assert scores(report)["brier"] == pytest.approx(brier)
    confident = table[columns].max(axis=1)
    gaps = ((table["truth"] == table["prediction"]) - confident).groupby([table["repeat"], confident // 0.1]).sum()
    assert scores(report)["calibration_error"] == pytest.approx(gaps.abs().sum() / len(table))
    assert scores(report)["recall:sad"] == pytest.approx(result.class_recall["sad"])
    assert list(report.metrics.loc["uar"]) == pytest.approx([result.score, *result.interval])
    assert report.confusion.to_numpy().sum() == pytest.approx(len(rows))
    assert report.roc.empty


def test_values_get_their_limits_of_agreement_and_errors_by_range(tmp_path):
    rows = [row | {"label": row["age"] + 0.5} for row in clinic()]
    result = run(tmp_path, rows, lambda row, _: {"level": row["label"] / 400})
    report, table = pb.report(result, out=tmp_path), pb.load_outputs(result)
    errors = table["prediction"] - table["truth"]
    limits = [errors.mean() + sides * 1.96 * errors.std() for sides in (0, -1, 1)]
    assert [scores(report)[name] for name in ("bias", "lower_limit", "upper_limit")] == pytest.approx(limits)
    lowest = table["truth"] < float(report.errors["range"][0].removeprefix("under "))
    assert report.errors["mae"][0] == pytest.approx(errors[lowest].abs().mean())
    assert report.errors["n_clips"].sum() == 64
    assert "Bland–Altman" in report.page.read_text()


def test_groups_have_scores_counts_and_gaps(tmp_path):
    result = run(tmp_path, clinic(80))
    report, table = pb.report(result), pb.load_outputs(result)
    assert list(report.groups["column"].unique()) == ["sex", "age"]
    groups, [gap] = report.groups.set_index("value"), report.gaps.query("column == 'sex'").itertuples()
    for sex, rows in table.groupby("sex"):
        uar = 100 * metrics.balanced_accuracy_score(rows["truth"], rows["prediction"])
        assert list(groups.loc[sex, ["score", "n_clips", "n_speakers"]]) == pytest.approx([uar, 80, 40])
    assert (gap.best, gap.worst) == ("M", "F")
    assert gap.low > 0

    right = (table["truth"] == table["prediction"]).groupby([table["sex"], table["speaker"]]).mean()
    welch = stats.ttest_ind(100 * right["M"], 100 * right["F"], equal_var=False).confidence_interval()
    assert (gap.low, gap.high) == pytest.approx(welch, abs=2)


def test_a_column_that_tells_the_label_is_a_group_unasked(tmp_path):
    rows = [row | {"ward": "A" if row["label"] == "ill" else "ABBB"[n // 4 % 4]} for n, row in enumerate(clinic(48))]
    report = pb.report(run(tmp_path, rows))
    assert report.groups.query("column == 'ward'")["all_classes"].tolist() == [True, False]
    assert "ward" not in set(report.gaps["column"])
    assert "vowel" not in set(report.groups["column"])


def test_a_score_that_comes_from_the_site_falls_within_each_site(tmp_path):
    rows = [row | {"site": "AB"[(row["label"] == "ill") == (n // 4 % 8 > 0)]} for n, row in enumerate(clinic(96))]
    report = pb.report(run(tmp_path, rows, lambda row, _: {"level": 0.2 if row["site"] == "A" else 0.02}))
    assert report.groups.query("column == 'site'")["score"].tolist() == [50, 50]
    assert "Even the best group of `site` scores worse" in " ".join(report.sentences)


def test_a_restricted_corpus_shows_no_small_group_and_needs_no_audio(tmp_path, cli):
    result = run(tmp_path, clinic())
    assert f'src="{(tmp_path / "corpus").as_uri()}' in pb.report(result, out=tmp_path).page.read_text()
    shutil.rmtree(tmp_path / "corpus")
    shutil.rmtree(tmp_path / "cache")
    printed = json.loads(cli("report", result.path.parent, "--by", "site,speaker", "--json", "--out", "pages").stdout)
    assert [group["value"] for group in printed["groups"]] == ["north", "south"]
    assert "could show a person" in printed["notes"][0]
    assert "home" not in Path(printed["page"]).read_text() + result.path.read_text()
    assert {group.column for group in pb.load_result(result.path).findings.groups} == {"sex", "age", "site"}


def test_an_open_corpus_has_its_mistakes_in_the_page_and_stores_no_speaker(tmp_path):
    clips = tone_clips(tmp_path / "tones")
    clips[0] = pb.Clip(clips[0].name, clips[0].path, "high", clips[0].speaker)
    result = run_toy(clips, Centroid(), pb.SpeakerFolds(3, repeats=1))
    report = pb.report(result, by="speaker", out=tmp_path)
    page = report.page.read_text()
    [audio] = re.findall(r'src="data:audio/flac;base64,([^"]+)', page)
    assert soundfile.read(io.BytesIO(base64.b64decode(audio)))[0] == pytest.approx(soundfile.read(clips[0].path)[0])
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert len(report.groups) == 6
    assert report.result.findings.groups == ()
    assert "brier" not in scores(report)
    assert "not probabilities" in report.notes[0]


def test_mistakes_in_asking_are_named(tmp_path):
    result = run(tmp_path, clinic(12))
    with pytest.raises(pb.ParabenchError, match=r"(?s)Did you mean 'sex'.*'colour'"):
        pb.report(result, by="sx,colour")
    with pytest.raises(pb.ParabenchError, match="Choose from: control, ill"):
        pb.report(result, positive="sick")
    with pytest.raises(pb.ParabenchError, match=r"(?s)not -1.*noise:DB.*not 25"):
        pb.report(result, permutations=-1, test_with="noise", train_fraction=[0.5, 25])
    file = result.path.with_name("outputs.csv")
    pd.read_csv(file).assign(score_ill=2).to_csv(file, index=False)
    with pytest.raises(pb.ParabenchError, match="no longer gives"):
        pb.report(result)


@pytest.mark.parametrize("name", ["classes", "no-speaker-ids", "per-speaker", "self-reported", "values"])
def test_a_released_run_gets_what_its_files_allow(tmp_path, cli, name):
    folder = shutil.copytree(RELEASED / name, tmp_path / name)
    before, report = pb.load_result(folder), pb.report(folder, out=tmp_path)
    for metric in before.metrics.keys() & scores(report).keys():
        assert scores(report)[metric] == pytest.approx(before.metrics[metric], abs=1e-6)
    assert ("auc" in scores(report)) == ("auc" in before.metrics and name != "per-speaker")
    assert "A new run gives all of these: parabench" in report.notes[0]
    assert (folder / "result.json").read_bytes() == (RELEASED / name / "result.json").read_bytes()
    assert cli("report", folder).exit_code == 0
    assert "run again" in cli("report", folder, "--by", "sex").stderr
    assert cli("report", folder, "--permutations", 5).exit_code == 1


@pytest.mark.parametrize(("name", "message"), [("published", "nothing per clip"), ("no-test-labels", "no score")])
def test_a_result_without_outputs_is_explained(name, message):
    with pytest.raises(pb.ParabenchError, match=message):
        pb.report(RELEASED / name)


def test_a_patient_and_a_control_with_one_id_count_as_two_subjects(tmp_path):
    rows = clinic()
    patient, control = (next(row["speaker"] for row in rows if row["label"] == label) for label in ("ill", "control"))
    rows = [row | {"speaker": patient} if row["speaker"] == control else row for row in rows]
    table, options = write_corpus(tmp_path, rows), {"repeats": 1}
    report = pb.report(pb.run(table, "chance", target="label", task_options=options, out=tmp_path / "results"))
    everyone = report.participants.iloc[0]
    assert everyone["speakers"] == everyone["ill"] + everyone["control"] == len(report.subjects) == 32
