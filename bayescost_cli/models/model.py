"""What a model file holds: a model of features, or a calibrator of somebody else's scores."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.amounts import Link, Residuals
from bayescost_cli.models.estimator import Blend, Calibration, Effect
from bayescost_cli.models.features import Feature, scaled
from bayescost_cli.models.sketch import Sketch
from bayescost_cli.rule.posteriors import ScoreKind

ONE_SCORE = ("mean",)
"""Stands for the classes in a model of amounts."""

_CELLS_AT_ONCE = 1 << 20


class Method(StrEnum):
    AUTO = "auto"
    NAIVE_BAYES = "naive-bayes"
    LDA = "lda"
    QDA = "qda"
    LOGISTIC = "logistic"
    BOOSTING = "boosting"


@frozen(eq=False)
class FeatureModel(Blend):
    classes: tuple[str, ...]
    priors: Floats  # the classes' shares in training
    features: tuple[Feature, ...]
    method: Method
    effects: tuple[Effect, ...] = ()  # one for each action, where actions change the outcome
    sketch: Sketch | None = None  # of its training rows

    def log_posteriors(self, matrix: Floats) -> Floats:
        """Log posteriors up to a constant per row, as (class, row), or with effects (action, class, row).

        `matrix` is (row, feature). A category is its position in `categories`; NaN is missing or unseen.
        """
        result = np.empty((max(len(self.effects), 1), len(self.classes), len(matrix)))
        step = max(1024, _CELLS_AT_ONCE // (len(self.features) + len(self.classes)))
        for start in range(0, len(matrix), step):
            columns = scaled(self.features, matrix[start : start + step])
            shared = self.scores(columns)
            by_action = [each.scale * shared + each.scores(columns) for each in self.effects]
            result[..., start : start + step] = by_action or shared
        return result if self.effects else result[0]

    @property
    def can_explain(self) -> bool:
        """The first release did not store what an average training row is like."""
        return all(estimator.averages is not None for estimator in self.estimators)

    def average_log_posteriors(self) -> Floats:
        """Gives those of an average training row, as (class, 1) and up to a constant."""
        columns = np.zeros((len(self.features), 1))  # any row does, once its own part is taken out
        scores = [each.scores(columns) - each.contributions(columns).sum(axis=0) for each in self.estimators]
        return self.calibration.apply(scores)

    def contributions(self, matrix: Floats) -> Floats:
        """As (feature, class, row), how the log posteriors differ from those of an average training row.

        That is up to a constant per row, and before the calibration's floor.
        """
        columns = scaled(self.features, matrix)
        totals = np.zeros((len(self.features), len(self.classes), len(matrix)))
        for scale, estimator in zip(self.calibration.scales, self.estimators, strict=True):
            totals += scale * estimator.contributions(columns)
        return totals


@frozen(eq=False, kw_only=True)
class AmountModel(FeatureModel):
    """A model of an outcome that is a number. It has one score in place of one for each class: the mean's."""

    link: Link
    residuals: Residuals | None = None  # None with effects, of which it knows only the means
    spread: Blend | None = None

    def outcomes(self, matrix: Floats) -> Floats:
        """Gives (outcome, row) amounts, with the residuals' weights, or else (action, 1, row) means."""
        scores = self.log_posteriors(matrix)
        if self.residuals is None:
            return self.link.means(scores)
        spreads = self.spread.scores(scaled(self.features, matrix)) if self.spread else np.zeros_like(scores)
        return self.residuals.outcomes(self.link, scores[0], spreads[0])


@frozen(eq=False)
class Calibrator:
    classes: tuple[str, ...]
    priors: Floats  # the classes' shares among the labels that it learnt from
    columns: Mapping[str, str]  # class -> score column; one entry for a lone column, none for a vector
    vector: str | None  # the column that holds all scores, in the order of `classes`
    kind: ScoreKind
    normalize: bool
    calibration: Calibration
    vector_classes: str | None = None  # the column that names the classes of a row's scores

    def log_posteriors(self, posteriors: Floats) -> Floats:
        """Correct normalised log posteriors, (class, row). The result is up to a constant per row."""
        return self.calibration.apply([posteriors])


Predictor = FeatureModel | Calibrator
