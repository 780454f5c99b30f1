"""Deciding rows in order under bounds that must never be passed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.optimize.constraints.linear import ROUNDING
from bayescost_cli.optimize.usage import ByAction, taken
from bayescost_cli.rule.rule import ExpectedCosts, decide


class Ration(NamedTuple):
    use: ByAction  # never negative
    groups: Indices  # (row,)
    bounds: Floats  # (group,)
    used: Floats  # (group,), by the rows before these; `ration` adds to it
    earlier: Floats | None = None  # (group,), by other runs

    @property
    def caps(self) -> Floats:
        """Give each row the most that `used` may reach in its group."""
        # Half of the rounding that the report allows, which adds the same uses up in another order.
        caps = self.bounds[self.groups] * (1 + ROUNDING / 2)
        return caps if self.earlier is None else caps - self.earlier[self.groups]

    def had_no_room(self, wanted: Indices, actions: Indices) -> Mask:
        """After `ration` gave these `actions`, tell which rows' `wanted` ones did not fit in their turn."""
        order = np.argsort(self.groups, kind="stable")
        uses, groups = taken(self.use, actions)[order], self.groups[order]
        running, before = np.cumsum(uses), np.empty(len(uses))
        from_here_on = running[np.searchsorted(groups, groups, "right") - 1] - running + uses
        before[order] = self.used[groups] - from_here_on
        need = taken(self.use, wanted)
        return (need > 0) & (before + need > self.caps)


@dataclass
class NoActionFitsError(Exception):
    row: int
    ration: int


def ration(expected: ExpectedCosts, rations: Sequence[Ration]) -> Indices:
    """Give each row's cheapest action among those that still fit after the rows before it.

    Uses are added one by one in row order, so the result does not depend on how the rows are cut into blocks.
    """
    caps = [each.caps for each in rations]
    values = expected.values.copy()
    for each, cap in zip(rations, caps, strict=True):
        for action, use in each.use.items():
            values[action, (use > 0) & (each.used[each.groups] + use > cap)] = np.inf
    actions = decide(ExpectedCosts(values, expected.scale))
    uses = [taken(each.use, actions) for each in rations]
    before = [each.used[each.groups] for each in rations]
    for each, use in zip(rations, uses, strict=True):
        np.add.at(each.used, each.groups, use)
    is_stuck = np.isinf(pick(values, actions))
    are_over = (each.used[each.groups] > np.maximum(cap, 0) for each, cap in zip(rations, caps, strict=True))
    if is_stuck.any() or any(over.any() for over in are_over):
        for each, used in zip(rations, before, strict=True):
            each.used[each.groups] = used
        # A row whose best action uses nothing keeps it, whatever the others do.
        _one_by_one(expected, rations, actions, np.flatnonzero(is_stuck | (np.sum(uses, axis=0) > 0)))
    return actions


def _one_by_one(expected: ExpectedCosts, rations: Sequence[Ration], actions: Indices, rows: Indices) -> None:
    ranked = _ranked(ExpectedCosts(expected.values[:, rows], expected.scale[:, rows]))
    uses = [{action: use[rows].tolist() for action, use in each.use.items()} for each in rations]
    accounts = [(each.used, each.groups[rows].tolist(), each.caps[rows].tolist()) for each in rations]
    for at, (row, choices) in enumerate(zip(rows.tolist(), ranked, strict=True)):
        full = 0
        for action in choices:
            needs = [(n, use[action][at], *accounts[n]) for n, use in enumerate(uses) if action in use]
            over = [n for n, need, used, groups, caps in needs if need and used[groups[at]] + need > caps[at]]
            if not over:
                break
            full = over[0]
        else:
            raise NoActionFitsError(row, full)
        actions[row] = action
        for _, need, used, groups, _ in needs:
            used[groups[at]] += need


@np.errstate(invalid="ignore")  # a row with barred actions runs out of them early
def _ranked(expected: ExpectedCosts) -> list[list[int]]:
    """Give each row's open actions, in the order in which the rule would take them."""
    values, places = expected.values.copy(), []
    for _ in range(len(values)):
        best = decide(ExpectedCosts(values, expected.scale))
        places.append(np.where(np.isfinite(pick(values, best)), best, -1))
        values[best, np.arange(len(best))] = np.inf
    return [[action for action in row if action >= 0] for row in np.transpose(places).tolist()]
