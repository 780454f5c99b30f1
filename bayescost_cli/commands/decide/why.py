"""`--add why`: what kept each row from its cheapest action."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayescost_cli.commands.decide.policies.base import Obstacle, Policy
from bayescost_cli.core.arrays import Indices, Mask, pick
from bayescost_cli.inputs.cases import Decisions, unexplored, written
from bayescost_cli.optimize.usage import Grouping
from bayescost_cli.rule.rule import TIE_TOLERANCE, ExpectedCosts, decide

FALLBACK = "fallback"


def why(decisions: Decisions, policy: Policy, names: Sequence[str], unknown: Mask | None) -> Grouping:
    """Sort a block's rows by their reason. `unknown` marks the barred actions whose cost has no value."""
    cases, actions = written(decisions)
    costs = cases.unbarred if unknown is None else np.where(unknown, np.inf, cases.unbarred)
    scale = cases.expected.scale
    cheapest, best_open = decide(ExpectedCosts(costs, scale)), decide(cases.expected)

    def is_as_cheap(others: Indices) -> Mask:
        rounding = TIE_TOLERANCE * np.maximum(pick(scale, others), pick(scale, cheapest))
        return np.asarray(pick(costs, others) - pick(costs, cheapest) <= rounding)

    def obstacles() -> Iterator[Obstacle]:
        yield "cheapest", is_as_cheap(actions)
        yield "explored", actions != unexplored(decisions).actions
        is_barred = ~is_as_cheap(best_open)
        for action in np.unique(cheapest[is_barred]).tolist():
            yield f"allow: {names[action]}", is_barred & (cheapest == action)
        yield from policy.obstacles(cases, actions, best_open)

    found, reasons = np.full(len(actions), -1), list[str]()
    for reason, rows in obstacles():
        found[rows & (found < 0)] = len(reasons)
        reasons.append(reason)
        if (found >= 0).all():
            break
    return Grouping(np.where(found < 0, len(reasons) - 1, found), reasons)
