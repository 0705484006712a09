import io
import json
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import parabench as pb

HOSTILE = r"=a_b & 50% $x^2$ #1 {\input{x}} ~ <b> | [x] * 语音 ł é"


def test_each_format_holds_the_mean_and_sd(dataset_of, made, cli):
    runs = [made(dataset_of(), "good", skill=3, seed=seed) for seed in range(3)]
    made(dataset_of(), "poor", skill=0)
    scores = pd.Series([run.score for run in runs])
    text = f"{scores.mean():.1f} ± {scores.std():.1f}"
    assert f"{text}*" in cli("table", "results").stdout
    assert f"**{text}**" in cli("table", "results", "--format", "markdown").stdout
    assert rf"\textbf{{{text}}}".replace("±", r"$\pm$") in cli("table", "results", "--format", "latex").stdout
    good, poor = json.loads(cli("table", "results", "--json").stdout)["rows"]
    assert (good["task"], good["method"], good["seeds"], good["sd"]) == ("toy", "good", 3, pytest.approx(scores.std()))
    assert (poor["verdict"], poor["p"] < 0.05, poor["sd"]) == ("behind", True, None)
    rows = pd.read_csv(io.StringIO(cli("table", "results", "--format", "csv").stdout))
    assert [*rows.loc[0, ["score", "interval_low", "interval_high"]]] == pytest.approx(
        [good["score"], *good["interval"]]
    )


def test_the_matrix_has_a_row_per_training_corpus(clips, dataset_of, made):
    one, two = dataset_of(name="one"), dataset_of(clips[6:], name="two")
    within, there, back = made(one), made(two, trained_on=("one",)), made(one, skill=0, trained_on=("two",))
    made(one, "within-only")
    table = pb.table("results")
    [matrix] = table.matrices
    assert {key: entry.result for key, entry in matrix.cells.items()} == {
        (("one",), "one"): within,
        (("one",), "two"): there,
        (("two",), "one"): back,
    }
    assert re.search(rf"one +{within.score:.1f} \(.*\) +{there.score:.1f} \(.*\)\ntwo +{back.score:.1f} ", table.text())
    assert [sheet.title for sheet in table.sheets()] == ["one", "mine across corpora"]


def test_boards_with_one_name_say_how_they_differ(dataset_of, made):
    runs = [made(dataset_of(folds=folds)) for folds in (3, 4)]
    runs[1].provenance.task_options["folds"] = 4
    titles = {sheet.title for sheet in pb.table(runs).sheets()}
    assert titles == {
        f"toy (fingerprint {runs[0].fingerprint[:8]})",
        f"toy (folds=4; fingerprint {runs[1].fingerprint[:8]})",
    }


def test_users_text_stays_text(dataset_of, made):
    table = pb.table([made(dataset_of(), HOSTILE)])
    assert pd.read_csv(io.StringIO(table.csv())).method[0] == f"'{HOSTILE}"
    [row] = [line for line in table.markdown().splitlines() if "语音" in line]
    assert (len(re.findall(r"(?<!\\)\|", row)), r"\<b>" in row) == (5, True)
    assert r"\input" not in table.latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
@pytest.mark.parametrize("options", ["10pt", "12pt"])
def test_latex_compiles_and_fits_the_page(dataset_of, made, options):
    dataset, long = dataset_of(name=HOSTILE), "extractor=transformer:model=facebook/wav2vec2-large-xlsr-53:layers=all"
    runs = [made(dataset, HOSTILE, seed=seed, variant=f"{long} {'W' * 60}") for seed in range(2)]
    rivals = [runs[0].model_copy(update={"method": f"m{number}", "variant": long}) for number in range(40)]
    tasks = [f"speechocean-age-{number}" for number in range(9)]
    across = [runs[0].model_copy(update={"task": a, "trained_on": (b,)}) for a in tasks for b in tasks if a != b]
    across = [run.model_copy(update={"fingerprint": f"{n:016x}"}) for n, run in enumerate(across)]
    latex = pb.table([*runs, *rivals, *across]).latex()
    Path("paper.tex").write_text(
        rf"\documentclass[{options}]{{article}}\usepackage{{booktabs}}\begin{{document}}Text.{latex}\end{{document}}",
        "utf-8",
    )
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert re.findall("Overfull.*|Float too large.*", done.stdout) == []
    assert all(f"m{number} " in latex for number in range(40))


def test_the_diagonal_takes_the_fairest_run_and_not_the_newest(clips, dataset_of, made):
    whole = dataset_of(name="one")
    within, _ = made(whole), made(whole, trained_on=("two",))
    made(dataset_of([replace(clip, speaker=clip.name) for clip in clips], name="one"))
    made(dataset_of(clips[12:], name="one"))
    assert pb.table("results").matrices[0].cells[("one",), "one"].result == within


@pytest.mark.parametrize(("noise", "note"), [(None, "mean and SD over 3 seeds"), (0, "does not depend on the seed")])
def test_the_matrix_says_what_the_seeds_did(dataset_of, made, noise, note):
    runs = [made(dataset_of(), seed=seed, noise=noise, trained_on=("two",)) for seed in range(3)]
    assert note in pb.table(runs).text()


def test_values_in_another_order_are_another_entry(dataset_of, made):
    for sizes in ("(8, 16, 32, 8)", "(8, 32, 16, 8)"):
        made(dataset_of(), variant=f"estimator=MLP(sizes={sizes}) extractor=spectrogram")
    assert len(pb.table("results").rows) == 2
