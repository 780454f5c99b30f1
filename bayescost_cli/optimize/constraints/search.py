"""From the relaxation to whole actions that meet every constraint, and a proof of how good they are."""

from dataclasses import replace

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.optimize.constraints.packing import pack
from bayescost_cli.optimize.constraints.points import Point
from bayescost_cli.optimize.constraints.problem import Moves, Problem, nth_least
from bayescost_cli.optimize.constraints.programme import Programme
from bayescost_cli.optimize.constraints.relaxation import Relaxation, UnboundedError, relax

_CLOSE_ENOUGH = 5e-4  # of the total
_FEW_ROWS = 100  # are solved to the end, as their user may check them by hand
_MOVES_TO_ROUND = 20_000
_MOST_RETRIES = 4
# How many moves the integer programme gets. The second, if the first leaves no assignment or a wide gap.
_MOVES_TO_BRANCH = (2000, 20_000)
_MOST_SPLITS = 1000  # past these, branching improves little and takes long
_MOST_PASSES = 5
_AT_ONCE = 512


@frozen
class Found:
    actions: Indices
    cost: float
    bound: float  # no assignment costs less
    rounding: float

    @property
    def gap(self) -> float:
        return self.cost - self.bound if self.cost - self.bound > self.rounding else 0.0


def search(problem: Problem, relaxed: Relaxation, plain_total: float, proves: bool = True) -> Found | None:
    """`plain_total` is what the problem's costs leave out; closeness is judged against the whole.

    Unless it `proves` how close it is, it branches on many rows only to find any assignment at all.
    """
    point = relaxed.point
    enough = _CLOSE_ENOUGH * abs(plain_total + point.bound) * (len(problem.plain) > _FEW_ROWS)
    enough = max(enough, point.rounding)
    best = _by_rounding(problem, relaxed, enough)
    if not proves and len(problem.plain) > _FEW_ROWS:
        enough = np.inf
    if best and (best.gap <= enough or relaxed.splits > _MOST_SPLITS):
        return best
    for count in _MOVES_TO_BRANCH:
        best = _by_branching(problem, point, best, count, enough)
        is_small = problem.costs.size <= _MOVES_TO_BRANCH[-1]
        if count > problem.costs.size or (best and not (is_small and best.gap > 4 * enough)):
            break
    return best


def search_whole(problem: Problem, point: Point) -> tuple[Found | None, bool]:
    """As a last resort, give all of a small problem to the integer solver. Say too if that is impossible."""
    most = _MOVES_TO_BRANCH[-1]
    if problem.costs.size > most:
        return None, False
    moves = problem.moves_to(point.actions, problem.costs < np.inf)
    free = replace(moves, costs=np.zeros(len(moves)))  # any assignment is found far sooner than a cheap one
    shares, least = Programme(free, problem.spare(point.actions)).whole(None, 0, most)
    if shares is None or not problem.met(actions := _after(problem, point, moves[shares > 0])).all():
        return None, least == np.inf
    first = Found(actions, problem.cost(actions), point.bound, point.rounding)
    return _by_branching(problem, point, first, most, point.rounding), False


def _by_rounding(problem: Problem, relaxed: Relaxation, enough: float) -> Found | None:
    """What single moves mend badly is asked of the relaxation, by shifting its bounds."""
    best, bound, shift = None, -np.inf, np.zeros(len(problem.bounds))
    for _ in range(_MOST_RETRIES):
        point = relaxed.point
        actions, loss = pack(problem, point, relaxed.actions)
        bound = max(bound, point.bound + float(point.prices @ shift) + loss)
        polished = _polished(problem, point, actions, relaxed.splits)
        is_met = problem.met(polished).all()
        if is_met and (best is None or problem.cost(polished) < problem.cost(best)):
            best = polished
        if len(problem.constraints) == 1 or (best is not None and problem.cost(best) - bound <= enough):
            break
        room = problem.room(actions)
        if problem.has_groups:
            room[problem.parts[problem.finest]] = 0
        overrun = np.minimum(room, 0)
        shift += np.where(point.prices > 0, room, overrun) if is_met else 1.5 * overrun
        try:
            relaxed = relax(problem.with_bounds(problem.bounds + shift), point.prices)
        except UnboundedError:
            break
    return None if best is None else Found(best, problem.cost(best), bound, point.rounding)


def _polished(problem: Problem, point: Point, actions: Indices, splits: int) -> Indices:
    offered: Mask = point.regrets <= nth_least(point.regrets, _MOVES_TO_ROUND + 20 * splits, above=0)
    draft = Draft(problem, actions)
    draft.mend(offered, point.prices)
    draft.fill(offered, point.prices)
    draft.mend(offered, point.prices)
    return draft.actions


def _after(problem: Problem, point: Point, moves: Moves) -> Indices:
    """Give the actions after the moves that HiGHS chose, mended since it allows itself small overruns."""
    actions = point.actions.copy()
    actions[moves.rows] = moves.actions
    return _polished(problem, point, actions, splits=0)


def _by_branching(
    problem: Problem, point: Point, known: Found | None, count: int, gap: float
) -> Found | None:
    """Give the integer programme on the moves of least regret.

    An assignment costs at least the relaxation's bound plus its regrets. So one that takes another move costs
    at least the bound plus that move's regret, and no move helps whose regret exceeds the known gap.
    """
    most = min(nth_least(point.regrets, count, above=0), known.cost - point.bound if known else np.inf)
    offered = point.regrets <= most
    beyond = point.bound + float(point.regrets[~offered].min(initial=np.inf))
    if known:
        offered[known.actions, np.arange(len(known.actions))] = True
    moves = problem.moves_to(point.actions, offered)
    if not len(moves):
        return known
    start = (known.actions[moves.rows] == moves.actions) * 1.0 if known else None
    shares, least = Programme(moves, problem.room(point.actions)).whole(start, gap, most_columns=5 * count)
    if shares is None or not problem.met(actions := _after(problem, point, moves[shares > 0])).all():
        return known
    if known and known.cost < problem.cost(actions):
        actions = known.actions
    bound = max(known.bound if known else point.bound, min(problem.cost(point.actions) + least, beyond))
    return Found(actions, problem.cost(actions), bound, point.rounding)


class Draft:
    """A nearly best assignment and the room that it leaves in each line, to be improved by greedy moves."""

    def __init__(self, problem: Problem, actions: Indices) -> None:
        self.problem = problem
        self.actions = actions.copy()
        self.room = problem.spare(actions)

    def mend(self, offered: Mask, prices: Floats) -> None:
        """Remove overruns, by the offered (action, row) pairs of least priced cost for what they remove."""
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
        """Use what is left, by the pairs that save most for their charge or restore a plain action."""
        for _ in range(_MOST_PASSES):
            moves = self.problem.moves_to(self.actions, offered)
            is_plain = moves.actions == self.problem.plain[moves.rows]
            moves = moves[(moves.costs < 0) | is_plain]
            with np.errstate(divide="ignore", invalid="ignore"):
                ranks = np.where(moves.costs < 0, moves.priced(prices) / -moves.costs, np.inf)
            if not self._take(moves, ranks, mending=False):
                return

    def _take(self, moves: Moves, ranks: Floats, mending: bool) -> bool:
        """Make the moves, in order of rank, that still fit when their turn comes. Say whether any did."""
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
