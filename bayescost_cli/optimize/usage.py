"""What each row would use of a constraint, under each action."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.rule.matrix import CostMatrix
from bayescost_cli.rule.rule import TIE_TOLERANCE

ByAction = Mapping[int, Floats]
"""A value for each row under some actions; under the others it is 0."""


@frozen
class Terms:
    """A constraint's formulas on a block. A matrix that does not depend on the truth has one class only."""

    value: CostMatrix  # of a mean, already times `among`
    among: CostMatrix | None  # None for a sum
    bound: Floats  # (row,), or of no dimension where it reads no column

    def select(self, rows: Mask) -> "Terms":
        among = None if self.among is None else self.among.select(rows)
        return Terms(self.value.select(rows), among, self.bound[rows] if self.bound.ndim else self.bound)


class Grouping(NamedTuple):
    """Which group each row of a block is in."""

    positions: Indices
    names: Sequence[str]


@frozen
class Use:
    """The terms in expectation under the posteriors, without the rows' weights."""

    terms: Terms
    value: ByAction
    among: ByAction | None
    rows: int
    groups: Grouping | None
    bounds: Floats  # (group,)
    prices: Floats | None  # where it is priced: (row,), or of no dimension
    earlier: Floats | None = None  # (group,): what other runs have used of a hard bound

    @staticmethod
    def of(
        terms: Terms, posteriors: Floats, groups: Grouping | None, bounds: Floats, prices: Floats | None
    ) -> "Use":
        value = _expected(terms.value, posteriors)
        among = None if terms.among is None else _expected(terms.among, posteriors)
        return Use(terms, value, among, posteriors.shape[-1], groups, bounds, prices)

    @property
    def group_names(self) -> Sequence[str]:
        """Without keys there is one group, named "", as long as its bound is known."""
        return self.groups.names if self.groups else [""] * len(self.bounds)

    def only(self, rows: Mask) -> "Use":
        """Let the other rows use nothing of a sum."""
        matrix = self.terms.value
        fixed = {(y, a): matrix.fixed[y, a] for y, a in np.argwhere(matrix.fixed).tolist()}
        cells = {cell: values * rows for cell, values in {**fixed, **matrix.varying}.items()}
        terms = replace(self.terms, value=CostMatrix(np.zeros_like(matrix.fixed), cells))
        return replace(self, terms=terms, value={action: use * rows for action, use in self.value.items()})

    def beyond(self, level: Floats | float | None = None) -> ByAction:
        """Give a sum's values, or for a mean `(value − level) × among`. The default level is its bound."""
        if self.among is None:
            return self.value
        level = self.terms.bound if level is None else level
        excess = {}
        for action in sorted({*self.value, *self.among}):
            value, due = self.value.get(action, 0.0), level * self.among.get(action, 0.0)
            difference = np.subtract(value, due)
            excess[action] = np.where(np.abs(difference) <= TIE_TOLERANCE * np.abs(due), 0, difference)
        return excess


def bounds_by_group(bound: Floats, groups: Grouping | None) -> tuple[Floats, int | None]:
    """Give each group's bound, as its first row gives it, and a row that gives another, if there is one."""
    if not bound.ndim:
        return np.full(len(groups.names) if groups else 1, bound), None
    positions = groups.positions if groups else np.zeros(len(bound), np.intp)
    bounds = np.empty(len(groups.names) if groups else min(len(bound), 1))
    bounds[positions[::-1]] = bound[::-1]
    strays = np.flatnonzero(bounds[positions] != bound)
    return bounds, int(strays[0]) if len(strays) else None


def taken(values: ByAction, actions: Indices) -> Floats:
    """Give each row's value under its own action."""
    result = np.zeros(len(actions))
    for action, column in values.items():
        result += column * (actions == action)
    return result


def _expected(matrix: CostMatrix, posteriors: Floats) -> ByAction:
    used = matrix.used_actions
    if matrix.reads_truth:
        average = matrix.average(posteriors)
        return {action: average[action] for action in used}
    # Exact, although the posteriors sum to 1 only up to rounding.
    rows = posteriors.shape[-1]
    return {a: np.broadcast_to(matrix.varying.get((0, a), matrix.fixed[0, a]), rows) for a in used}
