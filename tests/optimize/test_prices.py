"""The mathematics of prices, against deciding at each price and against simulation."""

import numpy as np
import pytest
from scipy.special import expit, ndtri
from scipy.stats import binom

from bayescost_cli.core.arrays import pick
from bayescost_cli.optimize.constraints.linear import LinearConstraint
from bayescost_cli.optimize.constraints.solving import dual_prices
from bayescost_cli.optimize.prices.guarantee import Ladder, Rates, fewest_rows, passing, trusting_price
from bayescost_cli.optimize.prices.keeping import keeping_prices
from bayescost_cli.optimize.prices.path import Stretches, shortest_between, switches
from bayescost_cli.rule.rule import ExpectedCosts, decide


def at(costs, charges):
    return decide(ExpectedCosts(costs + charges, np.nan_to_num(np.abs(costs), posinf=0) + np.abs(charges)))


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_each_stretch_is_what_the_rule_decides_at_its_price(digits):
    random = np.random.default_rng(digits)
    costs, slopes, values = random.normal(0, 2, (3, 4, 60)).round(digits)
    costs[1, ::3] = np.inf
    groups, free = random.integers(0, 3, 60), at(costs, 0)
    path = Stretches(switches(costs, slopes, free)[0], free, groups, 3)
    for stretch, total in enumerate(path.totals(values)):
        taken = pick(values, at(costs, path.price(stretch) * slopes))
        assert taken[groups == path.groups[stretch]].sum() == pytest.approx(total, abs=1e-9)
    assert np.isinf(path.highs).sum() == 3


@pytest.mark.parametrize(
    ("low", "high", "price"), [(26.581, 26.6, 26.59), (0.9999, 1.2, 1), (2, 2.002, 2.001)]
)
def test_a_price_has_few_digits(low, high, price):
    assert shortest_between(low, high) == price


@pytest.mark.parametrize("seed", range(12))
def test_the_prices_keep_all_constraints_together(seed):
    random, rows = np.random.default_rng(seed), 300
    costs = random.gamma(2, 2, (4, rows)).round(1 + seed % 3)
    plain, ones, size = at(costs, 0), np.ones(rows), random.uniform(1, 3, rows).round(1)
    constraints = [
        LinearConstraint({1: size, 2: ones}, None, np.array([150.0])),
        LinearConstraint({1: -ones}, None, np.array([-70.0])),
        LinearConstraint({3: ones}, random.integers(0, 5, rows), np.full(5, 8.0)),
    ]
    prices, charges = (
        keeping_prices(costs, plain, constraints, dual_prices(costs, plain, constraints)),
        0 * costs,
    )
    for each, price in zip(constraints, prices, strict=True):
        for action, use in each.use.items():
            charges[action] += use * (price if each.groups is None else price[each.groups])
    assert all(each.met(at(costs, charges)).all() for each in constraints)


def test_many_small_groups_and_a_total_that_push_rows_at_each_other():
    random, rows = np.random.default_rng(0), 6000
    worth = random.gamma(0.5, 10, rows)
    costs, ones = np.stack([worth, 4 + 0.05 * worth, 1 + 0.4 * worth]), np.ones(rows)
    groups = LinearConstraint({1: random.gamma(3, 3, rows)}, np.arange(rows) % 300, np.full(300, 10.0))
    constraints, plain = [groups, LinearConstraint({2: ones}, None, np.array([300.0]))], at(costs, 0)
    each, total = keeping_prices(costs, plain, constraints, dual_prices(costs, plain, constraints))
    actions = at(costs, np.stack([0 * ones, each[groups.groups] * groups.use[1], total * ones]))
    assert groups.met(actions).all()
    assert 290 <= (actions == 2).sum() <= 300


def test_the_fewest_rows_pass_and_one_fewer_do_not():
    fewest = fewest_rows(0.02, 0.05)
    assert [passing(np.array([n]), np.zeros(1), 0.02, 0.05)[0] for n in (fewest - 1, fewest)] == [False, True]


def test_bad_luck_at_the_first_start_does_not_end_the_search():
    counts = np.arange(5001.0)
    assert passing(counts, 15 + counts // 100, 0.04, 0.05)[-1]


def test_where_every_rule_is_just_wrong_few_pass():
    random, counts, trials = np.random.default_rng(0), np.arange(1.0, 1501), 600
    wrong = sum(passing(counts, (random.random(1500) < 0.1).cumsum(), 0.1, 0.1).any() for _ in range(trials))
    assert wrong <= binom.ppf(0.99, trials, 0.1)


def rates(kind, bad):
    """For the actions accept and refer."""
    misses = np.stack([bad, 0 * bad])
    return Rates(np.stack([0 * bad + 1, 0 * bad]) if kind == "at_most" else np.stack([bad, bad]), misses)


@pytest.mark.parametrize(("kind", "tolerance"), [("at_most", 0.06), ("at_least", 0.2)])
@pytest.mark.parametrize(
    ("boldness", "shift"), [(1, 0), (2, 0), (1, -1.5)], ids=["sound", "overconfident", "shifted"]
)
def test_the_guarantee_fails_no_more_often_than_it_allows(kind, tolerance, boldness, shift):
    """`at_most` is of the bad rate among the accepted; `at_least`, of the share of the bad referred."""
    random, trials, risk = np.random.default_rng(1), 150, 0.1
    everyone = -2.5 + 1.5 * ndtri((np.arange(4000) + 0.5) / 4000)
    truth, believed = rates(kind, expit(everyone)), rates(kind, expit(boldness * everyone + shift))
    achieved = []
    for _ in range(trials):
        odds = random.normal(-2.5, 1.5, 1500)
        scores, is_bad = expit(boldness * odds + shift), random.random(1500) < expit(odds)
        values, chances = np.stack([scores, np.ones(1500)]), rates(kind, scores)
        costs = ExpectedCosts(values, values)
        trusting = trusting_price(costs, chances, tolerance)
        ladder = Ladder(costs, chances, rates(kind, is_bad * 1.0), tolerance, trusting)
        if charge := ladder.first_charge(ladder.vouched(tolerance, risk, ties=1)):
            charges = charge.price * (believed.misses - charge.aim * believed.counts)
            actions = at(np.stack([believed.misses[0], np.ones(4000)]), charges)
            achieved.append(pick(truth.misses, actions).sum() / pick(truth.counts, actions).sum())
    assert len(achieved) >= 0.95 * trials
    assert np.sum(np.array(achieved) > tolerance) <= binom.ppf(0.99, trials, risk)
    assert np.mean(achieved) >= 0.75 * tolerance, "it must not be kept by turning everybody away"
