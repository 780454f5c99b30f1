"""The transportation problem with very many rows and a few nodes, by cancelling negative cycles.

Rows are not part of the residual graph. Its edge a→b weighs the cheapest move of any row from node a to
node b, and one more node, the spare, stands for unused capacity: a→spare takes up a slot at a, and
spare→a frees one. A placement is optimal when this small graph has no negative cycle.
"""

from math import isqrt

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, batches, first_true, stratified
from bayescost_cli.optimize.limits.graphs import Edge, negative_cycle, shortest_paths

# Each move is charged this share of its size: more than our own rounding, so that every cycle cancelled
# is a true gain and the search ends, and far less than the tolerance for ties.
_FRICTION = 1e-14
_FEW_ROWS = 2000  # too few for a sample or a shortlist to pay
_SAMPLE_STRIDE = 16


class Placement:
    """Rows placed at nodes, and the residual graph of that."""

    def __init__(self, costs: Floats, capacity: Indices, must_fill: Mask, nodes: Indices) -> None:
        self.costs = costs  # (node, row); infinite where the row may not go
        self.capacity = capacity
        self.must_fill = must_fill  # nodes that may leave no slot unused
        self.spare = len(costs)
        self.members: list[Indices] = [np.flatnonzero(nodes == node) for node in range(len(costs))]
        self.cheapest_moves = np.array([self._least_moves(*at) for at in enumerate(self.members)])

    @property
    def room(self) -> Indices:
        """Give each node's unused slots; negative where it is overfull."""
        return np.asarray(self.capacity - np.array([len(rows) for rows in self.members]))

    def nodes(self) -> Indices:
        nodes = np.empty(self.costs.shape[1], np.min_scalar_type(self.spare))
        for node, rows in enumerate(self.members):
            nodes[rows] = node
        return nodes

    def price_differences(self) -> Floats:
        """Give the optimal dual prices, as `price[b] − price[a]` at (a, b). The spare's price is 0."""
        return shortest_paths(self._graph(penalty=0)).differences()

    def optimize(self) -> None:
        """Meet the capacities as far as they can be met, at the least cost."""
        rows, size = self.costs.shape[1], len(self.costs)
        depth = 16 * isqrt(rows) // size + 1  # a sample's prices misplace some multiple of √rows
        shortlist_pays = rows > max(_FEW_ROWS, 2 * depth * size * (size - 1))
        step = -int(self.room.min())
        while cycle := negative_cycle(self._graph(self._penalty())):
            if shortlist_pays and step < depth:
                self._optimize_shortlist(depth)
                step = depth  # the shortlist may lack the rows that this cycle needs
            else:
                step = self._cancel(cycle)

    def _penalty(self) -> float:
        """More than any path of moves can cost."""
        moves = self.cheapest_moves
        return 2 * len(moves) * float(np.abs(moves[moves < np.inf]).max(initial=0)) or 1

    def _graph(self, penalty: float) -> Floats:
        """Give the residual graph, in which mending a broken capacity earns the penalty."""
        spare, room = self.spare, self.room
        weights = np.full((spare + 1, spare + 1), np.inf)
        weights[:spare, :spare] = _with_friction(self.cheapest_moves)
        weights[:spare, spare] = np.where(room > 0, np.where(self.must_fill, -penalty, 0), np.inf)
        weights[spare, :spare] = np.where(room < 0, -penalty, np.where(self.must_fill, np.inf, 0))
        return weights

    def _cancel(self, cycle: list[Edge]) -> int:
        """Send as many rows round the cycle as gain by it, or as mend a capacity. Returns how many."""
        room = self.room
        edges = [edge for edge in cycle if self.spare not in edge]
        filled = [a for a, b in cycle if b == self.spare]
        relieved = [b for a, b in cycle if a == self.spare and room[b] < 0]
        moves = [self._moves(a, b) for a, b in edges]
        if relieved or self.must_fill[filled].any():
            count = min(int(np.count_nonzero(extra < np.inf)) for extra in moves)
        else:
            count = _profitable_rounds(moves, [self.cheapest_moves[edge] for edge in edges])
        count = min([count, *np.abs(room[filled + relieved]).tolist()])

        movers = [self._remove(a, _least(extra, count)) for (a, _), extra in zip(edges, moves, strict=True)]
        for (_, b), rows in zip(edges, movers, strict=True):
            self._add(b, rows)
        return count

    def _optimize_shortlist(self, depth: int) -> None:
        """Take the many small steps near the optimum among only the cheapest rows of each edge."""
        listed = np.zeros(self.costs.shape[1], np.bool_)
        for a, b in np.argwhere(self.cheapest_moves < np.inf).tolist():
            listed[self.members[a][_least(self._moves(a, b), depth)]] = True
        rows = np.flatnonzero(listed)
        nodes = self.nodes()[rows]
        capacity = self.room + np.bincount(nodes, minlength=self.spare)
        shortlist = Placement(self.costs.take(rows, axis=1), capacity, self.must_fill, nodes)
        shortlist.optimize()
        moved = shortlist.nodes() != nodes
        leaving = np.zeros_like(listed)
        leaving[rows[moved]] = True
        for node, members in enumerate(shortlist.members):
            self._remove(node, leaving[self.members[node]])
            self._add(node, rows[members[moved[members]]])

    def _add(self, node: int, rows: Indices) -> None:
        self.members[node] = np.concatenate([self.members[node], rows])
        self.cheapest_moves[node] = np.minimum(self.cheapest_moves[node], self._least_moves(node, rows))

    def _remove(self, node: int, leaving: Mask) -> Indices:
        rows = self.members[node][leaving]
        self.members[node] = self.members[node][~leaving]
        theirs = self._least_moves(node, rows)
        for other in np.flatnonzero((theirs == self.cheapest_moves[node]) & (theirs < np.inf)).tolist():
            self.cheapest_moves[node, other] = self._moves(node, other).min(initial=np.inf)
        return rows

    def _moves(self, a: int, b: int) -> Floats:
        """Tell how much more each row at a would cost at b."""
        extra: Floats = self.costs[b].take(self.members[a])
        extra -= self.costs[a].take(self.members[a])
        return extra

    def _least_moves(self, node: int, rows: Indices) -> Floats:
        """Give the cheapest move of any of these rows from the node to each other one."""
        least = np.full(len(self.costs), np.inf)
        for batch in batches(len(rows)):
            costs = self.costs.take(rows[batch], axis=1)
            np.minimum(least, (costs - costs[node]).min(axis=1), out=least)
        least[node] = np.inf
        return least


