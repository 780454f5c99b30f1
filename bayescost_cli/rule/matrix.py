"""The costs `λ[y][a]` of a block of rows."""

from collections.abc import Callable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, has_any, mix
from bayescost_cli.core.frozen import frozen


@frozen
class CostMatrix:
    """A (class, action) matrix in which only the cells that differ from row to row take a vector."""

    fixed: Floats  # 0 where the cell is in `varying`
    varying: Mapping[tuple[int, int], Floats] = field(default_factory=dict)
    allowed: Mask | None = None  # (action, row); None where every action is open to every row

    @property
    def is_constant(self) -> bool:
        return not self.varying and self.allowed is None

    @cached_property
    def has_gains(self) -> bool:
        return any(has_any(cells < 0) for cells in (self.fixed, *self.varying.values()))

    @property
    def reads_truth(self) -> bool:
        return len(self.fixed) > 1

    @property
    def used_actions(self) -> list[int]:
        """List those that have a cell other than 0."""
        return sorted({*np.flatnonzero(self.fixed.any(axis=0)).tolist(), *(a for _, a in self.varying)})

    def map(self, function: Callable[[Floats], Floats]) -> "CostMatrix":
        """Apply a function that keeps 0 at 0 to every cell."""
        return CostMatrix(function(self.fixed), self._each_vector(function), self.allowed)

    def select(self, rows: Mask) -> Self:
        varying = self._each_vector(lambda values: values[rows])
        return replace(self, varying=varying, allowed=None if self.allowed is None else self.allowed[:, rows])

    def _each_vector(self, function: Callable[[Floats], Floats]) -> dict[tuple[int, int], Floats]:
        """Cells that share a vector go on sharing one, since a formula may fill thousands."""
        vectors = {id(values): values for values in self.varying.values()}
        results = {key: function(values) for key, values in vectors.items()}
        return {cell: results[id(values)] for cell, values in self.varying.items()}

    def bar(self, values: Floats) -> Floats:
        """Make (action, row) values infinite where the action is barred."""
        return values if self.allowed is None else np.where(self.allowed, values, np.inf)

    def average(self, posteriors: Floats) -> Floats:
        """`Σ_y p(y | row, a) λ[y][a]` as (action, row).

        `posteriors` is (class, row), or (action, class, row) where the action changes the outcome.
        """
        if posteriors.ndim == 2:
            result = mix(posteriors, self.fixed)
        else:
            result = np.concatenate([mix(p, self.fixed[:, [a]]) for a, p in enumerate(posteriors)])
        for (truth, action), values in self.varying.items():
            result[action] += (posteriors if posteriors.ndim == 2 else posteriors[action])[truth] * values
        return result

    def magnitude(self, posteriors: Floats) -> Floats:
        """`Σ_y p(y | row, a) |λ[y][a]|`, which bounds the rounding error of the average."""
        return self.map(np.abs).average(posteriors)

    def given(self, classes: Indices) -> Floats:
        """What each action costs if each row is of the given class, as (action, row)."""
        result = self.fixed.T.take(classes, axis=1)
        for (truth, action), values in self.varying.items():
            result[action] += values * (classes == truth)
        return result

    def taking(self, actions: Indices) -> Floats:
        """What each row's action costs under each class, as (class, row)."""
        result = self.fixed.take(actions, axis=1)
        for (truth, action), values in self.varying.items():
            result[truth] += values * (actions == action)
        return result

    def realized(self, classes: Indices, actions: Indices) -> Floats:
        values: Floats = self.fixed.ravel().take(classes * np.intp(self.fixed.shape[1]) + actions)
        for (truth, action), column in self.varying.items():
            values += column * ((classes == truth) & (actions == action))
        return values

    def turns_on_truth(self, actions: Indices) -> Mask:
        """Whether the outcome has a part in what each row's action costs."""
        return np.asarray(np.ptp(self.taking(actions), axis=0) > 0)

    def least(self, rows: int) -> Floats:
        """The cost of the best open action under each class, as (class, row) or (class, 1)."""
        is_plain = np.ones(self.fixed.shape[1], np.bool_)
        if self.allowed is not None:
            is_plain &= self.allowed.all(axis=1)
        is_plain[[action for _, action in self.varying]] = False
        least: Floats = self.fixed.min(axis=1, keepdims=True, where=is_plain, initial=np.inf)
        for action in np.flatnonzero(~is_plain).tolist():
            cells = np.repeat(self.fixed[:, action, None], rows, axis=1)
            for truth in (truth for truth, other in self.varying if other == action):
                cells[truth] = self.varying[truth, action]
            if self.allowed is not None:
                cells = np.where(self.allowed[action], cells, np.inf)
            least = np.minimum(least, cells)
        return least
