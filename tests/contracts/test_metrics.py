import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

import parabench as pb
from parabench.contracts.metrics import fuse, level_folds, measure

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
    assert measure("mae", truth, predicted) == pytest.approx(metrics.mean_absolute_error(truth, predicted))
    (truth_variance, covariance), (_, variance) = np.cov(truth, predicted + 1, bias=True)
    concordance = 2 * covariance / (truth_variance + variance + (truth.mean() - predicted.mean() - 1) ** 2)
    assert measure("ccc", truth, predicted + 1) == pytest.approx(concordance, abs=1e-6)


@given(seeds, st.integers(3, 60))
def test_spearman_equals_scipy_with_ties(seed, count):
    truth, predicted = np.c_[[[0, 1], [1, 0]], np.random.default_rng(seed).integers(5, size=(2, count))]
    assert measure("spearman", truth, predicted) == pytest.approx(stats.spearmanr(truth, predicted)[0], abs=1e-9)


@pytest.mark.parametrize("positive", [0, 2])
def test_f1_is_the_positive_classs_if_the_task_names_one(positive):
    truth, scores = classified(0, 3, 50)
    card = pb.TaskCard(title="", metric="f1", classes=("a", "b", "c"), positive_class="abc"[positive])
    expected = 100 * metrics.f1_score(truth, scores.argmax(1), average=None)[positive]
    assert pb.metric_for(card).value(truth, scores) == pytest.approx(expected)
    assert pb.METRICS["f1"].value(truth, scores) != pytest.approx(expected)


@pytest.mark.parametrize("metric", ["pearson", "ccc", "spearman"])
def test_a_constant_prediction_has_no_correlation(metric):
    assert measure(metric, np.arange(7.0), np.full(7, 27.3)) == pytest.approx(0, abs=1e-12)


def test_fusing_averages_each_group():
    names, truth, means = fuse(np.array(["b", "a", "b"]), np.array([1, 0, 1]), np.array([[1, 0], [5, 6], [0, 3.0]]))
    assert (names.tolist(), truth.tolist(), means.tolist()) == (["a", "b"], [0, 1], [[5, 6], [0.5, 1.5]])


def training_means(truth, folds):
    return np.array([truth[folds != fold].mean(0) for fold in folds])


@pytest.mark.parametrize("count", [5, 30])
@pytest.mark.parametrize("metric", ["pearson", "ccc", "spearman"])
def test_the_training_mean_has_no_pooled_correlation(metric, count):
    truth, folds = np.random.default_rng(0).normal(40, 10, 30), np.arange(30) % count
    outputs = training_means(truth, folds)
    assert measure(metric, truth, outputs) < -0.01
    assert measure(metric, truth, outputs, folds) == pytest.approx(0, abs=1e-9)


def test_the_training_prior_has_a_pooled_auc_of_a_half():
    truth, folds = np.arange(30) % 3, np.arange(30)
    priors = training_means(np.eye(3)[truth], folds)
    assert (measure("auc", truth, priors), measure("auc", truth, priors, folds)) == (0, 0.5)


def test_levelling_uncovers_a_faint_signal_and_leaves_other_outputs_alone():
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    folds = np.arange(200) % 5
    faint = training_means(truth, folds) + 1e-4 * truth
    assert measure("pearson", truth, faint) < 0 < 0.95 < measure("pearson", truth, faint, folds)
    for outputs in (truth + noise, -truth, noise, np.ones(200)):
        assert level_folds(truth, outputs, folds) is outputs
