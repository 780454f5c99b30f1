"""Kernel ridge regression of each class on the nearness to some landmarks (Nyström's approximation).

Its scores are no log posteriors until a calibration has scaled them, so it serves only in a blend.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.folds import Folds, Validated
from bayescost_cli.models.fitting.sample import Outcomes, Sample
from bayescost_cli.models.terms import Kernel, nearness, to_points

_MOST_LANDMARKS = 768
_LANDMARKS_TO_CHOOSE_BY = 256
_ROWS_TO_CHOOSE_BY = 5000
_ROWS_AT_ONCE = 4096
_SHARPNESSES = (0.4, 1.2, 3.6)  # the mean squared distance between two points
_RIDGES = (1e-3, 1e-2, 1e-1, 1.0)
_JITTER = 1e-3  # for landmarks that coincide
_TAILS = 0.005
_SCORE_SCALE = 8.0  # about what a calibration finds


def validate_kernel(sample: Sample, folds: Folds) -> Validated:
    sample = replace(sample, outcomes=sample.outcomes.with_mean_weight_one())
    order = np.random.default_rng(folds.seed).permutation(len(sample))
    features = sample.numeric
    columns = sample.columns[list(features)]
    widths, ridge = _choose(columns, sample.outcomes, folds, order)
    points = to_points(columns, widths)
    ridges = _Ridges(points[:, order[:_MOST_LANDMARKS]].T.round(4), points, sample.outcomes)
    whole = ridges.sums(np.ones(len(sample), np.bool_))

    def fit(sums: Floats) -> Kernel:
        return Kernel(features, widths, ridges.landmarks, _SCORE_SCALE * ridges.solve(sums, ridge))

    def score(train: Mask, held: Mask) -> Floats:
        return fit(whole - ridges.sums(~train)).scores(sample.columns[:, held])

    return Validated(Estimator(np.zeros(sample.outcomes.classes), (fit(whole),)), folds.cross(score))


@frozen(eq=False)
class _Ridges:
    landmarks: Floats
    points: Floats
    outcomes: Outcomes

    def sums(self, rows: Mask) -> Floats:
        """The two sides of the normal equations, next to each other. Those of disjoint rows add up."""
        count, chosen = len(self.landmarks), np.flatnonzero(rows)
        sums = np.zeros((count, count + self.outcomes.classes))
        for start in range(0, len(chosen), _ROWS_AT_ONCE):
            part = chosen[start : start + _ROWS_AT_ONCE]
            roots = np.sqrt(self.outcomes.weights[part])
            near = nearness(self.landmarks, self.points[:, part]) * roots
            sums[:, :count] += near @ near.T
            sums[:, count:] += near @ (_targets(self.outcomes.select(part)) * roots).T
        return sums

    def solve(self, sums: Floats, ridge: float) -> Floats:
        count = len(self.landmarks)
        penalty = nearness(self.landmarks, self.landmarks.T) + _JITTER * np.eye(count)
        return np.linalg.solve(sums[:, :count] + ridge * penalty, sums[:, count:]).T.astype(np.float64)


def _targets(outcomes: Outcomes) -> Floats:
    return np.eye(outcomes.classes)[:, outcomes.labels]


def _choose(columns: Floats, outcomes: Outcomes, folds: Folds, order: np.ndarray) -> tuple[Floats, float]:
    """The widths and the ridge with the least squared error in the first fold."""
    train, held = (order[rows[order]][:_ROWS_TO_CHOOSE_BY] for rows in folds.parts[0])
    known, judges = outcomes.select(train), outcomes.select(held)
    tried = []
    for shape, sharpness in product(_shapes(columns[:, train], known), _SHARPNESSES):
        widths = shape / np.sqrt(sharpness)
        points = to_points(columns[:, train], widths)
        ridges = _Ridges(points[:, :_LANDMARKS_TO_CHOOSE_BY].T, points, known)
        sums = ridges.sums(np.ones(len(train), np.bool_))
        near = nearness(ridges.landmarks, to_points(columns[:, held], widths))
        for ridge in _RIDGES:
            errors = ridges.solve(sums, ridge) @ near - _targets(judges)
            tried.append((float((errors**2).sum(axis=0) @ judges.weights), widths, ridge))
    return min(tried, key=lambda each: each[0])[1:]


def _shapes(columns: Floats, outcomes: Outcomes) -> list[Floats]:
    """Widths under which all features count alike, and ones that favour those that part the classes."""
    filled = np.nan_to_num(columns)
    trimmed = filled.clip(*np.quantile(filled, [_TAILS, 1 - _TAILS], axis=1, keepdims=True))
    trimmed -= trimmed.mean(axis=1, keepdims=True)
    spreads = np.where(trimmed.any(axis=1), trimmed.std(axis=1), np.abs(filled).max(axis=1, initial=1))
    spreads = np.maximum(spreads, 1e-9)
    targets = _targets(outcomes)
    between = ((trimmed @ targets.T) ** 2 / np.maximum(targets.sum(axis=1), 1)).sum(axis=1) / len(outcomes)
    relevance = np.maximum(between / spreads**2, 1e-6)
    return [spreads * np.sqrt(2 * each.sum() / each) for each in (np.ones(len(spreads)), relevance)]
