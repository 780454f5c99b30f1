"""Whole rows for each group of the finest constraint, by trying every subset of its moves of least regret.

An assignment costs the relaxation's bound, plus its regrets, plus the price of the room that it leaves. Each
group bears its own share of that loss, so the least that it can lose also raises the bound.
"""

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices
from bayescost_cli.decision.constraints.groups import by_group
from bayescost_cli.decision.constraints.problem import Problem
from bayescost_cli.decision.constraints.relaxation import Point

_FEWEST_MOVES, _MOST_MOVES = 6, 14
_SUBSETS_PER_ROW = 8
_SUBSETS_AT_ONCE = 2**18


def pack(problem: Problem, point: Point, actions: Indices) -> tuple[Indices, float]:
    """Improve on these actions, which have no regrets. With the result, a loss that none can avoid.

    The other constraints count only by their prices, and may be overrun.
    """
    finest, prices = problem.only([problem.finest]), point.prices[problem.parts[problem.finest]]
    room = finest.spare(actions)
    losses = np.where(room >= 0, prices * room, 0)
    constraint = finest.constraints[0]
    is_worthwhile, using = (
        point.regrets < constraint.spread(losses - point.rounding),
        constraint.terms(actions),
    )
    for action, line in enumerate(is_worthwhile):
        line &= constraint.use.get(action, 0.0) != using
    moves = finest.moves_to(actions, is_worthwhile)
    unavoidable = np.maximum(losses - point.rounding, 0)
    if not len(moves):
        return actions, float(unavoidable.sum())

    regrets = point.regrets[moves.actions, moves.rows]
    order = by_group(moves.lines[0], regrets)
    groups, first, counts = np.unique(moves.lines[0][order], return_index=True, return_counts=True)
    depth = _affordable_depth(counts, _SUBSETS_PER_ROW * len(actions) + 8 * _SUBSETS_AT_ONCE)
    actions = actions.copy()
    for size in np.unique(counts.clip(max=depth)).tolist():
        alike = np.flatnonzero(counts.clip(max=depth) == size)
        for batch in np.array_split(alike, (len(alike) << size) // _SUBSETS_AT_ONCE + 1):
            tried, lines = order[first[batch] + np.arange(size)[:, None]], groups[batch]
            is_taken, least = _best_subsets(
                moves.rows[tried], regrets[tried], moves.changes[0][tried], room[lines], prices[lines]
            )
            actions[moves.rows[tried[is_taken]]] = moves.actions[tried[is_taken]]
            untried = regrets[order.take(first[batch] + size, mode="clip")]
            least = np.minimum(least, np.where(counts[batch] > size, untried, np.inf))
            unavoidable[lines] = np.minimum(unavoidable[lines], least)
    return actions, float(unavoidable.sum())


def _affordable_depth(counts: Indices, subsets: int) -> int:
    """How many moves of each group can be tried, in all their combinations."""
    depths = range(_FEWEST_MOVES, _MOST_MOVES + 1)
    return max((d for d in depths if (1 << counts.clip(max=d)).sum() <= subsets), default=_FEWEST_MOVES)


def _best_subsets(
    rows: Indices, regrets: Floats, changes: Floats, room: Floats, prices: Floats
) -> tuple[Indices, Floats]:
    """Given (move, group) arrays: which moves each group takes, and its loss then."""
    size, groups = rows.shape
    bits = 1 << np.arange(size)[:, None]
    losses, left = np.zeros((2, 1 << size, groups))
    left[0] = room
    for move in range(size):
        without, including = slice(1 << move), slice(1 << move, 2 << move)
        same_row = (bits[:move] * (rows[:move] == rows[move])).sum(axis=0)
        clashes = (np.arange(1 << move)[:, None] & same_row) > 0
        losses[including] = np.where(clashes, np.inf, losses[without] + regrets[move])
        left[including] = left[without] - changes[move]
    losses += np.where(left >= 0, prices * left, np.inf)
    return (losses.argmin(axis=0) & bits) > 0, losses.min(axis=0)
