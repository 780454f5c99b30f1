"""The log density of several features that are jointly normal, as in LDA and QDA."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, mix, total

_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Gaussian:
    features: tuple[int, ...]
    means: Floats  # (class, feature)
    covariances: Floats  # (class, feature, feature), or (1, feature, feature) for one shared by all

    def scores(self, columns: Floats) -> Floats:
        x = columns[list(self.features)]
        is_gap = np.isnan(x)
        gaps = list(_group_gaps(is_gap))
        result = np.empty((len(self.means), x.shape[1]))
        for position, mean in enumerate(self.means):
            spread, precision, log_determinant = self._shapes[position % len(self._shapes)]
            residuals = np.where(is_gap, 0, (x - mean[:, None]) / spread[:, None])
            pulls = mix(residuals, precision)
            deviance = total(residuals * pulls) + log_determinant
            for rows, absent in gaps:
                deviance[rows] += _marginalise(spread, precision, absent, pulls[absent, rows[:, None]])
            result[position] = -0.5 * deviance
        result[:, is_gap.all(axis=0)] = 0
        result -= result.max(axis=0)
        return result

    def contribute(self, columns: Floats, totals: Floats) -> None:
        """Against a row of zeros. The two features of a product share it equally: their Shapley values.

        The absent features share what their absence does to the score of that row.
        """
        x = columns[list(self.features)]
        is_gap = np.isnan(x)
        gaps = list(_group_gaps(is_gap))
        absences = self.scores(np.where(np.isnan(columns), np.nan, 0)) - self.scores(
            np.zeros((len(columns), 1))
        )
        for label, mean in enumerate(self.means):
            spread, precision, _ = self._shapes[label % len(self._shapes)]
            pulls = precision @ np.where(is_gap, 0, (x - 2 * mean[:, None]) / spread[:, None])
            for rows, absent in gaps:
                through_absent = np.zeros((len(rows), len(x)))
                np.put_along_axis(
                    through_absent,
                    absent,
                    _solve(_corners(precision, absent), pulls[absent, rows[:, None]]),
                    1,
                )
                pulls[:, rows] -= precision @ through_absent.T
            totals[list(self.features), label] += np.where(
                is_gap,
                absences[label] / np.maximum(is_gap.sum(axis=0), 1),
                -0.5 * x / spread[:, None] * pulls,
            )

    @cached_property
    def _shapes(self) -> list[tuple[Floats, Floats, float]]:
        """Of each covariance: the standard deviations, the inverse correlations and the log determinant."""
        shapes = []
        for spread, correlation in map(split_covariance, self.covariances):
            precision: Floats = np.linalg.inv(correlation).astype(np.float64)
            shapes.append((spread, precision, np.linalg.slogdet(correlation)[1] + 2 * np.log(spread).sum()))
        return shapes


def split_covariance(covariance: Floats) -> tuple[Floats, Floats]:
    """The standard deviations and the correlations."""
    spread = np.sqrt(covariance.diagonal())
    return spread, covariance / np.outer(spread, spread)


def _group_gaps(is_gap: Mask) -> Iterator[tuple[Indices, Indices]]:
    """Batches of rows that lack equally many features, and those features as (row, gap)."""
    counts = is_gap.sum(axis=0)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        step = max(1, _CELLS_AT_ONCE // int(count) ** 2)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            yield rows, np.nonzero(is_gap[:, rows].T)[1].reshape(len(rows), count)


def _marginalise(spread: Floats, precision: Floats, absent: Indices, pulls: Floats) -> Floats:
    """What integrating out the absent features adds to the deviance, by the Schur complement.

    This needs only their corner of the precision matrix, so no pattern of gaps has its own inverse.
    """
    corners = _corners(precision, absent)
    explained = pulls * _solve(corners, pulls)
    change: Floats = np.linalg.slogdet(corners)[1] - total((explained + 2 * np.log(spread)[absent]).T)
    return change


def _corners(precision: Floats, absent: Indices) -> Floats:
    return precision[absent[:, :, None], absent[:, None, :]]


def _solve(matrices: Floats, vectors: Floats) -> Floats:
    return np.linalg.solve(matrices, vectors[:, :, None])[:, :, 0].astype(np.float64, copy=False)
