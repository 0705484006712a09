import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import balanced_accuracy_score, log_loss, root_mean_squared_error
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

import parabench as pb
from made_up_features import blobs, slope, training_set
from parabench_methods.learners import active_set, kernels, least_squares, solvers
from parabench_methods.learners import svm as svm_module
from parabench_methods.learners.hinge import EPSILON, HingeProblem
from parabench_methods.learners.newton import hinge_path
from parabench_methods.learners.svm import COSTS, Svm, predict_svm
from parabench_methods.learners.targets import class_weights


def unseen_decisions(problem, costs, weights=None):
    """For each cost, the decision values on the even rows of a fit on the odd ones."""
    even, odd = np.arange(len(problem.targets)).reshape(-1, 2).T
    weights = np.ones(len(odd)) if weights is None else weights[odd]
    assert problem.fit(odd, weights, costs).solver == problem.solver
    return np.split(problem.out_of_fold(odd, weights, costs, even), len(costs), axis=1)


def libsvm_decisions(features, labels, kernel, cost, weights):
    model = SVC(kernel=kernel, C=cost, gamma="auto", decision_function_shape="ovo", tol=1e-7)
    values = model.fit(features[1::2], labels[1::2], weights[1::2].copy()).decision_function(features[::2])
    return values if values.ndim == 2 else -values[:, None]


def svr_values(features, values, kernel, cost):
    model = SVR(kernel=kernel, C=cost, gamma="auto", epsilon=EPSILON)
    return model.fit(features[1::2], values[1::2]).predict(features[::2])


@pytest.mark.parametrize(("solver", "shared"), [("libsvm", False), ("libsvm", True), ("active set", True)])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_every_cost_gives_scikit_learns_decision_values(kernel, classes, solver, shared):
    features, labels = blobs(240, 150, classes)
    weights = 1.0 + 0.7 * (labels == 0)
    problem = HingeProblem(features, labels, classes, kernel, solver, shared)
    for cost, values in zip(COSTS[kernel], unseen_decisions(problem, COSTS[kernel], weights), strict=True):
        np.testing.assert_allclose(values, libsvm_decisions(features, labels, kernel, cost, weights), atol=0.005)


def test_where_any_intercept_in_a_range_is_optimal_the_active_set_takes_the_middle():
    features, labels = blobs(240, 150, 2)
    signs, gram = 1.0 - 2 * labels, (features @ features.T).astype(float)
    costs = 1e-5 * class_weights(labels, 2)[labels]
    coefficients, intercept = active_set.solve_dual(gram, signs, costs)
    assert coefficients == pytest.approx(signs * costs)
    sums = gram @ coefficients
    assert intercept == pytest.approx(-(sums[signs > 0].max() + sums[signs < 0].min()) / 2)


def test_libsvm_takes_over_where_the_active_set_does_not_settle():
    features, labels = blobs(240, 10, 2)
    problem = HingeProblem(features, labels, 2, "linear", "active set", shared=False)
    assert problem.fit(np.arange(240), np.ones(240), [1.0]).solver == "libsvm"


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_regression_equals_svr(kernel):
    features, values = slope()
    [found] = unseen_decisions(HingeProblem(features, values, 0, kernel, "libsvm", False), [0.1])
    np.testing.assert_allclose(found[:, 0], svr_values(features, values, kernel, 0.1), atol=0.01)


@pytest.mark.parametrize("classes", [2, 3])
def test_newton_solves_libsvms_problem(classes):
    features, labels = blobs(2400, 30, classes)
    weights, costs = class_weights(labels, classes)[labels], (1e-3, 1e-2, 1.0)
    found = unseen_decisions(HingeProblem(features, labels, classes, "linear", "newton", False), costs, weights)
    for cost, values in zip(costs, found, strict=True):
        expected = libsvm_decisions(features, labels, "linear", cost, weights)
        assert np.abs(values - expected).mean() < 0.03 * expected.std()
        assert np.mean((values > 0) == (expected > 0)) > 0.985


def test_newton_reaches_libsvms_objective():
    features, labels = blobs(1200, 30, 2)
    signs, weights, costs = 2.0 * labels - 1, class_weights(labels, 2)[labels], (1e-3, 1e-2, 1.0)

    def objective(w, b, cost):
        return w @ w / 2 + cost * weights @ np.maximum(1 - signs * (features @ w + b), 0)

    for cost, (w, b) in zip(costs, hinge_path(features, signs, np.ones(1200), weights, costs), strict=True):
        exact = SVC(kernel="linear", C=cost).fit(features, labels, weights)
        assert objective(w, b, cost) == pytest.approx(objective(exact.coef_[0], exact.intercept_[0], cost), rel=1e-3)


def test_newton_solves_svrs_problem():
    features, values = slope(2400, 30)
    [found] = unseen_decisions(HingeProblem(features, values, 0, "linear", "newton", False), [0.01])
    assert np.abs(found[:, 0] - svr_values(features, values, "linear", 0.01)).mean() < 0.01


def test_kernels_in_blocks_equal_scikit_learns(monkeypatch):
    monkeypatch.setattr(kernels, "_ROWS_AT_ONCE", 64)
    features, _ = blobs(200)
    expected = rbf_kernel(features)
    np.testing.assert_allclose(kernels.gram_matrix("rbf", features), expected, atol=1e-5)
    mapped = kernels.expand("rbf", features, features[:150], kernels.nystroem_map(features[:150]))
    np.testing.assert_allclose(mapped[:150] @ mapped.T, expected[:150], atol=2e-3)


