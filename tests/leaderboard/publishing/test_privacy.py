"""What is never made public."""

import re
import shlex
import typing

import pytest
from pydantic import BaseModel

import parabench as pb
from board_results import PUBLISHED, build, fields, findings, page_of, published, refusal, save
from parabench_leaderboard import check
from parabench_leaderboard.publishing.public_fields import PUBLIC_FIELDS, Fields


@pytest.mark.parametrize("task", ["clinic", "severity"])
def test_a_restricted_corpus_shows_no_clip_or_speaker_even_from_local_runs(cli, task):
    note = {"text": "Empty clips: 1.", "names": ["patient-s1_low_0.wav"]}
    result = fields(task, 3, notes=[note], details__embedding=[[place, 0] for place in range(48)])
    site = build(result)
    assert not [name for name, text in site.items() if "patient" in text]
    assert "Empty clips: 1." in page_of(site, result)
    assert not re.search("cloud|UMAP|12 speakers</th>", page_of(site, result))

    file = published(result)
    assert site[f"results/{file.name}"] == file.read_text()
    kept = pb.load_result(file)
    assert (kept.details, kept.score, kept.totals) == (None, result["score"], result["totals"])
    assert cli("leaderboard", "check").exit_code == 0


def test_an_open_corpus_shows_its_clips_and_speakers():
    result = fields("pitch", 3, details__embedding=[[place, 0] for place in range(48)])
    page = page_of(build(result), result)
    assert all(text in page for text in ("Predicted against true", "cloud", "UMAP", "12 speakers</th>"))


def test_folds_of_one_speaker_lose_their_scores_and_larger_ones_keep_them():
    single, larger = (pb.load_result(published(fields(task, 3))) for task in ("clinic", "severity"))
    assert {(fold.score, fold.n_clips) for fold in single.folds} == {(None, None)}
    assert [fold.score for fold in larger.folds] == [fold["score"] for fold in fields("severity", 3)["folds"]]


def test_a_result_cannot_lift_the_restriction_of_its_task():
    installed, unknown = fields() | {"task": "urtic"}, fields("clinic", card__restricted=False)
    renamed = fields("clinic", 1, card__restricted=False) | {"task": "renamed"}
    site = build(installed, unknown, renamed, fields("clinic", 3))
    assert not [name for name, text in site.items() if "patient" in text]


def test_options_that_may_name_speakers_are_withheld():
    command = "parabench run --task clinic --task-set skip=patient-s3 --task-set folds=3 --method noisy"
    options = {"skip": "patient-s3", "folds": 3}
    text = published(fields("clinic", provenance__command=command, provenance__task_options=options)).read_text()
    assert "patient" not in text
    assert "--task-set skip=WITHHELD --task-set folds=3" in text


@pytest.mark.parametrize("path", ["/home/ada/my models/tuned", "/my disk/ada/tuned", r"C:\Users\ada\tuned"])
def test_local_paths_are_not_published(cli, path):
    local = {
        "provenance__command": f"parabench run --set 'model={path}' --set other=facebook/hubert",
        "provenance__options": {"model": path},
        "provenance__models": {path: "0123456789abcdef"},
    }
    result = fields(variant=f"model={path}", **local)
    assert "holds a local path" in refusal(cli, "leaderboard", "check", *save(result))
    file = published(result)
    assert "ada" not in file.read_text().replace(result["run_id"], "").replace(result["fingerprint"], "")
    command = "parabench run --set model=./tuned-01234567 --set other=facebook/hubert"
    assert pb.load_result(file).provenance.command == command
    assert cli("leaderboard", "check").exit_code == 0


def test_the_check_refuses_what_is_private(cli):
    assert "tells of single clips or speakers" in refusal(cli, "leaderboard", "check", *save(fields("clinic")))
    published(fields("clinic"))
    (PUBLISHED / "predictions.csv").touch()
    assert "lies beside the predictions.csv" in refusal(cli, "leaderboard", "check")


def records_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
        for field in annotation.model_fields.values():
            yield from records_in(field.annotation)
    for argument in typing.get_args(annotation):
        yield from records_in(argument)


PRIVATE_FIELDS = set()
"""As `Record.field`."""


