"""A build touches only its own files."""

import errno
import re
from pathlib import Path

import pytest

from board_results import (
    build,
    fields,
    refusal,
    save,
)


def test_a_rebuild_removes_its_own_stale_pages_and_nothing_else():
    kept, dropped = fields(), fields("tones", 3)
    build(kept, dropped)
    foreign = {"CNAME.txt": "mine", "results/notes.html": "mine too", "static/extra.css": "and mine"}
    for name, text in foreign.items():
        Path("site", name).write_text(text)
    save(dropped)[0].unlink()
    site = build(kept)
    assert foreign.items() <= site.items()
    assert [name for name in site if kept["run_id"] in name]
    assert not [name for name in site if dropped["run_id"] in name]


def test_a_build_replaces_no_file_that_it_did_not_write(cli):
    Path("site").mkdir()
    Path("site/index.html").write_text("my home page")
    assert "index.html" in refusal(cli, "leaderboard", "build", *save(fields()))
    assert [path.read_text() for path in Path("site").iterdir()] == ["my home page"]


def test_a_build_touches_nothing_outside_its_folder(cli):
    build(fields())
    Path("thesis.tex").write_text("mine")
    Path("site/.parabench-site").write_text(Path("site/.parabench-site").read_text().replace("[", '["../thesis.tex",'))
    assert "lead out of site" in refusal(cli, "leaderboard", "build", "runs")
    assert Path("thesis.tex").read_text() == "mine"


@pytest.mark.parametrize("out", ["runs", "runs/site"])
def test_a_site_among_its_results_is_not_read_as_results(cli, out):
    _, dropped = save(fields(), fields("tones", 3))
    assert cli("leaderboard", "build", "runs", "--out", out).exit_code == 0
    dropped.unlink()
    assert cli("leaderboard", "build", "runs", "--out", out).exit_code == 0
    assert len([*Path(out, "results").glob("*.html")]) == 1


def test_a_full_disk_names_the_file_and_the_next_build_finishes(cli, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    save(fields())
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        message = refusal(cli, "leaderboard", "build", "runs")
    assert re.search(r"Cannot write site.static.icon.svg: No space left on device", message)
    assert "index.html" in build()
