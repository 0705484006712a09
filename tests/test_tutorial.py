"""The examples in the docs run as they are written."""

import glob
import json
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import parabench as pb
from plugin_kit import code_blocks, install, own_registry
from toys import write_tone


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def follow(cli, cache, tmp_path, monkeypatch):
    """Does what a page says, and returns each command's output by its words."""
    monkeypatch.setenv("PARABENCH_CACHE", str(cache))
    write_tone(Path("recording.wav"), 200, seconds=1)

    def shell(line):
        program, *words = (path for word in shlex.split(line) for path in (glob.glob(word) if "*" in word else [word]))
        if program == "pip":
            install(tmp_path / "packages", words[-1])
            return monkeypatch.syspath_prepend(tmp_path / "packages")
        if program == "cp":
            return shutil.copy(*words)
        assert program == "parabench"
        with own_registry():
            done = cli(*words)
        assert (done.exit_code, "Warning" in done.stderr) == (0, False), f"{line}\n{done.stderr}"
        return done.stdout

    def follow(page):
        outputs, namespace = {}, {}
        for language, file, code in code_blocks(page):
            if file:
                with open(file, "a") as stream:
                    stream.write(code)
            elif language == "python":
                exec(code, namespace)
            else:
                outputs |= {line: shell(line) for line in code.splitlines()}
        return outputs or namespace

    with own_registry():
        yield follow


def test_the_tutorial_leads_from_two_corpora_to_a_table_with_seeds_and_a_matrix(follow, corpora, monkeypatch):
    monkeypatch.setenv("PARABENCH_DATA", str(corpora))
    latex = follow("tutorial.md")["parabench table results --format latex"]
    table = pb.table("results")
    learnt = [entry for entry in pb.entries(pb.load_results("results")) if entry.result.method == "spectrogram-svm"]
    assert [(entry.seeds, entry.sd > 0) for entry in learnt] == [(3, True)] * 4
    assert all(f"{entry.score:.1f}" in latex for entry in learnt)
    assert [len(matrix.cells) for matrix in table.matrices] == [4, 4]


def test_the_page_on_predicting(follow):
    windows = follow("predicting.md")["parabench predict effort.model recording.wav --window 0.5 --hop 0.25"]
    assert [line.split(",")[1] for line in windows.splitlines()] == ["start", "0.0", "0.25", "0.5"]


def test_the_plugin_tutorial_leads_to_a_submission(follow, corpora, monkeypatch):
    monkeypatch.setenv("PARABENCH_DATA", str(corpora))
    outputs = follow("tutorial-plugin.md")
    [submitted] = map(pb.load_result, Path("submission").iterdir())
    assert (submitted.task, submitted.method) == ("emodb", "neighbours")
    assert submitted.interval[0] > 100 / len(submitted.card.classes)
    assert "neighbours" in Path("site/index.html").read_text("utf-8")
    assert "\nrecording.wav," in outputs["parabench predict emotion.model recording.wav"]
    [own_test] = Path("neighbours/tests").glob("test_*.py")
    runpy.run_path(own_test)["test_passes_the_plugin_checks"]()

    Path("mine.py").write_text(Path("mine.py").read_text().replace(" + 1e-5", "").replace('name = "', 'name = "my-'))
    with pytest.raises(pb.ParabenchError, match="no NaN for a silent clip"):
        pb.check_plugin("mine.py")


def test_the_python_page(follow):
    names = follow("python.md")
    assert names["array"].shape == (len(names["table"]), 78)
    assert names["batch"].failures == []
    assert names["result"].score > 40


def test_the_commands_page(follow):
    outputs = follow("cli.md")
    assert "chance (seed 1)" in outputs["parabench run --file runs.toml"]


def test_the_plugins_page(follow, cli, cache):
    follow("plugins.md")
    assert cli("where", "--plugin", "where.py").stdout == f"{cache}\n"
    for number in range(10):
        write_tone(Path(f"corpus/s{number // 2}_{('voiced', 'whispered')[number % 2]}_1.wav"), 200, seed=number)
    done = cli(
        "run", "--plugin", "whispers.py", "--task", "whispers", "--data", "corpus", "--method", "chance", "--json"
    )
    assert json.loads(done.stdout)["n_clips"] == 10
