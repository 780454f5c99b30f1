"""Which policy a cost file calls for."""

from bayescost_cli.costs.file import CostFile
from bayescost_cli.deciding.policies.base import BayesRule, Policy


def policy_of(costs: CostFile) -> Policy:
    """Each is imported on use, as start-up time counts in a pipe."""
    if costs.limits:
        from bayescost_cli.deciding.policies.limited import Limited

        return Limited(costs)
    return BayesRule()
