"""A sample of the rows, whose prices are a first guess at those of all."""

from dataclasses import replace

import numpy as np

from bayescost_cli.core.arrays import Indices
from bayescost_cli.optimize.constraints.linear import LinearConstraint
from bayescost_cli.optimize.constraints.problem import Problem

_STRIDE = 8
_FEW_ROWS = 2000  # too few for a sample to pay
_SMALL_GROUP = 200  # rows, of which a sample would say too little
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def sample(problem: Problem) -> tuple[Problem, Indices] | None:
    """A like problem with fewer rows, and the lines that it keeps. Small groups are drawn whole."""
    count, finest = len(problem.plain), problem.constraints[problem.finest]
    if count < _FEW_ROWS:
        return None
    if finest.groups is not None and len(finest.bounds) > max(count / _SMALL_GROUP, _STRIDE**2):
        is_drawn = np.zeros(len(finest.bounds), np.bool_)
        is_drawn[_draw(len(is_drawn))] = True
        rows: Indices = np.flatnonzero(is_drawn[finest.groups])
    else:
        rows = _draw(count)
    if not 0 < len(rows) < count / 2:
        return None
    costs, constraints, lines = problem.costs.take(rows, axis=1), [], []
    for each, part in zip(problem.constraints, problem.parts, strict=True):
        kept, groups, drawn = np.unique(each.groups_of(rows), return_inverse=True, return_counts=True)
        shares = drawn / (count if each.groups is None else np.bincount(each.groups)[kept])
        use = {action: line[rows] for action, line in each.use.items()}
        smaller = LinearConstraint(use, groups, each.bounds[kept] * shares)
        possible = np.maximum(smaller.bounds, smaller.sums(smaller.least_terms(costs)))
        constraints.append(replace(smaller, bounds=possible))
        lines.append(part.start + kept)
    return Problem(costs, problem.plain[rows], constraints), np.concatenate(lines)


def _draw(count: int) -> Indices:
    """One from each stratum suits sorted input, and an irregular offset suits periodic input."""
    strata = np.arange(count // _STRIDE)
    return ((strata + strata * _GOLDEN_RATIO % 1) * _STRIDE).astype(np.intp)
