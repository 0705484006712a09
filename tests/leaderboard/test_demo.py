"""The demo, from an empty cache and without a network."""

import json
import shlex
import socket
from pathlib import Path

import pytest

import parabench as pb
from parabench_leaderboard.demo import NEXT_COMMAND
from parabench_tasks.voices import write_utterance


def test_the_demo_ends_with_a_site_and_the_next_command(cli, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("the demo used the network"))
    done = cli("demo", "--out", "first look")
    assert done.exit_code == 0, done.output
    index = Path("first look/site/index.html").resolve()
    assert f"Site: {index}\n" in done.stdout
    assert done.stdout.rstrip().endswith(NEXT_COMMAND)
    assert "synthetic audio, not speech" in done.stdout

    rows = json.loads((index.parent / "downloads/leaderboard.json").read_text())
    measured = {row["method"]: row for row in reversed(rows) if row["origin"] == "measured"}
    assert measured["chance"]["score"] == 25
    assert measured["chance"]["verdict"] == "behind"
    assert 60 < measured["spectrogram-svm"]["score"] < 90
    assert measured["resnet34"]["score"] > 40
    assert all(row["synthetic"] for row in measured.values())
    pages = [index, index.parent / "tasks/synthetic.html", *index.parent.glob("results/*.html")]
    assert all('class="tag warning">synthetic' in page.read_text("utf-8") for page in pages)

    again = cli("demo", "--out", "first look")
    assert again.stderr.count("is already done") == len(pages) - 2
    assert again.stdout == done.stdout


def test_the_next_command_names_a_method_and_a_corpus_that_can_be_fetched():
    _, _, _, task, _, method = shlex.split(NEXT_COMMAND)
    assert pb.registry().task(task).downloads
    assert pb.registry().method(method)().extractors()


def test_a_synthetic_take_is_the_same_each_time_and_its_level_tells_nothing(tmp_path):
    for name, level in (("soft", 0), ("again", 0), ("loud", 3)):
        write_utterance(tmp_path / f"{name}.wav", 1, level, 1)
    soft, again, loud = (pb.read_waveform(tmp_path / f"{name}.wav") for name in ("soft", "again", "loud"))
    assert soft.tolist() == again.tolist() != loud.tolist()
    assert abs(soft).max() == pytest.approx(abs(loud).max(), abs=1e-3)
