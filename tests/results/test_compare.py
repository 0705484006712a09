import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import parabench as pb


def test_the_difference_is_a_paired_t_test_over_speakers(dataset_of, made):
    runs = [made(dataset_of(), "a", skill=2), made(dataset_of(), "b", skill=0.5)]
    expected = stats.ttest_rel(*(list(run.details.speaker_scores.values()) for run in runs)).confidence_interval()
    comparison = pb.compare(*(run.path.parent for run in runs))
    assert comparison.difference.interval == pytest.approx(tuple(expected), abs=0.1 * np.ptp(expected))
    assert comparison.verdict().startswith("A is better")


def test_a_name_stands_for_all_the_methods_seeds(dataset_of, made, cli):
    dataset = dataset_of()
    seeds = [made(dataset, "a", seed=seed) for seed in range(3)]
    made(dataset, "a", variant="c=1 input=mfcc")
    other = made(dataset, "b", variant="c=1")
    Path("b").mkdir()
    found = json.loads(cli("compare", "a", "b", "--json").stdout)
    assert found["difference"] == pytest.approx(np.mean([run.score for run in seeds]) - other.score)
    assert (found["a"]["seeds"], found["b"]["variant"]) == (3, "c=1")
    assert pb.compare("a input=mfcc", "b").first.name == "a c=1 input=mfcc"
    assert "Did you mean 'a c=1 input=mfcc'" in cli("compare", "a c=1 input=mfc", "b").stderr


def test_several_tasks_need_one_to_be_chosen(dataset_of, made):
    for dataset in (dataset_of(), dataset_of(name="second", folds=4)):
        made(dataset, "a"), made(dataset, "b")
    with pytest.raises(pb.ParabenchError, match="several pairs"):
        pb.compare("a", "b")
    assert pb.compare("a", "b", task="second").first.result.task == "second"


def test_compare_and_the_table_say_why_they_differ(dataset_of, made):
    dataset = dataset_of()
    runs = [made(dataset, f"m{number}", skill=number / 4) for number in range(10)]
    leader, *others = pb.table("results").boards[0].standings
    disputed = [standing for standing in others if standing.behind_as_a_pair]
    assert disputed
    for standing in others:
        by_name = pb.compare(leader.entry.name, standing.entry.name, results=runs)
        differs = by_name.difference.real and standing.verdict == "tied"
        assert differs == standing.behind_as_a_pair == ("with these 10 entries it calls the two tied" in by_name.text())
    assert "or more entries calls these two tied" in pb.compare(leader.entry.result, disputed[0].entry.result).text()
    assert "¶ behind the best when that pair is tested alone" in pb.table("results").text().replace("\n", " ")


@pytest.mark.parametrize("stored", [True, False])
def test_other_folds_on_the_same_clips_are_still_paired(dataset_of, made, stored):
    first, second = dataset_of(), dataset_of(folds=4, repeats=2 if stored else 1)
    per_clip = np.eye(2)[first.labels] + np.random.default_rng(0).normal(size=(72, 2))
    runs = [made(dataset, outputs=per_clip[dataset.test_rows]) for dataset in (first, second)]
    if not stored:
        (runs[1].path.parent / "outputs.csv").unlink()
    comparison = pb.compare(*runs)
    assert runs[0].bootstrap.replicates != runs[1].bootstrap.replicates
    assert comparison.scores[0].bootstrap.replicates == comparison.scores[1].bootstrap.replicates
    assert comparison.scores[1].score == pytest.approx(runs[1].score)
    assert "no table ranks them together" in comparison.text()


def test_other_clips_or_labels_are_refused(clips, dataset_of, made):
    run = made(dataset_of())
    for other in (clips[1:], [replace(clips[0], label="high"), *clips[1:]]):
        with pytest.raises(pb.ParabenchError, match="test clips or labels differ"):
            pb.compare(run, made(dataset_of(other)))
    with pytest.raises(pb.ParabenchError, match="Give the runs' own folders"):
        pb.compare(run.model_copy(update={"details": None}), made(dataset_of(folds=4)))


def test_an_option_is_found_as_it_was_typed(dataset_of, made):
    for variant in ("C=1.0", "C=10.0"):
        made(dataset_of(), "a", variant=variant)
    assert pb.compare("a C=1", "a C=1e1").second.name == "a C=10.0"


def test_two_names_never_stand_for_one_entry(dataset_of, made):
    made(dataset_of(), "a", variant="input=mfcc")
    with pytest.raises(pb.ParabenchError, match="same entry, a input=mfcc"):
        pb.compare("a", "a input=mfcc")
    made(dataset_of(), "a", variant="input=mel")
    assert pb.compare("a", "a input=mfcc").first.name == "a input=mel"


def test_the_side_whose_speakers_were_not_checked_is_named(clips, dataset_of, made):
    by_file = made(dataset_of([replace(clip, speaker=clip.name) for clip in clips]))
    assert "Speakers not checked for B" in pb.compare(made(dataset_of()), by_file).verdict()