@pytest.mark.parametrize(
    ("kernel", "rows", "dimensions", "classes", "solver"),
    [
        ("linear", 300, 768, 4, "active set"),
        ("linear", 300, 40, 4, "libsvm"),
        ("rbf", 300, 768, 0, "libsvm"),
        ("rbf", 8000, 1026, 4, "libsvm"),
        ("linear", 9505, 512, 2, "newton"),
        ("rbf", 80_000, 1026, 4, "nystroem + least squares"),
        ("rbf", 2000, 1026, 200, "nystroem + least squares"),
        ("linear", 2000, 1026, 200, "least squares"),
    ],
)
def test_the_solver_follows_the_size(kernel, rows, dimensions, classes, solver):
    assert solvers.solver_for(kernel, rows, dimensions, classes, few_machines=True) == solver


def held_out_outputs(svm, features, labels, metric="uar"):
    """Tune and refit on the odd rows. Gives what tuning chose, and the outputs for the even rows."""
    train = training_set(labels[1::2], metric)
    tuned = svm.tune_one(train, features[1::2])
    [state] = svm.refit(train, [(features[1::2], tuned)])
    assert state["solver"] == tuned.solver
    return tuned, predict_svm(state, features[::2])


def libsvms_score(features, labels, kernel):
    models = (SVC(kernel=kernel, C=cost, gamma="auto", class_weight="balanced") for cost in COSTS[kernel][-3:])
    predictions = (model.fit(features[1::2], labels[1::2]).predict(features[::2]) for model in models)
    return max(balanced_accuracy_score(labels[::2], each) for each in predictions)


@pytest.fixture
def landmarks_from_500_rows(monkeypatch):
    monkeypatch.setattr(solvers, "LARGEST_GRAM", 500)
    monkeypatch.setattr(least_squares, "LANDMARKS", 400)


@pytest.mark.usefixtures("landmarks_from_500_rows")
def test_landmarks_score_as_libsvm_does():
    features, labels = blobs(3000, 10)
    tuned, posteriors = held_out_outputs(Svm("rbf"), features, labels)
    assert tuned.solver == "nystroem + least squares"
    assert balanced_accuracy_score(labels[::2], posteriors.argmax(1)) > libsvms_score(features, labels, "rbf") - 0.015
    assert posteriors.max(1).mean() == pytest.approx(np.mean(posteriors.argmax(1) == labels[::2]), abs=0.03)


@pytest.mark.usefixtures("landmarks_from_500_rows")
def test_landmarks_predict_values_as_svr_does():
    features, values = slope(2000, 10)
    tuned, found = held_out_outputs(Svm("rbf"), features, 50 + 10 * values, "rmse")
    assert tuned.solver == "nystroem + least squares"
    expected = root_mean_squared_error(values[::2], svr_values(features, values, "rbf", 1.0))
    assert root_mean_squared_error(50 + 10 * values[::2], found) == pytest.approx(10 * expected, rel=0.05)


def test_least_squares_finds_classes_that_lie_between_others():
    labels = np.arange(2400) // 2 % 25
    features = np.random.default_rng(0).normal(size=(2400, 5)).astype(np.float32)
    features[:, 0] += 6 * labels
    tuned, posteriors = held_out_outputs(Svm(), features, labels)
    assert tuned.solver == "least squares"
    assert np.mean(posteriors.argmax(1) == labels[::2]) > 0.9


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_many_classes_score_as_one_against_one_does(kernel):
    features, labels = make_blobs(1600, 30, centers=40, cluster_std=10, random_state=0)
    features = StandardScaler().fit_transform(features).astype(np.float32)
    tuned, posteriors = held_out_outputs(Svm(kernel), features, labels)
    assert solvers.by_least_squares(tuned.solver)
    expected = libsvms_score(features, labels, kernel)
    assert balanced_accuracy_score(labels[::2], posteriors.argmax(1)) == pytest.approx(expected, abs=0.04)


def test_tuning_on_a_sample_refits_on_all_rows_and_reports_no_score(monkeypatch):
    features, labels = blobs(1600)
    whole, expected = held_out_outputs(Svm("rbf", 1.0), features, labels)
    assert Svm("rbf").tune_one(training_set(labels), features).reported_score > 50
    monkeypatch.setattr(svm_module, "TUNING_ROWS", 200)
    sampled, found = held_out_outputs(Svm("rbf", 1.0), features, labels)
    assert sampled.score < whole.score
    assert np.mean(found.argmax(1) == expected.argmax(1)) > 0.98
    assert Svm("rbf").tune_one(training_set(labels), features).reported_score is None


class Caution(pb.Metric):
    """Lower is better, and it has no entry among the built-in metrics."""

    name = "toy-caution"
    classification = False
    higher_is_better = False

    def value(self, truth, outputs):
        return outputs.std()


def test_tuning_follows_a_plugins_metric():
    features, values = slope(400)
    train = training_set(values, "rmse")
    assert Svm().tune_one(train, features).cost >= 0.01
    assert Svm().tune_one(replace(train, _metric=Caution()), features).cost <= 1e-4


def test_a_small_run_imports_no_scikit_learn():
    script = """
import sys
import numpy as np
import parabench as pb
from parabench_methods.learners.newton import hinge_path
from parabench_methods.learners.svm import Svm, predict_svm
labels, rows = np.arange(90) % 3, np.arange(90)
features = np.random.default_rng(0).normal(labels[:, None], 3, (90, 200)).astype(np.float32)
card, tuning = pb.TaskCard(title="Toy", classes=tuple("abc")), [pb.Split(rows[:60], rows[60:])]
train = pb.TrainingSet(None, rows, card, {}, labels, None, tuning, 0, None)
[state] = Svm().refit(train, [(features, Svm().tune_one(train, features))])
print((predict_svm(state, features).argmax(1) == labels).all(), "sklearn" in sys.modules, "scipy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["True", "False", "False"]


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
