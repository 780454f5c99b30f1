"""Trees learn on small whole numbers, and their splits are then restated in the features' own terms.

That puts a threshold midway between two observed values, where XGBoost would put it on the upper
one, and keeps rare categories, which a tree would only memorise, out of the splits.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.models.fitting.sample import Sample
from bayescost_cli.models.forest import Split, Tree
from bayescost_cli.models.scaling import FARTHEST

MOST_BINS = 256
_MOST_CATEGORIES = 64
_FEWEST_IN_CATEGORY = 5

Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class NumberBins:
    feature: int
    edges: Singles

    @staticmethod
    def of(feature: int, column: Floats) -> "NumberBins":
        values, counts = np.unique(column[~np.isnan(column)].astype(np.float32), return_counts=True)
        below = np.arange(len(values) - 1)
        if len(values) > MOST_BINS:
            # The root keeps one common value from using up the bins.
            mass = np.sqrt(counts).cumsum()
            below = np.unique(mass.searchsorted(np.linspace(0, mass[-1], MOST_BINS + 1)[1:-1]))
            below = below[below < len(values) - 1]
        middles = (values[below] + values[below + 1]) / 2
        return NumberBins(feature, np.where(middles > values[below], middles, values[below + 1]))

    def encode(self, column: Floats) -> Floats:
        return np.where(np.isnan(column), np.nan, self.edges.searchsorted(column.astype(np.float32), "right"))

    def split(self, first_right: float, missing_goes_left: bool, left: Tree, right: Tree) -> Split:
        at = math.ceil(first_right) - 1
        # Beyond the edges, a split parts only the gaps from the values.
        edge = self.edges[at] if 0 <= at < len(self.edges) else math.copysign(2 * FARTHEST, at)
        return Split(self.feature, _shortest(edge), missing_goes_left, left, right)


@dataclass(frozen=True, eq=False)
class CategoryBins:
    """A rare category is treated as a gap."""

    feature: int
    common: Indices

    @staticmethod
    def of(feature: int, column: Floats) -> "CategoryBins":
        counts = np.bincount(column[~np.isnan(column)].astype(np.intp))
        commonest = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
        return CategoryBins(feature, np.sort(commonest[counts[commonest] >= _FEWEST_IN_CATEGORY]))

    def encode(self, column: Floats) -> Floats:
        return np.where(np.isin(column, self.common), self.common.searchsorted(column), np.nan)

    def split(self, go_right: list[int], missing_goes_left: bool, left: Tree, right: Tree) -> Tree:
        """Unlisted categories go left, so the gaps must too."""
        listed = self.common[go_right]
        if not missing_goes_left:
            listed, left, right = np.setdiff1d(self.common, listed), right, left
        return Split(self.feature, tuple(listed.tolist()), True, left, right) if len(listed) else left


Bins = NumberBins | CategoryBins


def choose_bins(sample: Sample) -> list[Bins]:
    return [
        (CategoryBins if feature.categories else NumberBins).of(position, column)
        for position, (feature, column) in enumerate(zip(sample.features, sample.columns, strict=True))
    ]


def encode(bins: list[Bins], columns: Floats) -> Singles:
    """As (row, feature)."""
    codes = np.empty(columns.shape[::-1], np.float32)
    for each in bins:
        codes[:, each.feature] = each.encode(columns[each.feature])
    return codes


def _shortest(value: float | np.float32) -> float:
    """The float with the fewest digits that is the same 32-bit float."""
    return float(str(np.float32(value)))
