"""Paths and cycles in a graph of a few nodes, given as a matrix of weights with `inf` for no edge."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.frozen import frozen

Edge = tuple[int, int]

# Every float is a whole multiple of 2**-1074. Summed as such, a huge weight cannot round a small one away.
_FRACTION_BITS = 1074


@frozen
class ShortestPaths:
    """The shortest path into each node from any node; meaningless if there is a negative cycle."""

    lengths: list[int]  # exact, in units of the smallest float
    parents: dict[int, int]
    negative_cycle: list[Edge]

    def into(self, node: int) -> list[Edge]:
        path = []
        while node in self.parents:
            path.append((self.parents[node], node))
            node = self.parents[node]
        return path

    def differences(self) -> Floats:
        """`lengths[a] − lengths[b]` as (a, b), rounded only after the subtraction."""
        one = 1 << _FRACTION_BITS
        return np.array([[(a - b) / one for b in self.lengths] for a in self.lengths])


def shortest_paths(weights: Floats) -> ShortestPaths:
    """Bellman and Ford's algorithm, in exact arithmetic."""
    edges = [(a, b, _exact(weights[a, b])) for a, b in np.argwhere(weights < np.inf).tolist()]
    lengths = [0] * len(weights)
    parents: dict[int, int] = {}
    while True:
        shortened = None
        for a, b, weight in edges:
            if lengths[a] + weight < lengths[b]:
                lengths[b], parents[b], shortened = lengths[a] + weight, a, b
        if shortened is None:
            return ShortestPaths(lengths, parents, [])
        walk = [shortened]
        while walk[-1] in parents and len(walk) <= len(weights):
            walk.append(parents[walk[-1]])
        if cycle := _first_cycle(walk):
            return ShortestPaths(lengths, parents, cycle)


def negative_cycle(weights: Floats) -> list[Edge]:
    """Find a cycle of negative weight, if there is any: the steepest, as far as floats can tell."""
    cycle = _least_mean_cycle(weights)
    if sum(_exact(weights[edge]) for edge in cycle) < 0:
        return cycle
    return shortest_paths(weights).negative_cycle


def reachable(weights: Floats, start: int) -> Mask:
    reached: Mask = np.arange(len(weights)) == start
    for _ in weights:
        reached |= (weights[reached] < np.inf).any(axis=0)
    return reached


def _least_mean_cycle(weights: Floats) -> list[Edge]:
    """Karp's algorithm."""
    size = len(weights)
    walks = np.zeros((size + 1, size))  # the least weight of a walk, by its number of edges and its end
    for steps in range(size):
        (walks[steps, :, None] + weights).min(axis=0, out=walks[steps + 1])
    ends = np.flatnonzero(walks[size] < np.inf)
    if not len(ends):
        return []
    means = (walks[size, ends] - walks[:size, ends]) / np.arange(size, 0, -1)[:, None]
    walk = [int(ends[means.max(axis=0).argmin()])]
    while walk[-1] not in walk[:-1]:
        walk.append(int((walks[size - len(walk)] + weights[:, walk[-1]]).argmin()))
    return _first_cycle(walk)


def _first_cycle(backward_walk: list[int]) -> list[Edge]:
    for end, node in enumerate(backward_walk):
        if (start := backward_walk.index(node)) < end:
            return [(backward_walk[step + 1], backward_walk[step]) for step in range(start, end)]
    return []


def _exact(weight: float) -> int:
    numerator, power_of_two = weight.as_integer_ratio()
    return numerator << (_FRACTION_BITS + 1 - power_of_two.bit_length())
