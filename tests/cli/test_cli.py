import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

import parabench as pb
from parabench.cli import main
from plugin_kit import DOCS, own_registry
from toys import tone_clips

TABLE = ("--task", "tones.csv", "--target", "label")


@pytest.fixture
def tones(tmp_path):
    clips = tone_clips(tmp_path / "audio")
    rows = (f"audio/{clip.name},{clip.speaker},{clip.label}\n" for clip in clips)
    Path("tones.csv").write_text("file,speaker,label\n" + "".join(rows))
    return clips


def test_help_and_list_import_no_heavy_library():
    script = """
import sys
from parabench.cli import main
for words in ("--help", "list", "list resnet34", "run --task avid --method transformer-svm --help"):
    main(words.split(), standalone_mode=False)
heavy = {"torch", "transformers", "sklearn", "scipy", "pandas", "librosa", "numba", "jinja2", "huggingface_hub"}
sys.exit(", ".join(heavy & sys.modules.keys()) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Options of transformer-svm" in done.stdout


def test_list_describes_every_built_in(cli):
    listed = json.loads(cli("list", "--json").stdout)
    assert listed["problems"] == []
    entries = [*listed["tasks"], *listed["methods"], *listed["extractors"]]
    assert {"synthetic", "chance", "spectrogram"} <= {entry["name"] for entry in entries}
    table = cli("list").stdout
    for entry in entries:
        assert entry["description"]
        assert f"\n{entry['name']} " in table
        assert all(option["help"] for option in entry["options"].values()), entry["name"]


@pytest.mark.parametrize("words", ["list spectrogram-svm", "run --method=spectrogram-svm -h"])
def test_options_are_shown_with_type_and_default(cli, words):
    text = " ".join(cli(*words.split()).stdout.split())
    assert "linear | rbf; default rbf" in text
    assert "number; optional" in text


def test_run_ends_with_a_summary(cli, tones):
    done = cli("run", *TABLE, "--method", "spectrogram-svm")
    [folder] = Path("results").iterdir()
    text = " ".join(done.stdout.split())
    for expected in ("UAR 100.0", "95% interval", "over 6 speakers", "high 100.0", "Chosen C:", f"Files: {folder}"):
        assert expected in text
    assert (folder / "predictions.csv").read_text().startswith("file,prediction,score_")


def test_json_is_the_result_file_and_a_second_run_is_skipped(cli, tones):
    first, second = (cli("run", *TABLE, "--method", "chance", "--json") for _ in range(2))
    [file] = Path("results").glob("*/result.json")
    assert first.stdout == second.stdout == file.read_text()
    assert "already done" in second.stderr
    assert "already done" not in first.stderr


def test_a_results_command_gives_that_run_again(cli, tones):
    options = {"C": None, "trim": False, "hop": 12.5}
    result = pb.run("tones.csv", "spectrogram-svm", target="label", task_options={"folds": 3}, options=options, seed=7)
    again = cli(*shlex.split(result.provenance.command)[1:], "--json")
    assert json.loads(again.stdout)["run_id"] == result.run_id


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run --task synthetc --method chance", "Did you mean 'synthetic'?"),
        ("run --task synthetic --method chanse", "Did you mean 'chance'?"),
        ("run --task synthetic --method spectrogram-svm --set c=1", "Did you mean 'C'?"),
        ("run --task synthetic --method spectrogram-svm --set kernel=poly", "'linear' or 'rbf'"),
        ("run --task synthetic --method spectrogram-svm --set hop=-1", "hop=-1"),
        ("run --task synthetic --method chance --set kernel", "KEY=VALUE"),
        ("run --task synthetic --method chance --device gpu", "Unknown device 'gpu'"),
        ("run --task synthetic --method spectrogram-svm --set C=1 --set C=2", "C is given twice"),
        ("run --task synthetic", "Give --task and --method"),
        ("run --task urtic --method chance", "The corpus for urtic is missing"),
        ("run --task synthetic --method chance --method spectrogram-svm --set kernl=rbf", "Did you mean 'kernel'?"),
        ("run --file runs.toml --seed 1", "go in the file"),
        ("run --file runs.toml", "runs.toml is not a readable TOML file"),
        ("list spectogram", "Did you mean 'spectrogram'?"),
        ("list --plugin absent.py", "does not exist"),
        ("cache prune featurs", "Did you mean 'features'?"),
    ],
)
def test_a_mistake_is_named_on_standard_error(cli, words, message):
    done = cli(*words.split())
    assert done.exit_code != 0
    assert message in done.stderr
    assert done.stdout == ""


def test_a_refusal_ends_with_the_command_that_works(cli, tones):
    tones[0].path.write_bytes(tones[-1].path.read_bytes())
    refused = cli("run", *TABLE, "--method", "chance", "--task-set=drop=silent")
    program, *words = shlex.split(refused.stderr.splitlines()[-1].removeprefix("Try: "))
    assert (program, words[-1]) == ("parabench", "drop=silent,duplicates")
    assert json.loads(cli(*words, "--json").stdout)["n_clips"] == len(tones) - 2


def test_ctrl_c_while_the_program_loads_prints_no_traceback():
    script = """
