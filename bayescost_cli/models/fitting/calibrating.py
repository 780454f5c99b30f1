"""Fitting a calibration: the scales and biases under which the labels are most likely."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.optimize import minimize

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.models.estimator import Calibration, floored
from bayescost_cli.models.fitting.folds import Folds
from bayescost_cli.models.fitting.sample import Outcomes

_LOWEST_FLOOR = -1e9
_USUAL_FLOOR = -30.0
_HIGHER_FLOORS = (_USUAL_FLOOR, -15.0, -8.0)
_WORTH_A_FLOOR = 3.0  # of total log loss
_PLAUSIBLE_SPREAD = 5.0  # of calibrated scores
_ROUNDING = 1e-9
_ROWS_FOR_A_FREE_BIAS = 30
_CLASSES_TO_SHRINK = 4  # from here on, shrinking their biases together beats free ones (James and Stein)
_WIDEST_BIAS_VARIANCE = 9.0
_LEAST_BIAS_VARIANCE = 0.01


def validate_calibration(scores: Sequence[Floats], outcomes: Outcomes, floor: float, folds: Folds) -> Floats:
    """Each row's scores under a calibration that did not see it."""

    def score(train: Mask, held: Mask) -> Floats:
        calibration = Calibration.none(len(scores), outcomes.classes)
        if train.any():  # before the first fold in time, no row has held-out scores
            calibration = fit_calibration([each[:, train] for each in scores], outcomes.select(train), floor)
        return calibration.apply([each[:, held] for each in scores])

    return folds.cross(score)


def choose_floor(scores: Floats, outcomes: Outcomes) -> float:
    """The floor changes nothing, unless a few confident mistakes would drag the scale down for all."""
    outcomes = outcomes.with_mean_weight_one()
    logs = floored(scores, _LOWEST_FLOOR)
    least = float(logs[logs > _LOWEST_FLOOR].min())
    # A probability of exactly 0 is taken to be one step below the smallest that is stated.
    floor = least - 1 if (logs == _LOWEST_FLOOR).any() else min(least, _USUAL_FLOOR)
    candidates = [floor, *(higher for higher in _HIGHER_FLOORS if higher > max(floor, logs.min()))]
    if len(candidates) == 1:
        return floor
    fits = (fit_calibration([logs], outcomes, each) for each in candidates)
    losses = np.array([outcomes.log_loss(each.apply([logs])) for each in fits])
    return candidates[int(np.argmax(losses <= losses.min() + _WORTH_A_FLOOR))]


def fit_calibration(scores: Sequence[Floats], outcomes: Outcomes, floor: float) -> Calibration:
    """Free biases make the posteriors average to the classes' shares.

    A rare class's share is mostly chance, though, and an absent one would be ruled out. Then the biases
    are drawn together, by as much of their spread as chance explains.
    """
    likelihood = _Likelihood(scores, outcomes.with_mean_weight_one(), floor)
    sizes = np.bincount(outcomes.labels, minlength=outcomes.classes)
    if sizes.min() >= (_ROWS_FOR_A_FREE_BIAS if outcomes.classes >= _CLASSES_TO_SHRINK else 1):
        return likelihood.maximise(np.inf)
    loose = likelihood.maximise(_WIDEST_BIAS_VARIANCE)
    if np.count_nonzero(sizes) < _CLASSES_TO_SHRINK:
        return loose
    return likelihood.maximise(_variance_beyond_chance(loose.bias[sizes > 0], 1 / sizes[sizes > 0]))


def _variance_beyond_chance(values: Floats, noises: Floats) -> float:
    """The likeliest variance of the true values, where each is seen with noise of a known variance."""
    candidates = np.geomspace(_LEAST_BIAS_VARIANCE, _WIDEST_BIAS_VARIANCE, 30)
    variances = candidates[:, None] + noises
    means = (values / variances).sum(axis=1, keepdims=True) / (1 / variances).sum(axis=1, keepdims=True)
    return float(candidates[((values - means) ** 2 / variances + np.log(variances)).sum(axis=1).argmin()])


class _Likelihood:
    """Works in units in which all parameters matter about equally.

    The scales are pulled weakly towards a plain average, which keeps them finite on separable classes.
    """

    def __init__(self, scores: Sequence[Floats], outcomes: Outcomes, floor: float) -> None:
        self._outcomes, self._floor, self._count = outcomes, floor, len(scores)
        self._standard = standard = np.array([floored(each, floor) for each in scores])
        standard -= standard.mean(axis=1, keepdims=True)
        self._centres = standard.mean(axis=2)
        standard -= self._centres[:, :, None]
        self._spreads = spreads = standard.std(axis=(1, 2))
        spreads[spreads < _ROUNDING] = np.inf
        standard /= spreads[:, None, None]
        self._bias_units = 1 / np.sqrt(np.maximum(outcomes.priors, 1 / len(outcomes)))
        known_spreads = np.nan_to_num(spreads, posinf=0)
        self._plain, self._leeway = known_spreads / len(scores), np.maximum(known_spreads, _PLAUSIBLE_SPREAD)
        self._point = np.concatenate([np.zeros(len(scores)), outcomes.baseline / self._bias_units])

    def maximise(self, bias_variance: float) -> Calibration:
        bounds = [(0, None)] * self._count + [(None, None)] * self._outcomes.classes
        # Only free biases must meet the classes' shares exactly.
        options = {"ftol": 1e-13 if bias_variance == np.inf else 1e-7, "gtol": 1e-8, "maxiter": 500}
        loss = partial(self._loss_and_gradient, bias_variance=bias_variance)
        self._point = minimize(loss, self._point, (), "L-BFGS-B", True, bounds=bounds, options=options).x
        return self._calibration(self._point)

    def _calibration(self, point: Floats) -> Calibration:
        scales = point[: self._count] / self._spreads
        bias = point[self._count :] * self._bias_units - scales @ self._centres
        return Calibration(scales, bias - bias.mean(), self._floor)

    def _loss_and_gradient(self, point: Floats, bias_variance: float) -> tuple[float, Floats]:
        rows, scales = len(self._outcomes), point[: self._count]
        blended = np.tensordot(scales, self._standard, 1)
        blended += (point[self._count :] * self._bias_units)[:, None]
        loss, errors = self._outcomes.loss_and_gradient(blended)
        pull, bias = (scales - self._plain) / self._leeway, self._calibration(point).bias
        drawn = bias / bias_variance
        loss += (pull @ pull + drawn @ bias) / 2
        of_scales = np.tensordot(self._standard, errors) + pull / self._leeway
        of_scales -= self._centres @ drawn / self._spreads
        return loss / rows, np.append(of_scales, (errors.sum(axis=1) + drawn) * self._bias_units) / rows
