"""The linear programme in which rows may be split, solved through its prices.

At any prices each row takes its cheapest priced action, and the priced total, less the price of the bounds,
is a lower bound. Near the best prices few rows are in doubt. Each round gives just those to HiGHS, with the
prices kept in a box (a trust region), until the other rows agree with the prices that it finds.

The finest constraint needs no box: its groups get their best prices anew at every point.
"""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices, Mask
from bayescost_cli.decision.constraints.groups import best_prices
from bayescost_cli.decision.constraints.linear import ROUNDING
from bayescost_cli.decision.constraints.problem import Moves, Problem, nth_least, typical
from bayescost_cli.decision.constraints.programme import Programme
from bayescost_cli.decision.constraints.sampling import sample

_TIE = 1e-9
_MOST_ROUNDS = 60
_MOST_GROWTH = 16  # of the number of rows in doubt
_UNBOXED = 1e4


@dataclass
class UnboundedError(Exception):
    """At these prices every assignment uses more than the bounds are worth, so none meets them (Farkas)."""

    prices: Floats


@dataclass(frozen=True)
class Point:
    prices: Floats
    actions: Indices  # the cheapest at these prices
    regrets: Floats  # (action, row): the priced cost above that of the cheapest
    bound: float  # no assignment that meets the constraints costs less
    rounding: float  # of the bound


@dataclass(frozen=True)
class Relaxation:
    point: Point
    actions: Indices  # split rows have the part that uses least of the finest constraint, or else the largest
    splits: int
    is_unique: bool  # no other prices are as good


def relax(problem: Problem, start: Floats | None = None) -> Relaxation:
    point = _point(problem, _estimate(problem) if start is None else start)
    is_boxed = _boxed(problem)
    least_doubt = 6 * isqrt(len(problem.plain)) + 16 * int((point.prices[is_boxed] > 0).sum()) + 500
    doubt = least_doubt = least_doubt if is_boxed.any() else 0
    typical_prices = typical(list(problem.costs)) / problem.typical_uses
    stretch, largest_unit = 2.0, np.inf
    for _ in range(_MOST_ROUNDS):
        scales = _scales(problem, point.prices, typical_prices)
        moves, reach = _in_doubt(problem, point, scales, doubt)
        room = problem.room(point.actions)
        radius = scales * np.where(is_boxed, min(reach * stretch, _UNBOXED), _UNBOXED)
        split = Programme(moves, room).split(
            np.maximum(point.prices - radius, 0), point.prices + radius, largest_unit
        )
        if split is None:
            break
        trial = _point(problem, split.prices) if is_boxed.any() else point
        left = _room_left(room, moves, split.shares)
        actions, splits = _rounded(problem, point.actions, moves, split.shares)
        is_in_box = (left >= 0).all() and not trial.prices[left > 0].any()
        if is_in_box:
            disputed = _disputed(problem, trial, point.actions, moves, split.shares)
            if not len(disputed):
                return Relaxation(trial, actions, splits, splits >= int((trial.prices > 0).sum()))
            largest_unit = float(disputed.max())  # HiGHS may have overlooked them among larger costs
        if (left < 0).any():
            _require_bounded(problem, trial.prices)
        if trial.bound > point.bound + point.rounding and not is_in_box:
            stretch *= 3
        elif stretch > 2:
            stretch = max(stretch / 4, 1)
        else:
            stretch, doubt = 1, min(2 * doubt, _MOST_GROWTH * least_doubt)
        if trial.bound >= point.bound - point.rounding:
            point = trial
    # Any prices prove a bound, and rounding mends any overrun, so all that this loses is closeness.
    return Relaxation(point, point.actions, 0, is_unique=True)


def _boxed(problem: Problem) -> Mask:
    is_boxed = np.ones(len(problem.bounds), np.bool_)
    is_boxed[problem.parts[problem.finest]] = not problem.has_groups
    return is_boxed


