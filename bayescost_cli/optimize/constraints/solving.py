"""One whole action for each row, at the least total cost that meets every constraint.

`optimum` takes the two main steps: `relaxation` finds the prices of the linear programme, in which a few rows
are split, and with them a lower bound; `search` makes those rows whole. Then `ties` puts equal rows in order
and `_savings` says what more room is worth, or `refusals` explains a refusal.
"""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.frozen import frozen
from bayescost_cli.optimize.constraints.linear import LinearConstraint, all_met
from bayescost_cli.optimize.constraints.optimum import Optimum, optimize
from bayescost_cli.optimize.constraints.points import CloseCalls, point_at, repriced
from bayescost_cli.optimize.constraints.problem import Problem
from bayescost_cli.optimize.constraints.refusals import conflict, require_each_possible
from bayescost_cli.optimize.constraints.relaxation import UnboundedError, relax
from bayescost_cli.optimize.constraints.ties import settle_ties

_MOST_GROUPS = 10_000  # past these, the other constraints' prices are taken as they are
_MOVES = 2000


@frozen
class Solution:
    actions: Indices
    prices: list[Floats]  # by constraint and group, what one more unit of slack would save
    gap: float  # no assignment that meets the constraints costs less than this one by more


def solve(costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint]) -> Solution:
    """`costs` is (action, row), infinite where barred; `plain` is each row's action without constraints."""
    if all_met(constraints, plain):
        return Solution(plain, [np.zeros(len(each.bounds)) for each in constraints], 0.0)
    optimum = _optimum(costs, plain, constraints, whole=True)
    actions = settle_ties(optimum.problem, optimum.actions)
    return Solution(actions, optimum.by_constraint(_savings(optimum)), optimum.gap)


def dual_prices(costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint]) -> list[Floats]:
    """Find prices that together make the best assignment of split rows the cheapest for each row."""
    if not constraints:
        return []
    optimum = _optimum(costs, plain, constraints, whole=False)
    return optimum.by_constraint(optimum.prices)


def _optimum(costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint], whole: bool) -> Optimum:
    require_each_possible(costs, plain, constraints)
    try:
        return optimize(costs, plain, constraints, whole)
    except UnboundedError as error:
        raise conflict(costs, constraints, error.prices) from None


def _savings(optimum: Optimum) -> Floats:
    """Give what one more unit of room in each line would save.

    That is its price, if only one is best. Where whole rows fill a bound exactly, a range of prices is best,
    and more room saves only the lowest: the price once the bound is loosened by a sliver.
    """
    if optimum.is_unique:
        return optimum.prices
    problem = optimum.problem
    is_full = ((each.room(optimum.actions) <= 0).any() for each in problem.constraints)
    tight = [index for index, full in enumerate(is_full) if full or index in optimum.active]
    prices, lines = optimum.prices.copy(), problem.lines_of(tight)
    prices[lines] = _lowest(problem.only(tight), prices[lines])
    return prices


def _lowest(problem: Problem, prices: Floats) -> Floats:
    lowest, close = prices.copy(), None
    for index, (each, part) in enumerate(zip(problem.constraints, problem.parts, strict=True)):
        if not prices[part].any():
            continue
        if len(each.bounds) > _MOST_GROUPS or (len(problem.constraints) == 1 and problem.has_groups):
            lowest[part] = repriced(problem, prices, index, height=0)[0][part]
            continue
        sliver = np.zeros(len(prices))
        sliver[part] = problem.typical_uses[index] * min(1e-3, 0.1 / len(each.bounds))
        close = close or CloseCalls(problem, point_at(problem, prices), _MOVES)
        found = close.nearby_prices(sliver)
        if found is None:
            found = relax(problem.with_bounds(problem.bounds + sliver), prices).point.prices
        lowest[part] = found[part]
    return lowest
