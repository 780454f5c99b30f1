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
    """By constraint and group. `duals` is what `dual_prices` gives for the other arguments."""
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
    costs: ExpectedCosts, constraint: LinearConstraint, wanted: Mask, reach: float = NEAR
) -> Floats:
    """For each of the `wanted` groups, the least that keeps its bound. NaN for the rest, and if none does."""
    groups = constraint.groups_of(np.arange(costs.values.shape[1]))
    rows = np.flatnonzero(wanted[groups])
    values, slopes = costs.values.take(rows, axis=1), np.zeros((len(costs.values), len(rows)))
    for action, use in constraint.use.items():
        slopes[action] = use[rows]
    actions = decide(ExpectedCosts(values, costs.scale.take(rows, axis=1)))
    path = Stretches(switches(values, slopes, actions)[0], actions, groups[rows], len(wanted))
    is_kept = holds(path.totals(slopes), constraint.bounds[path.groups], path.totals(np.abs(slopes)) / 2)
    kept = np.flatnonzero(is_kept & wanted[path.groups])
    found, firsts = np.unique(path.groups[kept], return_index=True)
    prices = np.full(len(wanted), np.nan)
    prices[found] = [path.price(stretch, reach) for stretch in kept[firsts].tolist()]
    return prices


class _Search:
    def __init__(
        self, costs: Floats, constraints: Sequence[LinearConstraint], start: Sequence[Floats], digits: int
    ) -> None:
        self._costs, self._constraints = costs, constraints
        self._prices = [np.array([rounded(price, digits) for price in each.tolist()]) for each in start]
        self.overruns = [np.zeros(len(each.bounds)) for each in constraints]  # the first that each group had

    def raise_until_kept(self) -> bool:
        """Gives up once the overruns have stopped shrinking."""
        actions, least = decide(self._charged(self._prices)), np.full(len(self._constraints), np.inf)
        reach, idle_turns = NEAR, 0
        while not all_met(self._constraints, actions):
            if (idle_turns := idle_turns + 1) > _MOST_IDLE_TURNS:
                return False
            for index, each in enumerate(self._constraints):
                if (is_over := ~each.met(actions)).any():
                    overruns = np.where(is_over, each.sums(each.terms(actions)) - each.bounds, 0)
                    self.overruns[index] = np.where(self.overruns[index], self.overruns[index], overruns)
                    if overruns.sum() < _PROGRESS * least[index]:
                        least[index], idle_turns = overruns.sum(), 0
                    self._prices = self._repriced(index, is_over, reach)
                    actions = decide(self._charged(self._prices))
            reach = min(4 * reach, 1)  # or two prices could outbid each other for the same rows for ever
        return True

    def lowered(self) -> list[Floats]:
        """Each price in turn comes down as far as its own bound allows, unless that does harm."""
        spent = pick(self._costs, decide(self._charged(self._prices)))
        for index in range(len(self._constraints)):
            if self._prices[index].any():
                prices = self._repriced(index, self._prices[index] > 0, NEAR)
                actions = decide(self._charged(prices))
                costs = pick(self._costs, actions)
                if (
                    all_met(self._constraints, actions)
                    and (costs - spent).sum() <= TIE_TOLERANCE * np.abs(spent).max()
                ):
                    self._prices, spent = prices, costs
        return self._prices

    def _repriced(self, index: int, groups: Mask, reach: float) -> list[Floats]:
        prices, own = list(self._prices), self._prices[index]
        prices[index] = np.zeros(len(own))
        least = least_prices(self._charged(prices), self._constraints[index], groups, reach)
        prices[index] = np.where(np.isnan(least), own, least)
        return prices

    def _charged(self, prices: Sequence[Floats]) -> ExpectedCosts:
        values, scale = self._costs.copy(), np.abs(np.where(np.isinf(self._costs), 0, self._costs))
        for each, price in zip(self._constraints, prices, strict=True):
            if not price.any():
                continue
            row_prices = each.spread(price)
            for action, use in each.use.items():
                charge = row_prices * use
                values[action] += charge
                scale[action] += np.abs(charge)
        return ExpectedCosts(values, scale)
