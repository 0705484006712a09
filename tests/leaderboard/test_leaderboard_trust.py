"""What the leaderboard refuses, and what it never makes public."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import parabench as pb
from board_results import build, fields, page_of, save

PUBLISHED = Path("leaderboard/results")


def refusal(cli, *words):
    done = cli(*words)
    assert done.exit_code == 1, done.output
    return done.stderr


def published(cli, result):
    done = cli("leaderboard", "publish", *save(result))
    assert done.exit_code == 0, done.output
    return Path(done.stdout.strip())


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
    contents = {"empty.json": "", "cut.json": json.dumps(fields())[:500], "list.json": "[1]"}
    for name, content in contents.items():
        Path("runs", name).write_text(content)
    message = refusal(cli, "leaderboard", "publish", "runs")
    assert all(name in message for name in contents)
    assert not PUBLISHED.exists()


def test_the_results_of_this_repository_pass_the_check(cli):
    done = cli("leaderboard", "check", Path(__file__).parents[2] / PUBLISHED)
    assert done.exit_code == 0, done.output


def test_a_borrowed_fingerprint_is_refused(cli):
    save(fields("tones"), fields("pitch", fingerprint=fields("tones")["fingerprint"]))
    assert "but other test clips" in refusal(cli, "leaderboard", "build", "runs")


def test_a_file_named_like_a_run_hides_no_other_from_the_check(cli):
    file = published(cli, fields())
    (PUBLISHED / "result.json").write_text(file.read_text())
    file.write_text(json.dumps(fields(score=1.0)))
    assert str(file) in refusal(cli, "leaderboard", "check")


ODD_VALUES = [None, True, 0, -1, 1e308, 10**400, "", "'", "\ud800", "\0", [], [[]], [0], {}, {"a": 1}]


def places(value, path=()):
    yield path
    keys = value if isinstance(value, dict) else range(min(len(value), 1)) if isinstance(value, list) else ()
    for key in keys:
        yield from places(value[key], (*path, key))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(task=st.sampled_from(["tones", "pitch", "clinic"]), value=st.sampled_from(ODD_VALUES), data=st.data())
def test_any_damaged_field_gives_a_site_or_a_refusal(cli, task, value, data):
    parent = result = fields(task, 3)
    *parents, last = data.draw(st.sampled_from([*places(result)][1:]))
    for key in parents:
        parent = parent[key]
    parent[last] = value
    Path("damaged.json").write_text(json.dumps(result))
    done = cli("leaderboard", "build", "damaged.json", *save(fields(task)))
    assert done.exit_code == 0 or "damaged.json" in done.stderr


@pytest.mark.parametrize("task", ["clinic", "severity"])
def test_a_restricted_corpus_shows_no_clip_or_speaker_even_from_local_runs(cli, task):
    note = {"text": "Empty clips: 1.", "names": ["patient-s1_low_0.wav"]}
    result = fields(task, 3, notes=[note], details__embedding=[[place, 0] for place in range(48)])
    site = build(cli, result)
    assert not [name for name, text in site.items() if "patient" in text]
    assert "Empty clips: 1." in page_of(site, result)
    assert not re.search("cloud|UMAP|12 speakers</th>", page_of(site, result))

    file = published(cli, result)
    assert site[f"results/{file.name}"] == file.read_text()
    kept = pb.load_result(file)
    assert (kept.details, kept.score, kept.totals) == (None, result["score"], result["totals"])
    assert cli("leaderboard", "check").exit_code == 0


def test_an_open_corpus_shows_its_clips_and_speakers(cli):
    result = fields("pitch", 3, details__embedding=[[place, 0] for place in range(48)])
    page = page_of(build(cli, result), result)
    assert all(text in page for text in ("Predicted against true", "cloud", "UMAP", "12 speakers</th>"))


def test_folds_of_one_speaker_lose_their_scores_and_larger_ones_keep_them(cli):
    single, larger = (pb.load_result(published(cli, fields(task, 3))) for task in ("clinic", "severity"))
    assert {(fold.score, fold.n_clips) for fold in single.folds} == {(None, None)}
    assert [fold.score for fold in larger.folds] == [fold["score"] for fold in fields("severity", 3)["folds"]]


def test_a_result_cannot_lift_the_restriction_of_its_task(cli):
    installed, unknown = fields() | {"task": "urtic"}, fields("clinic", card__restricted=False)
    site = build(cli, installed, unknown, fields("clinic", 3))
    assert not [name for name, text in site.items() if "patient" in text]


def test_options_that_may_name_speakers_are_withheld(cli):
    command = "parabench run --task clinic --task-set skip=patient-s3 --task-set folds=3 --method noisy"
    options = {"skip": "patient-s3", "folds": 3}
    text = published(cli, fields("clinic", provenance__command=command, provenance__task_options=options)).read_text()
    assert "patient" not in text
    assert "--task-set skip=WITHHELD --task-set folds=3" in text


@pytest.mark.parametrize("path", ["/home/ada/my models/tuned", r"C:\Users\ada\tuned"])
def test_local_paths_are_not_published(cli, path):
    local = {
        "provenance__command": f"parabench run --set 'model={path}' --set other=facebook/hubert",
        "provenance__options": {"model": path},
        "provenance__models": {path: "0123456789abcdef"},
    }
    result = fields(variant=f"model={path}", **local)
    assert "holds a local path" in refusal(cli, "leaderboard", "check", *save(result))
    file = published(cli, result)
    assert "ada" not in file.read_text().replace(result["run_id"], "").replace(result["fingerprint"], "")
    command = "parabench run --set model=./tuned-01234567 --set other=facebook/hubert"
    assert pb.load_result(file).provenance.command == command
    assert cli("leaderboard", "check").exit_code == 0


def test_the_check_refuses_what_is_private(cli):
    assert "tells of single clips or speakers" in refusal(cli, "leaderboard", "check", *save(fields("clinic")))
    published(cli, fields("clinic"))
    (PUBLISHED / "predictions.csv").touch()
    assert "lies beside the predictions.csv" in refusal(cli, "leaderboard", "check")


def test_publishing_twice_is_harmless_but_never_replaces_other_predictions(cli):
    file = published(cli, fields())
    text = file.read_text()
    assert published(cli, fields()).read_text() == text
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


def test_a_rebuild_removes_its_own_stale_pages_and_nothing_else(cli):
    kept, dropped = fields(), fields("tones", 3)
    build(cli, kept, dropped)
    foreign = {"CNAME.txt": "mine", "results/notes.html": "mine too", "static/extra.css": "and mine"}
    for name, text in foreign.items():
        Path("site", name).write_text(text)
    save(dropped)[0].unlink()
    site = build(cli, kept)
    assert foreign.items() <= site.items()
    assert [name for name in site if kept["run_id"] in name]
    assert not [name for name in site if dropped["run_id"] in name]


def test_a_build_replaces_no_file_that_it_did_not_write(cli):
    Path("site").mkdir()
    Path("site/index.html").write_text("my home page")
    assert "index.html" in refusal(cli, "leaderboard", "build", *save(fields()))
    assert [path.read_text() for path in Path("site").iterdir()] == ["my home page"]


def test_a_build_touches_nothing_outside_its_folder(cli):
    build(cli, fields())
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
