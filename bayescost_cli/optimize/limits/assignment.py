"""The decisions of least total expected cost when some actions can take only so many rows.

Each limited action is a node of a transportation problem, and one more node stands for each row's best
unlimited action. Its optimum is seldom unique, so the ties are then settled among the optimal placements.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from math import fsum

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, batches, first_true, pick
from bayescost_cli.core.frozen import frozen
from bayescost_cli.optimize.limits.graphs import reachable, shortest_paths
from bayescost_cli.optimize.limits.transport import Placement, place
from bayescost_cli.rule.rule import TIE_TOLERANCE

# Costs are shrunk by this power of two, which changes no digit, so that sums of the largest stay finite.
_HEADROOM = 2.0**-24


@frozen
class Assignment:
    actions: Indices
    prices: dict[int, float]  # for each limited action, what one more slot would save


@dataclass
class InfeasibleLimitsError(Exception):
    """`rows` rows can take only these `actions`, which have fewer `slots` between them."""

    actions: list[int]
    rows: int
    slots: int


@frozen
class _Problem:
    """The rows in terms of nodes: the limited actions in order, and last the row's best unlimited one."""

    costs: Floats  # (node, row)
    cancelled: Floats  # how much of each row's `scale` is costs and gains that cancel
    plain: Indices  # each row's node without limits
    limited: list[int]
    fallback: Indices  # the action that the last node stands for in each row

    def with_rounding(self, rows: Indices) -> tuple[Floats, Floats]:
        costs = self.costs.take(rows, axis=1)
        return costs, _rounding(costs, self.cancelled[rows])

    def actions(self, nodes: Indices) -> Indices:
        actions = np.array([*self.limited, -1])[nodes]
        np.copyto(actions, self.fallback, where=nodes == len(self.limited))
        return actions


def assign(costs: Floats, scale: Floats, plain: Indices, capacity: Mapping[int, int]) -> Assignment:
    """Give each action at most its `capacity` of rows, at the least total of the (action, row) `costs`.

    `plain` is each row's action without limits, and `scale` bounds the rounding of that action's cost.
    """
    rows = len(plain)
    prices = dict.fromkeys(capacity, 0.0)
    demand = np.bincount(plain, minlength=len(costs))
    if all(int(demand[action]) <= most for action, most in capacity.items()):
        return Assignment(plain, prices)

    limited = sorted(action for action, most in capacity.items() if most < rows)
    slots = np.array([*(capacity[action] for action in limited), rows + 1])
    problem = _collapse(costs, scale, plain, limited)
    optimum = place(problem.costs, slots, must_fill=np.zeros(len(slots), np.bool_))
    _require_feasible(optimum, limited)
    savings = _savings(problem, optimum)
    prices.update({action: float(savings[node]) / _HEADROOM for node, action in enumerate(limited)})
    return Assignment(problem.actions(_settle_ties(problem, optimum, must_fill=savings > 0)), prices)


def _rounding(costs: Floats, cancelled: Floats) -> Floats:
    """Two costs tie if they differ by at most the larger of these. A huge cost widens only its own."""
    size = np.abs(costs)
    size[size == np.inf] = 0
    size += cancelled
    size *= TIE_TOLERANCE
    return size


def _collapse(costs: Floats, scale: Floats, plain: Indices, limited: list[int]) -> _Problem:
    last = len(limited)
    node_of = np.full(len(costs), last, np.min_scalar_type(last))
    node_of[limited] = range(last)
    unlimited = np.flatnonzero(node_of == last)
    problem = _Problem(
        costs=np.empty((last + 1, len(plain))),
        cancelled=np.empty(len(plain)),
        plain=node_of[plain],
        limited=limited,
        fallback=plain.astype(np.min_scalar_type(len(costs))),
    )
    for rows in batches(len(plain)):
        block = costs[:, rows] * _HEADROOM
        least = pick(block, plain[rows])
        cancelled = problem.cancelled[rows] = np.maximum(scale[rows] * _HEADROOM - np.abs(least), 0)
        others = block[unlimited]
        best_other = others.min(axis=0, initial=np.inf)
        if len(unlimited):
            first = unlimited[first_true(others <= best_other + _rounding(best_other, cancelled))]
            problem.fallback[rows] = np.where(problem.plain[rows] == last, plain[rows], first)
        block = np.vstack([block[limited], best_other])
        # What the rule took for a tie becomes an exact one, so that rounding never earns a slot.
        problem.costs[:, rows] = np.where(block <= least + _rounding(least, cancelled), least, block)
    return problem


