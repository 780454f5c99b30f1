"""The linear programme in which rows may be split, solved through its prices.

At any prices each row takes its cheapest priced action, and the priced total, less the price of the bounds,
is a lower bound. Near the best prices few rows are in doubt. Each round gives just those to HiGHS, with the
prices kept in a box (a trust region), until the other rows agree with the prices that it finds.

The finest constraint needs no box: its groups get their best prices anew at every point.
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.optimize.constraints.linear import ROUNDING
from bayescost_cli.optimize.constraints.points import TIE, CloseCalls, Point, point_at, repriced
from bayescost_cli.optimize.constraints.problem import Moves, Problem, sample

_MOST_ROUNDS = 60
_MOST_GROWTH = 16  # of the number of rows in doubt
_UNBOXED = 1e4


@dataclass
class UnboundedError(Exception):
    """At these prices every assignment uses more than the bounds are worth, so none meets them (Farkas)."""

    prices: Floats


@frozen
class Relaxation:
    point: Point
    actions: Indices  # split rows have the part that uses least of the finest constraint, or else the largest
    splits: int
    is_unique: bool  # no other prices are as good


@dataclass
class _Region:
    """How many moves a round gives to HiGHS, and how far its box reaches past the prices that they cover."""

    moves: int
    most_moves: int
    stretch: float = 2.0

    def narrow(self) -> bool:
        """After a round that gained nothing. False if there is nothing left to try."""
        before = self.moves, self.stretch
        if self.stretch <= 2:
            self.moves = min(2 * self.moves, self.most_moves)
        self.stretch = max(self.stretch / 4, 1)
        return before != (self.moves, self.stretch)


def relax(problem: Problem, start: Floats | None = None) -> Relaxation:
    """Should the rounds not settle, only closeness is lost: any prices prove a bound."""
    point, is_boxed = point_at(problem, _estimate(problem) if start is None else start), _boxed(problem)
    moves = 6 * isqrt(len(problem.plain)) + 16 * int((point.prices[is_boxed] > 0).sum()) + 500
    region = _Region(moves * bool(is_boxed.any()), _MOST_GROWTH * moves)
    best, largest_unit = Relaxation(point, point.actions, 0, is_unique=True), np.inf
    for _ in range(_MOST_ROUNDS):
        point = best.point
        close = CloseCalls(problem, point, region.moves)
        reach = np.where(is_boxed, min(close.reach * region.stretch, _UNBOXED), _UNBOXED)
        split = close.split(reach, largest_unit)
        if split is None:
            break
        trial = point_at(problem, split.prices) if is_boxed.any() else point
        actions, splits = _rounded(problem, point.actions, close.moves, split.shares)
        found = Relaxation(trial, actions, splits, is_unique=splits >= int((trial.prices > 0).sum()))
        left = _room_left(close.room, close.moves, split.shares)
        is_in_box = (left >= 0).all() and not trial.prices[left > 0].any()
        if is_in_box:
            disputed = _disputed(problem, trial, point.actions, close.moves, split.shares)
            if not len(disputed):
                return found
            largest_unit = float(disputed.max())  # HiGHS may have overlooked them among larger costs
        elif (left < 0).any():
            _require_bounded(problem, trial.prices)
        gain = trial.bound - point.bound
        best = found if gain >= -point.rounding else best
        if gain > point.rounding and not is_in_box:
            region.stretch *= 3
        elif not region.narrow() and gain <= point.rounding:
            break
    return best


def _boxed(problem: Problem) -> Mask:
    is_boxed = np.ones(len(problem.bounds), np.bool_)
    is_boxed[problem.parts[problem.finest]] = not problem.has_groups
    return is_boxed


def _estimate(problem: Problem) -> Floats:
    """Give the prices of a sample, with those of groups, whose samples are small, set right in turn."""
    prices = np.zeros(len(problem.bounds))
    if len(problem.constraints) == 1 and problem.has_groups:
        return prices
    if drawn := sample(problem):
        smaller, lines = drawn
        try:
            prices[lines] = relax(smaller).point.prices
        except UnboundedError as error:
            prices[lines] = error.prices
            _require_bounded(problem, point_at(problem, prices).prices)
    coarser = [k for k, c in enumerate(problem.constraints) if len(c.bounds) > 1 and k != problem.finest]
    if coarser:
        for index in [problem.finest, *coarser] * 2:
            prices = repriced(problem, prices, index)[0]
    return prices


def _room_left(room: Floats, moves: Moves, shares: Floats) -> Floats:
    """After the moves; 0 where that is within the tolerance of HiGHS."""
    lines = moves.lines.ravel()
    left: Floats = room - np.bincount(lines, (moves.changes * shares).ravel(), len(room))
    changes = np.abs(moves.changes).ravel()
    sizes = np.bincount(lines, changes, len(room)) / np.maximum(np.bincount(lines, changes > 0, len(room)), 1)
    left[np.abs(left) <= 10 * TIE * sizes + ROUNDING * np.abs(room)] = 0
    return left


def _disputed(problem: Problem, point: Point, before: Indices, moves: Moves, shares: Floats) -> Floats:
    """Give the costs at stake wherever a part of a row has an action that is not cheapest here."""
    staying = np.bincount(moves.rows, shares, len(before)) < 1 - TIE
    stayers = np.flatnonzero(staying & (before != point.actions))
    rows = np.append(stayers, moves.rows[shares > 0])
    actions = np.append(before[stayers], moves.actions[shares > 0])
    sizes = problem.costs[actions, rows] + problem.costs[point.actions[rows], rows]
    sizes += problem.typical_charge(point.prices)
    return np.extract(point.regrets[actions, rows] > 10 * TIE * sizes, sizes)


def _rounded(problem: Problem, before: Indices, moves: Moves, shares: Floats) -> tuple[Indices, int]:
    """Give whole actions that keep the finest constraint, and how many parts of rows that leaves out."""
    moves, shares = moves[shares > 0], shares[shares > 0]
    moved, of_move = np.unique(moves.rows, return_inverse=True)
    rest = 1 - np.bincount(of_move, shares)
    stays: Mask = rest > TIE
    rows = np.append(moves.rows, moved[stays])
    uses = np.append(moves.changes[problem.finest], np.zeros(stays.sum()))
    order = np.lexsort((-np.append(shares, rest[stays]), uses, rows))
    chosen = order[np.diff(rows[order], prepend=-1) != 0]
    actions = before.copy()
    actions[moved] = np.append(moves.actions, before[moved[stays]])[chosen]
    return actions, len(rows) - len(moved)


def _require_bounded(problem: Problem, prices: Floats) -> None:
    charges = problem.charge(np.where(problem.costs < np.inf, 0, np.inf), prices).min(axis=0)
    worth = prices * problem.bounds
    if charges.sum() - worth.sum() > ROUNDING * (np.abs(charges).sum() + np.abs(worth).sum()):
        raise UnboundedError(prices)
