import csv
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import parabench as pb
from parabench.authoring.sample_sounds import Hums
from plugin_kit import EXTRACTOR, built_in, own_registry, small_options
from toys import Centroid, tone_clips, toy_task, write_tone

CASES = [f"{method}.{kind}" for method in built_in("method") for kind in ("classes", "values")]
CASES += ["transformer-svm.finetuned", "aggregation-svm.per-speaker"]
VARIANTS = {"finetuned": {"finetune": True, "epochs": 1}, "per-speaker": {"normalise": "speaker", "speakers": 2}}
PREDICT_ALL = """
import pathlib, numpy, parabench
for file in pathlib.Path().glob("*.model"):
    numpy.save(file.with_suffix(".npy"), parabench.load_model(file).predict("new").outputs)
"""


@pytest.fixture(scope="module")
def before_and_after(tmp_path_factory):
    """For each case, the outputs of the model in memory, and of its file in one new process with an empty cache."""
    from tiny_models import save_tiny_model

    folder, before = tmp_path_factory.mktemp("models"), {}
    save_tiny_model("wav2vec2", folder / "encoder")
    for hertz in (100, 140, 180, 220, 260):
        write_tone(folder / "new" / f"{hertz}.wav", hertz, seed=hertz, seconds=hertz / 300)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARABENCH_CACHE", str(folder / "cache"))
        for case in CASES:
            method, kind = case.split(".")
            task, options = Hums(regression=kind == "values"), small_options("method", method, folder / "encoder")
            options |= VARIANTS.get(kind, {})
            model = pb.train(task, method, data=folder, options=options, out=folder / f"{case}.model")
            before[case] = model.predict(folder / "new").outputs
        patch.setenv("PARABENCH_CACHE", str(folder / "empty"))
        subprocess.run([sys.executable, "-c", PREDICT_ALL], cwd=folder, check=True)
    return {case: (before[case], np.load(folder / f"{case}.npy")) for case in CASES}


@pytest.mark.parametrize("case", CASES)
def test_a_saved_model_predicts_the_same_in_a_new_process(before_and_after, case):
    before, after = before_and_after[case]
    assert (before != before[0]).any() or case.startswith("chance")
    np.testing.assert_allclose(after, before, rtol=1e-6)


@pytest.fixture
def task(tmp_path):
    return toy_task(tone_clips(tmp_path / "audio", speakers=4))


def test_train_and_predict_label_new_recordings_in_the_order_given(cli, tmp_path):
    rows = (f"{clip.path},{clip.speaker},{clip.label}\n" for clip in tone_clips(tmp_path / "audio"))
    Path("tones.csv").write_text("file,speaker,pitch\n" + "".join(rows))
    trained = cli("train", "--task", "tones.csv", "--target", "pitch", "--method", "spectrogram-svm", "--out", "a/m")
    assert "trained on 24 clips" in trained.stderr
    write_tone(Path("z,ä.flac"), 1550, seed=90)
    write_tone(Path("new/deep/b.wav"), 350, seed=91)
    Path("new/notes.txt").write_text("no audio")
    labelled = csv.DictReader(io.StringIO(cli("predict", "a/m", "z,ä.flac", "new").stdout))
    assert [(row["file"], row["prediction"]) for row in labelled] == [("z,ä.flac", "high"), ("new/deep/b.wav", "low")]
    missing = cli("predict", "a/m", "new", "absent.wav")
    assert (missing.exit_code, missing.stdout) == (1, "")
    assert "absent.wav" in missing.stderr


def test_train_replaces_a_model_and_no_other_file(task):
    Path("notes").write_text("mine")
    with pytest.raises(pb.ParabenchError, match="is not a parabench model"):
        pb.train(task, "chance", out="notes")
    assert Path("notes").read_text() == "mine"
    for seed in (1, 2):
        pb.train(task, "chance", out="model", seed=seed)
    assert pb.load_model("model").info.seed == 2


def test_a_method_that_a_file_could_not_bring_back_is_refused(task):
    for method in (Centroid(), pb.ScikitLearn(estimator=LogisticRegression(), extractor="spectrogram")):
        with pytest.raises(pb.ParabenchError, match="cannot be saved"):
            pb.train(task, method, out="model")


def test_a_model_names_the_plugin_that_it_lacks_or_that_has_changed(cli, task):
    Path("level.py").write_text(EXTRACTOR)
    with own_registry():
        pb.load_plugin("level.py")
        pb.train(task, "spectrogram-svm", options={"extractor": "level"}, out="model")
    with own_registry():
        assert "It needs the plugin level.py" in cli("predict", "model", "audio").stderr
        assert cli("predict", "model", "audio", "--plugin", "level.py").stderr == ""
        Path("level.py").write_text(EXTRACTOR.replace("1 *", "2 *"))
        assert "has changed since" in cli("predict", "model", "audio", "--plugin", "level.py").stderr


def test_a_model_keeps_to_the_encoder_that_it_was_trained_on(task):
    from tiny_models import save_tiny_model

    save_tiny_model("wav2vec2", "encoder")
    pb.train(task, "transformer-svm", options={"model": "encoder"}, out="model")
    save_tiny_model("hubert", "encoder")
    with pytest.raises(pb.ParabenchError, match="have changed"):
        pb.load_model("model").predict("audio")
    Path("encoder").rename("moved")
    with pytest.raises(pb.ParabenchError, match="encoder is missing"):
        pb.load_model("model").predict("audio")


class MakesAFile:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_loading_unpickles_nothing(task):
    pb.train(task, "chance", out="model")
    with zipfile.ZipFile("model") as model, zipfile.ZipFile("altered", "w") as altered:
        altered.writestr("tree.npy", model.read("tree.npy"))
        with altered.open("array0.npy", "w") as member:
            np.save(member, np.array([MakesAFile()]))
    with pytest.raises(pb.ParabenchError, match="damaged"):
        pb.load_model("altered")
    assert not Path("unpickled").exists()


def test_a_damaged_foreign_or_newer_file_is_refused(task):
    pb.train(task, "chance", out="model")
    whole = Path("model").read_bytes()
    for content in (b"", b"file,label\n", whole[:-30], whole.replace(np.float64(0.5).tobytes(), bytes(8))):
        Path("damaged").write_bytes(content)
        with pytest.raises(pb.ParabenchError, match="is damaged, or is not a model"):
            pb.load_model("damaged")
    pb.save_state(Path("newer"), pb.load_state(Path("model")) | {"format_version": 99})
    with pytest.raises(pb.ParabenchError, match="newer format 99"):
        pb.load_model("newer")
