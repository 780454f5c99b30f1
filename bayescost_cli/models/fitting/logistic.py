"""Logistic regression with a ridge penalty whose strength is chosen on held-out rows."""

import warnings
from copy import deepcopy

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from bayescost_cli.decision.arrays import Floats, Mask
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.bases import Basis, Design, choose_bases, design_matrix
from bayescost_cli.models.fitting.folds import Folds, Validated
from bayescost_cli.models.fitting.sample import Outcomes, Sample

_PRIOR_VARIANCES = 10.0 ** np.arange(-3, 4.1, 0.5)  # of a coefficient: scikit-learn's C
_SEARCH_BEYOND_BEST = 9.0  # two steps
_ROWS_TO_CHOOSE_BY = 5000
_MOST_NEWTON_PARAMETERS = 150


def fit_logistic(sample: Sample) -> Estimator:
    """For a sample that is too small to choose a penalty on."""
    bases = choose_bases(sample, ranked=False)
    design = design_matrix(bases, sample.columns)
    return _estimator(_refit(_regression(design, sample.outcomes), 1.0, design, sample.outcomes), bases)


def validate_logistic(sample: Sample, folds: Folds, *, ranked: bool = False) -> Validated:
    outcomes = sample.outcomes.with_mean_weight_one()
    bases = choose_bases(sample, ranked=ranked)
    design = design_matrix(bases, sample.columns)
    variance, start = _choose_variance(design, outcomes, folds)

    def score(held: Mask) -> Floats:
        return _scores(_refit(start, variance, design[~held], outcomes.select(~held)), design[held])

    return Validated(_estimator(_refit(start, variance, design, outcomes), bases), folds.cross(score))


def _choose_variance(design: Design, outcomes: Outcomes, folds: Folds) -> tuple[float, LogisticRegression]:
    """Weaken the penalty while the held-out loss falls. A large sample needs only some of its folds."""
    judges = list(folds)
    judges = judges[: -(-_ROWS_TO_CHOOSE_BY // int(judges[0].sum()))]
    fits = [_regression(design, outcomes)] * len(judges)
    least, best = np.inf, (float(_PRIOR_VARIANCES[0]), fits[0])
    for variance in _PRIOR_VARIANCES:
        loss = 0.0
        for at, held in enumerate(judges):
            fits[at] = _refit(fits[at], variance, design[~held], outcomes.select(~held))
            loss += outcomes.select(held).log_loss(_scores(fits[at], design[held]))
        if loss < least:
            least, best = loss, (float(variance), fits[0])
        elif variance >= best[0] * _SEARCH_BEYOND_BEST:
            break
    return best


def _regression(design: Design, outcomes: Outcomes) -> LogisticRegression:
    parameters = design.shape[1] * (1 if outcomes.classes == 2 else outcomes.classes)
    solver = "newton-cholesky" if parameters <= _MOST_NEWTON_PARAMETERS else "newton-cg"
    return LogisticRegression(solver=solver, tol=1e-5, max_iter=100, warm_start=True)


def _refit(
    start: LogisticRegression, variance: float, design: Design, outcomes: Outcomes
) -> LogisticRegression:
    """The optimum is unique, so the start changes only how soon it is reached."""
    with warnings.catch_warnings():
        # On separable classes the solver may stop early; the held-out loss judges what it found.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", LinAlgWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return deepcopy(start).set_params(C=variance).fit(design, outcomes.labels, outcomes.weights)


def _parameters(regression: LogisticRegression) -> tuple[Floats, Floats]:
    """The (class, column) coefficients and the intercepts. Of two classes, the first has zeros."""
    coefficients, intercepts = regression.coef_, regression.intercept_
    if len(coefficients) == 1:
        return np.vstack([np.zeros_like(coefficients), coefficients]), np.array([0, intercepts[0]])
    return coefficients, intercepts


def _scores(regression: LogisticRegression, design: Design) -> Floats:
    coefficients, intercepts = _parameters(regression)
    scores: Floats = (design @ coefficients.T + intercepts).T
    return scores


def _estimator(regression: LogisticRegression, bases: list[Basis]) -> Estimator:
    coefficients, intercepts = _parameters(regression)
    parts = np.split(coefficients, np.cumsum([basis.width for basis in bases])[:-1], axis=1)
    terms, offsets = zip(*(basis.term(part) for basis, part in zip(bases, parts, strict=True)), strict=True)
    return Estimator(intercepts + np.sum(offsets, axis=0), terms)
