"""The rule against exact arithmetic, and the properties that the theory promises."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.posteriors import bayes, log, prior_shift
from bayescost_cli.rule.rule import decide, expected_costs, most_probable, runner_up

SEEDS = range(20)


def choose(posteriors, matrix):
    return decide(expected_costs(posteriors, CostMatrix(np.asarray(matrix, float))))


def random_problem(seed, rows=200):
    random = np.random.default_rng(seed)
    classes, actions = random.integers(2, 6), random.integers(1, 6)
    return random.dirichlet(np.ones(classes), rows).T.copy(), random.normal(2, 5, (classes, actions)), random


@pytest.mark.parametrize("seed", SEEDS)
def test_ties_fall_as_in_exact_arithmetic(seed):
    random = np.random.default_rng(seed)
    classes, actions = random.integers(2, 5, 2)
    tenths = random.multinomial(10, np.ones(classes) / classes, 300).T
    cents = random.integers(-3 if seed % 2 else 0, 8, (classes, actions)) * 10

    def exact(row):
        costs = [
            sum(Fraction(int(p * cost), 1000) for p, cost in zip(row, column, strict=True))
            for column in cents.T
        ]
        return costs.index(min(costs))

    assert choose(tenths / 10, cents / 100).tolist() == [exact(row) for row in tenths.T]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_other_rule_has_a_lower_risk(seed):
    posteriors, matrix, _ = random_problem(seed, rows=4)

    def risk(actions):
        return sum(posteriors[:, row] @ matrix[:, action] for row, action in enumerate(actions))

    every_rule = product(range(matrix.shape[1]), repeat=4)
    assert risk(choose(posteriors, matrix)) == pytest.approx(min(map(risk, every_rule)))


@pytest.mark.parametrize("seed", SEEDS)
def test_the_special_cases_equal_their_closed_forms(seed):
    posteriors, _, random = random_problem(seed)
    errors = 1 - np.eye(len(posteriors))
    miss_costs = random.uniform(1, 20, (len(posteriors), 1))
    assert (choose(posteriors, errors) == posteriors.argmax(axis=0)).all()
    assert (most_probable(posteriors) == posteriors.argmax(axis=0)).all()
    assert (choose(posteriors, miss_costs * errors) == (miss_costs * posteriors).argmax(axis=0)).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_units_offsets_and_class_order_change_nothing(seed):
    posteriors, matrix, random = random_problem(seed)
    actions, order = choose(posteriors, matrix), random.permutation(len(matrix))
    assert (choose(posteriors, matrix * 1e-9) == actions).all()
    assert (choose(posteriors, matrix + random.normal(0, 50, (len(matrix), 1))) == actions).all()
    assert (choose(posteriors[order], matrix[order]) == actions).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_per_row_costs_and_bars_equal_a_loop_over_rows(seed):
    posteriors, matrix, random = random_problem(seed)
    matrix[0, 0] = 0
    varying, allowed = random.normal(0, 9, 200), random.random((matrix.shape[1], 200)) < 0.7
    allowed[-1] = True
    expected = expected_costs(posteriors, CostMatrix(matrix, {(0, 0): varying}, allowed))
    actions = decide(expected)
    second, margin = runner_up(expected, actions)
    for row in range(200):
        matrix[0, 0] = varying[row]
        ranked = sorted((posteriors[:, row] @ matrix[:, a], a) for a in np.flatnonzero(allowed[:, row]))
        assert actions[row] == ranked[0][1]
        if len(ranked) == 1:
            assert margin[row] == np.inf
        else:
            assert (second[row], margin[row]) == (ranked[1][1], pytest.approx(ranked[1][0] - ranked[0][0]))


def test_a_huge_cost_elsewhere_makes_no_tie():
    assert choose(np.array([[0.5], [0.5]]), [[1.0001, 1, 1e18], [1.0001, 1, 1e18]]).tolist() == [1]


def test_bayes_formula_survives_tiny_likelihoods():
    likelihoods, priors = np.array([[0.2, 0.0], [0.6, 0.3]]), np.array([0.9, 0.1])
    posteriors, log_evidence = bayes(log(likelihoods) - 9000, log(priors))
    assert posteriors == pytest.approx(np.array([[0.75, 0], [0.25, 1]]))
    assert np.exp(log_evidence + 9000) == pytest.approx([0.24, 0.03])


def test_a_prior_shift_equals_starting_from_the_new_priors():
    random = np.random.default_rng(0)
    likelihoods, (train, deploy) = log(random.random((4, 50))), random.dirichlet(np.ones(4), 2)
    shifted, _ = bayes(log(bayes(likelihoods, log(train))[0]), prior_shift(train, deploy))
    assert shifted == pytest.approx(bayes(likelihoods, log(deploy))[0])
