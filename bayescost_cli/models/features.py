"""What a model reads, how that is scaled, and how the training rows were spread over it."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.frozen import frozen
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


@frozen
class Distribution:
    """A number's bins end at each of `cuts`, and a category in `cuts` is a bin.

    Two more bins follow: all other values, and the gaps.
    """

    rows: int
    cuts: tuple[float, ...]
    shares: tuple[float, ...]
    novel: float  # the share of rows whose category no other row has
    reach: tuple[float, float, float] | None = None  # a number is far out beyond two ends; the share that was

    @property
    def gaps(self) -> float:
        return self.shares[-1]


@frozen
class Feature:
    name: str  # of its column, which the parts of a time share
    categories: tuple[str, ...] | None = None  # None for a numeric feature
    cells: Cells = Cells.PLAIN
    span: tuple[float, float] | None = None  # a time beyond it counts as its end: no trend goes on for ever
    training: Distribution | None = None
    missing: tuple[str, ...] = ()  # these two as the training table was read
    dates: DateOrder | None = None
    centre: float | None = None  # a number loses its origin and unit before any estimator sees it
    spread: float | None = None


def scaled(features: Sequence[Feature], matrix: Floats) -> Floats:
    """Turn (row, feature) values into the (feature, row) columns that estimators read."""
    with np.errstate(over="ignore"):
        columns: Floats = np.subtract(matrix.T, [[each.centre or 0.0] for each in features], order="C")
        columns /= [[each.spread or 1.0] for each in features]
    return columns.clip(-FARTHEST, FARTHEST, out=columns)


def described(feature: Feature, values: Floats, weights: Floats) -> Feature:
    """A number is scaled by its median, and the median distance from that, which no outlier can move."""
    feature = replace(feature, training=_distribution(feature, values, weights))
    if feature.categories:
        return feature
    present = values[~np.isnan(values)]
    centre = _low_median(present, 0.0)
    with np.errstate(over="ignore"):
        spread = _low_median(np.abs(present[present != centre] - centre), 1.0)
    return replace(feature, centre=centre, spread=min(max(spread, sys.float_info.min), sys.float_info.max))


def _low_median(values: Floats, of_none: float) -> float:
    return float(np.quantile(values, 0.5, method="lower")) if len(values) else of_none


def _distribution(feature: Feature, values: Floats, weights: Floats) -> Distribution:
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
    sums = _count(feature, cuts, values, weights)
    shares = (float(f"{share:.4g}") for share in sums / sums.sum())
    has_reach = feature.categories is None and len(cuts) and not names_periods(feature)
    reach = _reach(present) if has_reach else None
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
    size: Any = np.count_nonzero if weights is None else weights.dot
    values = np.ascontiguousarray(values)
    if feature.categories is None:
        ends = [size(values <= cut) for cut in cuts]
    else:
        ends = list(accumulate(size(values == cut) for cut in cuts))
    present, gaps = size(~np.isnan(values)), size(np.isnan(values))
    return np.diff(np.array([0, *ends, present, present + gaps], np.float64)).clip(0)
