"""Which results share a table, what it is called, and the overall rank."""

import numpy as np
import pytest

import parabench as pb
from board_results import OTHER_FINGERPRINT, fields
from parabench_leaderboard.ranking.overview import matrices
from parabench_leaderboard.ranking.tasks import rank_tasks


def ranked(*results):
    return [task for task in rank_tasks(map(pb.Result.model_validate, results)) if task.boards]


def places(board):
    return [(standing.entry.result.variant, standing.rank, standing.verdict) for standing in board.standings]


def test_a_small_gap_is_a_tie_and_a_large_one_is_not():
    [task] = ranked(*(fields("tones", noise) for noise in (9, 0, 1)))
    assert places(task.boards[0]) == [("", 1, "leader"), ("noise=1.0", 2, "tied"), ("noise=9.0", 3, "behind")]


@pytest.mark.parametrize(
    ("change", "title"),
    [
        ({"track": "whole-test-set"}, "Uses the test audio as a whole"),
        ({"complete": False}, "Incomplete copy"),
        ({"track": "undeclared"}, "Track not declared"),
    ],
)
def test_unlike_results_are_listed_apart(change, title):
    [task] = ranked(fields("tones", 0, **change), fields("tones", 1), fields("tones", 9))
    assert [len(board.standings) for board in task.boards] == [2, 1]
    assert (task.boards[1].title, task.boards[1].result.variant) == (title, "")


def test_a_result_from_another_version_of_an_installed_task_says_so():
    [task] = ranked(fields(card__version=7) | {"task": "ravdess"})
    assert not task.boards[0].standard
    assert "version 7 of the task" in task.boards[0].departures


def titles(*results):
    [task] = ranked(*results)
    return sorted(board.title for board in task.boards)


def test_titles_say_how_two_fingerprints_of_one_task_differ():
    assert titles(fields(), fields("dealt") | {"task": "tones"}) == [
        "Complete corpus; 1 deal",
        "Complete corpus; 3 deals",
    ]
    selected = fields(fingerprint=OTHER_FINGERPRINT, provenance__task_options={"where": "age > 9"})
    assert titles(fields(), selected) == ["Complete corpus", "Selected clips; where=age > 9"]
    first, second = titles(fields(), fields(fingerprint=OTHER_FINGERPRINT))
    assert first.startswith("Complete corpus; clips, labels and splits 00000000, last run on 20")
    assert fields()["fingerprint"][:8] in second


def test_a_selection_from_an_installed_task_is_named_and_is_not_its_protocol():
    [task] = ranked(fields(provenance__task_options={"where": "sex == 'F'"}) | {"task": "ravdess"})
    assert "only where sex == 'F'" in task.boards[0].title
    assert not task.boards[0].standard


def test_one_fingerprint_is_one_board_under_the_newest_name():
    stored = fields("tones", 3, provenance__created="2020-01-01T00:00:00Z") | {"task": "labels-tone"}
    [task] = ranked(stored, fields(), stored | {"track": "whole-test-set", "run_id": "f" * 12})
    assert (task.name, [len(board.standings) for board in task.boards]) == ("tones", [2, 1])


def test_only_entries_on_every_task_get_an_overall_rank():
    everywhere = [fields(task, noise) for task in ("tones", "pitch") for noise in (3, 9)]
    [matrix] = matrices(ranked(*everywhere, fields("tones", 0)))
    rows = [(row.system.variant, row.rank, row.mean_rank) for row in matrix.rows]
    assert rows == [("noise=3.0", 1, 1), ("noise=9.0", 2, 2), ("", None, None)]


@pytest.mark.parametrize("change", [{"complete": False}, {"synthetic": True}, {"speaker_check": "unverifiable"}])
def test_incomplete_synthetic_and_unchecked_corpora_enter_no_overall_rank(change):
    results = [fields("tones", 0), fields("tones", 3), fields("pitch", 0, **change), fields("pitch", 3, **change)]
    assert not any(matrix.ranked for matrix in matrices(ranked(*results)))


def test_chance_follows_the_metric():
    pitch, tones = ranked(fields("pitch"), fields("tones"))
    assert pitch.chance[0] == pytest.approx(np.std(fields("pitch")["details"]["truth"]))
    assert tones.chance[0] == 50
