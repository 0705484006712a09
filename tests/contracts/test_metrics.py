import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from coverage_simulation import CASES, coverage
from parabench.contracts.metrics import METRICS, fuse, measure
from parabench.results import bootstrap

seeds = st.integers(0, 999)


def classified(seed, classes, count):
    """Scores with many ties. Small samples lack some classes."""
    random = np.random.default_rng(seed)
    truth = np.r_[0, 1, random.integers(classes, size=count - 2)]
    return truth, random.integers(4, size=(count, classes)) + np.eye(classes)[truth]


@given(seeds, st.integers(2, 5), st.integers(5, 60))
def test_class_metrics_equal_scikit_learn(seed, classes, count):
    truth, scores = classified(seed, classes, count)
    present, predicted = np.unique(truth), scores.argmax(1)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, predicted, labels=present, average="macro", zero_division=0
    )
    expected = {
        "uar": 100 * recall,
        "recall": 100 * recall,
        "precision": 100 * precision,
        "f1": 100 * f1,
        "accuracy": 100 * metrics.accuracy_score(truth, predicted),
        "auc": metrics.roc_auc_score(truth[:, None] == present, scores[:, present]),
    }
    assert {name: measure(name, truth, scores) for name in expected} == pytest.approx(expected)


@given(seeds, st.integers(3, 60), st.sampled_from([0, -30, 2000]), st.sampled_from([-1, 0, 1]))
def test_value_metrics_equal_scikit_learn_and_scipy(seed, count, offset, slope):
    first, second = np.random.default_rng(seed).normal(size=(2, count))
    truth, predicted = offset + first, offset + slope * first + second
    assert measure("rmse", truth, predicted) == pytest.approx(metrics.root_mean_squared_error(truth, predicted))
    assert measure("pearson", truth, predicted) == pytest.approx(stats.pearsonr(truth, predicted)[0], abs=1e-6)


def test_a_constant_prediction_has_no_correlation():
    assert measure("pearson", np.arange(7.0), np.full(7, 27.3)) == 0


def test_fusing_averages_each_group():
    names, truth, means = fuse(np.array(["b", "a", "b"]), np.array([1, 0, 1]), np.array([[1, 0], [5, 6], [0, 3.0]]))
    assert (names.tolist(), truth.tolist(), means.tolist()) == (["a", "b"], [0, 1], [[5, 6], [0.5, 1.5]])


@pytest.mark.parametrize("tallied", [0, 100])
@pytest.mark.parametrize("metric", ["uar", "auc", "rmse"])
def test_a_replicate_is_the_metric_of_the_drawn_speakers_clips(metric, tallied, monkeypatch):
    monkeypatch.setattr(bootstrap, "_MOST_GROUPS_TALLIED", tallied)
    truth, scores = classified(0, 3, 60)
    outputs, speakers = scores if METRICS[metric].classification else scores[:, 0], np.arange(60) % 7
    found = bootstrap.resample(metric, truth, outputs, speakers, unit="speaker", stratified=False, seed=5)
    draws = np.random.RandomState([5, 0]).randint(7, size=(bootstrap.REPLICATES, 7))
    for number in (0, 1, -1):
        rows = np.concatenate([np.flatnonzero(speakers == speaker) for speaker in draws[number]])
        assert found.replicates[number] == pytest.approx(measure(metric, truth[rows], outputs[rows]), rel=1e-5)


def test_the_interval_of_a_mean_is_students():
    right = np.random.default_rng(0).random((8, 50)) < np.linspace(0.4, 0.8, 8)[:, None]
    truth, scores, speakers = np.zeros(400, int), np.eye(2)[1 - right.ravel()], np.arange(400) // 50
    found = bootstrap.resample("accuracy", truth, scores, speakers, unit="speaker", stratified=False, seed=0)
    low, high = stats.ttest_1samp(100 * right.mean(1), 0).confidence_interval()
    assert found.interval(100 * right.mean(), "accuracy") == pytest.approx((low, high), abs=0.05 * (high - low))


def test_speakers_with_unequal_shares_count_as_fewer():
    def evenness(clips):
        speakers = np.repeat(np.arange(4), clips)
        values = np.arange(len(speakers), dtype=float)
        return bootstrap.resample("rmse", values, -values, speakers, unit="speaker", stratified=False, seed=0).evenness

    assert (evenness([5, 5, 5, 5]), evenness([7, 1, 1, 1])) == (1, round(10**2 / (49 + 3) / 4, 2))


def test_verdicts_need_speakers_and_allow_for_many_comparisons():
    noise = np.random.default_rng(0).normal(size=(2, bootstrap.REPLICATES))

    def verdict(unit, comparisons):
        first, second = (
            bootstrap.Bootstrap(unit=unit, groups=50, strata=1, replicates=replicates)
            for replicates in (52.5 + 9 * noise[0] + noise[1], 50 + 9 * noise[0])
        )
        return first.difference(second, 2.5, comparisons).real

    assert [verdict("speaker", 1), verdict("speaker", 20), verdict("clip", 1)] == [True, False, None]


def test_intervals_cover_the_truth_95_times_in_100_with_ten_speakers():
    covered = [coverage(case, speakers=10, trials=150) for case in CASES]
    assert min(covered) > 88
    assert 93 < np.mean(covered) < 97.5
