"""Publishing loses nothing, and names what it leaves."""

import json
from pathlib import Path

import pytest

import parabench as pb
from board_results import PUBLISHED, fields, findings, published, refusal, save
from parabench_leaderboard import check, publish


def test_publishing_twice_is_harmless_but_never_replaces_other_predictions(cli):
    file = published(fields())
    text = file.read_text()
    assert published(fields()).read_text() == text
    other = save(fields("tones", 3, run_id=fields()["run_id"]))
    assert "other predictions" in refusal(cli, "leaderboard", "publish", *other)
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("changes", "reason"),
    [({"score": None, "totals": {}, "metrics": {}}, "has no score"), ({}, "a single test speaker")],
)
def test_a_run_with_nothing_to_show_is_left_out_of_the_site_and_not_published(cli, changes, reason):
    [file] = save(fields("clinic", interval=None, bootstrap=None, details=None, **changes))
    assert reason in refusal(cli, "leaderboard", "publish", file)
    assert f"{file} is left out" in cli("leaderboard", "build", file).stderr
    assert not Path("site/results").exists()


def test_publishing_again_adds_to_a_file_but_never_takes_from_it(cli):
    def publish_again(**changes):
        done = cli("leaderboard", "publish", *save(fields() | changes))
        assert (done.exit_code, done.stdout) == (0, f"{file}\n")
        return done.stderr

    file = published(fields())
    assert "is published already" in publish_again()
    assert "is brought up to date" in publish_again(findings=findings())
    fuller = file.read_text()
    assert "noise:10" in fuller
    assert "would replace its findings" in publish_again()
    assert "would replace its method_description" in publish_again(findings=findings(), method_description="Other.")
    assert file.read_text() == fuller


def test_of_two_runs_with_the_same_settings_the_one_left_out_is_named(cli):
    [older] = save(fields("tones", 3, run_id="a" * 12, provenance__created="2020-01-01T00:00:00Z"), folder="then")
    save(fields(run_id="a" * 12), folder="now")
    assert f"{older} is left out" in cli("leaderboard", "publish", "then", "now").stderr


def test_a_linked_run_is_published_and_a_stray_file_is_named(cli):
    [run] = save(fields(), folder="elsewhere")
    Path("runs").mkdir()
    Path("runs/linked").symlink_to(run.parent.resolve())
    Path("runs/settings.json").write_text('{"epochs": 3}')
    for command in ("publish", "build"):
        done = cli("leaderboard", command, "runs")
        assert done.exit_code == 0, done.output
        assert "settings.json" in done.stderr
    assert len([*PUBLISHED.iterdir()]) == len([*Path("site/results").glob("*.html")]) == 1


def test_python_takes_results_paths_or_text_and_the_commands_print_json(cli):
    [run] = save(fields())
    [file] = publish(pb.load_result(run), to="public")
    assert check("public") == check([file]) == [file]
    assert json.loads(cli("leaderboard", "check", "public", "--json").stdout) == {"files": [str(file)]}


def test_published_files_of_a_restricted_corpus_compare_like_their_runs():
    runs = save(fields("severity", 3), fields("severity", 0))
    assert pb.compare(*(publish(run) for run in runs)).difference == pb.compare(*runs).difference
