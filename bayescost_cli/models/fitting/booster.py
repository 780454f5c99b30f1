"""An XGBoost booster on binned features, whose trees can be restated in the features' own terms."""

import json
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.models.fitting.bins import MOST_BINS, Bins, CategoryBins, Singles
from bayescost_cli.models.fitting.folds import Fold
from bayescost_cli.models.forest import Tree

_SETTINGS = {
    "max_bin": MOST_BINS,
    "verbosity": 0,
    # So that neither the number of cores nor the thread that a booster lands on can change it.
    "nthread": 1,
    "seed_per_iteration": True,
}


class Booster:
    def __init__(
        self,
        bins: list[Bins],
        codes: Singles,
        targets: Floats | Indices,
        weights: Floats,
        start: Floats,
        fold: Fold,
        settings: Mapping[str, object],
    ) -> None:
        """`start` has the score of each output before any tree."""
        xgboost = _import_xgboost()
        self._bins = bins
        self._rounds = 0
        self._matrices = [
            xgboost.DMatrix(
                codes[rows],
                targets[rows],
                weight=weights[rows],
                base_margin=np.tile(start, (int(rows.sum()), 1)),
                feature_types=["c" if isinstance(each, CategoryBins) else "q" for each in bins],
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
        spans = zip(
            tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True
        )
        categories = {node: tree["categories"][start : start + size] for node, start, size in spans}

        def restate(node: int) -> Tree:
            value = tree["split_conditions"][node]
            if tree["left_children"][node] < 0:
                return float(f"{share * value:.5g}")
            left, right = restate(tree["left_children"][node]), restate(tree["right_children"][node])
            bins: Bins = self._bins[tree["split_indices"][node]]
            missing_goes_left = bool(tree["default_left"][node])
            if isinstance(bins, CategoryBins):
                return bins.split(categories[node], missing_goes_left, left, right)
            return bins.split(value, missing_goes_left, left, right)

        return restate(0)


def _import_xgboost() -> ModuleType:
    try:
        import xgboost
    except (ImportError, ValueError) as error:  # its own error for a missing OpenMP is a ValueError
        raise BayescostError(
            f"boosted trees need XGBoost, which does not load: {str(error).strip().splitlines()[0]}",
            hint="on macOS, run `brew install libomp`; or fit with another --method, such as logistic",
        ) from error
    return xgboost
