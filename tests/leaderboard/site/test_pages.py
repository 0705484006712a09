"""What the pages say."""

import re
import statistics

import pytest

import parabench as pb
from board_results import (
    OTHER_FINGERPRINT,
    build,
    fields,
    findings,
    page_of,
    refusal,
    text_of,
)
from parabench_leaderboard import build_site


@pytest.fixture(scope="module")
def empty_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    return build_site(folder, folder / "site", source="https://example.org/lab/parabench").parent


@pytest.mark.parametrize("name", ["eat", "urtic", "aibo", "taukadial", "avid"])
def test_a_main_task_leads_from_its_corpus_to_a_submission(empty_site, name):
    card, page = pb.registry().task(name).card, (empty_site / f"tasks/{name}.html").read_text("utf-8")
    text = text_of(page)
    assert page.count(">quoted</span>") == len(card.published) > 0
    assert all(f"<b>{figure.score:g}" in page for figure in card.published)
    assert "Nobody has yet run this task on the real archive" in text
    assert card.layout
    assert " ".join(card.layout.split()) in text
    assert f"parabench data check {name} --data DIR" in text
    assert pb.registry().method(re.search(f"parabench run --task {name} --data DIR --method ([a-z0-9-]+)", text)[1])
    assert "parabench leaderboard publish" in text


def test_quoted_figures_have_their_sd_and_a_table_per_unit(empty_site):
    assert "71.17 ± 5.72" in (empty_site / "tasks/avid.html").read_text("utf-8")
    _, by_speaker, by_recording = (empty_site / "tasks/taukadial.html").read_text("utf-8").split("<h3>Scored per ")
    assert (by_speaker.startswith("speaker"), "49.4" in by_speaker, "59.2" in by_speaker) == (True, True, False)
    assert (by_recording.startswith("recording"), "<b>59.2" in by_recording) == (True, True)
    assert "59.2" not in (empty_site / "index.html").read_text("utf-8")
    assert (empty_site / "tasks/taukadial.tex").read_text("utf-8").count("Quoted figures, scored per") == 2


def test_pages_link_to_the_source_only_where_it_is_given(empty_site, cli):
    assert 'href="https://example.org/lab/parabench"' in (empty_site / "tasks/eat.html").read_text("utf-8")
    assert "git clone https://example.org/lab/parabench" in (empty_site / "submit.html").read_text("utf-8")
    page = build()["submit.html"]
    assert ("pip install ." in page, "http" in page) == (True, False)
    assert "web address" in refusal(cli, "leaderboard", "build", "runs", "--source", "javascript:run()")


def test_a_result_page_tells_how_it_was_made():
    result, told = fields("tones", 3, method_url="https://example.org/code"), fields("tones", 1, self_reported=True)
    site = build(result, told)
    text, run = text_of(page_of(site, result)), result["provenance"]
    expected = [run["command"], run["hardware"], run["versions"]["numpy"], "depth"]
    expected += ["Confusion matrix", "3 folds", "12 speakers", "Score per layer", "Learning curve", "Compute time"]
    assert [each for each in expected if each not in text] == []
    assert "self-reported" not in text
    assert all("self-reported" in page for page in (page_of(site, told), site["index.html"], site["tasks/tones.html"]))
    assert 'href="https://example.org/code"' in page_of(site, result)
    assert "Score against compute cost" in site["tasks/tones.html"]


def test_a_page_says_what_this_run_did_and_names_its_model():
    run = {"provenance__models": {"openai/whisper-small": "0123"}, "provenance__options": {"model": "default/unused"}}
    new = fields(method_description="Whisper's last layer.", **run)
    old = fields("tones", 3, method_description="Frames of wav2vec 2.0.", outputs_digest="", format_version=1, **run)
    site = build(new, old)
    assert "Whisper's last layer." in text_of(page_of(site, new))
    assert "used the pretrained model openai/whisper-small" in text_of(page_of(site, old))
    assert not re.search("wav2vec|default/unused", page_of(site, old))
    assert all("with openai/whisper-small" in text_of(site[name]) for name in ("index.html", "tasks/tones.html"))


