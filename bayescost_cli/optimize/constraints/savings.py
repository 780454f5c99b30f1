"""What one more unit of room in a line would save.

That is its price, if only one is best. Where whole rows fill a bound exactly, a range of prices is best, and
more room saves only the lowest: the price once the bound is loosened by a sliver.
"""

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.optimize.constraints.optimum import Optimum
from bayescost_cli.optimize.constraints.points import Doubt, point_at, repriced
from bayescost_cli.optimize.constraints.problem import Problem
from bayescost_cli.optimize.constraints.relaxation import relax

_MOST_GROUPS = 10_000  # past these, the other constraints' prices are taken as they are
_MOVES = 2000


def savings(optimum: Optimum) -> Floats:
    if optimum.is_unique:
        return optimum.prices
    problem = optimum.problem
    tight = [
        index
        for index, each in enumerate(problem.constraints)
        if index in optimum.active or (each.room(optimum.actions) <= 0).any()
    ]
    prices, lines = optimum.prices.copy(), problem.lines_of(tight)
    prices[lines] = _lowest(problem.only(tight), prices[lines])
    return prices


def _lowest(problem: Problem, prices: Floats) -> Floats:
    lowest, doubt = prices.copy(), None
    for index, (each, part) in enumerate(zip(problem.constraints, problem.parts, strict=True)):
        if not prices[part].any():
            continue
        if len(each.bounds) > _MOST_GROUPS or (len(problem.constraints) == 1 and problem.has_groups):
            lowest[part] = repriced(problem, prices, index, height=0)[0][part]
            continue
        sliver = np.zeros(len(prices))
        sliver[part] = problem.typical_uses[index] * min(1e-3, 0.1 / len(each.bounds))
        doubt = doubt or Doubt(problem, point_at(problem, prices), _MOVES)
        found = doubt.nearby_prices(sliver)
        if found is None:
            found = relax(problem.with_bounds(problem.bounds + sliver), prices).point.prices
        lowest[part] = found[part]
    return lowest
