"""Whole rows for each group, by trying every subset of its moves of least regret.

An assignment costs the relaxation's bound, plus its regrets, plus the price of the room that it leaves. Each
group bears its own share of that loss, so the least that it can lose also raises the bound.
"""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, any_of
from bayescost_cli.optimize.constraints.linear import ROUNDING
from bayescost_cli.optimize.constraints.points import Point, by_group
from bayescost_cli.optimize.constraints.problem import Moves, Problem

_FEWEST_MOVES, _MOST_MOVES = 6, 14
_SUBSETS_PER_ROW = 8
_SUBSETS_AT_ONCE = 2**17


def pack(problem: Problem, point: Point, actions: Indices) -> tuple[Indices, float]:
    """Give better actions for the groups, and a loss that no assignment avoids.

    The finest groups go first, and later ones respect them. Constraints without groups count only by their
    prices, and may be overrun.
    """
    unavoidable = 0.0
    settled: list[int] = []
    for family in _families(problem):
        groups = _Groups(problem, point, family, actions)
        if not groups.losses.any():
            settled += family
            continue
        moves = groups.worthwhile_moves()
        regrets = point.regrets[moves.actions, moves.rows]
        actions, losses = groups.pack(moves, regrets)
        unavoidable = max(unavoidable, float(losses.sum()))
        if settled and len(moves):
            earlier = problem.only(settled)
            effects = earlier.moves(groups.actions, moves.rows, moves.actions)
            fits = ~any_of(effects.changes > earlier.spare(groups.actions)[effects.lines])
            wasted = point.prices[problem.lines_of(settled)][effects.lines] * np.maximum(-effects.changes, 0)
            actions, _ = groups.pack(moves[fits], (regrets + wasted.sum(axis=0))[fits])
        settled += family
    return actions, unavoidable


def _families(problem: Problem) -> list[list[int]]:
    """Give the constraints that have groups, gathered by their keys, with the finest first."""
    families: list[list[int]] = []
    for index, each in sorted(enumerate(problem.constraints), key=lambda pair: -len(pair[1].bounds)):
        if len(each.bounds) > 1:
            for family in families:
                other = problem.constraints[family[0]]
                if len(other.bounds) == len(each.bounds) and np.all(other.groups == each.groups):
                    family.append(index)
                    break
            else:
                families.append([index])
    return families


class _Groups:
    """Those of a family of constraints, under given actions."""

    def __init__(self, problem: Problem, point: Point, family: list[int], actions: Indices) -> None:
        self.problem, self.point, self.actions = problem.only(family), point, actions
        self.prices = point.prices[problem.lines_of(family)].reshape(len(family), -1)
        self.room = self.problem.spare(actions).reshape(len(family), -1)
        self.losses = np.maximum(_lost(self.room, self.prices) - point.rounding, 0)

    def worthwhile_moves(self) -> Moves:
        """Give those that change a use, and have less regret than their group's present loss."""
        changes_use = np.zeros(self.point.regrets.shape, np.bool_)
        for each in self.problem.constraints:
            using = each.terms(self.actions)
            for action, line in enumerate(changes_use):
                line |= each.use.get(action, 0.0) != using
        losses = self.problem.constraints[0].spread(self.losses)
        return self.problem.moves_to(self.actions, changes_use & (self.point.regrets < losses))

    def pack(self, moves: Moves, regrets: Floats) -> tuple[Indices, Floats]:
        """Give the actions after each group's best subset of the moves, and the least that each can lose."""
        actions, losses = self.actions.copy(), self.losses.copy()
        order = by_group(moves.lines[0], regrets)
        groups, first, counts = np.unique(moves.lines[0][order], return_index=True, return_counts=True)
        sizes = _affordable(counts, _SUBSETS_PER_ROW * len(actions) + 16 * _SUBSETS_AT_ONCE)
        for size in np.unique(sizes).tolist():
            alike = np.flatnonzero(sizes == size)
            for batch in np.array_split(alike, (len(alike) << size) // _SUBSETS_AT_ONCE + 1):
                tried, at = order[first[batch] + np.arange(size)[:, None]], groups[batch]
                is_taken, least = self._best_subsets(at, moves[tried], regrets[tried])
                actions[moves.rows[tried[is_taken]]] = moves.actions[tried[is_taken]]
                untried = regrets[order.take(first[batch] + size, mode="clip")]
                least = np.minimum(least, np.where(counts[batch] > size, untried, np.inf))
                losses[at] = np.minimum(losses[at], least)
        return actions, losses

    def _best_subsets(self, groups: Indices, moves: Moves, regrets: Floats) -> tuple[Mask, Floats]:
        """Given (move, group) arrays: which moves each group takes, and its loss then."""
        size = len(regrets)
        bits = 1 << np.arange(size)[:, None]
        losses = np.zeros((1 << size, len(groups)))  # a subset's number has a bit for each move
        left = np.empty((len(self.room), *losses.shape))
        left[:, 0] = self.room[:, groups] + ROUNDING / 1000 * np.abs(moves.changes).sum(axis=1)
        for move in range(size):
            without, including = slice(1 << move), slice(1 << move, 2 << move)
            same_row = (bits[:move] * (moves.rows[:move] == moves.rows[move])).sum(axis=0)
            clashes = (np.arange(1 << move)[:, None] & same_row) > 0
            losses[including] = np.where(clashes, np.inf, losses[without] + regrets[move])
            left[:, including] = left[:, without] - moves.changes[:, move, None]
        losses += _lost(left, self.prices[:, None, groups])
        return (losses.argmin(axis=0) & bits) > 0, losses.min(axis=0)


def _lost(room: Floats, prices: Floats) -> Floats:
    """Give the price of the room left, over the constraints of the first axis; infinite after an overrun."""
    return np.asarray(np.where(room >= 0, prices * room, np.inf).sum(axis=0))


def _affordable(counts: Indices, subsets: int) -> Indices:
    """Tell how many of each group's moves can be tried in all their combinations."""
    depths = range(_FEWEST_MOVES, _MOST_MOVES + 1)
    depth = max((d for d in depths if (1 << counts.clip(max=d)).sum() <= subsets), default=_FEWEST_MOVES)
    return counts.clip(max=depth)
