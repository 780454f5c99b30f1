"""Naive Bayes, LDA and QDA: a likelihood for each class, times its prior.

All estimates are closed forms in which a weight counts rows. Floors and shrinkage scale with each
feature's own variance, so a unit changes nothing.
"""

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.models.estimator import Estimator, Term
from bayescost_cli.models.fitting.sample import Sample
from bayescost_cli.models.terms import Bell, CategoryScores, Gaussian

_ROUNDING = 1e-20  # a variance this far below the feature's own is rounding error
_LEAST_RIDGE = 1e-7


def fit_naive_bayes(sample: Sample) -> Estimator:
    bells = [Bell(feature, *_fit_bells(sample, feature)[:2]) for feature in sample.numeric]
    return _times_prior(sample, *bells)


def fit_gaussian(sample: Sample, *, is_shared: bool) -> Estimator:
    """LDA's classes share one covariance, and QDA's have one each."""
    if not (features := sample.numeric):
        return _times_prior(sample)
    labels, weights = sample.outcomes.labels, sample.outcomes.weights
    means, variances, pooled = map(np.array, zip(*(_fit_bells(sample, at) for at in features), strict=True))
    residuals = sample.columns[list(features)] - means[:, labels]
    shared = _correlation(residuals, weights)
    # This share of each variance is added to it, so that duplicate or too many columns still fit.
    ridge = max((len(features) - 1) / float(weights.sum()), _LEAST_RIDGE)
    if is_shared:
        covariances = [_covariance(shared, pooled, ridge * pooled)]
    else:
        covariances = []
        for label, (weight, own) in enumerate(zip(sample.outcomes.class_weights, variances.T, strict=True)):
            rows, trust = labels == label, weight / (weight + len(shared))  # a small class borrows
            correlation = trust * _correlation(residuals[:, rows], weights[rows]) + (1 - trust) * shared
            # The same ridge for all, or a duplicate column would favour the class with the smallest one.
            added = np.maximum(ridge * variances.min(axis=1), _LEAST_RIDGE * own)
            covariances.append(_covariance(correlation, own, added))
    return _times_prior(sample, Gaussian(features, means.T, np.array(covariances)))


def _times_prior(sample: Sample, *numeric: Term) -> Estimator:
    tables = [
        _count_categories(sample, position, len(feature.categories))
        for position, feature in enumerate(sample.features)
        if feature.categories
    ]
    return Estimator(sample.outcomes.baseline, (*numeric, *tables))


def _count_categories(sample: Sample, feature: int, categories: int) -> CategoryScores:
    """Add-one smoothing. A category that this sample lacks is unseen, and drops out."""
    present = ~np.isnan(codes := sample.columns[feature])
    known, counts = sample.outcomes.select(present), np.zeros((sample.outcomes.classes, categories))
    np.add.at(counts, (known.labels, codes[present].astype(np.intp)), known.weights)
    seen = counts.any(axis=0)
    smoothed = counts[:, seen] + 1
    counts[:, seen] = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
    return CategoryScores(feature, counts, np.zeros(sample.outcomes.classes))


def _fit_bells(sample: Sample, feature: int) -> tuple[Floats, Floats, float]:
    """One feature's mean and variance in each class, and its pooled variance."""
    present = ~np.isnan(column := sample.columns[feature])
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


def _covariance(correlation: Floats, variances: Floats, ridge: Floats) -> Floats:
    return np.asarray(correlation * np.outer(np.sqrt(variances), np.sqrt(variances)) + np.diag(ridge))
