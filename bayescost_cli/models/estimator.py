"""A model's scores: sums of terms, which a calibration blends and an action's effect may then change.

For a generative model the intercepts are the log priors and the terms are log likelihoods.
"""

from collections.abc import Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.terms import Bell, CategoryScores, Curve, Gaussian, Kernel, Line
from bayescost_cli.models.trees import Trees
from bayescost_cli.rule.posteriors import bayes

Term = CategoryScores | Line | Curve | Bell | Gaussian | Kernel | Trees


@frozen(eq=False)
class Estimator:
    intercepts: Floats
    terms: tuple[Term, ...]
    averages: Floats | None = None  # (feature, class): what the terms contribute to an average training row

    def scores(self, columns: Floats) -> Floats:
        """Log posteriors up to a constant per row, as (class, row), of scaled (feature, row) columns."""
        result = np.repeat(self.intercepts[:, None], columns.shape[1], axis=1)
        for term in self.terms:
            result += term.scores(columns)
        return result

    def contributions(self, columns: Floats) -> Floats:
        """As (feature, class, row). They add up to the scores, but for constants per class and per row."""
        totals = np.zeros((len(columns), len(self.intercepts), columns.shape[1]))
        for term in self.terms:
            if isinstance(term, Gaussian | Kernel | Trees):
                term.contribute(columns, totals)
            else:
                totals[term.feature] += term.scores(columns)
        if self.averages is not None:
            totals -= self.averages[:, :, None]
        return totals


@frozen(eq=False)
class Calibration:
    """`log p(y|x) = Σ_e scale[e] × score_e[y] + bias[y]`, up to a constant per row."""

    scales: Floats  # one per estimator, so calibrating several also blends them
    bias: Floats  # one per class
    floor: float | None  # the least log posterior that is believed: a raw 0 is rarely a true 0

    @staticmethod
    def none(estimators: int, classes: int) -> "Calibration":
        """The plain average, which leaves a single estimator as it is."""
        return Calibration(np.full(estimators, 1 / estimators), np.zeros(classes), None)

    def apply(self, scores: Sequence[Floats]) -> Floats:
        result = self.bias[:, None]
        for scale, score in zip(self.scales, scores, strict=True):
            result = result + scale * (score if self.floor is None else floored(score, self.floor))
        return result


@frozen(eq=False)
class Blend:
    estimators: tuple[Estimator, ...]
    calibration: Calibration

    def scores(self, columns: Floats) -> Floats:
        return self.calibration.apply([estimator.scores(columns) for estimator in self.estimators])


def floored(scores: Floats, floor: float) -> Floats:
    """The log posteriors of (class, row) scores, none below the floor."""
    return np.maximum(scores - bayes(scores)[1], floor)


@frozen(eq=False, kw_only=True)
class Effect(Estimator):
    """An action's scores are `scale` times those that all actions share, plus these."""

    action: str
    scale: float
