"""What a model reads, how that is scaled, and how the training rows were spread over it."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.tables.cells.times import DateOrder

UNSEEN = -1

_DECILES = np.arange(1, 10) / 10
_MOST_CATEGORIES_APART = 20
_PERIOD = re.compile(
    r"(?<![a-z])(year|yr|season|quarter|month|week|day|date|period|timestamp)$", re.IGNORECASE
)
_YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
_CALENDARS = (1900, 2100), (190001, 210012), (19000101, 21001231), (1e9, 3e9), (1e12, 3e12)
"""Years, months and days written as numbers, and seconds and milliseconds since 1970."""
FARTHEST = 1e9
"""Scaled values stop here, so that their squares are finite and they fit a tree's 32-bit floats."""


class Cells(StrEnum):
    """How a feature is read from its column."""

    PLAIN = "plain"  # as a number, or as one of its categories
    BOUNDED = "bounded"  # as a number, which `>4` is too
    YES_NO = "yes-no"  # as a number, which `yes` is too
    TIME = "time"  # as seconds since 1970
    HOUR = "hour"
    WEEKDAY = "weekday"
    MONTH = "month"
    CLOCK = "clock"  # as the hour of a time without a date

    @property
    def is_time(self) -> bool:
        return self is Cells.TIME or self in PARTS


_HOURS = tuple(map(str, range(24)))
PARTS = {
    Cells.HOUR: _HOURS,
    Cells.WEEKDAY: ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    Cells.MONTH: tuple(map(str, range(1, 13))),
    Cells.CLOCK: _HOURS,
}
"""The categories of each part of a time."""


@dataclass(frozen=True)
class Distribution:
    """A number's bins end at each of `cuts`, and a category in `cuts` is a bin.

    Two more bins follow: all other values, and the gaps.
    """

    rows: int
    cuts: tuple[float, ...]
    shares: tuple[float, ...]
    novel: float = 0.0  # the share of rows whose category no other row has
    reach: tuple[float, float, float] | None = None  # a number is far out beyond two ends; the share that was

    @property
    def gaps(self) -> float:
        return self.shares[-1]


@dataclass(frozen=True)
class Feature:
    name: str  # of its column, which the parts of a time share
    categories: tuple[str, ...] | None = None  # None for a numeric feature
    cells: Cells = Cells.PLAIN
    span: tuple[float, float] | None = None  # a time beyond it counts as its end: no trend goes on for ever
    training: Distribution | None = None
    missing: tuple[str, ...] = ()  # these two as the training table was read
    dates: DateOrder | None = None


def describe(feature: Feature, values: Floats, weights: Floats) -> Distribution:
    """Of a time only the gaps count, since any later run has other times."""
    present, novel = values[~np.isnan(values)], 0.0
    if feature.cells.is_time or not len(present):
        cuts: NDArray[Any] = np.empty(0)
    elif feature.categories is None:
        deciles = np.quantile(present, _DECILES, weights=weights[~np.isnan(values)], method="inverted_cdf")
        cuts, repeats = np.unique(deciles, return_counts=True)
        # A value that fills several deciles gets a bin to itself.
        below = [present[present < cut].max() for cut in cuts[repeats > 1] if cut > present.min()]
        cuts = np.union1d(cuts, below)
    else:
        counts = np.bincount(present.astype(np.intp))
        common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES_APART])
        cuts = common[counts[common] > 1]
        novel = np.count_nonzero(counts == 1) / len(values)
    sums = np.bincount(_bins(feature, cuts, values), weights, len(cuts) + 2)
    shares = (float(f"{share:.4g}") for share in sums / sums.sum())
    reach = (
        _reach(present) if feature.categories is None and len(cuts) and not names_periods(feature) else None
    )
    return Distribution(len(values), tuple(cuts.tolist()), tuple(shares), float(f"{novel:.4g}"), reach)


