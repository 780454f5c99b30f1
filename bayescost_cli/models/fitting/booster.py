"""XGBoost on features that are binned here, with its trees restated in the features' own terms.

That puts a threshold midway between two observed values, where XGBoost would put it on the upper
one, and keeps rare categories, which a tree would only memorise, out of the splits.
"""

import json
import math
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.features import FARTHEST, Cells
from bayescost_cli.models.fitting.folds import Fold
from bayescost_cli.models.fitting.sample import Amounts, Sample
from bayescost_cli.models.forest import Split, Tree

PERIODS = 20

_MOST_BINS = 256
_MOST_CATEGORIES = {False: 64, True: 1000}  # by whether the outcome is an amount
_FEWEST_IN_CATEGORY = 5

Singles = NDArray[np.float32]
# With one thread, neither the number of cores nor the thread that a booster lands on can change it.
_SETTINGS = {"max_bin": _MOST_BINS, "verbosity": 0, "nthread": 1, "seed_per_iteration": True}


@frozen(eq=False)
class NumberBins:
    feature: int
    edges: Singles

    @staticmethod
    def of(feature: int, column: Floats, most: int) -> "NumberBins":
        values, counts = np.unique(column[~np.isnan(column)].astype(np.float32), return_counts=True)
        below = np.arange(len(values) - 1)
        if len(values) > most:
            # The root keeps one common value from using up the bins.
            mass = np.sqrt(counts).cumsum()
            below = np.unique(mass.searchsorted(np.linspace(0, mass[-1], most + 1)[1:-1]))
            below = below[below < len(values) - 1]
        middles = (values[below] + values[below + 1]) / 2
        return NumberBins(feature, np.where(middles > values[below], middles, values[below + 1]))

    def encode(self, column: Floats) -> Floats:
        return np.where(np.isnan(column), np.nan, self.edges.searchsorted(column.astype(np.float32), "right"))

    def split(self, first_right: float, missing_goes_left: bool, left: Tree, right: Tree) -> Split:
        at = math.ceil(first_right) - 1
        # Beyond the edges, a split parts only the gaps from the values.
        edge = self.edges[at] if 0 <= at < len(self.edges) else math.copysign(2 * FARTHEST, at)
        shortest = float(str(np.float32(edge)))  # the fewest digits that are the same 32-bit float
        return Split(self.feature, shortest, missing_goes_left, left, right)


@frozen(eq=False)
class CategoryBins:
    """A rare category is treated as a gap."""

    feature: int
    common: Indices

    @staticmethod
    def of(feature: int, column: Floats, most: int) -> "CategoryBins":
        counts = np.bincount(column[~np.isnan(column)].astype(np.intp))
        commonest = np.argsort(-counts, kind="stable")[:most]
        return CategoryBins(feature, np.sort(commonest[counts[commonest] >= _FEWEST_IN_CATEGORY]))

    def encode(self, column: Floats) -> Floats:
        return np.where(np.isin(column, self.common), self.common.searchsorted(column), np.nan)

    def split(self, go_right: list[int], missing_goes_left: bool, left: Tree, right: Tree) -> Tree:
        """Unlisted categories go left, so the gaps must too."""
        listed = self.common[go_right]
        if not missing_goes_left:
            listed, left, right = np.setdiff1d(self.common, listed), right, left
        return Split(self.feature, tuple(listed.tolist()), True, left, right) if len(listed) else left


class Binned:
    """A sample's features as small whole numbers, for all its boosters."""

    def __init__(self, sample: Sample) -> None:
        self.bins: list[NumberBins | CategoryBins] = []
        is_for_amounts = isinstance(sample.outcomes, Amounts)
        self.codes = np.empty(sample.columns.shape[::-1], np.float32)  # (row, feature)
        for at, (feature, column) in enumerate(zip(sample.features, sample.columns, strict=True)):
            # Amounts tell more of each category. Their time is coarse, or an odd last week would last.
            if feature.categories:
                self.bins.append(CategoryBins.of(at, column, _MOST_CATEGORIES[is_for_amounts]))
            else:
                is_coarse = is_for_amounts and feature.cells is Cells.TIME
                self.bins.append(NumberBins.of(at, column, PERIODS if is_coarse else _MOST_BINS))
            self.codes[:, at] = self.bins[at].encode(column)


class Booster:
    def __init__(
        self,
        binned: Binned,
        targets: Floats | Indices,
        weights: Floats,
        start: Floats,
        fold: Fold,
        settings: Mapping[str, object],
    ) -> None:
        """`start` has the score of each output before any tree."""
        xgboost = _import_xgboost()
        self._bins = binned.bins
        self._rounds = 0
        self._matrices = [
            xgboost.DMatrix(
                binned.codes[rows],
                targets[rows],
                weight=weights[rows],
                base_margin=np.tile(start, (int(rows.sum()), 1)),
                feature_types=["c" if isinstance(each, CategoryBins) else "q" for each in self._bins],
                enable_categorical=True,
                nthread=1,
            )
            for rows in fold
            if rows.any()
        ]
        self._booster = xgboost.Booster({**_SETTINGS, **settings}, self._matrices)

    def grow(self, rounds: int) -> None:
        for _ in range(rounds):
            self._booster.update(self._matrices[0], self._rounds)
            self._rounds += 1

    def held_out(self) -> Floats:
        """As (output, row), or (row,) of one output."""
        margins = self._booster.predict(self._matrices[1], output_margin=True, validate_features=False)
        return np.array(margins.T, np.float64)

    def trees(self, rounds: int, share: float) -> list[tuple[int, Tree]]:
        """The first rounds' trees, each with its output, and with `share` of its scores."""
        model = json.loads(self._booster[:rounds].save_raw("json"))["learner"]["gradient_booster"]["model"]
        trees = zip(model["tree_info"], model["trees"], strict=True)
        return [(output, self._restate(tree, share)) for output, tree in trees]

    def _restate(self, tree: dict[str, Any], share: float) -> Tree:
        spans = zip(*(tree[f"categories_{key}"] for key in ("nodes", "segments", "sizes")), strict=True)
        categories = {node: tree["categories"][start : start + size] for node, start, size in spans}

        def restate(node: int) -> Tree:
            value = tree["split_conditions"][node]
            if tree["left_children"][node] < 0:
                return float(f"{share * value:.5g}")
            left, right = restate(tree["left_children"][node]), restate(tree["right_children"][node])
            bins: NumberBins | CategoryBins = self._bins[tree["split_indices"][node]]
            missing_goes_left = bool(tree["default_left"][node])
            if isinstance(bins, CategoryBins):
                return bins.split(categories[node], missing_goes_left, left, right)
            return bins.split(value, missing_goes_left, left, right)

        return restate(0)


def _import_xgboost() -> ModuleType:
    try:
        import xgboost
    except (ImportError, ValueError) as error:  # its own error for a missing OpenMP is a ValueError
        message = f"boosted trees need XGBoost, which does not load: {str(error).strip().splitlines()[0]}"
        hint = "on macOS, run `brew install libomp`; or fit classes with --method logistic"
        raise BayescostError(message, hint=hint) from error
    return xgboost
