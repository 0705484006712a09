"""CSV, JSON and LaTeX."""

import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import parabench as pb
from board_results import (
    PUBLISHED,
    build,
    fields,
)
from parabench_leaderboard import build_site


def test_the_downloads_hold_the_boards():
    best, close, poor = (fields("tones", noise) for noise in (0, 1, 9))
    site = build(best, close, poor)
    rows = json.loads(site["downloads/leaderboard.json"])
    measured = [(row["score"], row["interval_low"], row["rank"]) for row in rows if row["origin"] == "measured"]
    assert measured == [(each["score"], each["interval"][0], rank) for rank, each in enumerate((best, close, poor), 1)]
    assert {row["rank"] for row in rows if row["origin"] == "quoted"} == {None}
    cells = [{key: "" if value is None else str(value) for key, value in row.items()} for row in rows]
    assert [*csv.DictReader(io.StringIO(site["downloads/leaderboard.csv"]))] == cells
    for latex in (site["downloads/leaderboard.tex"], site["tasks/tones.tex"]):
        assert rf"\textbf{{{best['score']:.1f}}}" in latex
        assert rf"{close['score']:.1f}\textsuperscript{{\dag{{}}" in latex
        assert f" {poor['score']:.1f} " in latex


def test_names_stay_text_in_spreadsheets_latex_and_shells():
    site = build(fields(method=r"=1+1 \input{x} 5% a_b", provenance__command="parabench run; echo $HOME"))
    [row] = csv.DictReader(io.StringIO(site["tasks/tones.csv"]))
    assert row["method"].startswith("'=1+1")
    assert row["command"] == "parabench 'run;' echo '$HOME'"
    assert r"=1+1 \textbackslash{}input\{x\} 5\% a\_b" in site["downloads/leaderboard.tex"]


def test_any_name_gives_a_file_of_its_own_inside_the_site():
    names = ("../up", "Up", "up", "语音")
    site = build(
        *(
            fields() | {"task": name, "run_id": pb.digest(name)[:12], "fingerprint": pb.digest(name)[:16]}
            for name in names
        )
    )
    assert len({name.lower() for name in site if re.fullmatch(r"results/[a-z0-9_-]+\.html", name)}) == len(names)
    assert {path.name for path in Path().iterdir()} == {"runs", "site"}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_of_the_published_results_fits_a_page():
    site = build_site(Path(__file__).parents[3] / PUBLISHED, "site").parent
    tables = "\\clearpage\n".join(file.read_text("utf-8") for file in sorted(site.rglob("*.tex")))
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}"
    Path("all.tex").write_text(document, "utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "all.tex"], capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert re.findall("Overfull.*|Float too large.*", done.stdout) == []
