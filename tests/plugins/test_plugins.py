import json
import os
import runpy
from pathlib import Path

import numpy as np
import pytest

import parabench as pb
from parabench.authoring.scaffold import new_plugin
from plugin_kit import EXTRACTOR, install, own_registry
from toys import tone_clips, toy_task

KINDS = ("task", "method", "extractor")


@pytest.fixture(autouse=True)
def _own_registry():
    with own_registry():
        yield


@pytest.fixture(scope="module")
def scaffolds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scaffolds")
    for kind in KINDS:
        new_plugin(f"my-{kind}", kind, folder)
    install(folder / "site", *(folder / f"my-{kind}" for kind in KINDS))
    return folder


@pytest.fixture
def task(tmp_path):
    return toy_task(tone_clips(tmp_path / "audio", speakers=3, takes=1))


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Lays out an installed package, and returns its folder."""

    def write(name, source):
        module = tmp_path / "site" / f"{name}_plugin"
        info = module.with_name(f"{name}-1.0.dist-info")
        for folder in (module, info):
            folder.mkdir(parents=True)
        (module / "__init__.py").write_text(source)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[parabench]\n{name} = {module.name}\n")
        monkeypatch.syspath_prepend(module.parent)
        return module

    return write


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        ("task", "spectrogram-svm"),
        ("method", "my-method"),
        ("extractor", "spectrogram-svm --set extractor=my-extractor"),
    ],
)
def test_an_installed_scaffold_is_listed_passes_and_runs(cli, scaffolds, monkeypatch, kind, method):
    monkeypatch.syspath_prepend(scaffolds / "site")
    name = f"my-{kind}"
    [listed] = json.loads(cli("list", name, "--json").stdout)[f"{kind}s"]
    assert listed["package"] == f"{name}-plugin"
    assert f"{name} passed all" in cli("plugin", "check", name).stdout
    [own_test] = (scaffolds / name / "tests").glob("test_*.py")
    runpy.run_path(own_test)["test_passes_the_plugin_checks"]()
    result = json.loads(cli("run", "--task", "my-task", "--method", *method.split(), "--json").stdout)
    assert result["score"] > 80
    assert result["provenance"]["versions"][f"{name}-plugin"] == "0.1.0"


def test_a_new_extractor_works_in_every_method_that_takes_one(scaffolds, monkeypatch):
    monkeypatch.syspath_prepend(scaffolds / "site")
    takers = [
        (name, key)
        for name, method in pb.registry().all("method").items()
        for key in method.model_fields.keys() & {"extractor", "sets"}
    ]
    assert {"spectrogram-svm", "transformer-svm", "feature-fusion"} <= dict(takers).keys()
    for name, key in takers:
        assert pb.run("my-task", name, options={key: "my-extractor"}).score > 60, name
    cached = {entry.name for entry in pb.cache_entries() if entry.kind == "features"}
    assert cached == {"my-extractor", "recording-measures"}


@pytest.mark.parametrize(
    ("name", "message"), [("My Idea", "cannot name a plugin"), ("chance", "already comes"), ("old", "exists already")]
)
def test_new_refuses_a_bad_name_and_overwrites_nothing(cli, name, message):
    Path("old").mkdir()
    Path("old/README.md").write_text("mine")
    assert message in cli("plugin", "new", name, "--kind", "method").stderr
    assert os.listdir() == ["old"]
    assert Path("old/README.md").read_text() == "mine"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import no_such_library", "No module named 'no_such_library'"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("x = 1", "defines no Task, Method, Extractor or Metric"),
        ("import parabench as pb\nclass A(pb.Method): name = 'chance'", "parabench has that name"),
        ("import parabench as pb\nclass A(pb.Task): name = 'a'", "and a card"),
        ("import parabench as pb\n@pb.hookimpl\ndef parabench_method(): return []", "unknown hook"),
        ("import parabench as pb\n@pb.hookimpl\ndef parabench_methods(): return [3]", "must be a subclass"),
    ],
)
def test_a_faulty_plugin_is_named_and_the_rest_work(cli, package, source, message):
    package("faulty", source)
    package("sound", EXTRACTOR)
    done = cli("list", "--json")
    listed = json.loads(done.stdout)
    [problem] = listed["problems"]
    assert "faulty" in problem
    assert message in problem
    assert problem in done.stderr
    packages = {entry["name"]: entry["package"] for entry in listed["methods"] + listed["extractors"]}
    assert (packages["chance"], packages["level"]) == ("parabench", "sound")


def test_a_plugin_adds_commands_but_replaces_none(cli, package):
    package(
        "extra",
        "import click, parabench as pb\n@pb.hookimpl\ndef parabench_commands():\n"
        "    return [click.Command(name, callback=lambda: print('Hi')) for name in ('greet', 'list')]",
    )
    assert cli("greet").stdout == "Hi\n"
    done = cli("list", "--json")
    assert {"name": "greet", "description": "", "package": "extra"} in json.loads(done.stdout)["commands"]
    assert "The command 'list' of extra is ignored" in done.stderr


@pytest.mark.parametrize("words", ["--plugin level.py list level", "list level --plugin=level.py", "list level"])
def test_a_single_file_is_a_plugin(cli, monkeypatch, words):
    Path("level.py").write_text(EXTRACTOR)
    if "--plugin" not in words:
        monkeypatch.setenv("PARABENCH_PLUGINS", "level.py")
    assert json.loads(cli(*words.split(), "--json").stdout)["extractors"][0]["package"] == "level.py"


def test_editing_a_file_starts_a_new_run_and_a_comment_does_not(task):
    def run(source):
        Path("level.py").write_text(source)
        pb.load_plugin("level.py")
        return pb.extract(task, "level").to_numpy(), pb.run(task, "spectrogram-svm", extractor="level").run_id

    first, commented, edited = map(run, [EXTRACTOR, f"{EXTRACTOR}# A remark.", EXTRACTOR.replace("1 *", "2 *")])
    assert first[1] == commented[1] != edited[1]
    np.testing.assert_allclose(edited[0], 2 * first[0])


def test_an_edit_after_loading_does_not_file_old_features_under_the_new_code(task):
    Path("level.py").write_text(EXTRACTOR)
    pb.load_plugin("level.py")
    Path("level.py").write_text(EXTRACTOR.replace("1 *", "2 *"))
    old = pb.extract(task, "level")
    pb.load_plugin("level.py")
    np.testing.assert_allclose(pb.extract(task, "level"), 2 * old)


def test_editing_a_module_that_a_package_imports_gives_new_features(task, package):
    folder = package("level", "from .settings_plugin import FACTOR\n" + EXTRACTOR.replace("1 *", "FACTOR *"))
    features = []
    for factor in (1, 2):
        (folder / "settings_plugin.py").write_text(f"FACTOR = {factor}")
        with own_registry():
            features.append(pb.extract(task, "level"))
    np.testing.assert_allclose(features[1], 2 * features[0])