def test_a_command_says_when_it_cannot_give_the_fingerprint_and_a_corpus_gets_its_credit():
    credited = fields(complete=False, card__citation="Corpus paper, 2020", card__url="https://example.org/corpus")
    withheld = fields("clinic", provenance__task_options={"skip": "P07"})
    site = build(credited, withheld)
    assert "gives its fingerprint only on that same copy" in text_of(page_of(site, credited))
    assert "The value of skip is withheld" in text_of(page_of(site, withheld))
    for page in (page_of(site, credited), site["tasks/tones.html"]):
        assert ("Corpus paper, 2020" in page, 'href="https://example.org/corpus"' in page) == (True, True)
    assert "did not say which corpus this is" in site["tasks/clinic.html"]


def test_seeds_are_one_entry_and_deals_are_shown():
    runs = [fields("dealt", noise, variant="", provenance__seed=seed) for seed, noise in enumerate((1, 3))]
    site, scores = build(*runs), [run["score"] for run in runs]
    merged = f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f}"
    for page in (site["index.html"], site["tasks/dealt.html"], page_of(site, runs[1])):
        assert merged in text_of(page)
    assert all(words in text_of(site["tasks/dealt.html"]) for words in ("2 seeds", "mean of 3 deals", "only entry"))
    assert all(words in text_of(page_of(site, runs[1])) for words in ("with seed 1", "3 deals", "of deal 3"))


def test_the_audit_and_the_shortcut_stand_beside_chance_and_findings_on_their_entry():
    result = fields("tones", 9, findings=findings())
    site = build(result)
    task, page = text_of(site["tasks/tones.html"]), text_of(page_of(site, result))
    assert re.search(f"Shortcut baseline.* {result['shortcut']['score']:.1f}.*Chance level.* 50.0", task)
    assert "not clearly ahead of shortcuts" in task
    assert re.search(r"recording channel \(beats chance\) 91.0 \(86.0 to 96.0\) column site 52.0", task)
    assert "7 groups of copies of a recording, 2 of them with conflicting labels" in task
    expected = ["women (6 speakers) 81.0", "noise:10 33.0 (-41.0, -46.0 to -36.0)", "25% 57.0", "jitter 0.125"]
    expected += ["Sensitivity66.0", "Recall of low44.0", "p = 0.002"]
    assert [each for each in expected if each not in page] == []


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"speaker_check": "unverifiable"}, "speakers not checked"),
        ({"track": "undeclared"}, "not declared"),
        ({"seen_task": True, "seen_corpora": ["Tones"]}, "its model has seen this corpus"),
    ],
)
def test_a_caution_stands_wherever_the_score_does(changes, words):
    result = fields(**changes)
    site = build(result)
    shown = [site[name] for name in ("index.html", "tasks/tones.html", "tasks/tones.csv", "downloads/leaderboard.tex")]
    assert all(words in page.lower() for page in (*shown, page_of(site, result)))


def test_a_cross_corpus_run_is_in_its_matrix_and_not_among_the_tasks_own():
    own, across = fields(variant=""), fields("tones", 9, variant="", trained_on=["hums"], fingerprint=OTHER_FINGERPRINT)
    site = build(own, across)
    overview, matrix = map(text_of, site["index.html"].split("<h2>Across corpora</h2>"))
    assert re.search(f"tested on →tones hums {across['score']:.1f} .* tones {own['score']:.1f}", matrix)
    assert f"{across['score']:.1f}" not in overview
    assert "<h2>Trained on hums</h2>" in site["tasks/tones.html"]


def test_the_overview_counts_only_the_entries_of_the_table_that_it_shows():
    site = build(fields(), fields("tones", 9), fields("tones", 1, fingerprint=OTHER_FINGERPRINT))
    assert re.search("2 entries[^A-Z]* 1 other table", text_of(site["index.html"]))
