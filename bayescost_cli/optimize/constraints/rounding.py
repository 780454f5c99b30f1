"""Greedy moves from nearly the best assignment: first to mend what is overrun, then to use what is left."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.optimize.constraints.problem import Moves, Problem

_MOST_PASSES = 5
_AT_ONCE = 512


class Ledger:
    """An assignment, and the room that it leaves in each line."""

    def __init__(self, problem: Problem, actions: Indices) -> None:
        self.problem = problem
        self.actions = actions.copy()
        self.room = problem.spare(actions)

    def mend(self, offered: Mask, prices: Floats) -> None:
        """By the offered (action, row) pairs of least priced cost for the overrun that they remove."""
        for _ in range(_MOST_PASSES):
            if self.room.min() >= 0:
                return
            moves = self.problem.moves_to(self.actions, offered)
            overruns = np.maximum(-self.room[moves.lines], 0)
            mended = (np.clip(-moves.changes, 0, overruns) / np.where(overruns, overruns, 1)).sum(axis=0)
            moves, mended = moves[mended > 0], mended[mended > 0]
            if not self._take(moves, moves.priced(prices) / mended, mending=True):
                return

    def fill(self, offered: Mask, prices: Floats) -> None:
        """By the pairs that save most for their charge, and then those that restore a plain action."""
        for _ in range(_MOST_PASSES):
            moves = self.problem.moves_to(self.actions, offered)
            is_plain = moves.actions == self.problem.plain[moves.rows]
            moves = moves[(moves.costs < 0) | is_plain]
            with np.errstate(divide="ignore", invalid="ignore"):
                ranks = np.where(moves.costs < 0, moves.priced(prices) / -moves.costs, np.inf)
            if not self._take(moves, ranks, mending=False):
                return

    def _take(self, moves: Moves, ranks: Floats, mending: bool) -> bool:
        """In order of rank, those that still fit when their turn comes. Returns whether any did."""
        room, order, moved = self.room, ranks.argsort(kind="stable"), set()
        for start in range(0, len(order), _AT_ONCE):
            batch = moves[order[start : start + _AT_ONCE]]
            for index in np.flatnonzero(_suits(batch.changes, room[batch.lines], mending)).tolist():
                row, lines, changes = int(batch.rows[index]), batch.lines[:, index], batch.changes[:, index]
                if row not in moved and _suits(changes, room[lines], mending):
                    room[lines] -= changes
                    self.actions[row] = batch.actions[index]
                    moved.add(row)
        return bool(moved)


def _suits(changes: Floats, room: Floats, mending: bool) -> Mask:
    """A move may overrun no line, nor add to an overrun."""
    fits = np.asarray((changes <= np.maximum(room, 0)).all(axis=0))
    return fits & ((changes < 0) & (room < 0)).any(axis=0) if mending else fits
