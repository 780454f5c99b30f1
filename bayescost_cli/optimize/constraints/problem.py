"""The problem in the form that the solver works on.

Each group of each constraint is a *line* of the programme. Bounds, prices and room are arrays over all lines.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, first_true, pick, stratified
from bayescost_cli.core.frozen import frozen
from bayescost_cli.optimize.constraints.linear import ROUNDING, LinearConstraint

_GLANCE = 2000
_GLANCE_STRIDE = 13
_SAMPLE_STRIDE = 8
_FEW_ROWS = 2000  # too few for a sample to pay
_SMALL_GROUP = 200  # rows, of which a sample would say too little


@frozen
class Moves:
    """Changes of action, and what each does to the constraints."""

    rows: Indices
    actions: Indices
    costs: Floats
    lines: Indices  # (constraint, move)
    changes: Floats  # (constraint, move)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Indices | Mask) -> Self:
        return type(self)(*(field[..., chosen] for field in vars(self).values()))

    def priced(self, prices: Floats) -> Floats:
        return np.asarray(self.costs + (prices[self.lines] * self.changes).sum(axis=0))


@frozen
class Problem:
    costs: Floats  # (action, row), above the cost of the row's plain action; infinite where barred
    plain: Indices
    constraints: Sequence[LinearConstraint]

    @cached_property
    def parts(self) -> list[slice]:
        """Give each constraint's lines."""
        ends = accumulate((len(each.bounds) for each in self.constraints), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    @cached_property
    def bounds(self) -> Floats:
        return np.concatenate([each.bounds for each in self.constraints])

    @cached_property
    def finest(self) -> int:
        """Give the constraint with the most groups."""
        return int(np.argmax([len(each.bounds) for each in self.constraints]))

    @cached_property
    def typical_uses(self) -> Floats:
        return np.array([typical(list(each.use.values())) for each in self.constraints])

    @property
    def has_groups(self) -> bool:
        return len(self.bounds) > len(self.constraints)

    def with_bounds(self, bounds: Floats) -> Self:
        parts = zip(self.constraints, self.parts, strict=True)
        return replace(self, constraints=[replace(each, bounds=bounds[part]) for each, part in parts])

    def only(self, constraints: Sequence[int]) -> Self:
        return replace(self, constraints=[self.constraints[index] for index in constraints])

    def lines_of(self, constraints: Sequence[int]) -> Indices:
        return np.concatenate([np.arange(self.parts[k].start, self.parts[k].stop) for k in constraints])

    def typical_charge(self, prices: Floats) -> float:
        return float((self.typical_uses * [prices[part].max() for part in self.parts]).max())

    def cost(self, actions: Indices) -> float:
        return float(pick(self.costs, actions).sum())

    def room(self, actions: Indices) -> Floats:
        """Give what each line has left; negative where it is overrun."""
        return np.concatenate([each.room(actions) for each in self.constraints])

    def spare(self, actions: Indices) -> Floats:
        """Give the room, with an allowance for rounding that is well within that of `met`."""
        return self.room(actions) + ROUNDING / 10 * np.abs(self.bounds)

    def met(self, actions: Indices) -> Mask:
        return np.concatenate([each.met(actions) for each in self.constraints])

    def charge(self, costs: Floats, prices: Floats) -> Floats:
        """Add `Σ price × use` to these (action, row) costs, in place."""
        for each, part in zip(self.constraints, self.parts, strict=True):
            each.charge(costs, prices[part])
        return costs

    def cheapest(self, costs: Floats) -> tuple[Indices, Floats]:
        """Give each row's action of least cost, the plain one if that ties, and its cost."""
        least = costs.min(axis=0)
        return np.where(pick(costs, self.plain) == least, self.plain, first_true(costs == least)), least

    def moves(self, current: Indices, rows: Indices, actions: Indices) -> Moves:
        before = current[rows]
        lines = np.empty((len(self.constraints), len(rows)), np.intp)
        changes = np.empty(lines.shape)
        for index, (each, part) in enumerate(zip(self.constraints, self.parts, strict=True)):
            lines[index] = part.start + each.groups_of(rows)
            changes[index] = each.terms(actions, rows) - each.terms(before, rows)
        return Moves(rows, actions, self.costs[actions, rows] - self.costs[before, rows], lines, changes)

    def moves_to(self, current: Indices, offered: Mask) -> Moves:
        """To each offered (action, row) that is not the current one, by row and then by action."""
        actions, rows = np.nonzero(offered)
        order = np.flatnonzero(actions != current[rows])
        order = order[rows[order].argsort(kind="stable")]
        return self.moves(current, rows[order], actions[order])


def typical(arrays: list[Floats]) -> float:
    """Give the median magnitude, leaving out 0 and infinity."""
    if not arrays:
        return 1.0
    for stride in (len(arrays[0]) // _GLANCE + 1, 1):
        sizes = np.abs(np.concatenate([each[::stride] for each in arrays]))
        if len(sizes := sizes[(sizes > 0) & (sizes < np.inf)]):
            return float(np.median(sizes))
    return 1.0


def nth_least(values: Floats, count: int, above: float) -> float:
    """The `count`th least of the finite values over `above`; the greatest, if they are fewer."""
    glance = values.ravel()[::_GLANCE_STRIDE]
    # Any `count` of them set a ceiling, which leaves far fewer to select from.
    ceiling = np.inf
    if ((glance > above) & (glance < np.inf)).sum() > count + 1:
        ceiling = nth_least(glance, count, above)
    values = values[(values > above) & (values <= min(ceiling, np.finfo(float).max))]
    if len(values) <= count:
        return float(values.max(initial=above))
    values.partition(count)
    return float(values[count])


def sample(problem: Problem) -> tuple[Problem, Indices] | None:
    """Give a smaller problem to guess prices from, and its lines. Small groups are drawn whole."""
    count, finest = len(problem.plain), problem.constraints[problem.finest]
    if count < _FEW_ROWS:
        return None
    if finest.groups is not None and len(finest.bounds) > max(count / _SMALL_GROUP, _SAMPLE_STRIDE**2):
        is_drawn = np.zeros(len(finest.bounds), np.bool_)
        is_drawn[stratified(len(is_drawn), _SAMPLE_STRIDE)] = True
        rows: Indices = np.flatnonzero(is_drawn[finest.groups])
    else:
        rows = stratified(count, _SAMPLE_STRIDE)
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
