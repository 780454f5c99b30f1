"""Which constraints cannot be met together, and how near one of them can come.

Constraints are named by their positions in the list that was given.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, first_true
from bayescost_cli.optimize.constraints.linear import LinearConstraint, holds
from bayescost_cli.optimize.constraints.optimum import Optimum, optimize
from bayescost_cli.optimize.constraints.relaxation import UnboundedError

Constraints = Sequence[LinearConstraint]

_MOST_ROUNDS = 10


@dataclass
class InfeasibleError(Exception):
    """`group` of `constraint` cannot be met together with the rest of the `conflict`."""

    constraint: int
    group: int
    conflict: Mapping[int, Indices]  # the groups involved, by constraint; it includes the one above
    least: float  # the lowest sum of the group that was found; infinite if none was
    given: list[Floats] = field(default_factory=list, repr=False)  # the bounds that `least` keeps


def require_each_possible(costs: Floats, plain: Indices, constraints: Constraints) -> None:
    for index, each in enumerate(constraints):
        if each.met(plain).all():
            continue
        terms = each.least_terms(costs)
        least = each.sums(terms)
        is_possible = holds(least, each.bounds, each.sums(np.abs(terms)))
        if not is_possible.all():
            group = int(is_possible.argmin())
            nothing = [_lifted(other) for other in constraints]
            raise InfeasibleError(index, group, {index: np.array([group])}, float(least[group]), nothing)


def conflict(costs: Floats, constraints: Constraints, proof: Floats) -> InfeasibleError:
    """`proof` has the prices at which the relaxation is unbounded, line by line."""
    given = [each.bounds for each in constraints]
    while True:
        prices = np.split(proof, np.cumsum([len(bounds) for bounds in given]))[:-1]
        # One number is the easiest to change, and a later constraint the likelier to be new.
        index = min((k for k, each in enumerate(prices) if each.any()), key=lambda k: (len(given[k]), -k))
        given[index] = _lifted(constraints[index])
        try:
            optimize(costs, costs.argmin(axis=0), _with_bounds(constraints, given), whole=False)
            break
        except UnboundedError as error:  # the rest has a conflict of its own
            proof = error.prices

    target = constraints[index]
    suspects = np.argsort(-prices[index], kind="stable")[: np.count_nonzero(prices[index])]
    innocent = _most_that_fit(costs, _with_bounds(constraints, given), index, target.bounds, suspects)
    given[index][suspects[:innocent]] = target.bounds[suspects[:innocent]]
    refusal = InfeasibleError(index, int(suspects[innocent]), {}, np.inf, given)
    nearest = _nearest(costs, constraints, refusal, target.use)
    refusal.least = _sum(target, nearest.actions, refusal.group) if nearest.is_met else np.inf
    involved = nearest.by_constraint(nearest.prices)
    involved[index][refusal.group] = 1
    refusal.conflict = {k: np.flatnonzero(each) for k, each in enumerate(involved) if each.any()}
    return refusal


def least_ratio(
    costs: Floats, constraints: Constraints, error: InfeasibleError, among: Mapping[int, Floats]
) -> float:
    """Give the least `Σ use / Σ among` in the error's group: how far the nearest mean is past its bound.

    By Dinkelbach's method. The weights add up to more than 0, or the constraint could have been met.
    """
    target = constraints[error.constraint]
    rows = np.count_nonzero(target.groups_of(np.arange(costs.shape[1])) == error.group)
    best, weight = np.inf, 0.0
    for _ in range(_MOST_ROUNDS):
        guess = best if best < np.inf else 0.0
        # Closeness is judged against the total, which would be about 0 without this constant.
        constant = np.full(costs.shape[1], guess * weight / rows)
        use = {a: constant + target.use.get(a, 0) - guess * among.get(a, 0) for a in range(len(costs))}
        nearest = _nearest(costs, constraints, error, use)
        weight = _sum(replace(target, use=among), nearest.actions, error.group)
        ratio = _sum(target, nearest.actions, error.group) / weight if weight and nearest.is_met else np.inf
        if ratio >= best * (1 - 1e-5):
            return min(ratio, best)
        best = ratio
    return best


def _most_that_fit(costs: Floats, others: Constraints, index: int, bounds: Floats, groups: Indices) -> int:
    """Tell how many of these groups of a constraint can be met with the others. Not all can."""

    def is_too_many(count: int) -> bool:
        given = [each.bounds.copy() for each in others]
        given[index][groups[:count]] = bounds[groups[:count]]
        try:
            optimize(costs, costs.argmin(axis=0), _with_bounds(others, given), whole=False)
        except UnboundedError:
            return True
        return False

    if len(groups) == 1 or is_too_many(1):
        return 0
    return bisect_left(range(len(groups)), True, lo=2, key=is_too_many) - 1


def _nearest(
    costs: Floats, constraints: Constraints, error: InfeasibleError, use: Mapping[int, Floats]
) -> Optimum:
    """Give the least sum of `use` in the error's group, within the bounds that the error takes as given."""
    target = replace(constraints[error.constraint], use=use)
    aim = np.where(costs < np.inf, 0, np.inf)
    target.charge(aim, 1.0 * (np.arange(len(target.bounds)) == error.group))
    plain = first_true(aim == aim.min(axis=0))
    return optimize(aim, plain, _with_bounds(constraints, error.given), whole=True, proves=False)


def _sum(constraint: LinearConstraint, actions: Indices, group: int) -> float:
    return float(constraint.sums(constraint.terms(actions))[group])


def _lifted(constraint: LinearConstraint) -> Floats:
    return np.full(len(constraint.bounds), np.inf)


def _with_bounds(constraints: Constraints, bounds: list[Floats]) -> Constraints:
    return [replace(each, bounds=most) for each, most in zip(constraints, bounds, strict=True)]
