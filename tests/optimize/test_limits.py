from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from bayescost_cli.optimize.limits.assignment import InfeasibleLimitsError, assign
from bayescost_cli.rule.rule import ExpectedCosts, decide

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


def test_slots_go_to_the_largest_savings_and_the_next_sets_the_price():
    result = solve([[9, 200, 50, 49], [5, 5, 5, 5]], {1: 2})
    assert result.actions.tolist() == [0, 1, 1, 0]
    assert result.prices == {1: 44}


def test_limits_that_do_not_bind_change_nothing():
    result = solve([[1, 2, 0.3 * 7], [2, 1, 0.7 * 3]], {0: 2, 1: 10**30})
    assert result.actions.tolist() == [0, 1, 0]
    assert result.prices == {0: 0, 1: 0}


def test_no_rows():
    result = solve(np.empty((2, 0)), {0: 0})
    assert (result.actions.tolist(), result.prices) == ([], {0: 0})


def test_a_refusal_names_only_the_actions_that_are_short():
    with pytest.raises(InfeasibleLimitsError) as caught:
        solve([[BARRED, BARRED, BARRED, 1], [1, 1, BARRED, 0], [BARRED, 2, 2, 0]], {0: 3, 1: 1, 2: 1})
    assert (caught.value.actions, caught.value.rows, caught.value.slots) == ([1, 2], 3, 2)


def test_many_actions_with_few_limits():
    costs = np.random.default_rng(0).integers(5, 5000, (1000, 8)).astype(float)
    capacity = {3: 2, 500: 0, 999: 1}
    costs[list(capacity)] %= 5
    actions = solve(costs, capacity).actions
    assert_within(capacity, actions)
    assert total(costs, actions) == optimum(costs, capacity)


@pytest.mark.parametrize("huge", [1e15, 1.7e308, -1e15, -1.7e308])
def test_a_huge_action_does_not_blur_the_others(huge):
    """Some rows take it, forced or eager, and the rest must be placed as well as without them."""
    for seed in range(40):
        small = np.random.default_rng(seed).integers(0, 20, (3, 12)).astype(float)
        capacity = {0: 3, 1: 3, 2: 3}
        actions = solve([*small, np.full(12, huge)], capacity | {3: 3}).actions
        rest = actions < 3
        assert rest.sum() == 9
        assert total(small[:, rest], actions[rest]) == optimum(small[:, rest], capacity)


def test_a_huge_row_does_not_blur_the_others_or_win_a_slot_by_rounding():
    result = solve([[1e15 + 64, 1e15, 1.001, 1.003, 1.002], [1e15, 0, 1, 1, 1]], {1: 2})
    assert result.actions.tolist() == [0, 1, 0, 1, 0]
    assert result.prices == {1: pytest.approx(0.002)}


def test_the_largest_gains_and_costs_do_not_overflow():
    costs = np.array([[1.6e308, 1.7e308], [-1.7e308, -1.7e308]])
    assert assign(costs, -costs[1], np.ones(2, np.intp), {1: 1}).actions.tolist() == [0, 1]


def test_costs_and_gains_that_cancel_widen_a_tie():
    costs = np.array([[1, 1], [1 + 1e-9, 1 + 2e-9]])
    result = assign(costs, np.full(2, 1e6), np.zeros(2, np.intp), {0: 1})
    assert (result.actions.tolist(), result.prices) == ([0, 1], {0: 0})


def test_equal_rows_are_served_in_order():
    costs = np.tile([[30.0], [5], [16], [5]], 20_000)
    result = solve(costs, {1: 3000, 2: 7000, 3: 1})
    assert (result.actions == np.repeat([1, 3, 2, 0], [3000, 1, 7000, 9999])).all()
    assert result.prices == {1: 25, 2: 14, 3: 25}


def large_case(kind, rows, seed):
    random = np.random.default_rng(seed)
    fraud, amount = random.beta(0.5, 2, rows), random.lognormal(4, 1.2, rows)
    if kind in ("rounded", "repeated"):
        fraud = fraud.round(1)
    if kind == "repeated":
        amount = random.choice([5, 50, 500], rows)
    if kind == "sorted":
        fraud, amount = np.sort(fraud), np.sort(amount)
    loss = fraud * amount
    costs = np.stack([loss, 2 + loss / 10, 1 + loss / 2, 9 * (1 - fraud)])
    capacity = {action: int(random.integers(rows // 10)) for action in (1, 2, 3)}
    if kind == "barred":
        costs[1:][random.random((3, rows)) < 0.5] = BARRED
    if kind == "no slot to spare":
        capacity[0] = rows - sum(capacity.values())
    if kind == "many limits":
        costs = random.normal(size=(12, rows)).round(1)
        capacity = {action: int(random.integers(rows // 10)) for action in range(1, 12)}
    return costs, capacity


def check_certificate(costs, capacity):
    result = solve(costs, capacity)
    assert_within(capacity, result.actions)
    prices = np.array([result.prices.get(action, 0) for action in range(len(costs))])
    bound = (costs + prices[:, None]).min(axis=0).sum() - sum(prices[a] * n for a, n in capacity.items())
    assert total(costs, result.actions) == pytest.approx(bound, rel=1e-12)

    order = np.lexsort(costs)  # stable, so equal rows stay in their order
    repeats = (costs[:, order[1:]] == costs[:, order[:-1]]).all(axis=0)
    paid = costs[result.actions[order], order]
    assert (np.diff(paid)[repeats] > -1e-9).all()


LARGE_KINDS = ["smooth", "rounded", "repeated", "sorted", "barred", "no slot to spare", "many limits"]


@pytest.mark.parametrize("kind", LARGE_KINDS)
def test_large_cases_have_no_duality_gap(kind):
    check_certificate(*large_case(kind, 50_000, seed=0))


def test_a_large_case_that_is_one_slot_short():
    costs, _ = large_case("smooth", 50_000, seed=0)
    costs[:2, ::16] = BARRED
    assert_within({2: 3000, 3: 125}, solve(costs, {2: 3000, 3: 125}).actions)
    with pytest.raises(InfeasibleLimitsError) as caught:
        solve(costs, {2: 3000, 3: 124})
    assert (caught.value.actions, caught.value.rows, caught.value.slots) == ([2, 3], 3125, 3124)
