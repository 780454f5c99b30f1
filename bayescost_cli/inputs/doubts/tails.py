"""Decisions that turn on what a forecast of quantiles leaves unsaid."""

from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats, pick
from bayescost_cli.core.errors import quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.costs.amounts import AmountCosts
from bayescost_cli.inputs.cases import Cases, Decided
from bayescost_cli.inputs.doubts.doubt import Check, Doubt, Evidence
from bayescost_cli.inputs.rows import Rows

DOUBT = Doubt("tails", "The decisions, or a constraint, turn on what lies beyond the outermost quantiles")

_MOST_REGRET = 0.02  # of the cost of mistakes
_MOST_SWING = 0.5  # of a constraint's use
_EARLY = 10  # times as much, for the first rows of a table that may be sorted


@frozen
class Tails(Check):
    """Sets the shortest tails that the quantiles leave likely against the longest."""

    doubt = DOUBT
    lowest: str
    highest: str
    constraint: str | None = None

    def show_costs(self, rows: Rows, cases: Cases) -> None:
        if isinstance(costs := cases.costs, AmountCosts):
            short, long = cases.expected.values + costs.shifts
            perfect = np.einsum("kr,kr->r", costs.lowest, costs.forecast.chances)
            regret = pick(long, short.argmin(axis=0)) - long.min(axis=0)
            _show(self, rows, regret, _MOST_REGRET * np.abs(long.min(axis=0) - perfect), cases.weights)

    def show_uses(self, rows: Rows, decided: Decided) -> None:
        cases, actions = decided
        for name, use in cases.uses.items():
            if isinstance(terms := use.terms.value, AmountCosts):
                swing = np.abs(pick(terms.shifts[1] - terms.shifts[0], actions))
                allowed = _MOST_SWING * np.abs(pick(terms.averages, actions))
                _show(Tails(self.lowest, self.highest, name), rows, swing, allowed, cases.weights)

    def add(self, seen: Any, stakes: Floats) -> Any:
        return seen + stakes.sum(axis=1)

    def weigh(self, seen: Any, rows: int, is_whole: bool) -> Evidence | None:
        at_stake, allowed = seen
        if at_stake <= allowed * (1 if is_whole else _EARLY):
            return None
        subject = "the decisions turn" if self.constraint is None else f"{quoted(self.constraint)} turns"
        return Evidence(
            f"{subject} on outcomes below {quoted(self.lowest)} or above {quoted(self.highest)}, "
            "and the forecast does not say how far those reach",
            "forecast quantiles further out, or give samples",
        )


def _show(check: Tails, rows: Rows, at_stake: Floats, allowed: Floats, weights: Floats | None) -> None:
    marks, good = np.zeros((2, rows.size)), rows.good
    weighted = np.stack([at_stake, allowed]) * (1 if weights is None else weights)
    marks[:, slice(None) if good is None else good] = weighted
    rows.show(check, marks)
