"""How features enter a linear model: as the columns of a matrix, whose coefficients become terms."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.models.estimator import Estimator, Term
from bayescost_cli.models.fitting.sample import Sample
from bayescost_cli.models.terms import CategoryScores, Curve, Line

Matrix = Any
"""It is (row, column), and dense or sparse."""

_MOST_DENSE_CATEGORIES = 100
_MOST_KNOTS = 33
_CLOSEST_VALUES = 1e-9


class _Basis(NamedTuple):
    block: Matrix
    term: Callable[[Floats], Term]  # of the block's (class, column) coefficients
    origin: float = 0  # the term leaves so many times the first coefficient to the intercept


class Design:
    """The matrix has a last column of ones, for the intercepts."""

    def __init__(self, sample: Sample, *, ranked: bool) -> None:
        blocks, self._terms, self._origins = zip(*_bases(sample, ranked), strict=True)
        self._starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        blocks += (np.ones((len(sample), 1)),)
        if sum(block.shape[1] for block in blocks if sparse.issparse(block)) > _MOST_DENSE_CATEGORIES:
            self.matrix: Matrix = sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr")
        else:
            self.matrix = np.hstack(list(map(dense, blocks)))

    def estimator(self, coefficients: Floats) -> Estimator:
        parts = zip(self._terms, np.split(coefficients, self._starts[1:], axis=1), strict=False)
        intercepts = coefficients[:, -1] - coefficients[:, self._starts[:-1]] @ self._origins
        return Estimator(intercepts, tuple(term(part) for term, part in parts))


def dense(matrix: Matrix) -> Floats:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def _bases(sample: Sample, ranked: bool) -> Iterator[_Basis]:
    for at, (feature, x) in enumerate(zip(sample.features, sample.columns, strict=True)):
        if feature.categories:
            yield _categories(at, x, len(feature.categories))
        elif np.isnan(x).all():
            yield _straight(at, np.zeros(len(x)), sample.outcomes.weights)
        else:
            yield (_ranked if ranked else _straight)(at, x, sample.outcomes.weights)


def _categories(feature: int, codes: Floats, count: int) -> _Basis:
    """Give a column to each category, and a last one to a gap."""
    positions = np.nan_to_num(codes, nan=count).astype(np.int32)
    cells = np.ones(len(codes)), positions, np.arange(len(codes) + 1, dtype=np.int32)
    block = sparse.csr_array(cells, shape=(len(codes), count + 1))
    return _Basis(block, lambda found: CategoryScores(feature, found[:, :-1], found[:, -1]))


def _straight(feature: int, x: Floats, weights: Floats) -> _Basis:
    block, mean, spread = _standardised(x, np.isnan(x), weights)

    def term(found: Floats) -> Term:
        slopes = found[:, 0] / spread
        return Line(feature, slopes, slopes * mean + found[:, 1:].sum(axis=1))

    return _Basis(block, term, mean / spread)


def _ranked(feature: int, x: Floats, weights: Floats) -> _Basis:
    """Take the normal score of the value's rank, which neither skew nor an outlier can distort."""
    knots, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    scores, kept = ndtri((counts.cumsum() - counts / 2) / counts.sum()), np.arange(len(knots))
    if len(knots) > _MOST_KNOTS:
        kept = np.unique(scores.searchsorted(np.linspace(scores[0], scores[-1], _MOST_KNOTS)))
    kept = kept[np.diff(knots[kept], prepend=-np.inf) > _CLOSEST_VALUES]
    knots, scores = knots[kept], scores[kept]
    block, mean, spread = _standardised(np.interp(x, knots, scores), np.isnan(x), weights)

    def term(found: Floats) -> Term:
        return Curve(feature, knots, found[:, :1] * ((scores - mean) / spread), found[:, 1:].sum(axis=1))

    return _Basis(block, term)


def _standardised(x: Floats, is_gap: Mask, weights: Floats) -> tuple[Floats, float, float]:
    """Give the block, the mean and the spread. A gap counts as the mean, plus a coefficient of its own."""
    mean = float(np.average(x[~is_gap], weights=weights[~is_gap]))
    spread = float(np.sqrt(np.average((x[~is_gap] - mean) ** 2, weights=weights[~is_gap])))
    spread = spread if spread > _CLOSEST_VALUES else 1
    filled = np.where(is_gap, 0, (x - mean) / spread)
    return np.column_stack([filled, is_gap] if is_gap.any() else [filled]), mean, spread
