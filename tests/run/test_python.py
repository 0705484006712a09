import json
import types
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import parabench as pb
from plugin_kit import DOCS
from toys import Bands, Centroid, tone_clips, toy_task


@pytest.fixture
def clips(tmp_path):
    """A third of the labels are wrong, so that estimators differ."""
    other = {"low": "high", "high": "low"}
    clips = tone_clips(tmp_path / "audio", speakers=4, takes=3)
    return [replace(clip, label=other[clip.label]) if row % 3 == 0 else clip for row, clip in enumerate(clips)]


@pytest.fixture
def task(clips):
    return toy_task(clips, pb.LeaveOneSpeakerOut())


def predictions(result):
    return pd.read_csv(result.path.with_name("predictions.csv"), index_col="file")


def test_every_public_name_loads_and_is_in_the_reference():
    reference = (DOCS / "python.md").read_text("utf-8")
    assert [name for name in pb.__all__ if f"`{name}`" not in reference and f"`{name}(" not in reference] == []
    assert [name for name in pb.__all__ if isinstance(getattr(pb, name), types.ModuleType)] == []
    assert (files("parabench") / "py.typed").is_file()


def test_names_classes_objects_and_the_command_give_one_run(cli, clips):
    Path("t.csv").write_text("file,speaker,label\n" + "".join(f"{c.path},{c.speaker},{c.label}\n" for c in clips))
    method, table = pb.registry().method("spectrogram-svm"), {"target": "label", "task_options": {"folds": 2}}
    words = "run --task t.csv --target label --task-set folds=2 --method spectrogram-svm --set C=2 --json"
    results = [
        pb.run("t.csv", "spectrogram-svm", options={"C": 2}, **table),
        pb.run(Path("t.csv"), method, options={"C": "2"}, **table),
        pb.run(pb.TableTask(table="t.csv", target="label", folds=2), method(C=2)),
    ]
    assert {result.run_id for result in results} == {json.loads(cli(*words.split()).stdout)["run_id"]}


@pytest.mark.parametrize(
    "estimator", [make_pipeline(StandardScaler(), SVC(C=10)), KNeighborsClassifier(2), Ridge(0.5)], ids=type
)
def test_an_estimator_predicts_as_scikit_learns_own_cross_validation(clips, task, estimator):
    if isinstance(estimator, Ridge):
        valued = [replace(clip, label=float(row % 5)) for row, clip in enumerate(clips)]
        task = toy_task(valued, pb.LeaveOneSpeakerOut(), classes=(), metric="rmse")
    table = pb.extract(task, Bands, labels=True)
    features, labels, speakers = table.iloc[:, 3:].to_numpy(), table.label, table.speaker
    found = predictions(pb.run(task, estimator, extractor=Bands)).prediction
    if not isinstance(estimator, Ridge):
        labels, found = (labels == "high").astype(int), (found == "high").astype(int)
    expected = cross_val_predict(estimator, features, labels, groups=speakers, cv=LeaveOneGroupOut())
    np.testing.assert_allclose(found, expected, atol=1e-2)


def test_a_search_tunes_on_whole_speakers_by_the_tasks_metric(task):
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 11]}, cv=5, scoring="neg_log_loss")
    fold = pb.run(task, search, extractor=Bands).folds[0]
    table = pb.extract(task, Bands, labels=True).query("speaker != 's0'")
    features, labels, speakers = table.iloc[:, 3:].to_numpy(), table.label, table.speaker
    search.set_params(cv=LeaveOneGroupOut(), scoring="balanced_accuracy").fit(features, labels, groups=speakers)
    assert fold.choices == search.best_params_
    assert fold.tuning_score == pytest.approx(100 * search.best_score_)


def test_the_seed_reaches_an_estimator(task):
    first, again, other = (
        predictions(pb.run(task, RandomForestClassifier(3), extractor=Bands, seed=seed, out=out))
        for seed, out in [(1, "a"), (1, "b"), (2, "b")]
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_a_changed_estimator_is_a_new_run(task):
    first, same, other = (pb.run(task, SVC(C=cost), extractor=Bands).run_id for cost in (1, 1, 2))
    assert first == same != other


@pytest.mark.parametrize(
    ("method", "extractor", "message"),
    [
        (Ridge(), Bands, "needs a classifier"),
        (SVC(), None, "option extractor"),
        (SVC(), "spectogram", "Did you mean 'spectrogram'"),
        (SVC, Bands, "or a scikit-learn estimator"),
        (BaggingClassifier(CalibratedClassifierCV(SVC())), Bands, "folds that share speakers"),
    ],
)
def test_a_wrong_estimator_is_explained(task, method, extractor, message):
    with pytest.raises(pb.ParabenchError, match=message):
        pb.run(task, method, extractor=extractor)


def test_features_come_as_a_table(task, clips):
    features = pb.extract(task, Bands, options={"bands": 2})
    assert list(features.columns) == ["mean_0", "mean_1", "std_0", "std_1"]
    for clip in clips:
        frames = Bands(bands=2).extract(pb.read_waveform(clip.path))
        np.testing.assert_allclose(features.loc[clip.name], [*frames.mean(0), *frames.std(0)], rtol=1e-4)


def test_an_extractors_name_may_bring_options():
    found = pb.find_extractor("spectrogram:input=mfcc:aggregations=mean,max:hop=5", {"hop": 10})
    assert found.chosen_options() == {"input": "mfcc", "aggregations": ("mean", "max"), "hop": 10}


def test_results_load_into_a_table_and_display_briefly(clips):
    task = toy_task([replace(c, label=f"<{c.label}>") for c in clips], classes=("<low>", "<high>"))
    results = [pb.run(task, method, out=f"results/{place}") for place, method in enumerate(["chance", Centroid])]
    table = pb.results_table("results")
    assert table[["method", "score", "low"]].to_numpy().tolist() == [
        [r.method, r.score, r.interval[0]] for r in results
    ]
    assert table.equals(pb.results_table(results))
    assert repr(results[0]).startswith("<chance on toy: UAR 50.0")
    assert len(str(results[0])) < 100
    assert "&lt;low&gt;" in results[0]._repr_html_()


class Counted(Bands):
    def extract(self, waveform):
        with open("passes", "a") as log:
            log.write(".")
        return super().extract(waveform)


class Crashes(Centroid):
    name = "crashes"

    def fit(self, train):
        raise KeyError("oops")


def test_several_runs_share_one_pass_and_survive_a_crash(task, clips):
    methods = [Crashes, *(Centroid(extractor=Counted(aggregations=pooling)) for pooling in ("mean", "std,max"))]
    batch = pb.run_many([task], methods)
    assert len(batch.results) == 2
    assert len(Path("passes").read_text()) == len(clips)
    [failure] = batch.failures
    assert failure.method == "crashes"
    assert f"KeyError: 'oops' ({__file__}, line" in failure.reason
