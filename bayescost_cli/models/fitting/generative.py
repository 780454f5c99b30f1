"""Naive Bayes, LDA and QDA: a likelihood for each class, times its prior.

All estimates are closed forms in which a weight counts rows. Floors and shrinkage scale with each
feature's own variance, so a unit changes nothing.
"""

from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.models.estimator import Estimator, Term
from bayescost_cli.models.fitting.sample import Sample, varies
from bayescost_cli.models.terms import Bell, CategoryScores, Gaussian

_ROUNDING = 1e-20  # a variance this far below the feature's own is rounding error
_LEAST_RIDGE = 1e-7


def fit_naive_bayes(sample: Sample) -> Estimator:
    moments = _Moments.of(sample)
    bells = map(Bell, moments.features, moments.means.T, moments.variances.T)
    return _times_prior(sample, list(bells))


def fit_lda(sample: Sample) -> Estimator:
    moments = _Moments.of(sample)
    if not moments.features:
        return _times_prior(sample, [])
    residuals = moments.residuals(sample)
    covariance = _covariance(_correlation(residuals, sample.outcomes.weights), moments.pooled)
    covariance += np.diag(_ridge(sample, moments) * moments.pooled)
    return _times_prior(sample, [Gaussian(moments.features, moments.means, covariance[None])])


def fit_qda(sample: Sample) -> Estimator:
    moments = _Moments.of(sample)
    if not moments.features:
        return _times_prior(sample, [])
    residuals = moments.residuals(sample)
    shared = _correlation(residuals, sample.outcomes.weights)
    # The same ridge for all, or a duplicate column would favour the class with the smallest one.
    ridge = _ridge(sample, moments) * moments.variances.min(axis=0)
    covariances = []
    for label, (weight, variances) in enumerate(
        zip(sample.outcomes.class_weights, moments.variances, strict=True)
    ):
        rows = sample.outcomes.labels == label
        trust = weight / (weight + len(shared))  # a small class borrows the shared correlations
        correlation = (
            trust * _correlation(residuals[:, rows], sample.outcomes.weights[rows]) + (1 - trust) * shared
        )
        covariances.append(
            _covariance(correlation, variances) + np.diag(np.maximum(ridge, _LEAST_RIDGE * variances))
        )
    return _times_prior(sample, [Gaussian(moments.features, moments.means, np.array(covariances))])


def _times_prior(sample: Sample, numeric: list[Term]) -> Estimator:
    tables = [
        _count_categories(sample, position, len(feature.categories))
        for position, feature in enumerate(sample.features)
        if feature.categories
    ]
    return Estimator(sample.outcomes.log_priors, (*numeric, *tables))


def _count_categories(sample: Sample, feature: int, categories: int) -> CategoryScores:
    """Add-one smoothing. A category that this sample lacks is unseen, and drops out."""
    present = ~np.isnan(sample.columns[feature])
    counts = np.zeros((sample.outcomes.classes, categories))
    np.add.at(
        counts,
        (sample.outcomes.labels[present], sample.columns[feature, present].astype(np.intp)),
        sample.outcomes.weights[present],
    )
    seen = counts.any(axis=0)
    smoothed = counts[:, seen] + 1
    counts[:, seen] = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    return CategoryScores(feature, counts, np.zeros(sample.outcomes.classes))


@dataclass(frozen=True, eq=False)
class _Moments:
    features: tuple[int, ...]  # the numeric ones that vary
    means: Floats  # (class, feature)
    variances: Floats  # (class, feature)
    pooled: Floats  # the variance within the classes, by feature

    @staticmethod
    def of(sample: Sample) -> "_Moments":
        features = tuple(
            position
            for position, feature in enumerate(sample.features)
            if feature.categories is None and varies(sample.columns[position])
        )
        means, variances = np.empty((2, sample.outcomes.classes, len(features)))
        pooled = np.empty(len(features))
        for at, feature in enumerate(features):
            means[:, at], variances[:, at], pooled[at] = _fit_bells(sample, sample.columns[feature])
        return _Moments(features, means, variances, pooled)

    def residuals(self, sample: Sample) -> Floats:
        residuals: Floats = sample.columns[list(self.features)] - self.means[sample.outcomes.labels].T
        return residuals


def _fit_bells(sample: Sample, column: Floats) -> tuple[Floats, Floats, float]:
    """One feature's mean and variance in each class, and its pooled variance."""
    present = ~np.isnan(column)
    x, labels, weights = column[present], sample.outcomes.labels[present], sample.outcomes.weights[present]
    mean = np.average(x, weights=weights)
    variance = max(np.average((x - mean) ** 2, weights=weights), _ROUNDING)
    counts = np.bincount(labels, weights, sample.outcomes.classes)
    is_known = counts > 0  # a class that never shows the feature is taken to be like all rows
    counts = np.where(is_known, counts, 1)
    means = np.where(is_known, np.bincount(labels, weights * x, sample.outcomes.classes) / counts, mean)
    squares = np.bincount(labels, weights * (x - means[labels]) ** 2, sample.outcomes.classes)
    pooled = squares.sum() / weights.sum()
    if pooled <= _ROUNDING * variance:
        pooled = variance / max(weights.sum(), 1)
    variances = np.where(is_known, squares / counts, variance)
    # A class that shows a single value gets one imagined row with the pooled variance.
    floors = pooled / np.maximum(counts, 1) ** np.where(variances <= _ROUNDING * variance, 1, 2)
    return means, np.maximum(variances, np.maximum(floors, _ROUNDING * variance / 10)), pooled


def _correlation(residuals: Floats, weights: Floats) -> Floats:
    """Each pair's correlation over the rows that have both."""
    present = (~np.isnan(residuals)).astype(np.float64)
    filled = np.nan_to_num(residuals)
    pairs = (present * weights) @ present.T
    covariance = np.divide((filled * weights) @ filled.T, pairs, out=np.zeros_like(pairs), where=pairs > 0)
    spread = np.sqrt(covariance.diagonal())
    spread = np.where(spread**2 > _ROUNDING, spread, np.inf)
    correlation: Floats = (covariance + covariance.T) / 2 / np.outer(spread, spread)
    np.fill_diagonal(correlation, 1)
    # Pairs from different rows can contradict each other. Shrink until twice that error is covered.
    excess = 0 if present.all() else 2 * max(0, -np.linalg.eigvalsh(correlation)[0])
    correlation += excess * np.eye(len(correlation))
    correlation /= 1 + excess
    return correlation


def _covariance(correlation: Floats, variances: Floats) -> Floats:
    spread = np.sqrt(variances)
    covariance: Floats = correlation * np.outer(spread, spread)
    return covariance


def _ridge(sample: Sample, moments: _Moments) -> float:
    """The share of each variance that is added to it, so that duplicate or too many columns still fit."""
    return max((len(moments.features) - 1) / float(sample.outcomes.weights.sum()), _LEAST_RIDGE)
