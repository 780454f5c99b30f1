"""Thresholds and never-chosen actions, against the rule run on a grid of posteriors."""

from itertools import product

import numpy as np
import pytest

from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.regions import Region, never_chosen, regions
from bayescost_cli.rule.rule import decide, expected_costs


def decisions(costs, posteriors):
    return decide(expected_costs(posteriors, CostMatrix(costs)))


@pytest.mark.parametrize("seed", range(40))
def test_regions_hold_the_rule_s_decisions(seed):
    costs = np.random.default_rng(seed).integers(-2, 6, (2, 6)) / 10
    # Every threshold is a fraction whose denominator divides this.
    grid = np.arange(360_361) / 360_360
    chosen = decisions(costs, np.array([1 - grid, grid]))
    found = regions(costs)
    assert [region.action for region in found] == list(dict.fromkeys(chosen.tolist()))
    for region in found:
        inside = grid[chosen == region.action]
        assert (region.start, region.end) == pytest.approx((inside[0], inside[-1]), abs=1e-5)


def test_an_action_that_only_ties_is_chosen_if_it_is_listed_first():
    assert regions(np.array([[0.5, 0, 1], [0.5, 1, 0]]))[1] == Region(0, 0.5, 0.5)
    assert never_chosen(np.array([[0, 1, 0.5], [1, 0, 0.5]])) == [2]


@pytest.mark.parametrize("seed", range(40))
def test_never_chosen_with_three_classes(seed):
    costs = np.random.default_rng(seed).integers(0, 5, (3, 7)).astype(float)
    points = np.array([(a, b, 120 - a - b) for a, b in product(range(121), repeat=2) if a + b <= 120])
    chosen = set(decisions(costs, points.T / 120).tolist())
    assert never_chosen(costs) == [action for action in range(7) if action not in chosen]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e12])
@pytest.mark.parametrize(("abstain", "dead"), [(0.9, []), (1, [3]), (1.1, [3])])
def test_a_narrow_win_is_found_in_any_unit_and_beside_a_huge_cost(unit, abstain, dead):
    # Abstaining can win only where the first two classes are about equally likely.
    costs = np.array([[0, 2, 1e10, abstain], [2, 0, 1e10, abstain], [5, 5, 0, 1e10]])
    assert never_chosen(costs * unit) == dead
