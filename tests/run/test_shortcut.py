import numpy as np
import pytest
import soundfile
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

import parabench as pb
from parabench.run import shortcut_model
from parabench.run.shortcut import RecordingMeasures
from parabench.run.shortcut_model import fit_additive, predict_additive
from planted import acted, write_corpus
from toys import Centroid


def run(table, method, **settings):
    return pb.run(table, method, target="label", task_options={"repeats": 2}, **settings)


@pytest.fixture
def loud(tmp_path):
    return write_corpus(tmp_path / "loud", acted(), lambda row, _: {"level": 0.2 if row["label"] == "angry" else 0.05})


def test_a_run_says_when_it_is_not_ahead_of_the_shortcut(loud, tmp_path, cli):
    result, alone = run(loud, Centroid()), run(loud, "shortcut")
    assert result.shortcut.score == alone.score > 95
    assert result.shortcut.difference.score == pytest.approx(result.score - alone.score)
    assert not result.shortcut.ahead
    assert alone.shortcut is None
    printed = cli("run", "--task", loud, "--target", "label", "--task-set", "repeats=2", "--method", "chance").stdout
    assert "not clearly ahead" in " ".join(printed.split())


def test_a_method_that_hears_more_is_ahead(tmp_path):
    table = write_corpus(tmp_path, acted(), lambda row, _: {"hertz": 500 if row["label"] == "angry" else 1500})
    assert run(table, Centroid()).shortcut.ahead


def test_it_is_fitted_once_per_fingerprint_and_audio(loud, monkeypatch, capsys):
    first = run(loud, "chance").shortcut
    monkeypatch.setattr(pb.Shortcut, "fit", lambda *_: 1 / 0)
    assert run(loud, Centroid()).shortcut.score == first.score

    # Other audio under the same names needs a new fit. That it fails does not fail the run.
    soundfile.write(loud.with_name("clip0.wav"), np.random.default_rng(5).normal(0, 0.1, 8000), 16_000)
    again = run(loud, "chance")
    assert (again.score, again.shortcut) == (50, None)
    assert "could not be scored" in capsys.readouterr().err


def test_a_saved_shortcut_model_predicts(loud, tmp_path, cli):
    model = tmp_path / "model.npz"
    assert cli("train", "--task", loud, "--target", "label", "--method", "shortcut", "--out", model).exit_code == 0
    lines = cli("predict", model, loud.with_name("clip0.wav"), loud.with_name("clip2.wav")).stdout.splitlines()
    assert [line.split(",")[1] for line in lines[1:]] == ["calm", "angry"]


def test_its_learner_agrees_with_scikit_learn(monkeypatch):
    random = np.random.default_rng(0)
    variables = list(random.normal(size=(2, 300)))
    values = variables[0] ** 2 + variables[1] + random.normal(size=300)
    state = fit_additive(variables, values, 0, balanced=False)
    design = shortcut_model._design(state["codings"], variables, 300)
    ridge = Ridge(alpha=shortcut_model._RIDGE).fit(design, values)
    assert predict_additive(state, variables, 300) == pytest.approx(ridge.predict(design))

    monkeypatch.setattr(shortcut_model, "_RIDGE", 1e-9)
    labels = np.digitize(values, [0, 2])
    ours = predict_additive(fit_additive(variables, labels, 3, balanced=False), variables, 300)
    assert ours == pytest.approx(LinearDiscriminantAnalysis("lsqr").fit(design, labels).predict_proba(design), abs=1e-6)


def test_extracted_columns_have_the_extractors_names(loud):
    assert list(pb.extract(loud, "spectrogram", target="label", options={"input": "mfcc"}).columns)[1] == "mean_1"
    assert list(pb.extract(loud, RecordingMeasures(), target="label").columns)[:2] == ["duration", "rms"]

    class Misnamed(RecordingMeasures):
        def value_names(self, part):
            return ["only one"]

    with pytest.raises(pb.ParabenchError, match="9 values"):
        pb.extract(loud, Misnamed(), target="label")
