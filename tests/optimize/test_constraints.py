"""The solver for linear constraints, against SciPy's solvers on the whole programme."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import optimize, sparse

from bayescost_cli.optimize.constraints import programme
from bayescost_cli.optimize.constraints.linear import LinearConstraint
from bayescost_cli.optimize.constraints.optimum import MOST_GROUPS, TooManyGroupsError, UnsolvedError
from bayescost_cli.optimize.constraints.refusals import InfeasibleError, least_ratio
from bayescost_cli.optimize.constraints.solving import dual_prices, solve


def use_table(constraint, shape):
    return np.array([constraint.use.get(action, np.zeros(shape[1])) for action in range(shape[0])])


def groups_of(constraint, rows):
    return np.zeros(rows, int) if constraint.groups is None else constraint.groups


def used(constraint, actions, count):
    terms = use_table(constraint, (count, len(actions)))[actions, np.arange(len(actions))]
    return np.bincount(groups_of(constraint, len(actions)), terms, len(constraint.bounds))


def total(costs, actions):
    return costs[actions, np.arange(len(actions))].sum()


def optimum(costs, constraints, whole=True):
    """None if there is no assignment."""
    count, rows = costs.shape
    sides = [optimize.LinearConstraint(sparse.hstack([sparse.eye(rows)] * count), 1, 1)]
    for each in constraints:
        cells = np.tile(groups_of(each, rows), count), np.arange(costs.size)
        matrix = sparse.csr_array(
            (use_table(each, costs.shape).ravel(), cells), (len(each.bounds), costs.size)
        )
        sides.append(optimize.LinearConstraint(matrix, ub=each.bounds))
    is_open = np.isfinite(costs.ravel())
    found = optimize.milp(
        np.where(is_open, costs.ravel(), 0),
        constraints=sides,
        integrality=int(whole),
        bounds=optimize.Bounds(0, is_open),
        options={"mip_rel_gap": 1e-7},
    )
    if not found.success:
        return None
    return total(costs, found.x.reshape(costs.shape).argmax(axis=0)) if whole else found.fun


def random_costs(random, rows):
    shape = random.integers(2, 5), rows
    costs = random.integers(0, 4, shape) * 1.0 if random.random() < 0.4 else random.lognormal(1, 1, shape)
    if random.random() < 0.3:
        costs -= 5
    if random.random() < 0.3:
        costs[1:][random.random(costs[1:].shape) < 0.2] = np.inf
    if random.random() < 0.2:
        costs[np.isfinite(costs) & (random.random(rows) < 0.3)] = 0  # rows without weight
    return costs


def random_constraint(random, costs):
    """Its bounds are near what some assignment uses, on either side."""
    count, rows = costs.shape
    draw = [
        lambda: np.ones(rows),
        lambda: np.full(rows, 0.6),
        lambda: random.integers(0, 6, rows) * 1.0,
        lambda: random.lognormal(0, 1, rows).round(2),
        lambda: random.normal(0, 1, rows),
    ][random.integers(5)]
    sign = random.choice([1, 1, -1])
    use = {int(a): sign * draw() for a in random.choice(count, random.integers(1, count + 1), replace=False)}
    size = random.choice([1, 1, 3, rows // 3 + 1])
    constraint = LinearConstraint(use, random.integers(0, size, rows) if size > 1 else None, np.zeros(size))
    frugal = (costs + random.exponential(10) * use_table(constraint, costs.shape)).argmin(axis=0)
    return replace(constraint, bounds=used(constraint, frugal, count) + random.choice([0, 0.5, 2], size))


def random_problem(seed, most_rows):
    random = np.random.default_rng(seed)
    costs = random_costs(random, random.integers(most_rows // 10, most_rows) + 1)
    return costs, [random_constraint(random, costs) for _ in range(random.integers(1, 4))]


def solved(costs, constraints):
    solution = solve(costs, costs.argmin(axis=0), constraints)
    assert np.isfinite(total(costs, solution.actions))
    for each in constraints:
        size = np.abs(use_table(each, costs.shape)).sum()
        assert (used(each, solution.actions, len(costs)) <= each.bounds + 1e-11 * size).all()
    return solution


def is_proved_impossible(costs, constraints):
    with pytest.raises((InfeasibleError, UnsolvedError)) as caught:
        solved(costs, constraints)
    return caught.type is InfeasibleError or caught.value.is_impossible


def check_against_integer_programme(costs, constraints):
    best = optimum(costs, constraints)
    if best is None:
        assert is_proved_impossible(costs, constraints)
        return
    solution = solved(costs, constraints)
    cost = total(costs, solution.actions)
    assert cost <= best + 0.002 * abs(best) + 1e-9
    assert solution.gap >= 0
    assert cost - solution.gap <= best + 1e-8


def at_most(use, bounds, groups=None):
    return LinearConstraint(use, groups, np.atleast_1d(bounds).astype(float))


def campaign(rows, seed=0):
    """Doing nothing, and three offers that mostly gain, each at a fee."""
    random = np.random.default_rng(seed)
    costs = np.vstack([np.zeros(rows), 1 - random.lognormal(1, 1, (3, rows))])
    return random, costs, {action: random.uniform(1, 3 * action, rows) for action in (1, 2, 3)}


def counting(actions, rows, sign=1):
    return dict.fromkeys(actions, np.broadcast_to(float(sign), rows))


def refusal(costs, constraints):
    with pytest.raises(InfeasibleError) as caught:
        solved(costs, constraints)
    return caught.value


@pytest.mark.parametrize(("most_rows", "seeds"), [(20, range(60)), (150, range(100, 112))])
def test_agrees_with_an_integer_programme(most_rows, seeds):
    for seed in seeds:
        check_against_integer_programme(*random_problem(seed, most_rows))


@pytest.mark.parametrize("seed", range(8))
def test_prices_prove_the_optimum_of_split_rows(seed):
    costs, constraints = random_problem(seed, 3000)
    best = optimum(costs, constraints, whole=False)
    if best is None:
        assert refusal(costs, constraints).least < np.inf
        return
    prices = dual_prices(costs, costs.argmin(axis=0), constraints)
    charged, worth = costs.copy(), 0
    for each, price in zip(constraints, prices, strict=True):
        charged += price[groups_of(each, costs.shape[1])] * use_table(each, costs.shape)
        worth += price @ each.bounds
    # Rounding a count's bound down can only raise the optimum, by less than a row's worth in each group.
    assert charged.min(axis=0).sum() - worth == pytest.approx(best, rel=2e-3)
    solution = solved(costs, constraints)
    assert total(costs, solution.actions) - solution.gap >= best - 1e-6


@pytest.mark.parametrize("groups", [1, 7, 1500])
@pytest.mark.parametrize("ties", [False, True])
def test_nested_counts_are_exact(groups, ties):
    random, costs, _ = campaign(3000)
    costs, keys = costs.round() if ties else costs, random.integers(0, groups, 3000)
    inner = at_most(counting([1], 3000), np.full(groups, 300 // groups + 1), keys)
    outer = at_most(counting([1, 2, 3], 3000), np.full(groups, 1500 // groups), keys)
    solution = solved(costs, [inner, replace(outer, bounds=outer.bounds + 0.5)])
    assert total(costs, solution.actions) == pytest.approx(
        optimum(costs, [inner, outer], whole=False), rel=1e-12
    )
    assert solution.gap == 0


def test_a_share_of_each_group_is_a_count():
    random, costs, _ = campaign(900)
    keys = random.integers(0, 5, 900)
    share = at_most({a: np.full(900, (a > 0) - 0.35) for a in range(4)}, np.zeros(5), keys)
    count = at_most(counting([1, 2, 3], 900), np.bincount(keys) * 35 // 100, keys)
    solution = solved(costs, [share])
    assert solution.actions.tolist() == solved(costs, [count]).actions.tolist()
    assert solution.gap == 0


@pytest.mark.parametrize(
    "names", ["budget", "budget floor days", "budget homes", "days homes", "homes purses"]
)
def test_many_rows_have_a_small_gap(names):
    rows = 12_000
    random, costs, fees = campaign(rows)
    homes = random.integers(0, rows // 2, rows)
    constraints = {
        "budget": at_most(fees, 0.6 * rows),
        "floor": at_most(counting([3], rows, -1), -0.1 * rows),
        "days": at_most(fees, np.full(30, 0.7 * rows / 30), random.integers(0, 30, rows)),
        "homes": at_most(counting([1, 2, 3], rows), np.ones(rows // 2), homes),
        "purses": at_most(fees, np.full(rows // 2, 4), homes),
    }
    solution = solved(costs, [constraints[name] for name in names.split()])
    assert solution.gap <= 1e-3 * abs(total(costs, solution.actions))


@pytest.mark.parametrize(("cost_unit", "use_unit"), list(product([1e-3, 1e9], repeat=2)))
def test_units_do_not_matter(cost_unit, use_unit):
    _, costs, fees = campaign(3000)
    count = at_most(counting([1], 3000), 200)
    plain = solved(costs, [at_most(fees, 1500), count])
    budget = at_most({action: fee * use_unit for action, fee in fees.items()}, 1500 * use_unit)
    scaled = solved(costs * cost_unit, [budget, count])
    assert total(costs, scaled.actions) == pytest.approx(total(costs, plain.actions), rel=1e-4)
    assert scaled.prices[0] == pytest.approx(plain.prices[0] * cost_unit / use_unit)


def test_small_amounts_are_ranked_among_huge_ones():
    random, costs, _ = campaign(500)
    costs = costs[:2] * np.where(random.random(500) < 0.7, 1e9, 1e-3)
    slots = np.count_nonzero(costs[1] < 0) - 20
    taken = solved(costs, [at_most(counting([1], 500), slots)]).actions
    assert set(np.flatnonzero(taken)) == set(costs[1].argsort()[:slots])


def test_a_budget_may_be_met_to_the_last_cent():
    costs = np.array([[0.0, 0, 0], [-2, -3, -4]])
    assert solved(costs, [at_most({1: np.array([0.1, 0.2, 0.27])}, 0.3)]).actions.tolist() == [1, 1, 0]


def test_constraints_that_do_not_bind_change_nothing():
    random, costs, fees = campaign(2500)
    budget, loose = at_most(fees, 900), at_most(fees, np.full(3, 1e300), random.integers(0, 3, 2500))
    assert solved(costs, [loose]).actions.tolist() == costs.argmin(axis=0).tolist()
    both = solved(costs, [loose, budget])
    assert both.actions.tolist() == solved(costs, [budget]).actions.tolist()
    assert not both.prices[0].any()


class TestTies:
    @pytest.mark.parametrize("rows", [12, 30_000])
    def test_earlier_rows_get_the_better_actions(self, rows):
        costs = np.repeat([[0.0], [-2], [-5]], rows, axis=1)
        constraints = [at_most(counting([2], rows), rows / 4), at_most(counting([1, 2], rows), rows / 2)]
        assert solved(costs, constraints).actions.tolist() == np.repeat([2, 1, 0, 0], rows // 4).tolist()

    def test_rows_need_be_equal_only_in_the_actions_at_stake(self):
        costs = np.array([np.zeros(8), np.full(8, -2.0), np.arange(8.0, 0, -1)])
        assert solved(costs, [at_most({1: np.full(8, 0.6)}, 1.9)]).actions.tolist() == [1] * 3 + [0] * 5

    def test_earlier_groups_come_first_too(self):
        costs, use = np.repeat([[0.0], [-1]], 4000, axis=1), counting([1], 4000)
        homes = at_most(use, np.ones(2000), (1999 - np.arange(4000) // 2))
        taken = solved(costs, [homes, at_most(use, 700)]).actions
        assert np.flatnonzero(taken).tolist() == list(range(0, 1400, 2))

    def test_indifferent_rows_keep_their_plain_action_while_they_fit(self):
        taken = solved(np.zeros((2, 9)), [at_most(counting([0], 9), 4)]).actions
        assert taken.tolist() == [0] * 4 + [1] * 5


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("groups", [1, 3])
def test_a_price_is_what_one_more_slot_saves(seed, groups):
    random, costs, _ = campaign(40, seed)
    keys = random.integers(0, groups, 40)
    constraints = [
        at_most(counting(actions, 40), np.full(groups, random.integers(low, 12 // groups + 1)), keys)
        for actions, low in (([1], 0), ([1, 2], 2), ([3], 0))
    ]
    solution = solved(costs, constraints)
    for index, each in enumerate(constraints):
        looser = [replace(each, bounds=each.bounds + 1) if other is each else other for other in constraints]
        saving = total(costs, solution.actions) - optimum(costs, looser, whole=False)
        assert solution.prices[index].sum() == pytest.approx(saving, abs=1e-9)


class TestRefusals:
    def test_a_constraint_that_is_impossible_alone(self):
        costs = np.array([[0, 0, 0, 0], [1, 1, 1, np.inf]])
        error = refusal(costs, [at_most(counting([1], 4, -1), [-2, -2], np.array([0, 0, 1, 1]))])
        assert (error.constraint, error.group, error.least) == (0, 1, -1)

    @pytest.mark.parametrize("rows", [60, 9000])
    def test_a_conflict_leaves_out_what_has_no_part_in_it(self, rows):
        _, costs, fees = campaign(rows)
        budget = np.sort(fees[1])[: rows // 6].sum() + 0.01
        bystander = at_most(counting([2], rows), 3)
        error = refusal(
            costs, [bystander, at_most({1: fees[1]}, budget), at_most(counting([1], rows, -1), -rows / 3)]
        )
        assert (error.constraint, list(error.conflict), error.least) == (2, [1, 2], -(rows // 6))

    def test_a_conflict_within_one_group(self):
        keys = np.arange(12) % 3
        most, least = (
            at_most(counting([1], 12), [3, 1, 3], keys),
            at_most(counting([1], 12, -1), [-2] * 3, keys),
        )
        error = refusal(np.zeros((2, 12)), [most, least])
        assert (error.constraint, error.group, error.least) == (1, 1, -1)
        assert {k: groups.tolist() for k, groups in error.conflict.items()} == {0: [1], 1: [1]}

    def test_groups_that_conflict_only_together(self):
        most = at_most(counting([1], 12), [2] * 4, np.arange(12) // 3)
        least = at_most(counting([1], 12, -1), [-3] * 3, np.arange(12) % 3)
        error = refusal(np.zeros((2, 12)), [most, least])
        assert (error.constraint, error.least, len(error.conflict[1])) == (1, -2, 3)

    def test_only_split_rows_fit(self):
        fees = np.array([2.0, 5, 7.5])
        assert is_proved_impossible(np.zeros((2, 3)), [at_most({1: fees}, 4), at_most({1: -fees}, -3)])

    def test_the_nearest_mean(self):
        random = np.random.default_rng(0)
        risks, amounts = random.uniform(0.1, 0.5, 8), random.uniform(1, 9, 8)
        costs = np.array([np.zeros(8), -amounts])
        constraints = [at_most({1: -amounts}, -15), at_most({1: (risks - 0.05) * amounts}, 0)]
        books = [book * amounts for book in np.array(list(product([0, 1], repeat=8))) if book @ amounts >= 15]
        excess = least_ratio(costs, constraints, refusal(costs, constraints), {1: amounts})
        assert 0.05 + excess == pytest.approx(min(book @ risks / book.sum() for book in books))

    def test_too_many_groups(self):
        rows = 2 * MOST_GROUPS + 2
        pairs = at_most(counting([0], rows), np.ones(rows // 2), np.arange(rows) // 2)
        with pytest.raises(TooManyGroupsError):
            solve(np.zeros((2, rows)), np.zeros(rows, int), [pairs, pairs])


def between(use, low, high, groups=None):
    return [at_most(use, high, groups), at_most({a: -each for a, each in use.items()}, -low, groups)]


def planted(seed, rows=60):
    """Two sums in overlapping groups, each within 0.1% of what one hidden assignment makes it."""
    random = np.random.default_rng(seed)
    costs, hidden, constraints = random.lognormal(1, 1, (3, rows)), random.integers(0, 3, rows), []
    for count in (3, 4):
        use = {action: random.lognormal(3, 1, rows).round(2) for action in (1, 2)}
        groups = random.integers(0, count, rows)
        sums = used(at_most(use, np.zeros(count), groups), hidden, 3)
        constraints += between(use, 0.999 * sums, 1.001 * sums, groups)
    return costs, constraints


class TestTightBounds:
    @pytest.mark.parametrize("seed", range(16))
    def test_the_last_resort_agrees_with_trying_every_assignment(self, seed, monkeypatch):
        monkeypatch.setattr("bayescost_cli.optimize.constraints.optimum.search", lambda *arguments: None)
        random, rows = np.random.default_rng(seed), 8
        costs, every = random.lognormal(1, 1, (3, rows)), np.array(list(product(range(3), repeat=rows)))
        constraints, fits = [], np.ones(len(every), bool)
        for _ in range(2):
            cents = np.vstack([np.zeros(rows), random.integers(1, 90, (2, rows))])
            sums = cents[every, np.arange(rows)].sum(axis=1)
            low = random.choice(sums)
            high = low + random.integers(0, 3)
            constraints += between({1: cents[1] / 100, 2: cents[2] / 100}, low / 100, high / 100)
            fits &= (low <= sums) & (sums <= high)
        if fits.any():
            best = costs[every[fits], np.arange(rows)].sum(axis=1).min()
            assert total(costs, solved(costs, constraints).actions) == pytest.approx(best)
        else:
            assert is_proved_impossible(costs, constraints)

    def test_a_way_is_found_that_rounding_and_a_short_search_miss(self):
        costs, constraints = planted(2)
        solution = solved(costs, constraints)
        assert (
            total(costs, solution.actions) - solution.gap >= optimum(costs, constraints, whole=False) - 1e-6
        )

    def test_a_search_that_gives_up_claims_no_proof(self, monkeypatch):
        monkeypatch.setattr(programme, "_MOST_NODES", 1)
        monkeypatch.setattr(programme, "_MOST_WORK", 200)
        assert not is_proved_impossible(*planted(2))


def test_highs_prints_nothing(capfd):
    _, costs, fees = campaign(80)
    solved(costs, [at_most(fees, 30)])
    assert capfd.readouterr() == ("", "")
