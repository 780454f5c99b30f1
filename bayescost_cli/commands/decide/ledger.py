"""Keeping each constraint's sums by its own groups, of which there may be more than a report lists."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from bayescost_cli.core.arrays import Floats, grown
from bayescost_cli.core.digits import figure
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.inputs.cases import Decisions, written
from bayescost_cli.inputs.constraints import ConstraintReader, Groups
from bayescost_cli.optimize.usage import Use
from bayescost_cli.report.adder import Adder
from bayescost_cli.report.tally import MOST_GROUPS, Keyed, Sums, Tally
from bayescost_cli.report.topics.constraints.counting import counted_sums, sums_of
from bayescost_cli.report.topics.constraints.figures import ConstraintFacts, Standing

Entry = tuple[Use, Sums]
"""One block's part of one constraint, with its sums by the block's groups."""


def entries(decisions: Decisions, tally: Tally) -> dict[str, Entry]:
    """`tally` is of the same block. May run in a worker thread."""
    cases, found = written(decisions).cases, {}
    for name, use in cases.uses.items():
        if use.groups:
            adder = Adder(len(cases), cases.weights, use.groups.positions, len(use.bounds))
            found[name] = use, sums_of(name, decisions, adder)
        else:
            found[name] = use, counted_sums(name, tally)
    return found


class Ledger:
    def __init__(self, reader: ConstraintReader) -> None:
        self._constraint = reader.constraint
        self._per = [key.name for key in reader.keys]
        self._groups = Groups(reader.constraint)
        self._sums: Sums = {}
        self._prices: Floats = np.empty(0)

    def add(self, entry: Entry) -> None:
        use, block = entry
        numbers = self._groups.number(use.group_names, use.bounds, use.earlier)
        size = len(self._groups.numbers)
        for key, sums in block.items():
            self._sums[key] = grown(self._sums.get(key, sums[:0]), size)
            self._sums[key][numbers] += sums[: len(numbers)]
        if use.prices is not None:
            self._prices = grown(self._prices, size)
            self._prices[numbers[use.groups.positions] if use.groups else numbers] = use.prices

    def table(self) -> Keyed:
        size = len(self._groups.numbers)
        sums = {key: sums[:size] for key, sums in self._sums.items()}
        return Keyed(self._groups.numbers, sums | {"bound": self._groups.bounds, "runs": np.ones(size)})

    def facts(self, is_kept: bool, solved_prices: Mapping[str, float] | None) -> ConstraintFacts:
        """`is_kept` unless the decisions came from a column. `solved_prices` lists the groups that bind."""
        constraint, names = self._constraint, self._groups.numbers
        prices: Mapping[str, float] | None = solved_prices
        if is_kept and constraint.price is not None:
            prices = dict(zip(names, self._prices.tolist(), strict=False))
        price = constraint.price if is_kept and isinstance(constraint.price, float) else None
        if prices is not None and not constraint.per:
            price = prices.get("", price or 0.0)
        earlier = self._groups.earlier
        facts: ConstraintFacts = {
            "kind": "mean" if constraint.is_mean else "sum",
            "side": "at_most" if constraint.is_at_most else "at_least",
            "is_share": constraint.is_share,
            "per": self._per,
            "kept_by": _kept_by(constraint) if is_kept else "nothing",
            "confidence": constraint.confidence,
            "met": None,
            "price": None if price is None else figure(price),
            "earlier": None if earlier is None else figure(earlier[: len(names)].sum()),
            "group_count": len(names) if constraint.per else None,
            "binding": None,
            "groups": None,
        }
        if prices is not None and constraint.per:
            facts["binding"] = sum(map(bool, prices.values()))
            if len(names) <= MOST_GROUPS:
                facts["groups"] = {
                    name: {
                        "price": figure(prices.get(name, 0.0)),
                        "earlier": None if earlier is None else figure(earlier[number]),
                    }
                    for name, number in names.items()
                }
        standing = Standing(facts, self.table())
        facts["met"] = bool(standing.met.all()) if standing.is_known else None
        return facts


def _kept_by(constraint: Constraint) -> Literal["solving", "hard", "price"]:
    if constraint.price is None:
        return "solving"
    return "hard" if constraint.hard else "price"
