"""The rule with a charge for each priced constraint, so that each row is still decided alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayescost_cli.commands.decide.policies.base import Policy
from bayescost_cli.costs.constraints import Constraint
from bayescost_cli.inputs.cases import Cases, Decided
from bayescost_cli.rule.rule import ExpectedCosts, decide


class Priced(Policy):
    def __init__(self, constraints: Mapping[str, Constraint]) -> None:
        self.constraints = constraints

    def choose(self, cases: Cases) -> Decided:
        return Decided(cases, decide(charged(cases, self.constraints)))

    def describe(self) -> dict[str, Any]:
        return {"constraints_cost": {"gap": None}}


def charged(cases: Cases, constraints: Mapping[str, Constraint]) -> ExpectedCosts:
    """`L(a) + Σ_k price_k × use_k(a)`. Under `at_least` the charge is a credit."""
    priced = [(name, use, prices) for name, use in cases.uses.items() if (prices := use.prices) is not None]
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