def _require_feasible(optimum: Placement, limited: list[int]) -> None:
    """An overfull node, with all that its rows can be passed on to, violates Hall's condition."""
    room = optimum.room
    if room.min() < 0:
        nodes = np.flatnonzero(reachable(optimum.cheapest_moves, int(room.argmin())))
        rows = sum(len(optimum.members[node]) for node in nodes)
        slots = int(optimum.capacity[nodes].sum())
        raise InfeasibleLimitsError([limited[node] for node in nodes], rows, slots)


def _moves(problem: _Problem, optimum: Placement) -> Iterator[tuple[int, Indices, Floats, Floats]]:
    """Yield a node, some rows at it, how much more they would cost at each node, and its rounding."""
    for node, members in enumerate(optimum.members):
        for batch in batches(len(members)):
            costs, rounding = problem.with_rounding(members[batch])
            yield node, members[batch], costs - costs[node], np.maximum(rounding, rounding[node])


def _savings(problem: _Problem, optimum: Placement) -> Floats:
    """One more slot at a node saves what the best chain of moves into it gains beyond rounding."""
    nodes = np.arange(len(problem.costs))
    weights, cautious_weights = np.full((2, len(nodes), len(nodes)), np.inf)
    for node, _, extra, rounding in _moves(problem, optimum):
        cautious = extra + rounding
        best = nodes, cautious.argmin(axis=1)
        np.copyto(weights[node], extra[best], where=cautious[best] < cautious_weights[node])
        np.minimum(cautious_weights[node], cautious[best], out=cautious_weights[node])
    paths = shortest_paths(cautious_weights)
    return np.array([fsum(-weights[edge] for edge in paths.into(node)) for node in nodes.tolist()])


def _settle_ties(problem: _Problem, optimum: Placement, must_fill: Mask) -> Indices:
    """Give each row's node in the preferred optimum.

    By complementary slackness, the optimal placements are those that fill every node with a price, and
    put each row where cost plus price is least. Choosing among them is a transportation problem again.
    """
    nodes = optimum.nodes()
    price_differences = optimum.price_differences()[:-1, :-1]
    is_tied = np.zeros(len(nodes), np.bool_)
    for node, rows, extra, rounding in _moves(problem, optimum):
        as_good = extra + price_differences[node, :, None] <= rounding
        as_good[node] = False
        is_tied[rows] = as_good.any(axis=0)
    tied = np.flatnonzero(is_tied)
    slots = optimum.room + np.bincount(nodes[tied], minlength=len(must_fill))
    nodes[tied] = place(_preferences(problem, tied, price_differences), slots, must_fill).nodes()
    return nodes


def _preferences(problem: _Problem, tied: Indices, price_differences: Floats) -> Floats:
    """(node, row) costs that state the rules for ties. Each outweighs all that follow it:

    1. As many rows as possible keep their plain action.
    2. Earlier rows keep it rather than later ones.
    3. The others take the action that they rank best, and again the earlier row counts for more.
    """
    size, count = len(problem.costs), len(tied)
    preferences = np.empty((size, count))
    for batch in batches(count):
        rows = tied[batch]
        seniority = count - np.arange(batch.start, batch.stop, dtype=np.float64)
        # A cycle moves at most `size` rows, which bounds what the lesser rules can gain by it.
        keeping = -(size * count + seniority) * (size * size * count)
        is_plain = np.arange(size)[:, None] == problem.plain[rows]
        is_option, rank = _rank_options(problem, rows, price_differences)
        preferences[:, batch] = np.where(is_option, np.where(is_plain, keeping, rank * seniority), np.inf)
    return preferences


def _rank_options(problem: _Problem, rows: Indices, price_differences: Floats) -> tuple[Mask, Indices]:
    """Where a row's cost plus price is least, and its order of those nodes: cheaper, then declared first.

    Nodes are compared in pairs, since two small costs that both tie with a huge one need not tie.
    """
    costs, rounding = problem.with_rounding(rows)
    declared: list[int | Indices] = [*problem.limited, problem.fallback[rows]]
    is_option = costs < np.inf
    goes_first = {}
    for a, b in combinations(range(len(costs)), 2):
        with np.errstate(invalid="ignore"):  # both barred
            extra = costs[b] - costs[a]
        tolerance = np.maximum(rounding[a], rounding[b])
        with_prices = extra + price_differences[a, b]
        is_option[a] &= with_prices >= -tolerance
        is_option[b] &= with_prices <= tolerance
        goes_first[a, b] = (extra > tolerance) | ((extra >= -tolerance) & (declared[a] < declared[b]))
    rank = np.zeros(costs.shape, problem.plain.dtype)
    for (a, b), a_first in goes_first.items():
        rank[a] += is_option[b] & ~a_first
        rank[b] += is_option[a] & a_first
    return is_option, rank
