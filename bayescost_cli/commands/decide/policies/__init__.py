"""The ways of giving each row an action, and which of them a cost file calls for."""

from bayescost_cli.commands.decide.policies.base import BayesRule, Policy
from bayescost_cli.commands.decide.policies.priced import Priced, Rationed
from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.costs.file import CostFile


def policy_of(costs: CostFile) -> Policy:
    """The solvers are imported on use, as start-up time counts in a pipe."""
    constraints = costs.constraints.values()
    for constraint in constraints:
        if constraint.confidence is not None and constraint.price is None:
            problem = "confidence needs a price, which only labelled rows can give"
            raise constraint.error(problem, "write a priced cost file with bayescost price --label COLUMN")
    if any(each.price is None for each in constraints) or (constraints and costs.limits):
        from bayescost_cli.commands.decide.policies.solved import Solved

        return Solved(costs)
    if any(each.hard for each in constraints):
        return Rationed(costs.constraints)
    if constraints:
        return Priced(costs.constraints)
    if costs.limits:
        from bayescost_cli.commands.decide.policies.limited import Limited

        return Limited(costs)
    return BayesRule()


def exploring_policy_of(costs: CostFile, share: float, seed: int | None) -> Policy:
    from bayescost_cli.commands.decide.policies.exploring import Exploring

    for constraint in costs.constraints.values():
        if constraint.hard or constraint.confidence is not None:
            promise = "hard" if constraint.hard else "confidence"
            raise constraint.error(f"--explore would break the promise of {promise}", "drop one of the two")
    rule = policy_of(costs)
    if rule.needs_all_rows:
        message = "--explore would break the limits and constraints that are solved over the whole input"
        raise BayescostError(message, Place(costs.source), "give them prices first, with bayescost price")
    return Exploring(rule, share, seed)