def names_periods(feature: Feature) -> bool:
    """Whether its name or its categories say that later rows will have new values."""
    is_dated = feature.categories is not None and all(map(_YEAR.search, feature.categories))
    return is_dated or bool(_PERIOD.search(feature.name))


def _reach(values: Floats) -> tuple[float, float, float] | None:
    """As far again as the usual values spread, or to half the nearest to 0. A time or a counter has none."""
    low, high = np.quantile(values, [0.005, 0.995], method="nearest").tolist()
    width = high - low
    if not 0 < width < 1e300 or any(first <= low and high <= last for first, last in _CALENDARS):
        return None
    if (values == values.round()).all():
        steps, different = np.diff(values), len(np.unique(values))
        is_in_order = different > 2 and ((steps >= 0).all() or (steps <= 0).all())
        numbers_the_rows = 1.1 * different > max(width, len(values))
        if is_in_order or numbers_the_rows:
            return None
    first = max(low - width, low / 2) if low > 0 else low - width
    last = min(high + width, high / 2) if high < 0 else high + width
    return first, last, float(f"{np.mean((values < first) | (values > last)):.4g}")


def count_in_bins(
    features: Sequence[Feature], matrix: Floats, weights: Floats | None = None
) -> dict[str, Floats]:
    """By column, how a (row, feature) matrix fills the bins of `training.shares`; empty for an older model.

    A category that the model never saw may be given as a gap, or as `UNSEEN`, which counts among the others.
    """
    return {
        feature.name: _count(feature, np.array(known.cuts), values, weights)
        for feature, values in zip(features, matrix.T, strict=True)
        if (known := feature.training)
    }


def _count(feature: Feature, cuts: Floats, values: Floats, weights: Floats | None) -> Floats:
    """Every run with a model does this, and a comparison for each cut is far quicker than a search."""
    if weights is not None:
        return np.bincount(_bins(feature, cuts, values), weights, len(cuts) + 2).astype(np.float64)
    values = np.ascontiguousarray(values)
    if feature.categories is None:
        ends = [np.count_nonzero(values <= cut) for cut in cuts]
    else:
        ends = list(accumulate(np.count_nonzero(values == cut) for cut in cuts))
    present = len(values) - np.count_nonzero(np.isnan(values))
    return np.diff(np.array([0, *ends, present, len(values)], np.float64))


def _bins(feature: Feature, cuts: Floats, values: Floats) -> Indices:
    bins = cuts.searchsorted(values)
    if feature.categories is not None:
        bins[~np.isin(values, cuts)] = len(cuts)
    bins[np.isnan(values)] = len(cuts) + 1
    return bins


@dataclass(frozen=True, eq=False)
class Scaling:
    """Numeric features lose their unit and origin before any estimator sees them."""

    centres: Floats  # 0 for a categorical feature
    spreads: Floats  # 1 for a categorical feature

    @staticmethod
    def of(features: tuple[Feature, ...], matrix: Floats) -> "Scaling":
        """Takes the median, and the median distance from it, which no outlier can move."""
        centres, spreads = np.zeros(len(features)), np.ones(len(features))
        for position, feature in enumerate(features):
            values = matrix[:, position][~np.isnan(matrix[:, position])]
            if feature.categories is None and len(values):
                centres[position] = _low_median(values)
                with np.errstate(over="ignore"):
                    distances = np.abs(values[values != centres[position]] - centres[position])
                if len(distances):
                    spreads[position] = np.clip(
                        _low_median(distances), sys.float_info.min, sys.float_info.max
                    )
        return Scaling(centres, spreads)

    def apply(self, matrix: Floats) -> Floats:
        """Turn (row, feature) values into scaled (feature, row) columns."""
        with np.errstate(over="ignore"):
            columns: Floats = np.subtract(matrix.T, self.centres[:, None], order="C")
            columns /= self.spreads[:, None]
        return columns.clip(-FARTHEST, FARTHEST, out=columns)


def _low_median(values: Floats) -> float:
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])
