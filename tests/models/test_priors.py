import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

from bayescost_cli.models import priors as estimation
from bayescost_cli.models.priors import estimate_priors


def gaussian_posteriors(shares, assumed, separation, rows, seed):
    random = np.random.default_rng(seed)
    means = separation * np.arange(len(shares))
    x = random.normal(random.choice(means, rows, p=shares))
    return softmax(np.log(assumed)[:, None] - (x - means[:, None]) ** 2 / 2, axis=0)


@pytest.mark.parametrize("separation", [0.1, 0.5, 3])
@pytest.mark.parametrize("seed", range(3))
def test_no_general_optimiser_finds_likelier_shares(separation, seed):
    assumed = np.array([0.2, 0.3, 0.5])
    posteriors = gaussian_posteriors([0.7, 0.2, 0.1], assumed, separation, 3000, seed)

    def loss(shares):
        return -np.log((shares / assumed) @ posteriors).mean()

    estimate = estimate_priors(posteriors, assumed, np.ones(3000))
    sums_to_one = {"type": "eq", "fun": lambda shares: shares.sum() - 1}
    oracle = minimize(loss, assumed, bounds=[(0, 1)] * 3, constraints=sums_to_one, tol=1e-14)
    assert estimate.converged
    assert estimate.shares.sum() == pytest.approx(1)
    assert loss(estimate.shares) <= oracle.fun + 1e-8


def test_it_finds_a_rare_class():
    assumed = np.array([0.5, 0.5])
    posteriors = gaussian_posteriors([0.99, 0.01], assumed, 3, 100_000, seed=0)
    assert estimate_priors(posteriors, assumed, np.ones(100_000)).shares[1] == pytest.approx(0.01, abs=0.001)


def test_a_weight_of_two_is_a_repeated_row():
    assumed = np.array([0.5, 0.5])
    posteriors = gaussian_posteriors([0.8, 0.2], assumed, 2, 200, seed=0)
    weights = np.arange(200) % 3
    repeated = estimate_priors(np.repeat(posteriors, weights, axis=1), assumed, np.ones(weights.sum()))
    assert estimate_priors(posteriors, assumed, weights.astype(float)).shares == pytest.approx(
        repeated.shares
    )


def test_it_says_when_it_ran_out_of_rounds(monkeypatch):
    monkeypatch.setattr(estimation, "MOST_ROUNDS", 1)
    assumed = np.array([0.5, 0.5])
    assert not estimate_priors(
        gaussian_posteriors([0.8, 0.2], assumed, 1, 99, 0), assumed, np.ones(99)
    ).converged
