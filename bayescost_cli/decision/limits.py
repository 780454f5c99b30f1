"""The decisions of least total expected cost when some actions can take only so many rows.

Each limited action is a node of a transportation problem, and one more node stands for each row's best
unlimited action. Its optimum is seldom unique, so the ties are then settled among the optimal placements.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices, Mask
from bayescost_cli.decision.graphs import reachable, shortest_paths
from bayescost_cli.decision.rule import TIE_TOLERANCE
from bayescost_cli.decision.transport import Placement, batches, place


@dataclass(frozen=True)
class Assignment:
    actions: Indices
    prices: dict[int, float]  # for each limited action, what one more slot would save


class InfeasibleLimitsError(Exception):
    """`rows` rows can take only these `actions`, which have fewer `slots` between them."""

    def __init__(self, actions: list[int], rows: int, slots: int) -> None:
        super().__init__(actions, rows, slots)
        self.actions = actions
        self.rows = rows
        self.slots = slots


def assign(costs: Floats, scale: Floats, plain: Indices, capacity: Mapping[int, int]) -> Assignment:
    """Give each action at most its `capacity` of rows, at the least total of the (action, row) `costs`.

    `plain` is each row's action without limits, and `scale` bounds the rounding of that action's cost.
    """
    rows = len(plain)
    prices = dict.fromkeys(capacity, 0.0)
    demand = np.bincount(plain, minlength=len(costs))
    if all(demand[action] <= most for action, most in capacity.items()):
        return Assignment(plain, prices)

    limited = sorted(action for action, most in capacity.items() if most < rows)
    slots = np.array([*(capacity[action] for action in limited), rows + 1])
    node_costs, fallback = _collapse(costs, scale, plain, limited)
    placement = place(node_costs, slots, must_fill=np.zeros(len(slots), np.bool_))
    _require_feasible(placement, limited)
    node_prices = _prices(placement, scale)
    prices.update(zip(limited, node_prices[:-1].tolist(), strict=True))

    node_of = np.full(len(costs), len(limited), np.min_scalar_type(len(limited)))
    node_of[limited] = range(len(limited))
    nodes = _settle_ties(placement, node_prices > 0, scale, node_of[plain], limited, fallback)
    actions = np.array([*limited, 0]).take(nodes)
    np.copyto(actions, fallback, where=nodes == len(limited))
    return Assignment(actions, prices)


def _rounding(costs: Floats, scale: Floats) -> Floats:
    """How far each cost may be off; a comparison of two is off by the larger."""
    size = np.abs(costs)
    size[size == np.inf] = 0
    np.maximum(size, scale, out=size)
    size *= TIE_TOLERANCE
    return size


def _collapse(costs: Floats, scale: Floats, plain: Indices, limited: list[int]) -> tuple[Floats, Indices]:
    """The (node, row) costs, and the unlimited action that the last node stands for in each row."""
    is_limited = np.isin(np.arange(len(costs)), limited)
    unlimited = np.flatnonzero(~is_limited)
    node_costs = np.full((len(limited) + 1, len(plain)), np.inf)
    fallback = np.zeros(len(plain), np.min_scalar_type(len(costs)))
    for start in range(0, len(plain), 8192):
        rows = slice(start, start + 8192)
        block = node_costs[:, rows]
        block[:-1] = costs[limited, rows]
        if len(unlimited):
            others = costs[unlimited, rows]
            block[-1] = others.min(axis=0)
            first = unlimited[(others <= block[-1] + _rounding(block[-1], scale[rows])).argmax(axis=0)]
            fallback[rows] = np.where(is_limited[plain[rows]], first, plain[rows])
        # What the rule took for a tie becomes an exact one, so that rounding never earns a slot.
        least = costs[plain[rows], np.arange(start, start + block.shape[1])]
        np.copyto(block, least, where=block <= least + _rounding(least, scale[rows]))
    return node_costs, fallback


def _require_feasible(placement: Placement, limited: list[int]) -> None:
    """An overfull node and all that its rows can be passed on to violate Hall's condition."""
    room = placement.room
    if room.min() < 0:
        nodes = np.flatnonzero(reachable(placement.cheapest_moves, int(room.argmin())))
        rows = sum(len(placement.members[node]) for node in nodes)
        slots = int(placement.capacity[nodes].sum())
        raise InfeasibleLimitsError([limited[node] for node in nodes], rows, slots)