import runpy, sys
class Interrupt:
    def find_spec(self, name, *_):
        if name == "click":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupt())
runpy.run_module("parabench", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "\nAborted!\n")


def test_an_unreadable_clip_is_named(cli, tones):
    tones[3].path.write_bytes(b"")
    done = cli("run", *TABLE, "--method", "chance")
    assert done.exit_code == 1
    assert tones[3].name in done.stderr


def test_several_runs_go_on_past_a_failure(cli, tones):
    words = ("run", "--task", "urtic", *TABLE, "--method", "chance", "--method", "spectrogram-svm", "--set", "hop=10")
    done = cli(*words)
    assert done.exit_code == 1
    assert "2 of 4 runs failed" in done.stderr
    for expected in ("chance UAR 50.0", "spectrogram-svm hop=10.0 UAR 100.0", "Files: results"):
        assert expected in " ".join(done.stdout.split())
    again = cli(*words, "--json")
    assert again.stderr.count("already done") == 2
    assert [len(each) for each in json.loads(again.stdout).values()] == [2, 2]


def test_a_seed_may_be_repeated(cli, tones):
    done = cli("run", *TABLE, "--method", "chance", "--seed", 1, "--seed", 2, "--json")
    assert [result["provenance"]["seed"] for result in json.loads(done.stdout)["results"]] == [1, 2]


def test_a_files_paths_start_at_its_folder(cli, tones, tmp_path, monkeypatch):
    Path("runs.toml").write_text(
        'out = "grid"\n[[run]]\ntask = "tones.csv"\ntarget = "label"\nmethod = "chance"\nseed = [1, 2]\n'
        "task-set = { folds = 2, repeats = 1 }\n"
    )
    monkeypatch.chdir("audio")
    results = json.loads(cli("run", "--file", "../runs.toml", "--json").stdout)["results"]
    assert [(result["provenance"]["seed"], len(result["folds"])) for result in results] == [(1, 2), (2, 2)]
    cli("run", "--file", "../runs.toml", "--out", "here")
    assert len(os.listdir(tmp_path / "grid")) == len(os.listdir("here")) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[[run]]\ntask="a"\nmethod="b"\nseeds=1', "number 1: Unknown key 'seeds'. Did you mean 'seed'?"),
        ('[[runs]]\ntask="a"', "Did you mean 'run'?"),
        ('[[run]]\ntask="a"', "number 1: method: Field required"),
        ('[run]\ntask="a"\nmethod="b"\nseed="one"', "seed: Input should be a valid integer"),
        ("[[run]\n", "line 1"),
    ],
)
def test_a_faulty_file_of_runs_is_explained(cli, text, message):
    Path("runs.toml").write_text(text)
    assert message in cli("run", "--file", "runs.toml").stderr


def test_the_manual_names_every_command_and_flag():
    def names(words, command):
        yield from (flag for parameter in command.params for flag in parameter.opts if flag.startswith("--"))
        if not isinstance(command, click.Group):
            yield words
            return
        for name in command.list_commands(None):
            yield from names(f"{words} {name}", command.get_command(None, name))

    manual = (DOCS / "cli.md").read_text("utf-8")
    with own_registry():
        assert [name for name in names("parabench", main) if name not in manual] == []
