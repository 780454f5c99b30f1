"""What the rule decides as one price rises from 0: each row takes the least of `costs + price × slopes`."""

import math

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.core.frozen import frozen
from bayescost_cli.rule.rule import TIE_TOLERANCE

_CLEARANCE = 100 * TIE_TOLERANCE  # so that no engine's rounding can put a row on the other side
NEAR = 1e-3  # how far above a tie a price may lie, for the sake of fewer digits


@frozen
class Switches:
    """At `prices`, give or take `doubts`, `rows` go from the actions `before` to those `after`."""

    prices: Floats
    doubts: Floats
    rows: Indices
    before: Indices
    after: Indices

    def then(self, later: "Switches") -> "Switches":
        return Switches(*map(np.concatenate, zip(vars(self).values(), vars(later).values(), strict=True)))


def switches(
    costs: Floats, slopes: Floats, actions: Indices, start: float = 0, end: float = np.inf
) -> tuple[Switches, Indices]:
    """Follow the rows from their (action, row) `costs` and `actions` at `start` to their actions at `end`."""
    actions, rows = actions.copy(), np.arange(len(actions))
    found = Switches(np.empty(0), np.empty(0), rows[:0], rows[:0], rows[:0])
    while len(rows):  # each turn lowers a row's slope, so there are fewer turns than actions
        before = actions[rows]
        cost, slope = pick(costs, before), pick(slopes, before)
        relief = slope - slopes
        with np.errstate(all="ignore"):
            crossings = np.where(relief > TIE_TOLERANCE * np.abs(slope), (costs - cost) / relief, np.inf)
            after = crossings.argmin(axis=0)
            rise = pick(crossings, after).clip(0)
            size = np.abs(cost) + np.abs(pick(costs, after))
            size += (start + rise) * (np.abs(slope) + np.abs(pick(slopes, after)))
            doubts = _CLEARANCE * size / pick(relief, after)
        moves = start + rise < end
        rows, costs, slopes = rows[moves], costs[:, moves], slopes[:, moves]
        found = found.then(Switches(start + rise[moves], doubts[moves], rows, before[moves], after[moves]))
        actions[rows] = after[moves]
    return found, actions


class Stretches:
    """The ranges of price over which no decision changes: by group, each from the price 0 upwards."""

    def __init__(self, moves: Switches, actions: Indices, groups: Indices, group_count: int) -> None:
        """`actions` are those at the price 0, which is each group's first stretch."""
        self._moves, self._actions, self._row_groups, self._group_count = moves, actions, groups, group_count
        opening = np.zeros(group_count)
        owners = np.concatenate([np.arange(group_count), groups[moves.rows]])
        prices, doubts = np.concatenate([opening, moves.prices]), np.concatenate([opening, moves.doubts])
        self._order = order = np.lexsort((prices, owners))
        owners, prices, doubts, is_first = owners[order], prices[order], doubts[order], order < group_count
        lows = prices + doubts
        highs = np.where(np.roll(is_first, -1), np.inf, np.roll(prices - doubts, -1))
        self._firsts = np.flatnonzero(is_first)
        self._ends = ends = np.flatnonzero(is_first | (lows < highs))
        self.groups, self.is_free = owners[ends], is_first[ends]
        self.lows, self.highs = lows[ends], highs[ends]
        self._breaks_a_tie = (prices <= doubts)[ends]

    def totals(self, values: Floats) -> Floats:
        """Add up these (action, row) values under the actions taken, for each stretch's group."""
        moves, opening = self._moves, np.zeros(self._group_count, np.longdouble)
        np.add.at(opening, self._row_groups, pick(values, self._actions).astype(np.longdouble))
        steps = values[moves.after, moves.rows].astype(np.longdouble) - values[moves.before, moves.rows]
        running = np.concatenate([[0], np.concatenate([opening, steps])[self._order].cumsum()])
        return np.asarray(running[self._ends + 1] - running[self._firsts][self.groups], np.float64)

    def price(self, stretch: int, reach: float = NEAR) -> float:
        """Give one with few digits, which is at most `reach` of itself above the stretch's low end."""
        if self.is_free[stretch]:
            return 0.0
        low, high = float(self.lows[stretch]), float(self.highs[stretch])
        if self._breaks_a_tie[stretch]:  # any price above 0 would do
            low = max(low, NEAR * min(high, 1) / 2)
            return shortest_between(low, min(high, 2 * low))
        return shortest_between(low, min(high, low * (1 + reach)))


def shortest_between(low: float, high: float) -> float:
    for digits in range(1, 16):
        unit = 10.0 ** (math.floor(math.log10(high)) + 1 - digits)
        if low < (price := rounded((math.floor(low / unit) + 1) * unit, digits)) < high:
            return price
    return (low + high) / 2


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
