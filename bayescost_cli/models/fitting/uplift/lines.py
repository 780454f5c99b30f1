"""Effects that run straight with the features' ranks, or differ by category."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from bayescost_cli.core.arrays import Floats
from bayescost_cli.models.fitting.bases import Design, choose_bases, design_matrix
from bayescost_cli.models.fitting.folds import Folds
from bayescost_cli.models.fitting.logistic import estimator_of
from bayescost_cli.models.fitting.sample import Sample
from bayescost_cli.models.fitting.uplift.contrasts import Contrast, Member

_MOST_COLUMNS = 200
_PRIOR_VARIANCES = np.array([0, 0.03, 0.1, 0.3, 1]) ** 2  # that a coefficient may have
_PRIOR_COUNTS = np.array([2, 0.5, 0.5, 0.5, 0.25])  # of each, before the data
_MOST_SWEEPS = 30
_LEAST_CHANGE = 1e-3


def learn_lines(sample: Sample, contrasts: Sequence[Contrast], actions: int, folds: Folds) -> Member:
    bases = choose_bases(sample, ranked=True)
    design = design_matrix(bases, sample.columns)
    coefficients = np.zeros((actions, sample.outcomes.classes, design.shape[1]))
    held_out = np.zeros((actions, sample.outcomes.classes, len(sample)))
    for each in contrasts:
        coefficients[each.action, each.label] = _regress(design, each.targets, each.weights)
        for taught, held in folds:
            found = _regress(design, each.targets, each.weights * taught)
            held_out[each.action, each.label, held] = design[held] @ found
    return Member(held_out, lambda action, factor: estimator_of(factor * coefficients[action], bases))


def _regress(design: Design, targets: Floats, weights: Floats) -> Floats:
    """The design's last column is all ones. Its coefficient only makes the effects average 0."""
    total = weights.sum()
    means = weights @ design / total
    pulls = (weights * (targets - weights @ targets / total)) @ design
    precisions = weights @ (design * design) - total * means**2
    varying = np.flatnonzero(precisions > 1e-9 * total)
    kept = varying[np.argsort(-(pulls[varying] ** 2) / precisions[varying], kind="stable")[:_MOST_COLUMNS]]
    gram = (design[:, kept].T * weights) @ design[:, kept]
    gram = (gram.toarray() if sparse.issparse(gram) else gram) - total * np.outer(means[kept], means[kept])
    coefficients = np.zeros(len(means))
    coefficients[kept] = _shrunk(gram, pulls[kept], len(varying) - len(kept))
    coefficients[-1] = -means @ coefficients
    return coefficients


def _shrunk(gram: Floats, pulls: Floats, left_out: int) -> Floats:
    """Posterior means under a mixture of normal priors, whose shares are learnt too (Kim and others, 2024).

    So a few large effects stand out whole, many small ones are pooled, and noise alone gives next to none.
    """
    coefficients, counts = np.zeros(len(pulls)), _PRIOR_COUNTS
    variances = _PRIOR_VARIANCES / (1 + np.outer(gram.diagonal(), _PRIOR_VARIANCES))  # after the data
    log_spreads = np.log1p(np.outer(gram.diagonal(), _PRIOR_VARIANCES))
    for _ in range(_MOST_SWEEPS):
        before, log_priors, counts = coefficients.copy(), np.log(counts), _PRIOR_COUNTS.copy()
        counts[0] += left_out
        for at, line in enumerate(gram):
            coefficients[at] = 0
            pull = pulls[at] - line @ coefficients
            log_chances = log_priors + (pull * pull * variances[at] - log_spreads[at]) / 2
            chances = np.exp(log_chances - log_chances.max())
            chances /= chances.sum()
            coefficients[at] = pull * (chances @ variances[at])
            counts += chances
        if np.abs(coefficients - before).max(initial=0) < _LEAST_CHANGE:
            break
    return coefficients