def place(costs: Floats, capacity: Indices, must_fill: Mask) -> Placement:
    """Give the cheapest placement. If the capacities cannot be met, it leaves some node's `room` negative."""
    prices = _estimate_prices(costs, capacity, must_fill)
    nodes = np.empty(costs.shape[1], np.min_scalar_type(len(costs)))
    for rows in batches(len(nodes)):
        priced = costs[:, rows] + prices[:, None]
        nodes[rows] = first_true(priced == priced.min(axis=0))
    placement = Placement(costs, capacity, must_fill, nodes)
    placement.optimize()
    return placement


def _estimate_prices(costs: Floats, capacity: Indices, must_fill: Mask) -> Floats:
    """Give the prices of the same problem on a sample, under which most rows go straight to their node."""
    rows = costs.shape[1]
    if rows < _FEW_ROWS:
        return np.zeros(len(costs))
    sample = stratified(rows, _SAMPLE_STRIDE)
    share = np.ceil(capacity * (len(sample) / rows)).astype(np.intp)
    placement = place(costs.take(sample, axis=1), share, must_fill)
    prices: Floats = placement.price_differences()[-1, :-1]
    return prices


def _with_friction(moves: Floats) -> Floats:
    return moves + _FRICTION * np.abs(moves)


def _profitable_rounds(moves: list[Floats], cheapest: list[float]) -> int:
    """Tell how often a negative cycle gains, if each round uses up every edge's cheapest move."""
    gain = -sum(cheapest)
    queues = [np.sort(extra[extra <= least + gain]) for extra, least in zip(moves, cheapest, strict=True)]
    rounds = min(map(len, queues))
    totals = sum(_with_friction(queue[:rounds]) for queue in queues)
    return max(1, int(np.count_nonzero(totals < 0)))  # the first round is known to gain, exactly


def _least(values: Floats, count: int) -> Mask:
    """Mark the `count` least values; of equal ones, the last, so that earlier rows tend to stay."""
    if count >= len(values):
        return np.ones(len(values), np.bool_)
    threshold = np.partition(values, count - 1)[count - 1]
    chosen: Mask = values <= threshold
    if surplus := np.count_nonzero(chosen) - count:
        chosen[np.flatnonzero(values == threshold)[:surplus]] = False
    return chosen
