"""What a model file holds: a model of features, or a calibrator of somebody else's scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.decision.posteriors import ScoreKind
from bayescost_cli.models.calibration import Calibration
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.scaling import Scaling

_CELLS_AT_ONCE = 1 << 18  # keeps the working arrays near the processor's cache


class Method(StrEnum):
    AUTO = "auto"
    NAIVE_BAYES = "naive-bayes"
    LDA = "lda"
    QDA = "qda"
    LOGISTIC = "logistic"
    BOOSTING = "boosting"


@dataclass(frozen=True)
class Feature:
    name: str
    categories: tuple[str, ...] | None = None  # None for a numeric feature


@dataclass(frozen=True, eq=False)
class FeatureModel:
    classes: tuple[str, ...]
    priors: Floats  # the classes' shares in training
    features: tuple[Feature, ...]
    method: Method
    scaling: Scaling
    estimators: tuple[Estimator, ...]
    calibration: Calibration

    def log_posteriors(self, matrix: Floats) -> Floats:
        """Log posteriors up to a constant per row, as (class, row).

        `matrix` is (row, feature). A category is its position in `categories`; NaN is missing or unseen.
        """
        result = np.empty((len(self.classes), len(matrix)))
        step = max(1024, _CELLS_AT_ONCE // (len(self.features) + len(self.classes)))
        for start in range(0, len(matrix), step):
            columns = self.scaling.apply(matrix[start : start + step])
            scores = [estimator.scores(columns) for estimator in self.estimators]
            result[:, start : start + step] = self.calibration.apply(scores)
        return result


@dataclass(frozen=True, eq=False)
class Calibrator:
    classes: tuple[str, ...]
    priors: Floats  # the classes' shares among the labels that it learnt from
    columns: Mapping[str, str]  # class -> score column; one entry for a lone column, none for a vector
    vector: str | None  # the column that holds all scores, in the order of `classes`
    kind: ScoreKind
    normalize: bool
    calibration: Calibration

    def log_posteriors(self, posteriors: Floats) -> Floats:
        """Correct normalised log posteriors, (class, row). The result is up to a constant per row."""
        return self.calibration.apply([posteriors])


Predictor = FeatureModel | Calibrator
