"""The labelled rows that an estimator learns from."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.amounts import Link
from bayescost_cli.models.features import Feature, described, scaled
from bayescost_cli.rule.posteriors import bayes

_MOST_MEAN_WEIGHT = 1e9
_BANDS = 10
_MOST_NEGATIVE_SHARE = 0.05  # of the total, for a few refunds among sales
_LEAST_SPREAD_FOR_LOGS = 0.1  # as a share of the mean: below it, logs differ too little to learn from
_USUAL_SHARE = 0.998
_REACH_BEYOND_USUAL = 10
_LEAST_SHARE_OF_SHARED_CELLS = 0.2
_MOST_PIECES = 50_000


@frozen(eq=False)
class Outcomes:
    labels: Indices
    weights: Floats  # all positive
    classes: int

    def __len__(self) -> int:
        return len(self.labels)

    def select(self, rows: Mask | Indices | slice) -> Self:
        return replace(self, labels=self.labels[rows], weights=self.weights[rows])

    def with_mean_weight_one(self) -> Self:
        relative = self.weights / self.weights.max()
        return replace(self, weights=relative / relative.mean())

    def counting_rows(self) -> Self:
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
    def baseline(self) -> Floats:
        """Give the scores of a model without features. A class that these rows lack counts as half a row."""
        return np.log(np.where(self.priors > 0, self.priors, 0.5 / len(self)))

    def observed(self, label: int) -> Floats:
        return np.where(self.labels == label, 1.0, 0.0)

    def expected(self, scores: Floats) -> Floats:
        """Gives what (class, row) scores expect of `observed`."""
        return bayes(scores)[0]

    def judge(self, scores: Floats) -> tuple[Floats, Floats]:
        """Gives the means, which `errors` and `curvatures` take, and each row's `-log p(truth)`."""
        posteriors, log_evidence = bayes(scores)
        return posteriors, log_evidence - pick(scores, self.labels)

    def errors(self, means: Floats) -> Floats:
        """Gives the slope of each row's loss in each score."""
        errors = means.copy()
        errors[self.labels, np.arange(len(self))] -= 1
        return errors

    def curvatures(self, means: Floats) -> Floats:
        return means * (1 - means)

    def log_losses(self, scores: Floats) -> Floats:
        return self.weights * self.judge(scores)[1]

    def mean(self, values: NDArray[Any]) -> float:
        return float(np.average(values, weights=self.weights / self.weights.max()))

    def log_loss(self, scores: Floats) -> float:
        return float(self.log_losses(scores).sum())

    def loss_and_gradient(self, scores: Floats) -> tuple[float, Floats]:
        means, losses = self.judge(scores)
        return float(self.weights @ losses), self.errors(means) * self.weights


