"""The best prices for one constraint while the others' stand still, for all of its groups at once.

Each group is then a multiple-choice knapsack. As its price rises, each row steps down the lower convex hull
of its actions' (use, cost), and the best price is that of the step at which the group comes to fit.
"""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, first_true, pick
from bayescost_cli.optimize.constraints.linear import LinearConstraint


def best_prices(costs: Floats, constraint: LinearConstraint) -> tuple[Floats, Floats]:
    """The lowest and the highest best price of each group; they differ where whole rows fill it exactly.

    `costs` is (action, row), with the other constraints' charges.
    """
    actions = first_true(costs == costs.min(axis=0))
    excess = -constraint.room(actions)
    lowest, highest = np.zeros((2, len(excess)))
    rows = np.flatnonzero(np.broadcast_to(constraint.spread(excess) > 0, len(actions)))
    groups, prices, reliefs = _steps(costs, constraint, rows, actions[rows])
    if not len(groups):
        return lowest, highest

    order = by_group(groups, prices)
    groups, prices = groups[order], prices[order]
    # As shares of the excess, so that no group's rounding drowns in another's large numbers.
    relieved = np.concatenate([[0], np.minimum(reliefs[order] / excess[groups], 2).cumsum()])
    nearly_all = 1 - 1e-14 * relieved[-1]
    first = np.flatnonzero(np.diff(groups, prepend=-1))
    last = np.append(first[1:], len(groups)) - 1
    critical = np.minimum(relieved.searchsorted(relieved[first] + nearly_all) - 1, last)
    is_exact = (relieved[critical + 1] - relieved[first]) * nearly_all <= 1
    lowest[groups[first]] = prices[critical]
    following = np.where(critical < last, prices[np.minimum(critical + 1, last)], 2 * prices[critical])
    highest[groups[first]] = np.where(is_exact, following, prices[critical])
    return lowest, highest


def _steps(
    costs: Floats, constraint: LinearConstraint, rows: Indices, actions: Indices
) -> tuple[Indices, Floats, Floats]:
    """Each step of these rows from these actions: its group, its price, and the use that it saves."""
    steps = []
    for _ in range(len(costs)):
        block = costs.take(rows, axis=1)
        block -= pick(block, actions)
        using = constraint.terms(actions, rows)
        reliefs = np.empty(block.shape)
        for action, relief in enumerate(reliefs):
            relief[:] = using - constraint.use[action][rows] if action in constraint.use else using
        with np.errstate(divide="ignore", invalid="ignore"):
            prices = np.where(reliefs > 0, block / reliefs, np.inf)
        price = prices.min(axis=0)
        actions = first_true(prices == price)
        stepping = np.flatnonzero(price < np.inf)
        rows, relief = rows[stepping], pick(reliefs, actions)[stepping]
        steps.append((constraint.groups_of(rows), np.maximum(price[stepping], 0), relief))
        actions = actions[stepping]
    groups, prices, reliefs = map(np.concatenate, zip(*steps, strict=True))
    return groups.astype(np.intp), prices, reliefs


def by_group(groups: Indices, values: Floats) -> Indices:
    """Like `lexsort`, several times faster. A group's equal values come in any order."""
    by_value, count = values.argsort(), len(values)
    return by_value.take(np.sort(groups[by_value] * count + np.arange(count)) % max(count, 1))
