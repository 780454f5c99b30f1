"""How a feature enters a logistic model: as design columns, whose coefficients become a term."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.models.estimator import Term
from bayescost_cli.models.fitting.sample import Sample
from bayescost_cli.models.terms import CategoryScores, Curve, Line

Design = Any
"""A (row, column) matrix, dense or sparse."""

_MOST_DENSE_CATEGORIES = 100
_MOST_KNOTS = 33
_CLOSEST_VALUES = 1e-9


@dataclass(frozen=True, eq=False)
class Indicators:
    """A column for each category, and one for a gap."""

    feature: int
    categories: int

    @property
    def width(self) -> int:
        return self.categories + 1

    def expand(self, codes: Floats) -> Design:
        positions = np.nan_to_num(codes, nan=self.categories).astype(np.int32)
        cells = np.ones(len(codes)), positions, np.arange(len(codes) + 1, dtype=np.int32)
        return sparse.csr_array(cells, shape=(len(codes), self.width))

    def term(self, coefficients: Floats) -> tuple[Term, Floats]:
        term = CategoryScores(self.feature, coefficients[:, :-1], coefficients[:, -1])
        return term, np.zeros(len(coefficients))


@dataclass(frozen=True, eq=False)
class Straight:
    """The standardised value. A gap counts as the mean, plus a coefficient of its own."""

    feature: int
    mean: float
    spread: float
    has_gaps: bool

    @staticmethod
    def of(feature: int, x: Floats, weights: Floats) -> "Straight":
        present = ~np.isnan(x)
        return Straight(feature, *_mean_and_spread(x[present], weights[present]), not present.all())

    @property
    def width(self) -> int:
        return 1 + self.has_gaps

    def expand(self, x: Floats) -> Design:
        return _with_gaps((x - self.mean) / self.spread, np.isnan(x), self.has_gaps)

    def term(self, coefficients: Floats) -> tuple[Term, Floats]:
        slopes = coefficients[:, 0] / self.spread
        at_mean = slopes * self.mean
        return Line(self.feature, slopes, at_mean + coefficients[:, 1:].sum(axis=1)), -at_mean


@dataclass(frozen=True, eq=False)
class Ranked:
    """The normal score of the value's rank, which neither skew nor an outlier can distort."""

    feature: int
    knots: Floats
    scores: Floats  # at the knots, standardised
    has_gaps: bool

    @staticmethod
    def of(feature: int, x: Floats, weights: Floats) -> "Ranked":
        present = ~np.isnan(x)
        knots, counts = np.unique(x[present], return_counts=True)
        scores = ndtri((counts.cumsum() - counts / 2) / counts.sum())
        kept = np.arange(len(knots))
        if len(knots) > _MOST_KNOTS:
            kept = np.unique(scores.searchsorted(np.linspace(scores[0], scores[-1], _MOST_KNOTS)))
        kept = kept[np.diff(knots[kept], prepend=-np.inf) > _CLOSEST_VALUES]
        knots, scores = knots[kept], scores[kept]
        mean, spread = _mean_and_spread(np.interp(x[present], knots, scores), weights[present])
        return Ranked(feature, knots, (scores - mean) / spread, not present.all())

    @property
    def width(self) -> int:
        return 1 + self.has_gaps

    def expand(self, x: Floats) -> Design:
        return _with_gaps(np.interp(x, self.knots, self.scores), np.isnan(x), self.has_gaps)

    def term(self, coefficients: Floats) -> tuple[Term, Floats]:
        values, missing = np.outer(coefficients[:, 0], self.scores), coefficients[:, 1:].sum(axis=1)
        return Curve(self.feature, self.knots, values, missing), np.zeros(len(coefficients))


Basis = Indicators | Straight | Ranked
"""`term` gives the term, and what it adds to the intercepts."""


def choose_bases(sample: Sample, *, ranked: bool) -> list[Basis]:
    numeric = Ranked.of if ranked else Straight.of
    bases: list[Basis] = []
    for position, (feature, column) in enumerate(zip(sample.features, sample.columns, strict=True)):
        if feature.categories:
            bases.append(Indicators(position, len(feature.categories)))
        elif np.isnan(column).all():
            bases.append(Straight(position, 0, 1, has_gaps=False))
        else:
            bases.append(numeric(position, column, sample.outcomes.weights))
    return bases


def design_matrix(bases: list[Basis], columns: Floats) -> Design:
    """With a last column of ones, for the intercepts."""
    blocks: Iterator[Design] = chain(
        (basis.expand(columns[basis.feature]) for basis in bases), [np.ones((columns.shape[1], 1))]
    )
    if sum(basis.width for basis in bases if isinstance(basis, Indicators)) > _MOST_DENSE_CATEGORIES:
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    design, start = np.empty((columns.shape[1], sum(basis.width for basis in bases) + 1)), 0
    for block in blocks:
        design[:, start : start + block.shape[1]] = block.toarray() if sparse.issparse(block) else block
        start += block.shape[1]
    return design


def _mean_and_spread(x: Floats, weights: Floats) -> tuple[float, float]:
    mean = float(np.average(x, weights=weights))
    spread = float(np.sqrt(np.average((x - mean) ** 2, weights=weights)))
    return mean, spread if spread > _CLOSEST_VALUES else 1


def _with_gaps(values: Floats, is_gap: Mask, has_gaps: bool) -> Floats:
    filled = np.where(is_gap, 0, values)
    return np.column_stack([filled, is_gap] if has_gaps else [filled])
