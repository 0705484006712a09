import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import parabench as pb


def test_an_entry_is_the_mean_over_its_seeds(dataset_of, made):
    dataset = dataset_of()
    older = made(dataset, skill=9, seed=1)
    runs = [made(dataset, skill=skill, seed=seed) for seed, skill in enumerate([0.2, 1, 3])]
    [entry] = pb.entries([*runs, older, runs[0]])
    scores = [run.score for run in runs]
    assert (entry.seeds, entry.score, entry.sd) == pytest.approx((3, np.mean(scores), np.std(scores, ddof=1)))
    assert (entry.superseded, entry.depends_on_seed) == ((older,), True)
    assert entry.interval[0] <= min(scores) < max(scores) <= entry.interval[1]


def test_independence_of_the_seed_is_read_from_the_outputs(dataset_of, made):
    dataset = dataset_of()
    same = [made(dataset, seed=seed, noise=0) for seed in (0, 1)]
    equal_scores = [made(dataset, "perfect", skill=99, seed=seed) for seed in (0, 1)]
    assert [pb.entries(runs)[0].depends_on_seed for runs in (same, equal_scores, same[:1])] == [False, True, None]
    assert "does not depend on the seed" in pb.table(same).text()


def test_a_board_goes_by_fingerprint_and_never_mixes_training_data(dataset_of, made):
    old, new = dataset_of(name="labels-diagnosis"), dataset_of(name="als")
    results = [made(old, "a"), made(new, "a", seed=1), made(new, "a", self_reported=True), made(new, "b")]
    results += [made(new, "b", skill=9, trained_on=("other",)), made(dataset_of(name="als", folds=4), "c")]
    found = [(board.result.task, sorted(s.entry.seeds for s in board.standings)) for board in pb.boards(results)]
    assert found == [("als", [1, 1, 2]), ("als", [1]), ("als", [1])]


def test_lower_errors_rank_first_and_equal_scores_share_a_rank():
    assert pb.ranks([3.0, 1.0, 1.0, 2.0], pb.METRICS["rmse"]) == [4, 1, 1, 3]


def test_results_are_found_once_and_strays_are_named(dataset_of, made, cli):
    run = made(dataset_of())
    (run.path.parent / "submission.json").write_text("{}")
    Path("results/notes.json").write_text("{}")
    Path("results/loop").symlink_to(Path("results").resolve())
    Path("results/gone").symlink_to("nowhere")
    linked = made(dataset_of(), "linked").path.parent
    linked.symlink_to(Path(shutil.move(linked, "elsewhere")).resolve())
    Path("results/site/results").mkdir(parents=True)
    Path("results/site/index.html").touch()
    shutil.copy(run.path, "results/site/results/toy_mine_0123abcd.json")
    Path("results/site/.parabench-site").write_text(json.dumps(["results/toy_mine_0123abcd.json"]))
    assert sorted(pb.results_table("results").method) == ["linked", "mine"]
    assert len(pb.find_results(["results", "elsewhere", run.path])) == 2
    skipped = cli("table", "results").stderr
    assert ("notes.json" in skipped, "gone" in skipped, "submission" in skipped) == (True, True, False)


def test_every_damaged_result_is_named(dataset_of, made):
    for method in ("first", "second"):
        file = made(dataset_of(), method).path
        file.write_bytes(file.read_bytes()[:100])
    with pytest.raises(pb.ParabenchError, match=r"(?s)toy_first.*toy_second"):
        pb.table("results")
    Path("empty").mkdir()
    with pytest.raises(pb.ParabenchError, match="no result under"):
        pb.table("empty")
