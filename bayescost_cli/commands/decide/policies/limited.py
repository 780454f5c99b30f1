"""The cheapest assignment that keeps the limits on the actions' counts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bayescost_cli.commands.decide.policies.base import InfeasibleError, Obstacle, Planned
from bayescost_cli.core.arrays import Floats, Indices, join, pick
from bayescost_cli.core.digits import figure
from bayescost_cli.core.errors import counted, listed
from bayescost_cli.costs.file import CostFile
from bayescost_cli.inputs.cases import Cases
from bayescost_cli.optimize.limits.assignment import InfeasibleLimitsError, assign
from bayescost_cli.report.topics.limits import Limit
from bayescost_cli.rule.rule import decide


class Limited(Planned):
    def __init__(self, costs: CostFile) -> None:
        self._file = costs
        self._costs: list[Floats] = [np.empty((len(costs.actions), 0))]
        self._scales: list[Floats] = [np.empty(0)]
        self._plain: list[Indices] = [np.empty(0, np.intp)]

    def gather(self, cases: Cases) -> None:
        self._costs.append(cases.expected.values)
        self._plain.append(decide(cases.expected))
        self._scales.append(pick(cases.expected.scale, self._plain[-1]))

    def settle(self) -> None:
        rows = sum(map(len, self._plain))
        self._slots = {action: limit.slots(rows) for action, limit in self._file.limits.items()}
        try:
            best = assign(join(self._costs), join(self._scales), join(self._plain), self._slots)
        except InfeasibleLimitsError as error:
            raise self._infeasible(error) from None
        self.actions, self._prices = best.actions, best.prices

    def obstacles(self, cases: Cases, actions: Indices, wanted: Indices) -> Iterator[Obstacle]:
        for action in self._slots:
            yield f"limit: {self._file.actions[action]}", wanted == action

    def describe(self) -> dict[str, Any]:
        return {"limits": describe_limits(self._file.actions, self.actions, self._slots, self._prices)}

    def _infeasible(self, error: InfeasibleLimitsError) -> InfeasibleError:
        names = self._file.actions
        limits = ", ".join(f"{names[action]} {self._slots[action]:,}" for action in error.actions)
        message = (
            f"the limits cannot be met: {counted(error.rows, 'row')} can take only "
            f"{listed(names[action] for action in error.actions)}, "
            f"and the limits leave room for {error.slots:,} ({limits})"
        )
        hint = f"raise them by {error.rows - error.slots:,} in all, or leave one action without a limit"
        return InfeasibleError(message, hint=hint)


def describe_limits(
    names: Sequence[str], actions: Indices, slots: Mapping[int, int], prices: Mapping[int, float]
) -> dict[str, Limit]:
    used = np.bincount(actions, minlength=len(names))
    return {
        names[action]: {"limit": limit, "used": int(used[action]), "price": figure(prices[action])}
        for action, limit in slots.items()
    }