def test_somebody_has_decided_for_every_field_whether_it_is_public():
    listed = {f"{record}.{name}" for record, found in PUBLIC_FIELDS.items() for name in " ".join(found).split()}
    existing = {f"{record.__name__}.{name}" for record in records_in(pb.Result) for name in record.model_fields}
    assert existing - PRIVATE_FIELDS == listed, "List a new field in public_fields.py, or in PRIVATE_FIELDS here."


def test_a_field_that_is_not_listed_stays_private(cli, monkeypatch):
    listed = PUBLIC_FIELDS["Provenance"]
    monkeypatch.setitem(PUBLIC_FIELDS, "Provenance", Fields(listed.copied, listed.worded.replace("hardware", "")))
    result = fields(provenance__hardware="Ada's laptop")
    assert not [name for name, text in build(result).items() if "laptop" in text]
    assert "in provenance.hardware" in refusal(cli, "leaderboard", "check", "runs")


def test_folds_of_a_restricted_corpus_lose_their_names_whatever_their_size():
    result = fields("severity", 3)
    result["folds"] = [fold | {"name": f"patient-{place}+patient-9"} for place, fold in enumerate(result["folds"])]
    assert not [name for name, text in build(result).items() if "patient" in text]
    assert [fold.name for fold in pb.load_result(published(result)).folds] == ["1", "2", "3"]


@pytest.mark.parametrize(("speakers", "shown"), [(6, True), (2, False), (None, False)])
def test_a_restricted_corpus_shows_no_group_of_few_or_unknown_speakers(speakers, shown):
    text = published(fields("clinic", findings=findings(speakers))).read_text()
    assert ("women" in text) == shown
    assert "noise:10" in text


@pytest.mark.parametrize(
    ("key", "value", "kept"),
    [
        ("where", "speaker != 'P07'", False),
        ("where", "sex == 'F' and surname != 'P07'", False),
        ("where", "sex == 'F' and tone in ('low', 'high')", True),
        ("labels", "L:low,H:high", True),
        ("labels", "P07.csv", False),
        ("speaker_column", "patient_id", True),
        ("an_option_of_the_future", "P07", False),
    ],
)
def test_an_own_restricted_corpus_keeps_only_the_options_known_to_be_safe(key, value, kept):
    command = shlex.join(["parabench", "run", "--task", "a.csv", "--task-set", f"{key}={value}"])
    result = fields("clinic", provenance__command=command, provenance__task_options={"target": "tone", key: value})
    run = pb.load_result(published(result)).provenance
    assert (run.command == command, run.task_options[key] == value) == (kept, kept)
    assert "P07" not in run.model_dump_json()
    assert check()


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("weights:/home/ada/best.pt, tuned", "weights:[local path], tuned"),
        ("From /home/ada lovelace/my models/best.pt and a/b", "From [local path] and a/b"),
        (r"(C:\Users\ada\best.pt) or \\server\ada\x", "([local path]) or [local path]"),
        ("~ada/best.pt, ~/ada, file:///home/ada, /u/ada", ", ".join(["[local path]"] * 4)),
        ("The vowels /i/ and /a/-/u/, then /pa/ta/ka/ and /pataka/", None),
        ("See https://example.org/home/lab/code?path=/usr/share and/or openai/whisper-small, ~5/10 s", None),
    ],
)
def test_free_text_loses_its_paths_and_nothing_else(text, public):
    command = shlex.join(["parabench", "score", "--description", text])
    result = fields(method_description=text, provenance__command=command, card__obtain=text, notes=[{"text": text}])
    kept = pb.load_result(published(result))
    found = {kept.method_description, kept.card.obtain, kept.notes[0].text, shlex.split(kept.provenance.command)[-1]}
    assert found == {public or text}
    assert check()


def test_a_path_inside_an_extractors_options_is_shortened():
    extractor = "transformer:model=/home/ada/tuned:layers=all"
    run = {"provenance__options": {"extractor": extractor}, "provenance__models": {"/home/ada/tuned": "0123456789"}}
    kept = pb.load_result(published(fields(variant=f"extractor={extractor}", **run)))
    assert kept.variant == "extractor=transformer:model=./tuned-01234567:layers=all"


def test_a_known_path_is_shortened_only_where_it_stands_whole():
    text = "/data/run, /data/runs/ada/x and https://example.org/data/run"
    kept = pb.load_result(published(fields(method_description=text, provenance__options={"model": "/data/run"})))
    assert kept.method_description == "./run, [local path] and https://example.org/data/run"
