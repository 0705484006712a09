from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.datasets import make_classification, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import parabench as pb
from parabench_methods.learners import solvers
from parabench_methods.learners.examples import balanced, examples_of
from parabench_methods.learners.frame_weights import attention_loss, fit_frame_weights, weighted_mean
from parabench_methods.learners.ridge import fit_ridge
from parabench_methods.learners.scaling import fit_scaler, scale, scale_per_speaker
from parabench_methods.learners.selection import select
from parabench_methods.learners.solvers import EPSILON, Problem
from parabench_methods.learners.stacking import fit_stack, predict_stack
from parabench_methods.learners.svm import COSTS, Svm, predict_svm


def blobs(rows=240, width=20, classes=3):
    shares = np.arange(1, classes + 1) / np.arange(1, classes + 1).sum()
    features, labels = make_classification(
        rows, width, n_informative=8, n_classes=classes, weights=list(shares), random_state=0
    )
    return StandardScaler().fit_transform(features).astype(np.float32), labels


def slope(rows=240, width=20):
    features, values = make_regression(rows, width, noise=60, random_state=0)
    return StandardScaler().fit_transform(features).astype(np.float32), (values - values.mean()) / values.std()


def training_set(labels, metric="uar", folds=4):
    classes = () if metric == "rmse" else tuple("abcdefgh"[: labels.max() + 1])
    speakers = np.arange(len(labels)) % 12
    tuning = [
        pb.Split(np.flatnonzero(speakers % folds != k), np.flatnonzero(speakers % folds == k)) for k in range(folds)
    ]
    card = pb.TaskCard(title="Toy", classes=classes, metric=metric)
    return pb.TrainingSet(SimpleNamespace(), np.arange(len(labels)), card, {}, labels, speakers, tuning, 0, None)


def decisions(features, targets, classes, kernel, costs, weights=None, shared=False):
    problem, rows = Problem(features, targets, classes, kernel, shared), np.arange(len(targets))
    machines = problem.fit(rows, np.ones(len(rows)) if weights is None else weights, costs)
    return machines.solver, np.split(problem.decide(machines, rows), len(costs), axis=1)


def libsvm_decisions(features, labels, kernel, cost, weights=None):
    model = SVC(kernel=kernel, C=cost, gamma="auto", decision_function_shape="ovo", tol=1e-5)
    values = model.fit(features, labels, sample_weight=weights).decision_function(features)
    return values if values.ndim == 2 else -values[:, None]


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_every_cost_gives_scikit_learns_decision_values(kernel, classes, shared):
    features, labels = blobs(classes=classes)
    weights = 1.0 + (labels == 0)
    _, found = decisions(features, labels, classes, kernel, COSTS[kernel], weights, shared)
    for cost, values in zip(COSTS[kernel], found, strict=True):
        np.testing.assert_allclose(values, libsvm_decisions(features, labels, kernel, cost, weights), atol=0.02)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_regression_equals_svr(kernel):
    features, values = slope()
    _, [found] = decisions(features, values, 0, kernel, [0.1])
    expected = SVR(kernel=kernel, C=0.1, gamma="auto", epsilon=EPSILON).fit(features, values).predict(features)
    np.testing.assert_allclose(found[:, 0], expected, atol=0.01)


@pytest.mark.parametrize("classes", [2, 3])
def test_newton_solves_libsvms_problem(classes):
    features, labels = blobs(1800, 30, classes)
    weights, costs = (len(labels) / classes / np.bincount(labels))[labels], (1e-3, 1e-2, 1.0)
    solver, found = decisions(features, labels, classes, "linear", costs, weights)
    assert solver == "newton"
    for cost, values in zip(costs, found, strict=True):
        expected = libsvm_decisions(features, labels, "linear", cost, weights)
        assert np.abs(values - expected).mean() < 0.03 * expected.std()
        assert np.mean((values > 0) == (expected > 0)) > 0.985


def test_newton_solves_svrs_problem():
    features, values = slope(1200, 30)
    solver, [found] = decisions(features, values, 0, "linear", [0.01])
    assert solver == "newton"
    expected = SVR(kernel="linear", C=0.01, epsilon=EPSILON).fit(features, values).predict(features)
    assert np.abs(found[:, 0] - expected).mean() < 0.01


def test_landmarks_stand_in_for_a_gram_matrix_too_large(monkeypatch):
    monkeypatch.setattr(solvers, "LARGEST_GRAM", 500)
    monkeypatch.setattr(solvers, "LANDMARKS", 400)
    features, labels = blobs(1000, 10)
    solver, [found] = decisions(features, labels, 3, "rbf", [1.0])
    assert solver == "nystroem + newton"
    assert np.mean((found > 0) == (libsvm_decisions(features, labels, "rbf", 1.0) > 0)) > 0.97


def test_tuning_agrees_with_a_grid_search_and_calibrates():
    features, labels = blobs(600, classes=2)
    train, svm = training_set(labels[:400]), Svm()
    [tuned] = svm.tune(train, [features[:400] * 7 + 3])
    splits = [(split.train, split.dev) for split in train.tuning]
    grid = {"C": COSTS["linear"]}
    search = GridSearchCV(SVC(kernel="linear", class_weight="balanced"), grid, scoring="balanced_accuracy", cv=splits)
    search.fit(features[:400], labels[:400])
    assert tuned.score == pytest.approx(100 * search.best_score_, abs=1.5)
    [state] = svm.refit(train, [(features[:400] * 7 + 3, tuned)])
    posteriors = predict_svm(state, features[400:] * 7 + 3)
    same_cost = search.best_estimator_.set_params(C=tuned.cost).fit(features[:400], labels[:400])
    assert np.mean(posteriors.argmax(1) == same_cost.predict(features[400:])) > 0.97
    sharper = posteriors**3 / (posteriors**3).sum(1, keepdims=True)
    assert log_loss(labels[400:], posteriors) < min(log_loss(labels[400:], sharper), np.log(2))


