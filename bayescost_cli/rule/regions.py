"""Which posteriors lead to which action. Matrices are (class, action)."""

from fractions import Fraction
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.frozen import frozen
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.rule import TIE_TOLERANCE, decide, expected_costs

_SOLVER_TOLERANCE = 1e-9
_BALANCING_ROUNDS = 10


@frozen
class Region:
    """A range of the second class's posterior. It is one point for an action that only wins a tie."""

    action: int
    start: float
    end: float


def regions(costs: Floats) -> list[Region]:
    """For two classes. The rule itself is asked at and between the thresholds, so that ties agree."""
    thresholds = _thresholds(costs)
    spans = [(0.0, 0.0)]
    for start, end in pairwise(thresholds):
        spans += [(start, end), (end, end)]
    middles = np.mean(spans, axis=1)
    actions = _chosen(costs, np.array([1 - middles, middles]))
    found = []
    for action, run in groupby(zip(actions, spans, strict=True), itemgetter(0)):
        covered = [span for _, span in run]
        found.append(Region(action, covered[0][0], covered[-1][1]))
    return found


def polygon(costs: Floats, action: int) -> Floats:
    """For two or three classes: the corners of an action's region, each a posterior. It may have none."""
    corners = np.eye(len(costs))
    for rival, excess in enumerate(_excess(costs, action)):
        leads = corners @ excess
        if (leads < 0).any() or (rival < action and not leads.any()):
            corners = _clipped(corners, leads)
    return corners


def _clipped(corners: Floats, leads: Floats) -> Floats:
    """Cut away the part where the lead is negative, and all if it is nowhere positive."""
    kept = []
    for at in range(len(corners) if (leads > 0).any() else 0):
        if leads[at - 1] * leads[at] < 0:
            share = leads[at] / (leads[at] - leads[at - 1])
            kept.append(corners[at] + share * (corners[at - 1] - corners[at]))
        if leads[at] >= 0:
            kept.append(corners[at])
    return np.reshape(kept, (-1, corners.shape[1]))


def never_chosen(costs: Floats) -> list[int]:
    classes, actions = costs.shape
    if classes == 2:
        chosen = {region.action for region in regions(costs)}
        return [action for action in range(actions) if action not in chosen]
    chosen = set(_chosen(costs, np.c_[np.eye(classes), np.full(classes, 1 / classes)]))
    return [action for action in range(actions) if action not in chosen and not _can_win(costs, action)]


def always_as_good(costs: Floats, action: int) -> int | None:
    """An action that is preferred to this one whatever the truth, if there is one."""
    excess = _excess(costs, action)
    is_earlier = np.arange(costs.shape[1]) < action
    better = np.flatnonzero((excess < 0).all(axis=1) | (is_earlier & (excess <= 0).all(axis=1)))
    return int(better[0]) if len(better) else None


def sure_choice(costs: Floats, truth: int) -> tuple[int, float]:
    """The action for a certain class, and the posterior above which no other class can change it."""
    action = _chosen(costs, np.eye(len(costs))[:, [truth]])[0]
    excess = _excess(costs, action)
    lead, worst_deficit = excess[:, truth], -excess.min(axis=1)
    rivals = worst_deficit > 0
    return action, float((worst_deficit[rivals] / (lead + worst_deficit)[rivals]).max(initial=0))


def _chosen(costs: Floats, posteriors: Floats) -> list[int]:
    actions: list[int] = decide(expected_costs(posteriors, CostMatrix(costs))).tolist()
    return actions


def _thresholds(costs: Floats) -> list[float]:
    """0, 1, and the corners of the lowest expected cost between them, exact for the decimals as typed."""
    cells = [(Fraction(repr(first)), Fraction(repr(second))) for first, second in costs.T.tolist()]
    lines = [(first, second - first) for first, second in cells]
    (height, slope), corners = min(lines), [0.0]
    while crossings := [((h - height) / (slope - s), s, h) for h, s in lines if s < slope]:
        corner, slope, height = min(crossings)
        if corner >= 1:
            break
        corners.append(float(corner))
    return [*corners, 1.0]


def _excess(costs: Floats, action: int) -> Floats:
    """How much more each action costs than this one, as (action, class); rounding counts as nothing."""
    own, others = costs[:, action], costs.T
    rounding = TIE_TOLERANCE * np.maximum(np.abs(own), np.abs(others))
    return np.where(np.abs(others - own) <= rounding, 0, others - own)


def _can_win(costs: Floats, action: int) -> bool:
    """Whether some posterior puts this action ahead of all earlier ones and behind no later one."""
    if always_as_good(costs, action) is not None:
        return False
    from scipy.optimize import linprog

    classes, actions = costs.shape
    must_lead = np.arange(actions) < action
    # The unknowns are the posterior and the lead, which is made as large as it can be.
    best = linprog(
        c=[0] * classes + [-1],
        A_ub=np.c_[-_balanced(_excess(costs, action)), must_lead],
        b_ub=np.zeros(actions),
        A_eq=[[1] * classes + [0]],
        b_eq=[1],
        bounds=(0, 1),
    )
    return bool(best.success and best.x[-1] > _SOLVER_TOLERANCE)


def _balanced(excess: Floats) -> Floats:
    """Rescaling a row or a column changes no answer, and keeps a cost of 1e9 from drowning the rest."""
    for _ in range(_BALANCING_ROUNDS):
        for axis in (0, 1):
            logs = np.log(np.abs(np.where(excess == 0, 1, excess)))
            filled = np.maximum(np.count_nonzero(excess, axis=axis, keepdims=True), 1)
            excess = excess / np.exp(logs.sum(axis=axis, keepdims=True) / filled)
    return excess
