"""From a few quantiles to many outcomes, each with its chance."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil
from statistics import NormalDist

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.costs.amounts import Forecast

_WIDEST_STEP = 0.01  # between the levels of two outcomes
_TAIL_SHARES = np.array([0.75, 0.5, 0.3, 0.17, 0.09, 0.04, 0.015, 0.005])  # of what lies beyond a quantile
_OUTERMOST = 1e-4  # stands for the levels 0 and 1
_OTHER_TAILS = (1 / 3, 3)  # times as long


class Interpolation:
    """Joins the quantiles by pieces of normal curves, and lets the outer two run on."""

    def __init__(self, levels: Sequence[float]) -> None:
        self._levels = sorted(levels)
        given = np.clip(self._levels, _OUTERMOST, 1 - _OUTERMOST)
        steps = (np.linspace(a, b, ceil(round((b - a) / _WIDEST_STEP, 6)), False) for a, b in pairwise(given))
        inner = np.concatenate([*steps, given[-1:]])
        points = np.r_[given[0] * _TAIL_SHARES[::-1], inner, 1 - (1 - given[-1]) * _TAIL_SHARES]
        self._chances = np.diff(np.r_[0, (points[1:] + points[:-1]) / 2, 1])[:, None]
        self._is_tail = (points < given[0]) | (points > given[-1])
        self._below = (given.searchsorted(points, "right") - 1).clip(0, len(given) - 2)
        knots, scores = (np.array([NormalDist().inv_cdf(p) for p in each]) for each in (given, points))
        widths = np.maximum(np.diff(knots), np.finfo(float).eps)
        self._along = ((scores - knots[self._below]) / widths[self._below])[:, None]

    def __len__(self) -> int:
        return len(self._chances)

    def forecast(self, quantiles: Floats) -> Forecast:
        """`quantiles` is (action, level, row). Those that cross are sorted."""
        quantiles = np.sort(quantiles, axis=1)
        outcomes = _between(quantiles, self._below, self._along)
        below, along, chances = (each[self._is_tail] for each in (self._below, self._along, self._chances))
        edge = along.clip(0, 1)
        others = (_between(quantiles, below, edge + (along - edge) * factor) for factor in _OTHER_TAILS)
        tails = [
            Forecast(np.concatenate([other, outcomes[:, self._is_tail]], axis=1), np.r_[chances, -chances])
            for other in others
        ]
        return Forecast(outcomes, self._chances, levels=self._levels, tails=tails)


def _between(quantiles: Floats, below: np.ndarray, along: Floats) -> Floats:
    low, high = quantiles[:, below], quantiles[:, below + 1]
    outcomes = np.where(along == 1, high, low + along * (high - low))
    # Demand and spend end at 0, so a tail goes below it only where a quantile does.
    return np.where(quantiles[:, :1] >= 0, np.maximum(outcomes, 0), outcomes)
