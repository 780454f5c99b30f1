"""The rule with a charge for each priced constraint, so that each row is still decided alone."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayescost_cli.commands.decide.policies.base import InfeasibleError, Obstacle, Policy
from bayescost_cli.core.arrays import Floats, Indices, grown
from bayescost_cli.core.errors import listed, quoted
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.inputs.cases import Cases, Decided
from bayescost_cli.inputs.constraints import Groups
from bayescost_cli.optimize.rationing import NoActionFitsError, Ration, ration
from bayescost_cli.optimize.usage import taken
from bayescost_cli.rule.rule import ExpectedCosts, decide


class Priced(Policy):
    def __init__(self, constraints: Mapping[str, Constraint]) -> None:
        self.constraints = constraints

    def choose(self, cases: Cases) -> Decided:
        return Decided(cases, decide(charged(cases, self.constraints)))

    def obstacles(self, cases: Cases, actions: Indices, wanted: Indices) -> Iterator[Obstacle]:
        return price_obstacles(cases, self.constraints, wanted)

    def describe(self) -> dict[str, Any]:
        return {"constraints_cost": {"gap": None}}


def charged(cases: Cases, constraints: Mapping[str, Constraint]) -> ExpectedCosts:
    """`L(a) + Σ_k price_k × use_k(a)`. Under `at_least` the charge is a credit."""
    priced = [
        (name, use, use.prices)
        for name, use in cases.uses.items()
        if use.prices is not None and constraints[name].price is not None
    ]
    if not any(prices.any() for _, _, prices in priced):
        return cases.expected
    values, scale = cases.expected.values.copy(), cases.expected.scale.copy()
    for name, use, prices in priced:
        constraint = constraints[name]
        for action, excess in use.beyond(constraint.aim).items():
            charge = prices * excess
            values[action] += charge if constraint.is_at_most else -charge
            scale[action] += np.abs(charge)
    return ExpectedCosts(values, scale)


def price_obstacles(
    cases: Cases, constraints: Mapping[str, Constraint], wanted: Indices
) -> Iterator[Obstacle]:
    """Where the prices alone move a row, name the one that adds most to the action that it wanted."""
    preferred, extras = decide(charged(cases, constraints)), {}
    for name, use in cases.uses.items():
        if use.prices is not None:
            excess, sign = use.beyond(constraints[name].aim), 1 if constraints[name].is_at_most else -1
            extras[name] = sign * use.prices * (taken(excess, wanted) - taken(excess, preferred))
    for name, extra in extras.items():
        yield f"price: {name}", (preferred != wanted) & (extra == np.max(list(extras.values()), axis=0))


class Rationed(Priced):
    """Hard bounds are never passed: an action is closed to a row that no longer fits."""

    goes_in_order = True

    def __init__(self, constraints: Mapping[str, Constraint]) -> None:
        super().__init__(constraints)
        self._groups = {name: Groups(each) for name, each in constraints.items() if each.hard}
        self._used: dict[str, Floats] = {name: np.empty(0) for name in self._groups}
        self._rations: list[Ration] = []  # of the last block

    def choose(self, cases: Cases) -> Decided:
        rations = self._rations = []
        for name, groups in self._groups.items():
            use = cases.uses[name]
            numbers = groups.of_rows(use)
            self._used[name] = grown(self._used[name], len(groups.numbers))
            weighed = {a: v if cases.weights is None else v * cases.weights for a, v in use.value.items()}
            rations.append(Ration(weighed, numbers, groups.bounds, self._used[name], groups.earlier))
        try:
            return Decided(cases, ration(charged(cases, self.constraints), rations))
        except NoActionFitsError as error:
            name = list(self._groups)[error.ration]
            use, constraint = cases.uses[name], self.constraints[name]
            where = f" in {quoted(use.group_names[use.groups.positions[error.row]])}" if use.groups else ""
            problem = f"the hard bound is used up{where}, and a row has no open action that fits"
            hint = f"leave every row an action that uses nothing of {listed(self._groups)}"
            raise InfeasibleError(*constraint.error(problem, hint).args) from None

    def obstacles(self, cases: Cases, actions: Indices, wanted: Indices) -> Iterator[Obstacle]:
        yield from super().obstacles(cases, actions, wanted)
        for name, each in zip(self._groups, self._rations, strict=True):
            yield f"full: {name}", each.had_no_room(wanted, actions)