def _prices(placement: Placement, scale: Floats) -> Floats:
    """What the best chain of moves into one more slot saves at each node, if that is beyond rounding."""
    size = len(placement.costs)
    moves, doubted = np.full((2, size, size), np.inf)
    for node, members in enumerate(placement.members):
        for rows in batches(members):
            costs = placement.costs.take(rows, axis=1)
            rounding = _rounding(costs, scale[rows])
            extra = costs - costs[node]
            at_most = extra + np.maximum(rounding, rounding[node])
            best = np.arange(size), at_most.argmin(axis=1)
            np.copyto(moves[node], extra[best], where=at_most[best] < doubted[node])
            np.minimum(doubted[node], at_most[best], out=doubted[node])
    paths = shortest_paths(doubted)
    return np.array([max(0.0, -sum(moves[edge] for edge in paths.into(node))) for node in range(size)])


def _settle_ties(
    placement: Placement,
    must_fill: Mask,
    scale: Floats,
    plain: Indices,
    limited: list[int],
    fallback: Indices,
) -> Indices:
    nodes = placement.nodes()
    costs, room = placement.costs, placement.room
    rows, options = _ties(placement, scale)
    if not len(rows):
        return nodes
    size = len(costs)
    seniority = np.arange(len(rows), 0, -1.0)
    displacement = np.where(options, seniority + size * len(rows), np.inf)
    displacement[options & (np.arange(size)[:, None] == plain[rows])] = 0
    placement = place(displacement, room + np.bincount(nodes[rows], minlength=size), must_fill)
    nodes[rows] = placement.nodes()

    must_fill = must_fill | (placement.price_differences()[-1, :-1] > 0.5)
    still, options = _ties(placement, np.full(len(rows), 0.25 / TIE_TOLERANCE))
    rows = rows[still]
    if not len(rows):
        return nodes
    costs = costs.take(rows, axis=1)
    rounding = _rounding(costs, scale[rows])
    rank = np.zeros(options.shape, np.int32)
    with np.errstate(invalid="ignore"):
        for a, b in combinations(range(size), 2):
            extra, tolerance = costs[b] - costs[a], np.maximum(rounding[a], rounding[b])
            a_first = True if b < size - 1 else limited[a] < fallback[rows]
            a_wins = np.where(np.abs(extra) <= tolerance, a_first, extra > 0)
            rank[b] += a_wins & options[a]
            rank[a] += ~a_wins & options[b]
    preference = np.where(options, rank * np.arange(len(rows), 0, -1.0), np.inf)
    nodes[rows] = place(
        preference, placement.room + np.bincount(nodes[rows], minlength=size), must_fill
    ).nodes()
    return nodes


def _ties(placement: Placement, scale: Floats) -> tuple[Indices, Mask]:
    differences = placement.price_differences()[:-1, :-1]
    tied = np.zeros(len(scale), np.bool_)
    for node, members in enumerate(placement.members):
        for rows in batches(members):
            costs = placement.costs.take(rows, axis=1)
            rounding = _rounding(costs, scale[rows])
            reduced = costs - costs[node] + differences[node, :, None]
            tied[rows] = (reduced <= np.maximum(rounding, rounding[node])).sum(axis=0) > 1
    rows = np.flatnonzero(tied)
    costs = placement.costs.take(rows, axis=1)
    rounding = _rounding(costs, scale[rows])
    options = costs < np.inf
    with np.errstate(invalid="ignore"):
        for a, b in combinations(range(len(costs)), 2):
            reduced, tolerance = costs[b] - costs[a] + differences[a, b], np.maximum(rounding[a], rounding[b])
            options[b] &= ~(reduced > tolerance)
            options[a] &= ~(reduced < -tolerance)
    return rows, options
