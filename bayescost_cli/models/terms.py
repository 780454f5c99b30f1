"""Terms that read one feature. Each turns scaled (feature, row) columns into (class, row) scores."""

from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class CategoryScores:
    """A score for each category."""

    feature: int
    values: Floats  # (class, category)
    missing: Floats

    def scores(self, columns: Floats) -> Floats:
        codes = columns[self.feature]
        found = self.values.take(np.fmax(codes, 0).astype(np.intp), axis=1)
        return _fill_gaps(found, codes, self.missing)


@dataclass(frozen=True, eq=False)
class Line:
    """A score in proportion to the value."""

    feature: int
    slopes: Floats
    missing: Floats

    def scores(self, columns: Floats) -> Floats:
        x = columns[self.feature]
        return _fill_gaps(self.slopes[:, None] * x, x, self.missing)


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True, eq=False)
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