@frozen(eq=False)
class Amounts(Outcomes):
    """Outcomes that are numbers. A row has one score, and its label is its band, by which folds are dealt.

    The loss is Tweedie's, under which the variance grows with a `power` of the mean: 0 without the log link.
    """

    values: Floats
    link: Link
    power: float
    dispersion: float = 1.0  # divides the loss, as a noisy row proves less

    @staticmethod
    def of(values: Floats, weights: Floats) -> "Amounts":
        is_positive = -values[values < 0].sum() < _MOST_NEGATIVE_SHARE * values[values > 0].sum()
        is_log = bool(is_positive and values.std() > _LEAST_SPREAD_FOR_LOGS * values.mean())
        centre = 0.0 if is_log else float(np.median(values))
        distances = np.abs(values - centre)
        usual = np.quantile(distances[distances > 0], _USUAL_SHARE, method="lower") if distances.any() else 1
        # Neither a wild amount nor a wild feature can then give a wild mean.
        reach = float(min(_REACH_BEYOND_USUAL * usual, distances.max())) or 1.0
        unit = float(np.average(distances.clip(max=reach), weights=weights / weights.max())) or 1.0
        power = 1.5 - 0.4 * float(np.mean(values <= 0)) if is_log else 0  # rare purchases vary as counts do
        link = Link(is_log, centre, unit, reach / unit)
        amounts = Amounts(bands(values, _BANDS), weights, 1, values, link, power)
        return replace(amounts, dispersion=max(1, amounts.dispersion_around(amounts.baseline[:, None])))

    @cached_property
    def targets(self) -> Floats:
        """Gives the values in the link's units, and within its reach."""
        link = self.link
        return ((self.values - link.centre) / link.unit).clip(0 if link.is_log else -link.reach, link.reach)

    def select(self, rows: Mask | Indices | slice) -> Self:
        return replace(super().select(rows), values=self.values[rows])

    def beyond(self, scores: Floats) -> "Amounts":
        """Gives amounts whose fit is what must be added to these scores."""
        means, link = self.link.in_units(scores), Link(self.link.is_log, 0, 1, np.inf)
        if not link.is_log:
            return replace(self, values=self.targets - means, link=link)
        weights = self.weights * means ** (2 - self.power)
        return replace(self, values=self.targets / means, weights=weights, link=link)

    def dispersion_around(self, scores: Floats) -> float:
        means = self.link.in_units(scores)
        squares = self.dispersion * self.errors(means) ** 2 / self.curvatures(means)
        return max(self.mean(squares[0]), 1e-6)

    @property
    def baseline(self) -> Floats:
        mean = self.mean(self.targets)
        return np.array([np.log(max(mean, 1e-6)) if self.link.is_log else mean])

    def observed(self, label: int) -> Floats:
        return self.values

    def expected(self, scores: Floats) -> Floats:
        return self.link.means(scores)

    def judge(self, scores: Floats) -> tuple[Floats, Floats]:
        means = self.link.in_units(scores)
        if not self.link.is_log:
            return means, (means[0] - self.targets) ** 2 / (2 * self.dispersion)
        y, mean, p = self.targets, means[0], self.power
        deviances = (y ** (2 - p) / (2 - p) - y * mean ** (1 - p)) / (1 - p) + mean ** (2 - p) / (2 - p)
        return means, deviances / self.dispersion

    def errors(self, means: Floats) -> Floats:
        return (means - self.targets) / (means if self.link.is_log else 1) * self.curvatures(means)

    def curvatures(self, means: Floats) -> Floats:
        return (means ** (2 - self.power) if self.link.is_log else np.ones_like(means)) / self.dispersion


@frozen(eq=False)
class Sample:
    features: tuple[Feature, ...]
    columns: Floats  # (feature, row), scaled
    outcomes: Outcomes

    @staticmethod
    def of(features: tuple[Feature, ...], matrix: Floats, outcomes: Outcomes) -> "Sample":
        features = tuple(described(*each, outcomes.weights) for each in zip(features, matrix.T, strict=True))
        return Sample(features, scaled(features, matrix), outcomes)

    def __len__(self) -> int:
        return len(self.outcomes)

    @property
    def numeric(self) -> tuple[int, ...]:
        """List the features that are numbers, and vary."""
        numbers = (at for at, feature in enumerate(self.features) if not feature.categories)
        return tuple(at for at in numbers if varies(self.columns[at]))

    def select(self, rows: Mask | Indices) -> "Sample":
        return Sample(self.features, self.columns[:, rows], self.outcomes.select(rows))


def bands(values: Floats, count: int) -> Indices:
    """Numbers about equal parts of the values in rising order. A very common value is a part by itself."""
    edges = np.quantile(values, np.arange(1, count) / count, method="lower")
    common = np.unique(edges[1:][np.diff(edges) == 0])
    return np.unique(edges).searchsorted(values) + common.searchsorted(values, "right")


def varies(column: Floats) -> bool:
    """Whether two of the values that are present differ."""
    return bool(np.fmin.reduce(column) < np.fmax.reduce(column))


@frozen(eq=False)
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
        split = replace(outcomes.select(rows), weights=(counts / parts)[rows])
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
