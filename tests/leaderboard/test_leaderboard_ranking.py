"""Ranks, ties, `parabench compare`, the downloads and the UMAP."""

import csv
import importlib.util
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import parabench as pb
from board_results import SPEAKERS, build, fields, page_of, save
from parabench_leaderboard import embedding
from parabench_leaderboard.ranking.overview import matrices
from parabench_leaderboard.ranking.standings import rank_tasks
from toys import tone_clips

OTHER_FINGERPRINT = "0" * 16


def ranked(*results):
    return [task for task in rank_tasks(map(pb.Result.model_validate, results)) if task.boards]


def places(board):
    return [(standing.result.variant, standing.rank, standing.verdict) for standing in board.standings]


def test_a_small_gap_is_a_tie_and_a_large_one_is_not():
    [task] = ranked(*(fields("tones", noise) for noise in (9, 0, 1)))
    assert places(task.boards[0]) == [("noise=0.0", 1, "leader"), ("noise=1.0", 2, "tied"), ("noise=9.0", 3, "behind")]


def test_the_lowest_error_leads_and_equal_scores_share_a_rank():
    [task] = ranked(fields("pitch", 3), fields("pitch"), fields("pitch", variant="same"))
    assert places(task.boards[0]) == [("noise=0.0", 1, "leader"), ("same", 1, "tied"), ("noise=3.0", 3, "behind")]


def test_more_entries_widen_the_interval_against_the_leader():
    def width(*others):
        [task] = ranked(fields(), fields("tones", 1), *others)
        return np.ptp(task.boards[0].standings[1].to_leader.interval)

    assert width(*(fields("tones", 9, variant=name) for name in "abcd")) > 1.2 * width()


def test_without_speaker_ids_there_is_no_verdict():
    [task] = ranked(*(fields("tones", noise, bootstrap__unit="clip") for noise in (0, 9)))
    assert task.boards[0].standings[1].verdict == "no verdict"


@pytest.mark.parametrize(
    ("change", "title"),
    [
        ({"track": "whole-test-set"}, "Methods that use the test audio as a whole"),
        ({"complete": False}, "Incomplete copy"),
        ({"fingerprint": OTHER_FINGERPRINT}, "Complete corpus"),
    ],
)
def test_unlike_results_are_listed_apart(change, title):
    [task] = ranked(fields("tones", 0, **change), fields("tones", 1), fields("tones", 9))
    assert [len(board.standings) for board in task.boards] == [2, 1]
    assert (task.boards[1].title, task.boards[1].leader.variant) == (title, "noise=0.0")


def test_a_result_from_another_version_of_an_installed_task_says_so():
    [task] = ranked(fields(card__version=7) | {"task": "ravdess"})
    assert not task.boards[0].standard
    assert "version 7 of the task" in task.boards[0].departures


def test_of_repeated_runs_the_newest_counts_not_the_best_nor_a_self_reported_one():
    def run(noise, year, **changes):
        return fields("tones", noise, variant="", provenance__created=f"{year}-01-01T00:00:00Z", **changes)

    counted = run(9, 2026)
    [task] = ranked(run(0, 2025), counted, run(1, 2027, self_reported=True))
    [standing] = task.boards[0].standings
    assert (standing.result.run_id, len(standing.superseded)) == (counted["run_id"], 2)


def test_only_entries_on_every_task_get_an_overall_rank():
    everywhere = [fields(task, noise) for task in ("tones", "pitch") for noise in (3, 9)]
    [matrix] = matrices(ranked(*everywhere, fields("tones", 0)))
    rows = [(row.variant, row.rank, row.mean_rank) for row in matrix.rows]
    assert rows == [("noise=3.0", 1, 1), ("noise=9.0", 2, 2), ("noise=0.0", None, None)]


@pytest.mark.parametrize("change", [{"complete": False}, {"synthetic": True}])
def test_incomplete_copies_and_synthetic_audio_enter_no_overall_rank(change):
    results = [fields("tones", 0), fields("tones", 3), fields("pitch", 0, **change), fields("pitch", 3, **change)]
    assert not any(matrix.ranked for matrix in matrices(ranked(*results)))


def test_chance_follows_the_metric():
    pitch, tones = ranked(fields("pitch"), fields("tones"))
    assert pitch.chance[0] == pytest.approx(np.std(fields("pitch")["details"]["truth"]))
    assert tones.chance[0] == 50


def test_compare_agrees_with_a_paired_t_interval_over_speakers(cli):
    first, second = fields("tones", 1), fields("tones", 9)
    found = json.loads(cli("compare", *save(first, second), "--json").stdout)
    # Every speaker has as many clips of each class, so the pooled UAR is the mean of the speakers'.
    paired = stats.ttest_rel(*([*each["details"]["speaker_scores"].values()] for each in (first, second)))
    assert found["difference"] == pytest.approx(first["score"] - second["score"])
    assert found["interval"] == pytest.approx([*paired.confidence_interval()], abs=0.1 * np.ptp(found["interval"]))
    assert found["real"]


def test_compare_names_the_better_side_also_in_published_form(cli):
    runs = save(fields("severity", 3), fields("severity", 0, self_reported=True))
    text = cli("compare", *(file.parent for file in runs)).stdout
    assert f"paired over {SPEAKERS} speakers" in text
    assert "B is better" in text
    assert "B is self-reported" in text
    published = [cli("leaderboard", "publish", file).stdout.strip() for file in runs]
    assert cli("compare", *published).stdout == text


