"""The labelled rows that an estimator learns from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.models.features import Feature
from bayescost_cli.rule.posteriors import bayes

_MOST_MEAN_WEIGHT = 1e9
_LEAST_SHARE_OF_SHARED_CELLS = 0.2
_MOST_PIECES = 50_000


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

    def loss_and_gradient(self, scores: Floats) -> tuple[float, Floats]:
        errors, log_evidence = bayes(scores)
        errors[self.labels, np.arange(len(self))] -= 1
        errors *= self.weights
        return float(self.weights @ (log_evidence - pick(scores, self.labels))), errors


@dataclass(frozen=True, eq=False)
class Sample:
    features: tuple[Feature, ...]
    columns: Floats  # (feature, row), scaled
    outcomes: Outcomes

    def __len__(self) -> int:
        return len(self.outcomes)

    def select(self, rows: Mask | Indices) -> "Sample":
        return Sample(self.features, self.columns[:, rows], self.outcomes.select(rows))


def varies(column: Floats) -> bool:
    """Whether two of the values that are present differ."""
    return bool(np.fmin.reduce(column) < np.fmax.reduce(column))


@dataclass(frozen=True, eq=False)
class Pieces:
    """The rows as cross-validation should deal them."""

    rows: Indices | slice  # each piece's row
    firsts: Indices | slice  # each row's first piece
    outcomes: Outcomes

    @staticmethod
    def of(columns: Floats, outcomes: Outcomes) -> "Pieces":
        """Each row is one piece, except in a frequency table: a row for each cell and class, with its count.

        Holding such a row out whole would teach the fit that its cell never has that class.
        """
        outcomes = outcomes.counting_rows()
        counts = outcomes.weights
        are_counts = counts.max() > 1 and (counts == counts.round()).all()
        if not are_counts or count_repeats(columns) < _LEAST_SHARE_OF_SHARED_CELLS * len(counts):
            return Pieces(slice(None), slice(None), outcomes)
        parts = np.ceil(counts / max(1, counts.sum() / _MOST_PIECES)).astype(np.intp)
        rows = np.repeat(np.arange(len(counts)), parts)
        split = Outcomes(outcomes.labels[rows], (counts / parts)[rows], outcomes.classes)
        return Pieces(rows, parts.cumsum() - parts, split)


def count_repeats(columns: Iterable[Floats]) -> int:
    hashes = hash_rows(columns)
    return len(hashes) - len(np.unique(hashes))


def hash_rows(columns: Iterable[Floats]) -> NDArray[np.uint64]:
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        hashes = hashes ^ column.view(np.uint64)
        hashes = (hashes ^ hashes >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return hashes
