"""Of equal rows, the earlier gets the better action.

Two rows are equal, as to two actions, if changing between those costs and uses the same in both. Exchanging
their actions then changes neither the total nor, within a group, any constraint.
"""

from itertools import permutations

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.optimize.constraints.problem import Moves, Problem
from bayescost_cli.optimize.constraints.programme import fingerprints, positions
from bayescost_cli.optimize.constraints.search import Draft

_MOST_PASSES = 6


def settle_ties(problem: Problem, actions: Indices) -> Indices:
    draft = Draft(problem, actions)
    for _ in range(_MOST_PASSES):
        before = draft.actions.copy()
        members = {a: np.flatnonzero(before == a) for a in np.flatnonzero(np.bincount(before)).tolist()}
        for better, worse in permutations(members, 2):
            if len(rivals := _rivals(problem, members[better], members[worse], better, worse)):
                _settle(draft, rivals, better, worse)
                members |= {action: np.flatnonzero(draft.actions == action) for action in (better, worse)}
        if (draft.actions == before).all():
            break
    is_safe = (draft.actions == actions).all() or problem.met(draft.actions).all()
    return draft.actions if is_safe else actions


def _settle(draft: Draft, rows: Indices, better: int, worse: int) -> None:
    problem, actions = draft.problem, draft.actions
    everyone = np.broadcast_to(worse, len(actions))
    rises = problem.moves(everyone, rows, np.full(len(rows), better))
    kinds = fingerprints([rises.costs, *rises.changes])
    within_groups = fingerprints([kinds >> np.uint64(11), *rises.lines * (rises.changes != 0)])
    leader, place = positions(within_groups)
    actions[rows] = np.where(place < np.bincount(leader, actions[rows] == better)[leader], better, worse)
    if problem.has_groups:
        _between_groups(draft, rises, kinds, better, worse)


def _rivals(problem: Problem, winners: Indices, losers: Indices, better: int, worse: int) -> Indices:
    """Give the rows with either action that prefer the better by as much as one with the other."""
    losers, lost = _preferring(problem, losers[problem.plain[losers] != worse], better, worse)
    if not len(losers):
        return losers
    winners, won = _preferring(problem, winners, better, worse)
    shared = np.intersect1d(lost[lost >= won.min(initial=np.inf)], won[won <= lost.max()])
    return np.sort(np.append(losers[np.isin(lost, shared)], winners[np.isin(won, shared)]))


def _preferring(problem: Problem, rows: Indices, better: int, worse: int) -> tuple[Indices, Floats]:
    """Give them, and by how much. Of equal costs, a row prefers its plain action, then the first declared."""
    savings, plain = problem.costs[worse][rows] - problem.costs[better][rows], problem.plain[rows]
    wins_tie = (plain == better) | ((plain != worse) & (better < worse))
    prefers = (savings < np.inf) & ((savings > 0) | ((savings == 0) & wins_tie))
    return rows[prefers], savings[prefers]


def _between_groups(draft: Draft, rises: Moves, kinds: Indices, better: int, worse: int) -> None:
    """Pair the earliest rows whose groups let them rise with the latest whose groups let them fall."""
    room, actions = draft.room, draft.actions
    has_groups = [len(each.bounds) > 1 for each in draft.problem.constraints]
    lines, changes = rises.lines[has_groups], rises.changes[has_groups]
    is_up = actions[rises.rows] == better
    changes = np.where(is_up, -changes, changes)
    free = np.flatnonzero((changes <= np.maximum(room[lines], 0)).all(axis=0))
    free = free[kinds[free].argsort(kind="stable")]

    def fits(index: int) -> bool:
        return bool((changes[:, index] <= np.maximum(room[lines[:, index]], 0)).all())

    starts = np.flatnonzero(np.diff(kinds[free])) + 1
    for kind in np.split(free, starts):
        rising, falling = kind[~is_up[kind]][::-1].tolist(), kind[is_up[kind]].tolist()
        while rising and falling and rising[-1] < falling[-1]:
            if not fits(rising[-1]):
                rising.pop()
            elif not fits(falling[-1]):
                falling.pop()
            else:
                up, down = rising.pop(), falling.pop()
                room[lines[:, up]] -= changes[:, up]
                room[lines[:, down]] -= changes[:, down]
                actions[rises.rows[[up, down]]] = better, worse
