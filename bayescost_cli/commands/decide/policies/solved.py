"""The cheapest assignment that keeps the constraints and the limits, solved over the whole input."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayescost_cli.commands.decide.policies.base import Planned
from bayescost_cli.commands.decide.policies.limited import describe_limits
from bayescost_cli.commands.decide.policies.programme import Programme
from bayescost_cli.core.digits import figure
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.cases import Cases
from bayescost_cli.optimize.constraints.solving import solve


class Solved(Planned):
    def __init__(self, costs: CostFile) -> None:
        self._file = costs
        self._programme = Programme(costs)

    def gather(self, cases: Cases) -> None:
        self._programme.gather(cases)

    def settle(self) -> None:
        self._solution = self._programme.run(solve)
        self.actions = self._solution.actions

    def prices(self, constraint: str) -> Mapping[str, float] | None:
        for gathered, prices in zip(self._programme.gathered, self._solution.prices, strict=False):
            if gathered.constraint.name == constraint:
                names = list(gathered.groups.numbers)
                return {names[group]: float(prices[group]) for group in np.flatnonzero(prices).tolist()}
        return None

    def describe(self) -> dict[str, Any]:
        slots = self._programme.slots
        of_limits = self._solution.prices[len(self._programme.gathered) :]
        prices = {action: float(price[0]) for action, price in zip(slots, of_limits, strict=True)}
        # With charges in the costs, the solver's proof is not about money.
        is_charged = any(each.price is not None for each in self._file.constraints.values())
        return {
            "limits": describe_limits(self._file.actions, self.actions, slots, prices) or None,
            "constraints_cost": {"gap": None if is_charged else figure(self._solution.gap)},
        }
