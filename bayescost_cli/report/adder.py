"""Weighted sums over a block's rows, for each group at once."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.report.intervals import MOMENTS
from bayescost_cli.report.tally import Tally

_MOST_COUNTED_ONE_BY_ONE = 4  # which is quicker than `bincount`


@frozen(eq=False)
class Adder:
    """The last axis of the values is the row, and the first axis of a result is the group."""

    _rows: int
    _weights: Floats | None
    _groups: Indices | None = None
    _group_count: int = 1
    buckets: Indices | None = None  # (way, row), where rows may belong together

    @property
    def is_weighted(self) -> bool:
        return self._weights is not None

    @property
    def is_grouped(self) -> bool:
        return self._groups is not None

    def unweighted(self) -> "Adder":
        return replace(self, _weights=None)

    def overall(self) -> "Adder":
        return replace(self, _groups=None, _group_count=1)

    def select(self, rows: Mask) -> "Adder":
        weights = None if self._weights is None else self._weights[rows]
        groups = None if self._groups is None else self._groups[rows]
        buckets = None if self.buckets is None else self.buckets.compress(rows, axis=1)
        return Adder(int(np.count_nonzero(rows)), weights, groups, self._group_count, buckets)

    def total(self, values: Floats | None = None, power: int = 1) -> Floats:
        """`Σ w^power × values`, where no values stand for ones."""
        values = self._weigh(values, power)
        if self._groups is not None:
            return _bincount(self._groups, self._group_count, values).T
        return np.array([self._rows if values is None else values.sum(axis=-1)], np.float64)

    def by(self, index: Indices, size: int, values: Floats | None = None, power: int = 1) -> Floats:
        """`Σ w^power × values` for each value of the index, which becomes the last axis."""
        if self._groups is not None:
            index = self._groups * size + index
        sums = _bincount(index, self._group_count * size, self._weigh(values, power))
        return sums.reshape(*sums.shape[:-1], self._group_count, size).swapaxes(-2, 0)

    def moments(self, values: Floats) -> Floats:
        squares = values * values
        if self._weights is not None:
            powers = {1: values, 2: squares, 3: squares * values}
            return np.stack([self.total(powers[j], i) for i, j in MOMENTS], axis=-1)
        sums = {1: self.total(values), 2: self.total(squares)}
        if self.is_grouped:
            sums[3] = self.total(squares * values)
        else:
            sums[3] = np.einsum("...r,...r", squares, values)[None]
        return np.stack([sums[j] for _, j in MOMENTS], axis=-1)

    def _weigh(self, values: Floats | None, power: int) -> Floats | None:
        if self._weights is None:
            return values
        weights = self._weights if power == 1 else self._weights**power
        return weights if values is None else values * weights


def _bincount(index: Indices, size: int, values: Floats | None) -> Floats:
    if values is None and size <= _MOST_COUNTED_ONE_BY_ONE:
        return np.array([np.count_nonzero(index == each) for each in range(size)], np.float64)
    if values is None or values.ndim == 1:
        return np.bincount(index, values, size).astype(np.float64, copy=False)
    return np.array([np.bincount(index, line, size) for line in values], np.float64)


MOST_CELLS_BY_GROUP = 400
MOST_CELLS_LISTED = 1000
MOST_DENSE_CELLS = 40_000  # for a sum that is seldom 0 in any cell


def count_cells(tally: Tally, name: str, cells: int, add: Adder, count: Callable[[Adder], Floats]) -> None:
    """For each group, or with a large matrix for the whole input only."""
    if cells <= MOST_CELLS_BY_GROUP:
        tally.by_group[name] = count(add)
    else:
        tally.overall[name] = count(add.overall())[0]
