"""Results that do not add up are refused."""

import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import parabench as pb
from board_results import PUBLISHED, build, fields, findings, page_of, published, refusal, save, text_of
from parabench_leaderboard import check

PERFECT = {"confusion": [[24, 0], [0, 24]], "ranking": [[576, 576], [576, 576]]}


@pytest.mark.parametrize(
    ("task", "changes", "reason"),
    [
        ("tones", {"score": 99.0}, "its score is 99, but its totals give"),
        ("pitch", {"score": 0.5}, "its score is 0.5, but its totals give"),
        ("tones", {"interval": [70, 71]}, "its interval is 70 to 71, but its replicates give"),
        ("tones", {"metrics__f1": 99.0}, "its metrics are not those of its totals"),
        ("tones", {"class_recall__low": 1.0}, "its class recall"),
        ("tones", {"fold_sd": 0.0}, "its fold mean and SD"),
        ("tones", {"n_clips": 4000}, "its totals count 48 clips, but n_clips is 4000"),
        ("tones", {"totals": {}}, "its totals lack confusion"),
        ("tones", {"totals__confusion": [[25, -1], [0, 24]]}, "no predictions could have given its totals"),
        ("pitch", {"totals__moments": [48, 1, 1, 1, 1, 99]}, "no predictions could have given its totals"),
        ("tones", {"details__predicted": ["low"] * 48}, "its totals are not those of its predictions"),
        ("tones", {"details__speaker_scores": {}}, "its speakers' scores"),
        ("tones", {"bootstrap__replicates": [100.0] * 2000}, "its replicates, from 100 to 100, cannot be"),
        ("tones", {"bootstrap__sizes": [500]}, "numbers of speakers and strata are impossible"),
        ("dealt", {"later_totals": []}, "it has the totals of 1 deals, and the scores of 3"),
        ("dealt", {"later_totals": [PERFECT] * 2}, "but its totals give"),
        ("dealt", {"repeat_scores": [1.0, 2.0, 3.0]}, "the scores of its deals do not agree"),
        ("tones", {"shortcut__score": 1.0}, "its difference from the shortcut baseline"),
        ("tones", {"metrics__rmse": 1.0}, "cannot be scored by rmse"),
        ("tones", {"bootstrap": None}, "both an interval and bootstrap replicates"),
        ("tones", {"metric": "accuracy"}, "its metric is not that of its task card"),
        ("tones", {"provenance__command": "make clean"}, "not a parabench command"),
        ("tones", {"score": "high"}, "is malformed:\n  score"),
        ("tones", {"score": float("nan")}, "is malformed:\n  score"),
        ("tones", {"format_version": 99}, "has the newer format 99"),
    ],
)
def test_a_result_that_does_not_add_up_is_refused_by_name(cli, task, changes, reason):
    good, bad = save(fields(task), fields(task, 3, **changes))
    message = refusal(cli, "leaderboard", "build", "runs", "--out", "site")
    assert reason in message
    assert str(bad) in message
    assert str(good) not in message
    assert not Path("site").exists()


def test_every_refused_file_is_named_at_once_and_nothing_is_published(cli):
    save(fields())
    contents = {"a_b_0123456789ab.json": "", "cut.json": json.dumps(fields())[:500]}
    for name, content in contents.items():
        Path("runs", name).write_text(content)
    message = refusal(cli, "leaderboard", "publish", "runs")
    assert all(name in message for name in contents)
    assert not PUBLISHED.exists()


def test_the_results_of_this_repository_pass_the_check(cli):
    done = cli("leaderboard", "check", Path(__file__).parents[3] / PUBLISHED)
    assert done.exit_code == 0, done.output


def test_a_borrowed_fingerprint_is_refused(cli):
    save(fields("tones"), fields("pitch", fingerprint=fields("tones")["fingerprint"]))
    assert "but other test clips" in refusal(cli, "leaderboard", "build", "runs")


def test_a_file_named_like_a_run_hides_no_other_from_the_check(cli):
    file = published(fields())
    (PUBLISHED / "result.json").write_text(file.read_text())
    file.write_text(json.dumps(fields(score=1.0)))
    assert str(file) in refusal(cli, "leaderboard", "check")


def test_a_plugins_metric_is_ranked_and_shown_without_the_plugin():
    def result(noise):
        run = fields("pitch", noise, metric="slip", card__metric="slip")
        info = {"label": "Slip", "higher_is_better": False, "lowest": 0, "highest": None, "decimals": 4}
        return run | {"metric_info": info, "metrics": run["metrics"] | {"slip": run["score"]}}

    poor, good = result(3), result(0)
    site = build(poor, good)
    assert f"1 noisy {good['variant']}".strip() in text_of(site["tasks/pitch.html"])
    assert f"Slip ↓{good['score']:.4f}" in text_of(page_of(site, good))
    with pytest.raises(pb.ParabenchError, match="outside the range of its metric"):
        check(save(result(1) | {"score": -1.0}))


ODD_VALUES = [None, True, 0, -1, 1e308, 10**400, "", "'", "\ud800", "\0", [], [[]], [0], {}, {"a": 1}]


def places(value, path=()):
    yield path
    keys = value if isinstance(value, dict) else range(min(len(value), 1)) if isinstance(value, list) else ()
    for key in keys:
        yield from places(value[key], (*path, key))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)
@given(task=st.sampled_from(["dealt", "pitch", "clinic"]), value=st.sampled_from(ODD_VALUES), data=st.data())
def test_any_damaged_field_gives_a_site_or_a_refusal(cli, task, value, data):
    parent = result = fields(task, 3, findings=findings())
    *parents, last = data.draw(st.sampled_from([*places(result)][1:]))
    for key in parents:
        parent = parent[key]
    parent[last] = value
    Path("damaged.json").write_text(json.dumps(result))
    done = cli("leaderboard", "build", "damaged.json", *save(fields(task)))
    assert done.exit_code == 0 or "damaged.json" in done.stderr
