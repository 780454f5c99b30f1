"""What a set of prices implies: each row's action, a lower bound, and the moves that are in doubt."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, batches, first_true, pick
from bayescost_cli.core.frozen import frozen
from bayescost_cli.optimize.constraints.linear import ROUNDING, LinearConstraint
from bayescost_cli.optimize.constraints.problem import Problem, nth_least, typical
from bayescost_cli.optimize.constraints.programme import Programme, Split

TIE = 1e-9


@frozen
class Point:
    prices: Floats
    actions: Indices  # the cheapest at these prices
    regrets: Floats  # (action, row): the priced cost above that of the cheapest
    bound: float  # no assignment that meets the constraints costs less
    rounding: float  # of the bound


def point_at(problem: Problem, prices: Floats) -> Point:
    """The groups of the finest constraint get their best prices, given the others."""
    if problem.has_groups:
        prices, costs = repriced(problem, prices, problem.finest)
    else:
        costs = problem.charge(problem.costs.copy(), prices)
    actions, least = problem.cheapest(costs)
    costs -= least
    worth = prices * problem.bounds
    rounding = ROUNDING / 10 * float(np.abs(least).sum() + np.abs(worth).sum())
    return Point(prices, actions, costs, float(least.sum() - worth.sum()), rounding)


def repriced(problem: Problem, prices: Floats, index: int, height: float = 0.5) -> tuple[Floats, Floats]:
    """Give the prices with one constraint's at their best, and the priced costs.

    Of a range of best prices, it takes the one at this `height`. The middle leaves fewest rows in doubt.
    """
    prices, constraint, part = prices.copy(), problem.constraints[index], problem.parts[index]
    prices[part] = 0
    costs = problem.charge(problem.costs.copy(), prices)
    lowest, highest = _best_prices(costs, constraint)
    best = lowest + height * (highest - lowest)
    # Where the other charges make two actions tie, their rounding is no reason for a price.
    noise = ROUNDING / 100 * problem.typical_charge(prices) / problem.typical_uses[index]
    prices[part] = np.where(best > noise, best, 0)
    constraint.charge(costs, prices[part])
    return prices, costs


class CloseCalls:
    """The moves that tie at a point, and the `count` more that the least shift of its prices would prompt."""

    def __init__(self, problem: Problem, point: Point, count: int) -> None:
        self.prices, self.scales = point.prices, _scales(problem, point.prices)
        distances = _distances(problem, point, self.scales)
        farthest = nth_least(distances, count, above=TIE) if count else TIE
        # No other move pays until some price has shifted by this many of its scales.
        self.reach = farthest if farthest > TIE else 1.0
        self.moves = problem.moves_to(point.actions, distances <= farthest)
        self.room = problem.room(point.actions)

    def split(
        self, reach: Floats | float, largest_unit: float = np.inf, loosened: Floats | float = 0
    ) -> Split | None:
        """Their linear programme, in which each price may shift by `reach` scales."""
        radius = self.scales * reach
        programme = Programme(self.moves, self.room + loosened)
        return programme.split(np.maximum(self.prices - radius, 0), self.prices + radius, largest_unit)

    def nearby_prices(self, loosened: Floats) -> Floats | None:
        """Give the best prices under looser bounds, if these moves alone settle them."""
        split = self.split(self.reach, loosened=loosened)
        is_near = split and (np.abs(split.prices - self.prices) < 0.99 * self.reach * self.scales).all()
        return split.prices if split and is_near else None


def _scales(problem: Problem, prices: Floats) -> Floats:
    """Give what each price's change is measured against. A small price is as uncertain as the others."""
    usual = np.array([typical([prices[part]]) * prices[part].any() for part in problem.parts])
    charge = (usual * problem.typical_uses).max() or typical(list(problem.costs))
    floors = np.maximum(usual, charge / problem.typical_uses / 3)
    return np.asarray(np.maximum(prices, floors.repeat([len(each.bounds) for each in problem.constraints])))


def _distances(problem: Problem, point: Point, scales: Floats) -> Floats:
    """Divide each regret by the most that a shift of every price by its scale can take off it."""
    distances = np.empty(point.regrets.shape)
    # A move to any action that a constraint does not count sways it alike, so those are added up at once.
    is_uncounted = np.array([[a not in c.use for c in problem.constraints] for a in range(len(distances))])
    for rows in batches(len(point.actions)):
        sway = np.zeros(distances[:, rows].shape)
        by_leaving = np.empty((len(problem.constraints), len(sway[0])))
        for index, (each, part) in enumerate(zip(problem.constraints, problem.parts, strict=True)):
            using = each.terms(point.actions[rows], rows)
            scale = scales[part] if each.groups is None else scales[part][each.groups[rows]]
            by_leaving[index] = scale * np.abs(using)
            for action, use in each.use.items():
                sway[action] += scale * np.abs(using - use[rows])
        sway += is_uncounted @ by_leaving
        with np.errstate(divide="ignore", invalid="ignore"):
            np.divide(point.regrets[:, rows], sway, out=distances[:, rows])
    return distances


def _best_prices(costs: Floats, constraint: LinearConstraint) -> tuple[Floats, Floats]:
    """Give the lowest and the highest best price of each group; they differ where whole rows fill it exactly.

    `costs` is (action, row), with the other constraints' charges. Each group is then a multiple-choice
    knapsack. As its price rises, each row steps down the lower convex hull of its actions' (use, cost), and
    the best price is that of the step at which the group comes to fit.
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
    """Give each step of these rows from these actions: its group, its price, and the use that it saves."""
    steps = []
    for _ in range(len(costs)):
        block = costs.take(rows, axis=1)
        block -= pick(block, actions)
        using = constraint.terms(actions, rows)
        reliefs = np.tile(using, (len(costs), 1))
        for action, use in constraint.use.items():
            reliefs[action] -= use[rows]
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
    """Sort like `lexsort`, several times faster. A group's equal values come in any order."""
    by_value, count = values.argsort(), len(values)
    return by_value.take(np.sort(groups[by_value] * count + np.arange(count)) % max(count, 1))
