"""Boosted trees: one booster a fold, grown side by side until their held-out loss stops falling."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from bayescost_cli.decision.arrays import Floats, Mask
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.bins import MOST_BINS, Bins, CategoryBins, Singles, choose_bins, encode
from bayescost_cli.models.fitting.folds import MOST_FOLDS, Folds, Validated
from bayescost_cli.models.fitting.sample import Outcomes, Sample
from bayescost_cli.models.trees import Tree, Trees, import_xgboost

_ROUNDS_PER_STEP = 10
_MOST_ROWS_FOR_SHORT_STEPS = 30_000
_PATIENCE = 20  # rounds
_LEAST_PROGRESS = 5e-4  # as a share of the loss
_ROUNDS_WITHOUT_FOLDS = 30
_SETTINGS: dict[str, object] = {
    "max_depth": 6,
    "subsample": 0.8,
    "colsample_bynode": 0.5,
    "max_bin": MOST_BINS,
    "verbosity": 0,
    # So that neither the number of cores nor the thread that a booster lands on can change it.
    "nthread": 1,
    "seed_per_iteration": True,
}


def fit_boosting(sample: Sample) -> Estimator:
    """For a sample that is too small to choose the number of rounds on."""
    bins = choose_bins(sample)
    nobody = np.zeros(len(sample), np.bool_)
    grower = _Grower(bins, encode(bins, sample.columns), sample.outcomes, nobody, seed=0)
    grower.grow(_ROUNDS_WITHOUT_FOLDS)
    return _mean_of([grower], _ROUNDS_WITHOUT_FOLDS, sample)


def validate_boosting(sample: Sample, folds: Folds, seed: int, progress: Callable[[], None]) -> Validated:
    """The estimator is the mean of the folds' boosters."""
    outcomes = sample.outcomes.with_mean_weight_one()
    bins = choose_bins(sample)
    codes = encode(bins, sample.columns)
    growers = [
        _Grower(bins, codes, outcomes, held, seed * MOST_FOLDS + fold) for fold, held in enumerate(folds)
    ]

    def step(grower: _Grower) -> Floats:
        grower.grow(_ROUNDS_PER_STEP)
        return grower.held_out()

    most_rounds = _most_rounds(len(sample))
    least, best, held_out = np.inf, 0, np.empty(0)
    with ThreadPoolExecutor(min(len(growers), os.cpu_count() or 1)) as pool:
        for rounds in range(_ROUNDS_PER_STEP, most_rounds + 1, _ROUNDS_PER_STEP):
            scores = folds.gather(pool.map(step, growers))
            progress()
            if (loss := outcomes.log_loss(scores)) < least * (1 - _LEAST_PROGRESS):
                least, best, held_out = loss, rounds, scores
            elif rounds - best >= _PATIENCE:
                break
    return Validated(_mean_of(growers, best, sample), held_out)


def _mean_of(growers: Sequence["_Grower"], rounds: int, sample: Sample) -> Estimator:
    by_class: list[list[Tree]] = [[] for _ in range(sample.outcomes.classes)]
    for grower in growers:
        for label, tree in grower.trees(rounds, 1 / len(growers)):
            by_class[label].append(tree)
    is_categorical = tuple(feature.categories is not None for feature in sample.features)
    return Estimator(np.log(sample.outcomes.priors), (Trees(tuple(map(tuple, by_class)), is_categorical),))


def _learning_rate(rows: int) -> float:
    """More rows bear longer steps, which keeps the number of rounds, and so the time per row, level."""
    return float(np.clip(0.1 * (rows / _MOST_ROWS_FOR_SHORT_STEPS) ** 0.35, 0.1, 0.3))


def _most_rounds(rows: int) -> int:
    return int(np.clip(600 * (_MOST_ROWS_FOR_SHORT_STEPS / rows) ** 0.5, 150, 600))


class _Grower:
    """A booster that starts from the priors. Of two classes, only the second has trees."""

    def __init__(self, bins: list[Bins], codes: Singles, outcomes: Outcomes, held: Mask, seed: int) -> None:
        xgboost = import_xgboost()
        self._bins = bins
        self._is_binary = outcomes.classes == 2
        self._rounds = 0
        start = np.log(outcomes.priors)
        settings = _SETTINGS | {"eta": _learning_rate(len(outcomes)), "seed": seed}
        if self._is_binary:
            start = start[1:] - start[0]
            settings |= {"objective": "binary:logistic"}
        else:
            settings |= {"objective": "multi:softprob", "num_class": outcomes.classes}

        def matrix(rows: Mask) -> Any:
            return xgboost.DMatrix(
                codes[rows],
                outcomes.labels[rows],
                weight=outcomes.weights[rows],
                base_margin=np.tile(start, (int(rows.sum()), 1)),
                feature_types=["c" if isinstance(each, CategoryBins) else "q" for each in bins],
                enable_categorical=True,
                nthread=1,
            )

        self._matrices = [matrix(rows) for rows in (~held, held) if rows.any()]
        self._booster = xgboost.Booster(settings, self._matrices)

    def grow(self, rounds: int) -> None:
        for _ in range(rounds):
            self._booster.update(self._matrices[0], self._rounds)
            self._rounds += 1

    def held_out(self) -> Floats:
        margins = self._booster.predict(self._matrices[1], output_margin=True, validate_features=False)
        return np.array([np.zeros_like(margins), margins] if self._is_binary else margins.T, np.float64)

    def trees(self, rounds: int, share: float) -> list[tuple[int, Tree]]:
        """The first rounds' trees, each with its class, and with `share` of its scores."""
        model = json.loads(self._booster[:rounds].save_raw("json"))["learner"]["gradient_booster"]["model"]
        return [
            (output + self._is_binary, self._restate(tree, share))
            for output, tree in zip(model["tree_info"], model["trees"], strict=True)
        ]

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