def test_a_given_cost_reports_a_tuning_score_only_if_it_used_every_split():
    features, labels = blobs(1000)
    assert Svm(cost=0.1).tune_one(training_set(labels), features).reported_score is None
    assert Svm(cost=0.1).tune_one(training_set(labels[:200]), features[:200]).reported_score > 40


def test_downsampling_keeps_the_smallest_class_whole_and_matches_it():
    train = training_set(np.repeat([0, 1, 2], [10, 30, 80]))
    rows, weights = balanced(train, np.arange(120), "downsample")
    assert np.bincount(train.labels[rows]).tolist() == [10, 10, 10]
    assert set(weights) == {1}
    assert np.bincount(train.labels, balanced(train, np.arange(120), "auto")[1]) == pytest.approx([40] * 3)


def test_copies_train_with_their_clip_and_are_never_judged():
    train = training_set(np.arange(24) % 2)
    for split, own in zip(train.tuning, examples_of(train, np.tile(np.arange(24), 2), judged=24).tuning, strict=True):
        assert own.dev.tolist() == split.dev.tolist()
        assert own.train.tolist() == [*split.train, *(split.train + 24)]


def test_forward_selection_keeps_what_helps_the_mean():
    random = np.random.default_rng(0)
    train = training_set(random.normal(size=400), "rmse")
    truth, noise = train.labels[np.concatenate([split.dev for split in train.tuning])], random.normal(size=400)
    outputs = {"junk": random.normal(size=400), "over": truth + 0.6 * noise, "under": truth - 0.5 * noise}
    chosen = select(train, outputs, "forward", "set")
    assert chosen.names == ["under", "over"]
    assert chosen.score == pytest.approx(0.05 * np.sqrt(np.mean(noise**2)))
    assert select(train, outputs, "all", "set").names == list(outputs)


def test_scaling_equals_scikit_learns_and_can_remove_speakers():
    random = np.random.default_rng(0)
    speakers = np.repeat([0, 1], 500)
    features = (random.normal(size=(1000, 3)) * (1 + speakers[:, None]) + 3 * speakers[:, None]).astype(np.float32)
    scaler = fit_scaler(features)
    np.testing.assert_allclose(scale(scaler, features), StandardScaler().fit_transform(features), atol=1e-5)
    expected = np.vstack([StandardScaler().fit_transform(half) for half in np.split(features, 2)])
    np.testing.assert_allclose(scale_per_speaker(scaler, features, speakers), expected, atol=0.05)


@pytest.mark.parametrize("rows", [30, 200])
def test_ridge_equals_scikit_learns(rows):
    features, labels = blobs(rows, 60)
    weights, targets = 1.0 + labels, np.eye(3)[labels]
    for penalty, slopes, offsets in zip((0.02, 2), *fit_ridge(features, targets, weights, (0.02, 2)), strict=True):
        expected = Ridge(penalty * 60).fit(features, targets, sample_weight=weights).predict(features)
        np.testing.assert_allclose(features @ slopes + offsets, expected, atol=1e-4)


def test_stacking_favours_the_useful_model_and_calibrates_like_lda():
    features, labels = blobs(600)
    targets = np.eye(3)[labels]
    useful = cross_val_predict(Ridge(), features, targets)
    outputs = np.stack([np.random.default_rng(0).permutation(useful), useful])
    stack = fit_stack(outputs, targets, np.ones(600))
    assert stack["mixture"] == pytest.approx([0.25, 0.75], abs=0.05)
    mixed = np.tensordot(stack["mixture"], outputs, 1)[:, :2]
    expected = LinearDiscriminantAnalysis().fit(mixed, labels).predict_proba(mixed)
    np.testing.assert_allclose(predict_stack(stack, outputs), expected, atol=0.02)


def test_stacking_keeps_a_class_that_no_dev_side_has():
    targets = np.eye(3)[np.arange(100) % 2]
    shrunk = 0.3 + 0.1 * np.eye(3)
    stack = fit_stack((targets @ shrunk)[None], targets, np.ones(100))
    assert predict_stack(stack, shrunk[None]).argmax(1).tolist() == [0, 1, 2]


def marked_stretches(count=400):
    """One stretch in eight holds the value, and its first dimension says so."""
    random = np.random.default_rng(0)
    stretches, values = random.normal(size=(count, 8, 5)).astype(np.float32), random.normal(size=count)
    marked = np.arange(count), random.integers(8, size=count)
    stretches[(*marked, 0)], stretches[(*marked, 1)] = 4, values
    return stretches, values


def test_frame_weights_find_the_stretch_that_matters():
    stretches, values = marked_stretches()
    state = fit_frame_weights(stretches[:300], values[:300, None], np.ones(300))
    assert np.corrcoef(stretches[300:].mean(1)[:, 1], values[300:])[0, 1] < 0.5
    assert np.corrcoef(weighted_mean(state, stretches[300:])[:, 1], values[300:])[0, 1] > 0.9


def test_the_gradient_of_frame_weights_is_that_of_their_loss():
    stretches, values = marked_stretches(60)
    problem, query = (stretches, values[:, None], np.linspace(0.5, 2, 60)), np.linspace(-0.3, 0.4, 5)
    expected = approx_fprime(query, lambda at: attention_loss(at, *problem)[0], 1e-3)
    np.testing.assert_allclose(attention_loss(query, *problem)[1], expected, atol=0.1)
