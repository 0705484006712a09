import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.special import softmax
from sklearn import linear_model
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_class_weight

from made_up_features import blobs, training_set
from parabench_methods.learners.discriminant import fit_discriminant
from parabench_methods.learners.examples import balanced, examples_of, sample_of
from parabench_methods.learners.frame_weights import attention_loss, fit_frame_weights, weighted_mean
from parabench_methods.learners.posteriors import fit_temperature
from parabench_methods.learners.ridge import Ridge
from parabench_methods.learners.scaling import fit_scaler, scale, scale_per_speaker
from parabench_methods.learners.selection import select
from parabench_methods.learners.stacking import fit_doubt, fit_stack, oddness, predict_stack, with_doubt
from parabench_methods.learners.targets import class_weights


def test_class_weights_equal_scikit_learns_and_skip_an_absent_class():
    labels = np.repeat([0, 1, 3], [10, 30, 80])
    expected = compute_class_weight("balanced", classes=np.array([0, 1, 3]), y=labels)
    assert class_weights(labels, 4)[[0, 1, 3]] == pytest.approx(expected)


def test_a_sample_keeps_the_proportions_but_spares_a_rare_class():
    train = training_set(np.repeat([0, 1, 2], [20, 1980, 8000]))
    rows = sample_of(train, np.arange(10_000), 1000)
    assert np.bincount(train.labels[np.unique(rows)]).tolist() == [20, 198, 800]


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


@pytest.mark.parametrize("clips", [40, 5000], ids=["by rows", "by dimensions"])
def test_ridge_equals_scikit_learns_on_any_of_the_rows(clips):
    features, labels = blobs(clips, 60)
    targets, rows = np.eye(3)[labels], np.flatnonzero(np.arange(clips) % 4)
    weights, penalties = 1.0 + labels[rows], (1.2, 120)
    slopes, offsets = Ridge(features, targets).fit(rows, weights, penalties)
    for penalty, found in zip(penalties, np.hsplit(features @ slopes + offsets, 2), strict=True):
        expected = linear_model.Ridge(penalty).fit(features[rows], targets[rows], weights).predict(features)
        np.testing.assert_allclose(found, expected, atol=1e-4)


def ridge_outputs():
    features, labels = blobs(600)
    return cross_val_predict(linear_model.Ridge(), features, np.eye(3)[labels]), labels


def test_the_discriminant_equals_scikit_learns():
    outputs, labels = ridge_outputs()
    slopes, offsets = fit_discriminant(outputs, np.eye(3)[labels], np.ones(600))
    expected = LinearDiscriminantAnalysis().fit(outputs[:, :2], labels).predict_proba(outputs[:, :2])
    np.testing.assert_allclose(softmax(outputs @ slopes + offsets, axis=1), expected, atol=0.02)


@pytest.mark.parametrize("size", [0.01, 1, 300])
def test_the_temperature_is_the_likeliest(size):
    outputs, labels = ridge_outputs()
    weights = 1.0 + labels

    def loss(factor):
        return log_loss(labels, softmax(factor * outputs, axis=1), sample_weight=weights)

    expected = minimize_scalar(loss, bounds=(0, 30)).x / size
    assert fit_temperature(size * outputs, labels, weights) == pytest.approx(expected, rel=0.01)


def test_the_temperature_stays_finite_and_positive():
    labels = np.arange(99) % 3
    perfect = np.eye(3)[labels]
    assert 0.98 < softmax(fit_temperature(perfect, labels, np.ones(99)) * perfect[0])[0] < 0.999
    assert fit_temperature(-perfect, labels, np.ones(99)) > 0


def test_stacking_favours_the_useful_model_and_is_calibrated():
    useful, labels = ridge_outputs()
    outputs = np.stack([np.random.default_rng(0).permutation(useful), useful])
    stack = fit_stack(outputs, np.eye(3)[labels], np.ones(600))
    assert stack["mixture"] == pytest.approx([0.25, 0.75], abs=0.05)
    logits = np.log(predict_stack(stack, outputs))
    losses = [log_loss(labels, softmax(factor * logits, axis=1)) for factor in (0.9, 1, 1.1)]
    assert np.argmin(losses) == 1


def test_doubt_grows_with_a_clips_oddness_and_changes_no_decision():
    features, _ = blobs(600)
    doubt = fit_doubt(oddness(features), 600)
    clips = np.stack([np.zeros(20), np.ones(20), np.full(20, 3.0), np.full(20, 30.0)])
    posteriors = with_doubt(doubt, np.tile([0.0, 1.0, 0.0], (4, 1)), oddness(clips))
    assert posteriors.argmax(1).tolist() == [1] * 4
    assert posteriors.sum(1) == pytest.approx(1)
    assert posteriors[:, 1] == pytest.approx([0.999, 0.999, 0.45, 1 / 3], abs=0.03)
    assert posteriors.max() < 0.999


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
