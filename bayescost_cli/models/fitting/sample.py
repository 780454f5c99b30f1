"""The labelled rows that an estimator learns from."""

import sys
from dataclasses import dataclass, replace

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.models.features import Feature
from bayescost_cli.models.scaling import Scaling
from bayescost_cli.rule.posteriors import bayes

_MOST_MEAN_WEIGHT = 1e9


@dataclass(frozen=True, eq=False)
class Outcomes:
    labels: Indices
    weights: Floats  # all positive
    classes: int

    def __len__(self) -> int:
        return len(self.labels)

    def select(self, rows: Mask | Indices) -> "Outcomes":
        return Outcomes(self.labels[rows], self.weights[rows], self.classes)

    def with_mean_weight_one(self) -> "Outcomes":
        relative = self.weights / self.weights.max()
        return replace(self, weights=relative / relative.mean())

    def counting_rows(self) -> "Outcomes":
        """A weight counts rows, unless the weights are too small or too large to be counts."""
        with np.errstate(over="ignore"):
            return self if 1 <= self.weights.mean() <= _MOST_MEAN_WEIGHT else self.with_mean_weight_one()

    @property
    def class_weights(self) -> Floats:
        return np.bincount(self.labels, self.weights, self.classes).astype(np.float64)

    @property
    def priors(self) -> Floats:
        return self.class_weights / float(self.weights.sum())

    @property
    def log_priors(self) -> Floats:
        """A class that these rows lack counts as half a row."""
        return np.log(np.where(self.priors > 0, self.priors, 0.5 / len(self)))

    def log_losses(self, scores: Floats) -> Floats:
        """Each row's weighted `-log p(truth)`, of (class, row) scores."""
        losses: Floats = self.weights * (bayes(scores)[1] - pick(scores, self.labels))
        return losses

    def log_loss(self, scores: Floats) -> float:
        return float(self.log_losses(scores).sum())


@dataclass(frozen=True, eq=False)
class Sample:
    features: tuple[Feature, ...]
    columns: Floats  # (feature, row), scaled
    outcomes: Outcomes

    def __len__(self) -> int:
        return len(self.outcomes)

    def select(self, rows: Mask | Indices) -> "Sample":
        return Sample(self.features, self.columns[:, rows], self.outcomes.select(rows))


def fit_scaling(features: tuple[Feature, ...], matrix: Floats) -> Scaling:
    """The median, and the median distance from it, which no outlier can move."""
    centres, spreads = np.zeros(len(features)), np.ones(len(features))
    for position, feature in enumerate(features):
        values = matrix[:, position][~np.isnan(matrix[:, position])]
        if feature.categories is None and len(values):
            centres[position] = _low_median(values)
            with np.errstate(over="ignore"):
                distances = np.abs(values[values != centres[position]] - centres[position])
            if len(distances):
                spreads[position] = np.clip(_low_median(distances), sys.float_info.min, sys.float_info.max)
    return Scaling(centres, spreads)


def _low_median(values: Floats) -> float:
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])


def varies(column: Floats) -> bool:
    """Whether two of the values that are present differ."""
    return bool(np.fmin.reduce(column) < np.fmax.reduce(column))
