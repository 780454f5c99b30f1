"""The terms of an estimator, other than trees. Each turns (feature, row) columns into (class, row) scores."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, mix, total
from bayescost_cli.core.frozen import frozen

_CELLS_AT_ONCE = 1 << 20
REACH = 10.0
"""A kernel's points stop this far out along each feature."""
_KERNEL_CELLS_AT_ONCE = 1 << 16


@frozen(eq=False)
class CategoryScores:
    """A score for each category."""

    feature: int
    values: Floats  # (class, category)
    missing: Floats

    def scores(self, columns: Floats) -> Floats:
        codes = columns[self.feature]
        found = self.values.take(np.fmax(codes, 0).astype(np.intp), axis=1)
        return _fill_gaps(found, codes, self.missing)


@frozen(eq=False)
class Line:
    """A score in proportion to the value."""

    feature: int
    slopes: Floats
    missing: Floats

    def scores(self, columns: Floats) -> Floats:
        x = columns[self.feature]
        return _fill_gaps(self.slopes[:, None] * x, x, self.missing)


@frozen(eq=False)
class Curve:
    """A score that runs straight from knot to knot, and is level beyond the outer ones."""

    feature: int
    knots: Floats
    values: Floats  # (class, knot)
    missing: Floats

    def scores(self, columns: Floats) -> Floats:
        x = columns[self.feature]
        result = np.zeros((len(self.values), len(x)))
        for line, values in zip(result, self.values, strict=True):
            if values.any():  # of two classes, the first has no score
                line[:] = np.interp(x, self.knots, values)
        return _fill_gaps(result, x, self.missing)


@frozen(eq=False)
class Bell:
    """The log density of a normal distribution for each class. A missing value drops out."""

    feature: int
    means: Floats
    variances: Floats

    def scores(self, columns: Floats) -> Floats:
        x = columns[self.feature]
        means, variances = self.means[:, None], self.variances[:, None]
        density = -0.5 * ((x - means) ** 2 / variances + np.log(variances))
        density -= density.max(axis=0)  # or a far-out value would round the other features away
        return _fill_gaps(density, x, np.zeros(len(means)))


def _fill_gaps(scores: Floats, x: Floats, missing: Floats) -> Floats:
    scores[:, np.flatnonzero(np.isnan(x))] = missing[:, None]
    return scores


@frozen(eq=False)
class Gaussian:
    """The log density of several features that are jointly normal, as in LDA and QDA."""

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
        at_zero = self.scores(np.zeros((len(columns), 1)))
        absences = self.scores(np.where(np.isnan(columns), np.nan, 0)) - at_zero
        for label, mean in enumerate(self.means):
            spread, precision, _ = self._shapes[label % len(self._shapes)]
            pulls = precision @ np.where(is_gap, 0, (x - 2 * mean[:, None]) / spread[:, None])
            for rows, absent in gaps:
                through_absent = np.zeros((len(rows), len(x)))
                solved = _solve(_corners(precision, absent), pulls[absent, rows[:, None]])
                np.put_along_axis(through_absent, absent, solved, 1)
                pulls[:, rows] -= precision @ through_absent.T
            shared = absences[label] / np.maximum(is_gap.sum(axis=0), 1)
            totals[list(self.features), label] += np.where(is_gap, shared, -0.5 * x / spread[:, None] * pulls)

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


@frozen(eq=False)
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
        points = to_points(columns[list(self.features)], self.widths)
        step = -(-_KERNEL_CELLS_AT_ONCE // len(self.landmarks))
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
