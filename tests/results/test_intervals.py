from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import parabench as pb
from coverage_simulation import CASES, coverage, false_verdicts
from parabench.contracts import totals
from parabench.results.bootstrap import REPLICATES, Deal, resample

STORED = sorted((Path(__file__).parents[1] / "fixtures").glob("v*/results/*/result.json"))
ACCURACY = pb.METRICS["accuracy"]


class MedianError(pb.Metric):
    name = "median-error"

    def value(self, truth, outputs):
        return np.median(np.abs(truth - outputs))


def scored(right, speakers, metric=ACCURACY):
    """From whether each decision was right."""
    zeros, values = np.zeros(len(right), int), np.eye(2)[1 - np.asarray(right, int)]
    return pb.Outputs(truth=zeros, values=values, groups=speakers, repeats=zeros, folds=zeros).scored(metric)


def normal(score, sd, unit="speaker", groups=50, **reruns):
    deviations = sd * stats.norm.ppf((np.arange(REPLICATES) + 0.5) / REPLICATES)
    drawn = pb.Bootstrap(unit=unit, groups=groups, strata=1, replicates=score + deviations)
    return pb.Scored(ACCURACY, score, drawn, **reruns)


@pytest.mark.parametrize("cells", [50, 2_000_000])
@pytest.mark.parametrize("name", ["uar", "auc", "rmse", "mae", "ccc", "spearman", "plugin"])
def test_a_replicate_is_the_mean_over_deals_of_the_metric_of_the_drawn_speakers(name, cells, monkeypatch):
    monkeypatch.setattr(totals, "_MOST_CELLS_KEPT", cells * 20 if name in ("auc", "spearman") else cells)
    metric, random = pb.METRICS.get(name, MedianError()), np.random.default_rng(0)
    truth, speakers = random.integers(3, size=60), np.arange(60) % 7
    scores = random.integers(4, size=(2, 60, 3)) + np.eye(3)[truth]
    deals = [Deal(truth, each if metric.classification else each[:, 0], speakers) for each in scores]
    found = resample(metric, deals, unit="speaker", seed=5)
    draws = np.random.RandomState([5, 0]).randint(7, size=(REPLICATES, 7))
    for number in (0, 1, -1):
        rows = np.concatenate([np.flatnonzero(speakers == speaker) for speaker in draws[number]])
        expected = np.mean([metric.value(truth[rows], deal.outputs[rows]) for deal in deals])
        assert found.replicates[number] == pytest.approx(expected, rel=1e-5)


def test_the_interval_of_a_mean_is_students():
    right = np.random.default_rng(0).random((8, 50)) < np.linspace(0.4, 0.8, 8)[:, None]
    low, high = stats.ttest_1samp(100 * right.mean(1), 0).confidence_interval()
    assert scored(right.ravel(), np.arange(400) // 50).interval == pytest.approx((low, high), abs=0.05 * (high - low))


@pytest.mark.parametrize("right", [0, 6])
def test_a_score_at_its_bound_gets_wilsons_interval(right):
    expected = stats.binomtest(right, 6).proportion_ci(method="wilson")
    assert scored(np.arange(6) < right, np.arange(6)).interval == pytest.approx(100 * np.array(expected), abs=1e-4)


def test_few_decisions_that_all_agree_prove_no_difference():
    always, never = scored([1, 1, 1], np.arange(3)), scored([0, 0, 0], np.arange(3))
    assert (always.minus(never).real, always.minus(never).interval[1]) == (False, 100)
    low, high = always.minus(always).interval
    assert low < 0 < high


def test_speakers_with_unequal_shares_count_as_fewer():
    def evenness(clips):
        speakers = np.repeat(np.arange(4), clips)
        return scored(np.arange(len(speakers)) % 2, speakers).bootstrap.evenness

    assert (evenness([5, 5, 5, 5]), evenness([7, 1, 1, 1])) == (1, round(10**2 / (49 + 3) / 4, 2))


def test_verdicts_need_speakers_and_allow_for_many_comparisons():
    def difference(unit, comparisons):
        return normal(52.5, 10, unit).minus(normal(50, 9, unit), comparisons)

    found = [difference("speaker", 1), difference("speaker", 20), difference("clip", 1)]
    assert [each.real for each in found] == [True, False, None]
    assert [each.interval[0] > 0 for each in found[:2]] == [True, False]
    p = 2 * stats.t.sf(2.5 / np.sqrt(50 / 49), 49)
    assert [each.p for each in found[:2]] == pytest.approx([p, 20 * p], rel=0.02)


def test_seeds_alone_give_welchs_test():
    first, second = (70.0, 74.0, 75.0), (60.0, 69.0, 63.0, 66.0)
    a, b = (pb.Scored.over_seeds([normal(score, 1e-9) for score in scores]) for scores in (first, second))
    expected = stats.ttest_ind(first, second, equal_var=False)
    assert a.minus(b).p == pytest.approx(expected.pvalue)
    assert a.minus(b).interval == pytest.approx(tuple(expected.confidence_interval()))


def test_the_interval_holds_every_deal_and_widens_with_their_spread():
    deals = (62.0, *[71.0] * 8)
    plain, dealt = normal(70, 1).interval, normal(70, 1, repeat_scores=deals).interval
    assert dealt[0] <= 62
    assert dealt[1] > plain[1] + 0.5


def test_stored_intervals_follow_from_their_replicates():
    results = [result for result in map(pb.load_result, STORED) if result.interval]
    assert results
    for result in results:
        assert result.scored.interval == pytest.approx(result.interval)


@pytest.mark.parametrize("case", CASES)
def test_intervals_cover_the_truth_with_six_speakers(case):
    assert coverage(case, speakers=6, trials=150) >= 91


def test_intervals_are_not_needlessly_wide():
    assert coverage("UAR, labels vary within a speaker", speakers=24, trials=300) < 98


def test_equally_good_entries_are_seldom_called_behind():
    assert max(false_verdicts(speakers=24, trials=60)[1:]) <= 5
