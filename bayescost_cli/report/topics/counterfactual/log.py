"""Each row's doubly robust estimate of what an action would have cost: `L(a) + reach × (λ[y][a] − L(a))`.

A row's reach is how many rows its label speaks for: 1 / propensity where it tells of the action, or else 0.
"""

from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, first_true, pick
from bayescost_cli.inputs.cases import Cases


@dataclass(frozen=True)
class Estimate:
    """Of one policy, row by row."""

    actions: Indices
    values: Floats
    expected: Floats  # L(a); 0 without scores
    swings: Floats  # how much the outcome can move the cost
    needs: Mask  # the rows that labels must speak for. With true propensities, the reaches sum to as many...
    reaches: Floats
    noise: Floats  # ...but for chance, whose variance this sums to


class Log:
    """The rows of a block that can be judged: those with a label, and those whose action hid it."""

    def __init__(self, cases: Cases, taken: Indices, has_scores: bool, by_action: bool) -> None:
        assert cases.labels is not None
        assert cases.propensities is not None
        is_seen = cases.labels >= 0
        self.rows: Mask = is_seen if cases.hidden is None else is_seen | cases.hidden
        if cases.mature is not None:
            self.rows = self.rows & cases.mature
        self._taken, self._is_seen = taken[self.rows], is_seen[self.rows]
        self._propensities = cases.propensities[self.rows]
        self._costs = costs = cases.costs.select(self.rows)
        self._realized = costs.given(np.maximum(cases.labels[self.rows], 0))
        shape = self._realized.shape
        self._expected = cases.unbarred.compress(self.rows, axis=1) if has_scores else np.zeros(shape)
        self._is_open = np.ones(shape, np.bool_) if costs.allowed is None else costs.allowed
        self._reaches = self._is_seen / self._propensities
        self._reveals: Mask | None = None  # (action, row), where actions hide the outcome but change nothing
        if cases.observed is not None and not by_action:
            self._reveals = self._is_open & np.isin(np.arange(shape[0]), cases.observed)[:, None]
            ways = np.maximum(self._reveals.sum(axis=0), 1)
            self._reaches = self._reaches * pick(self._reveals, self._taken) / ways

    def always(self, action: int) -> Estimate:
        """A row that is barred from the action takes its first open one."""
        return self._estimate(np.where(self._is_open[action], action, first_true(self._is_open)))

    def following(self, actions: Indices) -> Estimate:
        """`actions` are those of the whole block."""
        return self._estimate(actions[self.rows])

    def taken(self) -> Estimate:
        """Where a row had only two actions, its propensity also gives the chance of the one that hides."""
        is_seen, chances = self._is_seen, self._propensities
        hiding, stands_in = self._taken, np.zeros_like(is_seen)
        if self._reveals is not None:
            hides = self._is_open & ~self._reveals
            stands_in = is_seen & (hides.sum(axis=0) == 1) & (self._reveals.sum(axis=0) == 1)
            hiding = np.where(is_seen, first_true(hides), self._taken)
        swings, expected, realized = self._of(hiding)
        needs = ~is_seen & (swings > 0)
        reaches = (stands_in & (swings > 0)) * (1 - chances) / chances
        values = np.where(needs, expected, pick(self._realized, self._taken)) + reaches * (
            realized - expected
        )
        return Estimate(self._taken, values, expected, swings, needs, reaches, reaches / chances)

    def _estimate(self, actions: Indices) -> Estimate:
        swings, expected, realized = self._of(actions)
        needs = swings > 0  # a cost that no outcome changes is known without a label
        reaches = self._reaches * (needs if self._reveals is not None else needs & (actions == self._taken))
        values = np.where(needs, expected + reaches * (realized - expected), realized)
        return Estimate(actions, values, expected, swings, needs, reaches, reaches * (reaches - 1))

    def _of(self, actions: Indices) -> tuple[Floats, Floats, Floats]:
        swings = np.ptp(self._costs.taking(actions), axis=0)
        return swings, pick(self._expected, actions), pick(self._realized, actions)