def test_compare_says_when_it_cannot_tell_and_refuses_other_folds(cli):
    best, close, other = save(fields(), fields("tones", 1), fields(fingerprint=OTHER_FINGERPRINT))
    assert "cannot tell A and B apart" in cli("compare", best, close).stdout
    refused = cli("compare", best, other)
    assert refused.exit_code == 1
    assert "cannot be compared" in refused.stderr


def test_the_main_tasks_show_their_quoted_figures_without_a_run(cli):
    site = build(cli)
    for name in ("eat", "urtic", "aibo", "taukadial", "avid"):
        card, page = pb.registry().task(name).card, site[f"tasks/{name}.html"]
        assert page.count(">quoted</span>") == len(card.published) > 0
        assert all(f"<b>{figure.score:g}" in page for figure in card.published)
        assert all(word in page for word in ("Caveat 1.", "Chance", "Access", "is better"))
        assert f'href="tasks/{name}.html"' in site["index.html"]


def test_a_result_page_tells_how_it_was_made(cli):
    result, told = fields("tones", 3), fields("tones", 1, self_reported=True)
    site = build(cli, result, told)
    text, run = re.sub("<.*?>", "", page_of(site, result)), result["provenance"]
    expected = [run["command"].replace("'", "&#39;"), run["hardware"], run["versions"]["numpy"], "depth"]
    expected += ["Confusion matrix", "3 folds", "12 speakers", "Score per layer", "Learning curve", "Compute time"]
    assert [each for each in expected if each not in text] == []
    assert "self-reported" not in text
    assert all("self-reported" in page for page in (page_of(site, told), site["index.html"], site["tasks/tones.html"]))
    assert "Score against compute cost" in site["tasks/tones.html"]


def test_the_downloads_hold_the_boards(cli):
    best, close, poor = (fields("tones", noise) for noise in (0, 1, 9))
    site = build(cli, best, close, poor)
    rows = json.loads(site["downloads/leaderboard.json"])
    measured = [(row["score"], row["interval_low"], row["rank"]) for row in rows if row["origin"] == "measured"]
    assert measured == [(each["score"], each["interval"][0], rank) for rank, each in enumerate((best, close, poor), 1)]
    assert {row["rank"] for row in rows if row["origin"] == "quoted"} == {None}
    cells = [{key: "" if value is None else str(value) for key, value in row.items()} for row in rows]
    assert [*csv.DictReader(io.StringIO(site["downloads/leaderboard.csv"]))] == cells
    for latex in (site["downloads/leaderboard.tex"], site["tasks/tones.tex"]):
        assert rf"& \textbf{{{best['score']:.1f}}} " in latex
        assert rf"& {close['score']:.1f}$^{{\dagger}}$ " in latex
        assert f"& {poor['score']:.1f} " in latex


def test_names_stay_text_in_spreadsheets_latex_and_shells(cli):
    site = build(cli, fields(method=r"=1+1 \input{x} 5% a_b", provenance__command="parabench run; echo $HOME"))
    [row] = csv.DictReader(io.StringIO(site["tasks/tones.csv"]))
    assert row["method"].startswith("'=1+1")
    assert row["command"] == "parabench 'run;' echo '$HOME'"
    assert r"=1+1 \textbackslash{}input\{x\} 5\% a\_b" in site["downloads/leaderboard.tex"]


def test_any_name_gives_a_file_of_its_own_inside_the_site(cli):
    names = ("../up", "Up", "up", "语音")
    site = build(cli, *(fields() | {"task": name, "run_id": pb.digest(name)[:12]} for name in names))
    assert len({name.lower() for name in site if re.fullmatch(r"results/[a-z0-9_-]+\.html", name)}) == len(names)
    assert {path.name for path in Path().iterdir()} == {"runs", "site"}


def own_table_run(restricted):
    rows = [f"{clip.name},{clip.speaker},{clip.label}" for clip in tone_clips(Path("corpus"))]
    Path("corpus/tones.csv").write_text("\n".join(["file,speaker,tone", *rows]))
    options = {"restricted": restricted}
    return pb.run("corpus/tones.csv", "spectrogram-svm", target="tone", task_options=options, out="runs")


def test_a_umap_is_shown_only_once_it_is_asked_for(cli, monkeypatch):
    # Compiling umap-learn is slow, so two principal components stand in for it.
    monkeypatch.setattr(
        embedding, "_project", lambda features, seed: np.linalg.svd(features - features.mean(0))[0][:, :2]
    )
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: True)
    result = own_table_run(restricted=False)
    assert "UMAP" not in page_of(build(cli), dict(result))
    assert "--table tones.csv" in cli("leaderboard", "umap", result.path.parent).stderr
    done = cli("leaderboard", "umap", result.path.parent, "--table", "corpus/tones.csv")
    assert done.exit_code == 0, done.output
    assert "UMAP" in page_of(build(cli), dict(result))
    details = pb.load_result(result.path).details
    sides = {(truth, point[0] > 0) for truth, point in zip(details.truth, details.embedding, strict=True)}
    assert len(sides) == 2


def test_a_restricted_corpus_gets_no_umap(cli):
    done = cli("leaderboard", "umap", own_table_run(restricted=True).path)
    assert done.exit_code == 1
    assert "is restricted" in done.stderr
