"""The best assignment that can be found, bringing in each constraint only once it is broken."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.core.frozen import frozen
from bayescost_cli.optimize.constraints.linear import LinearConstraint, as_count
from bayescost_cli.optimize.constraints.problem import Problem, sample
from bayescost_cli.optimize.constraints.relaxation import UnboundedError, relax
from bayescost_cli.optimize.constraints.search import search, search_whole

MOST_GROUPS = 50_000  # that the plain actions overrun, over all constraints but the one with the most groups
_ROWS_TO_FORESEE = 30_000


@dataclass
class TooManyGroupsError(Exception):
    """Besides those of the constraint with the most groups, `groups` are overrun: over `MOST_GROUPS`."""

    constraints: list[int]
    groups: int


@dataclass
class UnsolvedError(Exception):
    """No whole rows were found that meet these constraints, though none of them is plainly out of reach."""

    constraints: list[int]
    is_impossible: bool  # it is proved that there are none; otherwise the search gave up


@frozen
class Optimum:
    problem: Problem
    units: Floats  # how much of each line as it was given makes a unit of the problem's
    active: list[int]  # the constraints that had to be brought in
    prices: Floats  # of the problem's relaxation
    is_unique: bool  # no other prices are as good
    actions: Indices
    is_met: bool  # otherwise only split rows were found, and the actions are those rounded
    gap: float

    def by_constraint(self, prices: Floats) -> list[Floats]:
        return [prices[part] / self.units[part] for part in self.problem.parts]


def optimize(
    costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint], whole: bool, proves: bool = True
) -> Optimum:
    """Without `whole`, it stops at the relaxation. Each constraint must be possible on its own.

    One that `proves` ends with whole rows or an error. Any other makes less effort, and may not be met.
    """
    plain_costs = pick(costs, plain)
    problem, units = _restated(costs - plain_costs, plain, constraints)
    optimum = Optimum(problem, units, [], np.zeros(len(units)), True, plain, True, 0.0)
    active: list[int] = []
    while broken := _broken(problem, optimum.actions, active):
        active = sorted(active + broken) if active else _foreseen(problem, broken)
        part, lines = problem.only(active), problem.lines_of(active)
        _require_few_groups(part, active)
        prices = np.zeros(len(units))
        is_mostly_known = len(broken) < len(optimum.active) and not part.has_groups
        try:
            relaxed = relax(part, optimum.prices[lines] if is_mostly_known else None)
        except UnboundedError as error:
            prices[lines] = error.prices
            raise UnboundedError(prices) from None
        prices[lines] = relaxed.point.prices
        optimum = Optimum(problem, units, active, prices, relaxed.is_unique, relaxed.actions, False, 0.0)
        if whole and not _broken(problem, relaxed.actions, active):
            found = search(part, relaxed, float(plain_costs.sum()), proves)
            if proves and not found:
                found, is_impossible = search_whole(part, relaxed.point)
                if not found:
                    raise UnsolvedError(active, is_impossible)
            if found:
                optimum = replace(optimum, actions=found.actions, is_met=True, gap=found.gap)
    return optimum


def _restated(
    extra: Floats, plain: Indices, constraints: Sequence[LinearConstraint]
) -> tuple[Problem, Floats]:
    # What the rule took for a tie stays one, though rounding made the plain action a little dearer.
    np.maximum(extra, 0, out=extra)
    restated, units = [], []
    for each in constraints:
        out_of_reach = 2 * sum(float(np.abs(use).sum()) for use in each.use.values())
        counted, unit = as_count(replace(each, bounds=np.minimum(each.bounds, out_of_reach)), *extra.shape)
        restated.append(counted)
        units.append(np.full(len(each.bounds), unit))
    return Problem(extra, plain, restated), np.concatenate(units)


def _broken(problem: Problem, actions: Indices, active: list[int]) -> list[int]:
    return [k for k, c in enumerate(problem.constraints) if k not in active and not c.met(actions).all()]


def _foreseen(problem: Problem, broken: list[int]) -> list[int]:
    """Add the constraints without groups that meeting the broken ones will break, going by a sample."""
    candidates = [k for k, each in enumerate(problem.constraints) if k in broken or len(each.bounds) == 1]
    small = problem.only(candidates)
    while len(candidates) > len(broken) and len(small.plain) > _ROWS_TO_FORESEE and (drawn := sample(small)):
        small = drawn[0]
    if len(small.plain) < len(problem.plain):
        with suppress(UnboundedError, TooManyGroupsError):
            foreseen = optimize(small.costs, small.plain, small.constraints, whole=False).active
            return sorted({*broken, *(candidates[k] for k in foreseen)})
    return broken


def _require_few_groups(problem: Problem, names: list[int]) -> None:
    """Those of every constraint but the finest are lines of each linear programme."""
    if len(problem.bounds) - len(problem.constraints[problem.finest].bounds) > MOST_GROUPS:
        overrun = [int((~each.met(problem.plain)).sum()) for each in problem.constraints]
        if (groups := sum(overrun) - overrun[problem.finest]) > MOST_GROUPS:
            grouped = [name for name, count in zip(names, overrun, strict=True) if count > 1]
            raise TooManyGroupsError(grouped, groups)
