"""One whole action for each row, at the least total cost that meets every constraint.

`optimum` takes the two main steps: `relaxation` finds the prices of the linear programme, in which a few rows
are split, and with them a lower bound; `search` makes those rows whole. Then `ties` puts equal rows in order
and `savings` says what more room is worth, or `conflicts` explains a refusal.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.optimize.constraints.conflicts import conflict, only_split, require_each_possible
from bayescost_cli.optimize.constraints.conflicts import least_ratio as least_ratio
from bayescost_cli.optimize.constraints.linear import LinearConstraint
from bayescost_cli.optimize.constraints.optimum import Optimum, optimize
from bayescost_cli.optimize.constraints.relaxation import UnboundedError
from bayescost_cli.optimize.constraints.savings import savings
from bayescost_cli.optimize.constraints.ties import settle_ties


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
    return Solution(actions, optimum.by_constraint(savings(optimum)), optimum.gap)


def dual_prices(costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint]) -> list[Floats]:
    """Prices that, charged together, make the best assignment of split rows the cheapest for each row."""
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
