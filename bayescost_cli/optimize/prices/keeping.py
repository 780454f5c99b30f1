"""Prices that keep every constraint although tied rows all go the same way.

The linear programme's prices leave a few rows tied, and keep the bounds only by splitting them. So a price
whose bound is passed is raised to the far side of its ties, in turns until all bounds hold.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.optimize.constraints.linear import LinearConstraint, all_met, holds
from bayescost_cli.optimize.constraints.refusals import InfeasibleError
from bayescost_cli.optimize.constraints.solving import dual_prices
from bayescost_cli.optimize.prices.path import NEAR, Stretches, rounded, switches
from bayescost_cli.rule.rule import TIE_TOLERANCE, ExpectedCosts, decide

_MOST_IDLE_TURNS = 12
_PROGRESS = 0.95  # an overrun must shrink to this share of itself
_MOST_TIGHTENINGS = 6


@dataclass
class NoPricesError(Exception):
    """Raising the price of one of these constraints kept breaking another."""

    constraints: list[int]


def keeping_prices(
    costs: Floats, plain: Indices, constraints: Sequence[LinearConstraint], duals: Sequence[Floats]
) -> list[Floats]:
    """Give them by constraint and group. `duals` is what `dual_prices` gives for the other arguments."""
    margins = [np.zeros(len(each.bounds)) for each in constraints]
    if all_met(constraints, plain):
        return margins
    search = _Search(costs, constraints, duals, digits=4)
    with suppress(InfeasibleError):
        # Constraints that pull against each other undo each other's raises, unless they start with room.
        for attempt in range(_MOST_TIGHTENINGS):
            if search.raise_until_kept():
                return search.lowered()
            margins = [2 * margin + overrun for margin, overrun in zip(margins, search.overruns, strict=True)]
            tight = [_tightened(costs, each, by) for each, by in zip(constraints, margins, strict=True)]
            search = _Search(costs, constraints, dual_prices(costs, plain, tight), digits=6 + attempt)
    raise NoPricesError([index for index, margin in enumerate(margins) if margin.any()])


def _tightened(costs: Floats, constraint: LinearConstraint, margins: Floats) -> LinearConstraint:
    """Lower the bounds by the margins, but no further than each group could go."""
    least = constraint.sums(constraint.least_terms(costs))
    return replace(constraint, bounds=np.maximum(constraint.bounds - margins, least))


def least_prices(
    costs: Floats, actions: Indices, constraint: LinearConstraint, wanted: Mask, reach: float = NEAR
) -> Floats:
    """Give each `wanted` group the least price that keeps its bound, if any does, and the others NaN.

    The (action, row) `costs` and the `actions` are those at the price 0.
    """
    groups = constraint.groups_of(np.arange(len(actions)))
    matters = constraint.terms(actions) != 0  # a row that uses nothing stays, unless it can use less
    for use in constraint.use.values():
        matters |= use < 0
    rows = np.flatnonzero(wanted[groups] & matters)
    values, slopes, actions = costs.take(rows, axis=1), np.zeros((len(costs), len(rows))), actions[rows]
    for action, use in constraint.use.items():
        slopes[action] = use[rows]
    path = Stretches(switches(values, slopes, actions)[0], actions, groups[rows], len(wanted))
    is_kept = holds(path.totals(slopes), constraint.bounds[path.groups], path.totals(np.abs(slopes)) / 2)
    kept = np.flatnonzero(is_kept & wanted[path.groups])
    found, firsts = np.unique(path.groups[kept], return_index=True)
    prices = np.full(len(wanted), np.nan)
    prices[found] = [path.price(stretch, reach) for stretch in kept[firsts].tolist()]
    return prices


class _Search:
    """Some prices and the decisions at them, which change one constraint at a time."""

    def __init__(
        self, costs: Floats, constraints: Sequence[LinearConstraint], start: Sequence[Floats], digits: int
    ) -> None:
        self._costs, self._constraints = costs, constraints
        self._prices = [np.array([rounded(price, digits) for price in each.tolist()]) for each in start]
        self._values, self._scale = np.empty(costs.shape), np.empty(costs.shape)
        for action in range(len(costs)):
            self._charge(action)
        self._actions = decide(ExpectedCosts(self._values, self._scale))
        self.overruns = [np.zeros(len(each.bounds)) for each in constraints]  # the first that each group had

    def raise_until_kept(self) -> bool:
        """Give up once the overruns have stopped shrinking."""
        least, reach, idle_turns = np.full(len(self._constraints), np.inf), NEAR, 0
        while not all_met(self._constraints, self._actions):
            if (idle_turns := idle_turns + 1) > _MOST_IDLE_TURNS:
                return False
            for index, each in enumerate(self._constraints):
                if (is_over := ~each.met(self._actions)).any():
                    overruns = np.where(is_over, each.sums(each.terms(self._actions)) - each.bounds, 0)
                    self.overruns[index] = np.where(self.overruns[index], self.overruns[index], overruns)
                    if overruns.sum() < _PROGRESS * least[index]:
                        least[index], idle_turns = overruns.sum(), 0
                    self._reprice(index, is_over, reach)
            reach = min(4 * reach, 1)  # or two prices could outbid each other for the same rows for ever
        return True

    def lowered(self) -> list[Floats]:
        """Each price in turn comes down as far as its own bound allows, unless that does harm."""
        for index, before in enumerate(self._prices):
            if before.any():
                spent = pick(self._costs, self._actions)
                self._reprice(index, before > 0, NEAR)
                extra, size = (pick(self._costs, self._actions) - spent).sum(), np.abs(spent).max()
                if extra > TIE_TOLERANCE * size or not all_met(self._constraints, self._actions):
                    self._set(index, before)
        return self._prices

    def _reprice(self, index: int, groups: Mask, reach: float) -> None:
        """Give these groups of a constraint the least prices that keep their bounds."""
        before = self._prices[index]
        self._set(index, np.zeros(len(before)))
        least = least_prices(self._values, self._actions, self._constraints[index], groups, reach)
        self._set(index, np.where(np.isnan(least), before, least))

    def _set(self, index: int, prices: Floats) -> None:
        """Only the rows in which a charged action is a contender, before or after, are decided again."""
        self._prices[index] = prices
        least, size = pick(self._values, self._actions), pick(self._scale, self._actions)
        is_open = np.zeros(len(least), np.bool_)

        def contends(action: int) -> Mask:
            return np.asarray(self._values[action] - least <= NEAR * (size + self._scale[action]))

        for action in self._constraints[index].use:
            is_open |= contends(action)
            self._charge(action)
            is_open |= contends(action)
        rows = np.flatnonzero(is_open)
        values, scale = self._values.take(rows, axis=1), self._scale.take(rows, axis=1)
        self._actions[rows] = decide(ExpectedCosts(values, scale))

    def _charge(self, action: int) -> None:
        """Add up an action's charges afresh, in the order in which a run will."""
        costs = self._values[action] = self._costs[action]
        self._scale[action] = np.abs(np.where(np.isinf(costs), 0, costs))
        for each, prices in zip(self._constraints, self._prices, strict=True):
            if action in each.use and prices.any():
                charge = each.spread(prices) * each.use[action]
                self._values[action] += charge
                self._scale[action] += np.abs(charge)
