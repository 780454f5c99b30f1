"""One whole action for each row, at the least total cost that meets every constraint.

`relaxation` finds the prices of the linear programme, in which a few rows are split, and with them a lower
bound. `search` makes those rows whole, `ties` puts equal rows in order, and `conflicts` explains a refusal.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices
from bayescost_cli.decision.constraints.conflicts import conflict, only_split, require_each_possible
from bayescost_cli.decision.constraints.conflicts import least_ratio as least_ratio
from bayescost_cli.decision.constraints.linear import LinearConstraint
from bayescost_cli.decision.constraints.optimum import Optimum, optimize
from bayescost_cli.decision.constraints.relaxation import UnboundedError, relax, repriced
from bayescost_cli.decision.constraints.ties import settle_ties

_MOST_GROUPS_TO_LOOSEN = 10_000


@dataclass(frozen=True)
class Solution:
    actions: Indices
    prices: list[Floats]  # by constraint and group, what one more unit of slack would save
    gap: float  # no assignment that meets the constraints costs less than this one by more


def solve(costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint]) -> Solution:
    """`costs` is (action, row), infinite where barred; `plain` is each row's action without constraints."""
    if all(each.met(plain).all() for each in constraints):
        return Solution(plain, [np.zeros(len(each.bounds)) for each in constraints], 0.0)
    optimum = _optimum(costs, plain, constraints, whole=True)
    if not optimum.is_met:
        raise only_split(optimum)
    actions = settle_ties(optimum.problem, optimum.actions)
    return Solution(actions, optimum.by_constraint(_savings(optimum)), optimum.gap)


def dual_prices(costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint]) -> list[Floats]:
    """Prices that, charged together, make the best assignment of split rows the cheapest for each row."""
    if not constraints:
        return []
    optimum = _optimum(costs, plain, constraints, whole=False)
    return optimum.by_constraint(optimum.prices)


def _optimum(costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint], whole: bool) -> Optimum:
    require_each_possible(costs, constraints)
    try:
        return optimize(costs, plain, constraints, whole)
    except UnboundedError as error:
        raise conflict(costs, constraints, error.prices) from None


def _savings(optimum: Optimum) -> Floats:
    """Where whole rows fill a bound exactly, a range of prices is best, and more room saves the lowest.

    That is the price once the bound is loosened by a sliver.
    """
    if optimum.is_unique:
        return optimum.prices
    is_full = optimum.problem.room(optimum.actions) <= 0
    tight = [k for k, part in enumerate(optimum.problem.parts) if k in optimum.active or is_full[part].any()]
    problem, lines = optimum.problem.only(tight), optimum.problem.lines_of(tight)
    prices, savings = optimum.prices[lines], optimum.prices.copy()
    for index, (each, part) in enumerate(zip(problem.constraints, problem.parts, strict=True)):
        if not prices[part].any():
            continue
        if len(tight) == 1 or len(each.bounds) > _MOST_GROUPS_TO_LOOSEN:
            lowest = repriced(problem, prices, index, height=0)[0]
        else:
            bounds = problem.bounds.copy()
            bounds[part] += problem.typical_uses[index] * min(1e-3, 0.1 / len(each.bounds))
            lowest = relax(problem.with_bounds(bounds), prices).point.prices
        savings[lines[part]] = lowest[part]
    return savings
