"""Lines for classes (logistic regression) or amounts, with a ridge penalty chosen on held-out rows."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.design import Design, Matrix, dense
from bayescost_cli.models.fitting.folds import Folds, Validated
from bayescost_cli.models.fitting.sample import Outcomes, Sample

_INTERCEPT_PRECISION = 1e-4  # next to none, but a class that the rows lack keeps a finite intercept
_MOST_STEPS = 50
_MOST_HALVINGS = 30
_MOST_INNER_STEPS = 50
_LEAST_GAIN = 1e-5  # as a share of the loss
_WIDEST_FOR_FULL_CURVATURE = 256
_PRIOR_VARIANCES = 10.0 ** np.arange(-3, 4.1, 0.5)  # of a coefficient
_SEARCH_BEYOND_BEST = 9.0  # two fine steps
_MOST_CLASSES_FOR_FINE_STEPS = 50
_ROWS_TO_CHOOSE_BY = 5000
_SCORES_TO_CHOOSE_BY = 50_000  # rows times classes


def to_scores(coefficients: Floats, design: Matrix) -> Floats:
    """As (class, row), of (class, column) coefficients."""
    return np.ascontiguousarray(coefficients @ design.T)


def _centred(by_class: Floats) -> Floats:
    """Adding the same to every class changes only the penalty, so the search need not go that way."""
    return by_class if len(by_class) == 1 else by_class - by_class.mean(axis=0)


class Regression:
    """The design's last column is all ones. Of two classes, the first has no coefficients but zeros."""

    def __init__(self, design: Matrix, outcomes: Outcomes) -> None:
        self._design = design
        self._outcomes = outcomes
        self._free = slice(int(outcomes.classes == 2), None)

    def solve(self, variance: float, start: Floats | None = None) -> Floats:
        """`variance` is a coefficient's before the data. The start changes only how soon this ends."""
        precisions = np.append(np.full(self._design.shape[1] - 1, 1 / variance), _INTERCEPT_PRECISION)
        point = self._from_priors() if start is None else start
        loss, means = self._judge(point, precisions)
        for _ in range(_MOST_STEPS):
            step, gain = self._newton_step(point, means, precisions)
            for _ in range(_MOST_HALVINGS):
                next_loss, means = self._judge(point + step, precisions)
                if next_loss <= loss:
                    break
                step /= 2
            else:
                break
            point, loss = point + step, next_loss
            if gain <= _LEAST_GAIN * max(loss, 1):
                break
        return point

    def _from_priors(self) -> Floats:
        logs = self._outcomes.baseline
        point = np.zeros((len(logs), self._design.shape[1]))
        point[:, -1] = logs - logs[0] if len(logs) == 2 else _centred(logs)
        return point

    def _judge(self, point: Floats, precisions: Floats) -> tuple[float, Floats]:
        means, losses = self._outcomes.judge(to_scores(point, self._design))
        return float(self._outcomes.weights @ losses + (point**2 @ precisions).sum() / 2), means

    def _newton_step(self, point: Floats, means: Floats, precisions: Floats) -> tuple[Floats, float]:
        """The step, and the fall in the loss that it promises."""
        design, weights, free = self._design, self._outcomes.weights, self._free
        gradient = (self._outcomes.errors(means)[free] * weights) @ design + precisions * point[free]
        curvatures = self._outcomes.curvatures(means[free]) * weights
        weighted = curvatures if len(curvatures) == 1 else means * weights

        def curve(direction: Floats) -> Floats:
            change = to_scores(direction, design)
            if len(change) > 1:  # what one class gains, the others lose
                change -= np.einsum("kr,kr->r", means, change)
            change *= weighted
            curved: Floats = change @ design + precisions * direction
            return curved

        def operator(apply: Callable[[Floats], Floats]) -> LinearOperator:
            size, shape = gradient.size, gradient.shape
            return LinearOperator((size, size), lambda flat: apply(flat.reshape(shape)).ravel(), dtype=float)

        rough_inverse = self._rough_inverse(curvatures, precisions)
        guide = operator(lambda vector: _centred(rough_inverse(_centred(vector))))
        found, _ = cg(operator(curve), -gradient.ravel(), rtol=0.05, maxiter=_MOST_INNER_STEPS, M=guide)
        step = np.zeros_like(point)
        step[free] = found.reshape(gradient.shape)
        return step, float(-gradient.ravel() @ found / 2)

    def _rough_inverse(self, curvatures: Floats, precisions: Floats) -> Callable[[Floats], Floats]:
        """Of the Hessian, as if all classes curved alike but for a factor: exact for two classes."""
        design, by_row = self._design, curvatures.sum(axis=0)
        shares = curvatures.sum(axis=1, keepdims=True) / max(by_row.sum(), np.finfo(float).tiny)
        if design.shape[1] > _WIDEST_FOR_FULL_CURVATURE:
            diagonal = shares * (by_row @ (design * design)) + precisions
            return lambda vector: vector / diagonal
        units = 1 / np.sqrt(precisions)
        values, vectors = np.linalg.eigh(dense((design.T * by_row) @ design) * np.outer(units, units))
        vectors *= units[:, None]
        return lambda vector: (vector @ vectors / (shares * np.maximum(values, 0) + 1)) @ vectors.T


def fit_logistic(sample: Sample) -> Estimator:
    """Serves a sample that is too small to choose a penalty on."""
    design = Design(sample, ranked=False)
    return design.estimator(Regression(design.matrix, sample.outcomes).solve(1.0))


def validate_linear(sample: Sample, folds: Folds, *, ranked: bool = False) -> Validated:
    outcomes, design = sample.outcomes.with_mean_weight_one(), Design(sample, ranked=ranked)
    variance, start = _choose_variance(design.matrix, outcomes, folds)
    whole = Regression(design.matrix, outcomes).solve(variance, start)

    def score(train: Mask, held: Mask) -> Floats:
        fit = Regression(design.matrix[train], outcomes.select(train)).solve(variance, whole)
        return to_scores(fit, design.matrix[held])

    return Validated(design.estimator(whole), folds.cross(score))


def _choose_variance(design: Matrix, outcomes: Outcomes, folds: Folds) -> tuple[float, Floats | None]:
    """Weaken the penalty while the held-out loss falls. A large sample needs only some of its folds."""
    wanted = min(_ROWS_TO_CHOOSE_BY, _SCORES_TO_CHOOSE_BY / outcomes.classes)
    judges = folds.parts[: int(np.cumsum([fold.held.sum() for fold in folds]).searchsorted(wanted)) + 1]
    fits: list[Floats | None] = [None] * len(judges)
    least, best = np.inf, (float(_PRIOR_VARIANCES[0]), fits[0])
    for variance in _PRIOR_VARIANCES[:: 1 if outcomes.classes <= _MOST_CLASSES_FOR_FINE_STEPS else 2]:
        loss = 0.0
        for at, (train, held) in enumerate(judges):
            fits[at] = fit = Regression(design[train], outcomes.select(train)).solve(variance, fits[at])
            loss += outcomes.select(held & folds.fair).log_loss(to_scores(fit, design[held & folds.fair]))
        if loss < least:
            least, best = loss, (float(variance), fits[0])
        elif variance >= best[0] * _SEARCH_BEYOND_BEST:
            break
    return best
