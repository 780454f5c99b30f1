import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from bayescost_cli.models.fitting.calibrating import choose_floor, fit_calibration
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.rule.posteriors import log

pytestmark = pytest.mark.filterwarnings("error")


def calibrated(scores, labels, weights=None):
    """The calibration and its (class, row) posteriors."""
    outcomes = Outcomes(labels.astype(int), np.ones(len(labels)) if weights is None else weights, len(scores))
    with threadpool_limits(1):
        calibration = fit_calibration([scores], outcomes, choose_floor(scores, outcomes))
    return calibration, softmax(calibration.apply([scores]), axis=0)


def from_log_odds(values):
    return np.stack([np.zeros_like(values), values])


@pytest.mark.parametrize(("stretch", "shift"), [(1, 0), (300, -40), (0.001, 3)])
def test_two_classes_are_a_logistic_regression_on_the_log_odds(stretch, shift):
    random = np.random.default_rng(0)
    z, weights = random.normal(-1, 1.5, 5000), random.uniform(0, 3, 5000)
    labels = random.random(5000) < expit(z)
    wide = 1000 * z[:, None]  # which the penalty hardly touches
    expected = (
        LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(wide, labels, weights).predict_proba(wide)
    )
    _, posteriors = calibrated(from_log_odds(stretch * z + shift), labels, weights)
    assert pytest.approx(expected, abs=1e-3) == posteriors.T


def test_a_known_scale_and_biases_are_recovered():
    random = np.random.default_rng(1)
    logits, bias = random.normal(0, 1.5, (4, 30_000)), np.array([2, 0, -0.5, -1.5])
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=0)
    calibration, posteriors = calibrated(2 * (logits - bias[:, None]), labels)
    assert calibration.scales == pytest.approx([0.5], abs=0.02)
    assert calibration.bias == pytest.approx(bias, abs=0.06)
    assert posteriors.mean(axis=1) == pytest.approx(np.bincount(labels) / len(labels), abs=1e-5)


def test_hard_zeros_and_ones_become_the_observed_rates():
    said = np.repeat([0.0, 1.0], 500)
    labels = np.concatenate([np.arange(500) < 25, np.arange(500) < 400])
    _, posteriors = calibrated(log(np.stack([1 - said, said])), labels)
    assert posteriors[1, [0, -1]] == pytest.approx([0.05, 0.8], abs=2e-3)


def test_one_wild_mistake_does_not_flatten_the_other_rows():
    random = np.random.default_rng(2)
    z = random.normal(0, 2, 3000)
    labels = random.random(3000) < expit(z)
    z[0], labels[0] = 1e7, False
    _, posteriors = calibrated(from_log_odds(z), labels)
    assert posteriors[1, 1:] == pytest.approx(expit(z[1:]), abs=0.04)


def test_separable_scores_do_not_become_certain():
    z = np.repeat([-1.0, 1.0], 15)
    assert 0.9 < calibrated(from_log_odds(z), z > 0)[1][1, -1] < 0.999


@pytest.mark.parametrize("slope", [0, -1])
def test_constant_or_reversed_scores_give_the_class_shares(slope):
    labels = np.arange(100) < 20
    calibration, posteriors = calibrated(from_log_odds(slope * labels + 0.3), labels)
    assert calibration.scales == [0]
    assert posteriors[1] == pytest.approx(0.2)


def test_an_absent_class_keeps_about_the_posterior_that_it_had():
    random = np.random.default_rng(3)
    scores = random.normal(size=(3, 400)) - np.array([[0], [0], [7]])
    labels = (scores[:2] + random.gumbel(size=(2, 400))).argmax(axis=0)
    assert 0.1 < calibrated(scores, labels)[1][2].mean() / softmax(scores, axis=0)[2].mean() < 2


@pytest.mark.parametrize("spread", [0, 1.5])
def test_the_biases_of_many_rare_classes_follow_the_labels_only_beyond_chance(spread):
    random = np.random.default_rng(4)
    logits, bias = random.normal(0, 2, (60, 300)) + random.normal(size=(60, 1)), random.normal(0, spread, 60)
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=0)
    assert len(set(labels)) < 60
    calibration, _ = calibrated(2 * (logits - bias[:, None]), labels)
    assert np.std(calibration.bias - bias) < 0.15 + 0.4 * spread