def _point(problem: Problem, prices: Floats) -> Point:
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
    """The prices with one constraint's at their best, and the priced costs.

    Of a range of best prices, it takes the one at this `height`. The middle leaves fewest rows in doubt.
    """
    prices, constraint, part = prices.copy(), problem.constraints[index], problem.parts[index]
    prices[part] = 0
    costs = problem.charge(problem.costs.copy(), prices)
    lowest, highest = best_prices(costs, constraint)
    best = lowest + height * (highest - lowest)
    # Where the other charges make two actions tie, their rounding is no reason for a price.
    noise = ROUNDING / 100 * problem.typical_charge(prices) / problem.typical_uses[index]
    prices[part] = np.where(best > noise, best, 0)
    constraint.charge(costs, prices[part])
    return prices, costs


def _estimate(problem: Problem) -> Floats:
    """The prices of a sample, with those of groups, whose samples are small, set right in turn."""
    prices = np.zeros(len(problem.bounds))
    if len(problem.constraints) == 1 and problem.has_groups:
        return prices
    if drawn := sample(problem):
        smaller, lines = drawn
        try:
            prices[lines] = relax(smaller).point.prices
        except UnboundedError as error:
            prices[lines] = error.prices
            _require_bounded(problem, _point(problem, prices).prices)
    coarser = [
        k for k, each in enumerate(problem.constraints) if len(each.bounds) > 1 and k != problem.finest
    ]
    for index in [problem.finest, *coarser] * 2 if coarser else []:
        prices = repriced(problem, prices, index)[0]
    return prices


def _scales(problem: Problem, prices: Floats, typical_prices: Floats) -> Floats:
    """What a change of each price is measured against."""
    scales = prices.copy()
    for part, otherwise in zip(problem.parts, typical_prices, strict=True):
        positive = prices[part][prices[part] > 0]
        scales[part] = np.maximum(prices[part], np.median(positive) if len(positive) else otherwise)
    return scales


def _in_doubt(problem: Problem, point: Point, scales: Floats, count: int) -> tuple[Moves, float]:
    """The moves that tie, and `count` more; and how many scales prices may shift before any other pays."""
    sway = np.zeros(point.regrets.shape)
    for constraint, part in zip(problem.constraints, problem.parts, strict=True):
        using, scale = constraint.terms(point.actions), constraint.spread(scales[part])
        for action, line in enumerate(sway):
            line += scale * np.abs(constraint.use.get(action, 0.0) - using)
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = np.divide(point.regrets, sway, out=sway)
    reach = nth_least(distances, count, above=_TIE)
    moves = problem.moves_to(point.actions, distances <= reach)
    return moves, reach if reach > _TIE else 1.0


def _room_left(room: Floats, moves: Moves, shares: Floats) -> Floats:
    """After the moves; 0 where that is within the tolerance of HiGHS."""
    lines = moves.lines.ravel()
    left: Floats = room - np.bincount(lines, (moves.changes * shares).ravel(), len(room))
    changes = np.abs(moves.changes).ravel()
    sizes = np.bincount(lines, changes, len(room)) / np.maximum(np.bincount(lines, changes > 0, len(room)), 1)
    left[np.abs(left) <= 10 * _TIE * sizes + ROUNDING * np.abs(room)] = 0
    return left


def _disputed(problem: Problem, point: Point, before: Indices, moves: Moves, shares: Floats) -> Floats:
    """The sizes of the costs at stake, wherever a part of a row has an action that is not cheapest here."""
    staying = np.bincount(moves.rows, shares, len(before)) < 1 - _TIE
    stayers = np.flatnonzero(staying & (before != point.actions))
    rows = np.append(stayers, moves.rows[shares > 0])
    actions = np.append(before[stayers], moves.actions[shares > 0])
    sizes = problem.costs[actions, rows] + problem.costs[point.actions[rows], rows]
    sizes += problem.typical_charge(point.prices)
    return np.extract(point.regrets[actions, rows] > 10 * _TIE * sizes, sizes)


def _rounded(problem: Problem, before: Indices, moves: Moves, shares: Floats) -> tuple[Indices, int]:
    """Whole actions that keep the finest constraint, and how many parts of rows that leaves out."""
    moves, shares = moves[shares > 0], shares[shares > 0]
    moved, of_move = np.unique(moves.rows, return_inverse=True)
    rest = 1 - np.bincount(of_move, shares)
    stays: Mask = rest > _TIE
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
