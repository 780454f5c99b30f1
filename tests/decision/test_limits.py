from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from bayescost_cli.decision.limits import InfeasibleLimitsError, assign
from bayescost_cli.decision.rule import ExpectedCosts, decide

BARRED = np.inf


def plain_rule(costs):
    scale = np.where(costs < BARRED, np.abs(costs), 0)
    plain = decide(ExpectedCosts(costs, scale))
    return scale[plain, np.arange(len(plain))], plain


def solve(costs, capacity):
    costs = np.array(costs, float)
    costs.flags.writeable = False
    return assign(costs, *plain_rule(costs), capacity)


def total(costs, actions):
    return costs[actions, np.arange(len(actions))].sum()


def optimum(costs, capacity):
    """The least total by SciPy, with one column per slot; None if there is no assignment."""
    actions, rows = costs.shape
    seats = np.repeat(costs.T, [min(rows, capacity.get(action, rows)) for action in range(actions)], axis=1)
    if seats.shape[1] < rows:
        return None
    try:
        return seats[linear_sum_assignment(seats)].sum()
    except ValueError:
        return None


def small_case(seed):
    """Whole costs, so that the oracle is exact: some tied, repeated, negative or barred."""
    random = np.random.default_rng(seed)
    actions, rows = random.integers(1, 7), random.integers(1, 25)
    spread = random.choice([2, 4, 10, 1000])
    costs = random.integers(0, spread, (actions, rows)) - random.choice([0.0, spread // 2])
    barred = random.random(costs.shape) < random.choice([0, 0, 0.3])
    barred[random.integers(actions, size=rows), np.arange(rows)] = False
    costs[barred] = BARRED
    if random.random() < 0.5:
        costs = costs[:, random.integers(min(rows, 4), size=rows)]
    limited = random.permutation(actions)[: random.integers(1, actions + 1)].tolist()
    return costs, {action: int(random.integers(2 * rows // actions + 2)) for action in limited}


def blurred(costs, unit, seed):
    """The same costs in another unit, each off by a few bits."""
    return costs * unit * (1 + np.random.default_rng(seed).integers(-2, 3, costs.shape) * 2.0**-52)


def assert_within(capacity, actions):
    assert all(np.count_nonzero(actions == action) <= most for action, most in capacity.items())


def check_against_scipy(seed, unit):
    costs, capacity = small_case(seed)
    given = costs if unit == 1 else blurred(costs, unit, seed)
    least = optimum(costs, capacity)
    if least is None:
        with pytest.raises(InfeasibleLimitsError) as caught:
            solve(given, capacity)
        error = caught.value
        confined = (np.delete(costs, error.actions, axis=0) == BARRED).all(axis=0)
        assert error.rows == confined.sum() > error.slots == sum(capacity[a] for a in error.actions)
        return
    result = solve(given, capacity)
    assert_within(capacity, result.actions)
    assert total(costs, result.actions) == least
    savings = {a: (least - optimum(costs, capacity | {a: most + 1})) * unit for a, most in capacity.items()}
    assert result.prices == pytest.approx(savings, rel=1e-9, abs=0)
    check_ties(costs, capacity, result.actions)


def check_ties(costs, capacity, actions):
    _, plain = plain_rule(costs)
    displaced = np.arange(len(costs))[:, None] != plain
    fewest_displaced = costs * 100 + displaced
    assert total(fewest_displaced, actions) == optimum(fewest_displaced, capacity)

    used = np.bincount(actions, minlength=len(costs))
    for row, action in enumerate(actions):
        for earlier in np.flatnonzero(costs[:action, row] == costs[action, row]):
            assert used[earlier] == capacity.get(earlier)

    for (early, a), (late, b) in combinations(enumerate(actions), 2):
        if (costs[:, early] == costs[:, late]).all():
            assert (costs[a, early], a) <= (costs[b, early], b)
        if plain[early] == plain[late] == b != a:
            assert costs[b, early] + costs[a, late] > costs[a, early] + costs[b, late]


@pytest.mark.parametrize("unit", [1, 0.1, 1e-200, 1e200])
def test_totals_prices_ties_and_refusals_agree_with_scipy(unit):
    for seed in range(150):
        check_against_scipy(seed, unit)
