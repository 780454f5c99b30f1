"""Fitting a calibration: the scales and biases under which the labels are most likely."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from bayescost_cli.decision.arrays import Floats, Mask, pick
from bayescost_cli.decision.posteriors import bayes
from bayescost_cli.models.calibration import Calibration, floored
from bayescost_cli.models.fitting.folds import Folds
from bayescost_cli.models.fitting.sample import Outcomes

_LOWEST_FLOOR = -1e9
_USUAL_FLOOR = -30.0
_HIGHER_FLOORS = (_USUAL_FLOOR, -15.0, -8.0)
_WORTH_A_FLOOR = 3.0  # of total log loss
_PLAUSIBLE_SPREAD = 5.0  # of calibrated scores
_ROUNDING = 1e-9


def validate_calibration(scores: Sequence[Floats], outcomes: Outcomes, floor: float, folds: Folds) -> Floats:
    """Each row's scores under a calibration that did not see it."""

    def score(held: Mask) -> Floats:
        calibration = fit_calibration([each[:, ~held] for each in scores], outcomes.select(~held), floor)
        return calibration.apply([each[:, held] for each in scores])

    return folds.cross(score)


def choose_floor(scores: Floats, outcomes: Outcomes) -> float:
    """Low enough to change nothing, unless a few confident mistakes would drag the scale down for all."""
    outcomes = outcomes.with_mean_weight_one()
    logs = floored(scores, _LOWEST_FLOOR)
    least = float(logs[logs > _LOWEST_FLOOR].min())
    # A probability of exactly 0 is taken to be one step below the smallest that is stated.
    floor = least - 1 if (logs == _LOWEST_FLOOR).any() else min(least, _USUAL_FLOOR)
    candidates = [floor, *(higher for higher in _HIGHER_FLOORS if higher > max(floor, logs.min()))]
    if len(candidates) == 1:
        return floor
    losses = np.array(
        [outcomes.log_loss(fit_calibration([logs], outcomes, each).apply([logs])) for each in candidates]
    )
    return candidates[int(np.argmax(losses <= losses.min() + _WORTH_A_FLOOR))]


def fit_calibration(scores: Sequence[Floats], outcomes: Outcomes, floor: float) -> Calibration:
    """The biases are free, so the posteriors average to the classes' shares.

    The scales are pulled weakly towards a plain average, which keeps them finite on separable classes.
    """
    weights, count, rows = outcomes.with_mean_weight_one().weights, len(scores), np.arange(len(outcomes))
    # The optimiser works in units in which all parameters matter about equally.
    standard = np.array([floored(each, floor) for each in scores])
    standard -= standard.mean(axis=1, keepdims=True)
    centres = standard.mean(axis=2)
    standard -= centres[:, :, None]
    spreads = standard.std(axis=(1, 2))
    spreads[spreads < _ROUNDING] = np.inf
    standard /= spreads[:, None, None]
    bias_units = 1 / np.sqrt(np.maximum(outcomes.priors, 1 / len(rows)))
    known_spreads = np.nan_to_num(spreads, posinf=0)
    plain, leeway = known_spreads / count, np.maximum(known_spreads, _PLAUSIBLE_SPREAD)

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        scales, bias = point[:count], point[count:] * bias_units
        blended = np.tensordot(scales, standard, 1) + bias[:, None]
        errors, log_evidence = bayes(blended)
        errors[outcomes.labels, rows] -= 1
        errors *= weights
        pull = (scales - plain) / leeway
        loss = weights @ (log_evidence - pick(blended, outcomes.labels)) + pull @ pull / 2
        gradient = [np.tensordot(standard, errors) + pull / leeway, errors.sum(axis=1) * bias_units]
        return loss / len(rows), np.concatenate(gradient) / len(rows)

    start = np.concatenate([np.zeros(count), np.log(outcomes.priors) / bias_units])
    bounds = [(0, None)] * count + [(None, None)] * outcomes.classes
    options = {"ftol": 1e-13, "gtol": 1e-8, "maxiter": 500}
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    scales = best[:count] / spreads
    bias = best[count:] * bias_units - scales @ centres
    return Calibration(scales, bias - bias.mean(), floor)
