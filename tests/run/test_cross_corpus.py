"""Training on some corpora, and testing on another."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

import parabench as pb
from toys import Centroid, outputs_of, write_tone

PITCHES = {"low": 300, "middle": 800, "high": 1500}


def write_corpus(name, labels):
    """Every corpus calls its speakers s0 to s4. `labels` gives each class's pitch."""
    rows = ["file,speaker,pitch"]
    for speaker in range(5):
        for label, pitch in labels.items():
            for take in (1, 2):
                file = f"{name}/{speaker}_{label}_{take}.wav"
                write_tone(Path(file), PITCHES[pitch] + 20 * speaker, seed=list(file.encode()))
                rows.append(f"{file},s{speaker},{label}")
    Path(f"{name}.csv").write_text("\n".join(rows))
    Path(f"{name}.toml").write_text(f'source = "{name}.csv"\ntarget = "pitch"\nrepeats = 1')
    return f"{name}.toml"


@pytest.fixture(autouse=True)
def _corpora(_own_folders):
    write_corpus("a", {"low": "low", "middle": "middle", "high": "high"})
    write_corpus("b", {"low": "low", "high": "high"})


def test_it_tests_all_clips_of_the_shared_classes_and_says_which_went(cli):
    done = cli("run", "--task", "a.toml", "--train-on", "b.toml", "--method", "spectrogram-svm", "--json")
    result = pb.Result.model_validate_json(done.stdout)
    assert (result.task, result.trained_on, result.card.classes) == ("a", ("b",), ("high", "low"))
    assert (result.score, result.n_clips, result.speaker_check) == (100, 20, "passed")
    assert "middle of a" in result.notes[0].text
    again = cli(*shlex.split(result.provenance.command)[1:], "--out", "again", "--json")
    assert json.loads(again.stdout)["fingerprint"] == result.fingerprint != pb.run("a.toml", "chance").fingerprint


def test_nothing_is_learnt_from_the_target():
    write_corpus("swapped", {"low": "high", "high": "low"})
    result = pb.run("swapped.toml", Centroid(), train_on="b.toml")
    assert result.score == 0
    assert sorted(outputs_of(result)) == sorted(path.as_posix() for path in Path("swapped").iterdir())


def test_several_training_corpora_are_held_out_in_turn_and_keep_their_speakers_apart():
    write_corpus("c", {"low": "low", "high": "high"})
    dataset = pb.reopen(pb.run("c.toml", "chance", train_on=["b.toml", "a.toml"]).path).dataset
    [fold] = dataset.folds
    held_out = [{dataset.clips[row].path.parent.name for row in fold.train[split.dev]} for split in fold.tuning]
    assert held_out == [{"a"}, {"b"}]
    assert len({dataset.clips[row].speaker for row in fold.train}) == 10


def test_labels_maps_the_classes():
    write_corpus("german", {"tief": "low", "hoch": "high"})
    with pytest.raises(
        pb.ParabenchError, match=r"share at least two classes by name\. They have:\n  german: hoch, tief"
    ):
        pb.run("german.toml", Centroid(), train_on="a.toml")
    mapped = pb.run("german.toml", Centroid(), train_on="a.toml", task_options={"labels": "tief:low,hoch:high"})
    assert mapped.score == 100


def test_plain_tables_share_the_target_column():
    assert pb.run("a.csv", Centroid(), train_on="b.csv", target="pitch").score == 100


def test_a_training_corpus_that_needs_an_option_is_pointed_to_a_corpus_file():
    Path("b.csv").write_text(Path("b.csv").read_text().replace(",s0,", ",Unknown,"))
    with pytest.raises(pb.ParabenchError, match=r"about --train-on b\.csv.*corpus file") as raised:
        pb.run("a.csv", "chance", train_on="b.csv", target="pitch")
    assert raised.value.fix == ()


def test_a_copy_across_corpora_is_refused():
    shutil.copy("b/0_low_1.wav", "a/3_low_2.wav")
    with pytest.raises(pb.ParabenchError, match=r"a/3_low_2\.wav = b: b/0_low_1\.wav"):
        pb.run("a.toml", "chance", train_on="b.toml")


def test_two_selections_from_one_corpus_cannot_share_speakers():
    header, *rows = Path("a.csv").read_text().splitlines()
    for take in (1, 2):
        Path(f"take{take}.csv").write_text("\n".join([header, *(row for row in rows if f"_{take}.wav" in row)]))
    with pytest.raises(pb.ParabenchError, match="These speakers are in several of the corpora"):
        pb.run("take1.csv", "chance", train_on="take2.csv", target="pitch")
    with pytest.raises(pb.ParabenchError, match="name a twice"):
        pb.run("a.toml", "chance", train_on="a.toml")


def test_a_run_file_asks_for_every_pair():
    Path("runs.toml").write_text('[[run]]\ntask = ["a.toml", "b.toml"]\nmethod = "chance"\npairs = true')
    runs = {(result.task, *result.trained_on) for result in pb.run_file("runs.toml").results}
    assert runs == {("a",), ("b",), ("a", "b"), ("b", "a")}
    Path("runs.toml").write_text('[[run]]\ntask = "a.toml"\nmethod = "chance"\npairs = true')
    with pytest.raises(pb.ParabenchError, match="number 1: pairs needs two or more tasks"):
        pb.run_file("runs.toml")


def test_a_run_whose_predictions_were_cut_is_not_done():
    table = pb.run("b.toml", "chance").path.with_name("predictions.csv")
    whole = table.read_text()
    table.write_text("".join(whole.splitlines(keepends=True)[:-1]))
    pb.run("b.toml", "chance")
    assert table.read_text() == whole


def test_a_run_is_set_up_again_from_any_folder_unless_its_labels_changed(monkeypatch):
    result = pb.run("b.toml", "spectrogram-svm", options={"input": "mfcc"}, seed=3, out=Path("results").absolute())
    monkeypatch.chdir("a")
    assert pb.reopen(result.path.parent).run_id == result.run_id
    Path("../b.csv").write_text(Path("../b.csv").read_text().replace("s0,low", "s0,high", 1))
    with pytest.raises(pb.ParabenchError, match="have changed since the run"):
        pb.reopen(result.path)
