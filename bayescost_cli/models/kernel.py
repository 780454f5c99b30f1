"""A score for being near each of some training rows. Unlike a tree's, its borders can run at any angle."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats

REACH = 10.0
"""Points stop this far out along each feature."""

_CELLS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class Kernel:
    """`Σ_m weights[class, m] × exp(−‖point − landmarks[m]‖²)`, for the point `x / widths`; a gap is 0."""

    features: tuple[int, ...]
    widths: Floats
    landmarks: Floats  # (landmark, feature)
    weights: Floats  # (class, landmark)

    def scores(self, columns: Floats) -> Floats:
        result = np.empty((len(self.weights), columns.shape[1]))
        for rows, points in self._in_parts(columns):
            result[:, rows] = self.weights @ nearness(self.landmarks, points)
        return result

    def contribute(self, columns: Floats, totals: Floats) -> None:
        """What a landmark adds beyond its score at 0 is split as the change in distance is."""
        at_zero = -(self.landmarks**2).sum(axis=1, keepdims=True)
        for rows, points in self._in_parts(columns):
            change = 2 * self.landmarks @ points - (points**2).sum(axis=0)
            # (e^(a + c) − e^a) / c, without overflow or 0 / 0
            size = np.maximum(np.abs(change), np.finfo(float).eps)
            rates = np.exp(at_zero + np.maximum(change, 0)) * -np.expm1(-size) / size
            for label, weights in enumerate(self.weights):
                pulls = (self.landmarks.T * weights) @ rates
                totals[list(self.features), label, rows] += points * (2 * pulls - points * (weights @ rates))

    def _in_parts(self, columns: Floats) -> Iterator[tuple[slice, Floats]]:
        points, step = (
            to_points(columns[list(self.features)], self.widths),
            -(-_CELLS_AT_ONCE // len(self.landmarks)),
        )
        for start in range(0, points.shape[1], step):
            yield slice(start, start + step), points[:, start : start + step]


def to_points(columns: Floats, widths: Floats) -> Floats:
    points: Floats = np.nan_to_num(columns / widths[:, None]).clip(-REACH, REACH)
    return points


def nearness(landmarks: Floats, points: Floats) -> Floats:
    """As (landmark, row), of (feature, row) points."""
    result: Floats = 2 * landmarks @ points
    result -= (landmarks**2).sum(axis=1, keepdims=True)
    result -= (points**2).sum(axis=0)
    return np.exp(result, out=result)
