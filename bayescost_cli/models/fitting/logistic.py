"""Logistic regression with a ridge penalty whose strength is chosen on held-out rows."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.bases import Basis, Design, choose_bases, design_matrix
from bayescost_cli.models.fitting.folds import Folds, Validated
from bayescost_cli.models.fitting.newton import Regression, to_scores
from bayescost_cli.models.fitting.sample import Outcomes, Sample

_PRIOR_VARIANCES = 10.0 ** np.arange(-3, 4.1, 0.5)  # of a coefficient
_SEARCH_BEYOND_BEST = 9.0  # two fine steps
_MOST_CLASSES_FOR_FINE_STEPS = 50
_ROWS_TO_CHOOSE_BY = 5000
_SCORES_TO_CHOOSE_BY = 50_000  # rows times classes


def fit_logistic(sample: Sample) -> Estimator:
    """For a sample that is too small to choose a penalty on."""
    bases = choose_bases(sample, ranked=False)
    return estimator_of(Regression(design_matrix(bases, sample.columns), sample.outcomes).solve(1.0), bases)


def validate_logistic(sample: Sample, folds: Folds, *, ranked: bool = False) -> Validated:
    outcomes = sample.outcomes.with_mean_weight_one()
    bases = choose_bases(sample, ranked=ranked)
    design = design_matrix(bases, sample.columns)
    variance, start = _choose_variance(design, outcomes, folds)
    whole = Regression(design, outcomes).solve(variance, start)

    def score(taught: Mask, held: Mask) -> Floats:
        return to_scores(
            Regression(design[taught], outcomes.select(taught)).solve(variance, whole), design[held]
        )

    return Validated(estimator_of(whole, bases), folds.cross(score))


def _choose_variance(design: Design, outcomes: Outcomes, folds: Folds) -> tuple[float, Floats | None]:
    """Weaken the penalty while the held-out loss falls. A large sample needs only some of its folds."""
    wanted = min(_ROWS_TO_CHOOSE_BY, _SCORES_TO_CHOOSE_BY / outcomes.classes)
    judges = folds.parts[: int(np.cumsum([fold.held.sum() for fold in folds]).searchsorted(wanted)) + 1]
    fits: list[Floats | None] = [None] * len(judges)
    least, best = np.inf, (float(_PRIOR_VARIANCES[0]), fits[0])
    for variance in _PRIOR_VARIANCES[:: 1 if outcomes.classes <= _MOST_CLASSES_FOR_FINE_STEPS else 2]:
        loss = 0.0
        for at, (taught, held) in enumerate(judges):
            fits[at] = fit = Regression(design[taught], outcomes.select(taught)).solve(variance, fits[at])
            loss += outcomes.select(held & folds.fair).log_loss(to_scores(fit, design[held & folds.fair]))
        if loss < least:
            least, best = loss, (float(variance), fits[0])
        elif variance >= best[0] * _SEARCH_BEYOND_BEST:
            break
    return best


def estimator_of(coefficients: Floats, bases: list[Basis]) -> Estimator:
    *parts, intercepts = np.split(coefficients, np.cumsum([basis.width for basis in bases]), axis=1)
    terms, offsets = zip(*(basis.term(part) for basis, part in zip(bases, parts, strict=True)), strict=True)
    return Estimator(intercepts[:, 0] + np.sum(offsets, axis=0), terms)
