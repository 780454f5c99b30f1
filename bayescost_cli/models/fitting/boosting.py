"""Boosted trees: one booster a fold, grown side by side until their held-out loss stops falling."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.listener import Listener
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.booster import Binned, Booster
from bayescost_cli.models.fitting.folds import MOST_FOLDS, Fold, Folds, Validated
from bayescost_cli.models.fitting.sample import Amounts, Outcomes, Sample
from bayescost_cli.models.forest import Tree
from bayescost_cli.models.trees import Trees

_ROUNDS_PER_STEP = 10
_MOST_ROWS_FOR_SHORT_STEPS = 30_000
_PATIENCE = 20  # rounds
_LEAST_PROGRESS = 5e-4  # as a share of the loss
_ROUNDS_WITHOUT_FOLDS = 30
_MANY_CLASSES = 13  # a round grows a tree for each class, so beyond this there are fewer and bolder rounds
_MOST_TREES_TO_AVERAGE = 150  # for each class...
_ROWS_FOR_ONE_BOOSTER = 5000  # ...unless the rows are so few that one booster alone is too noisy
_MOST_SHORTENED_ROUNDS = 200
_SUBSAMPLE = 0.8
_SETTINGS: dict[str, object] = {"max_depth": 6, "colsample_bynode": 0.5, "subsample": _SUBSAMPLE}
_FOR_AMOUNTS: dict[str, object] = {"objective": "reg:squarederror", "min_child_weight": 10, "lambda": 10}


def fit_boosting(sample: Sample) -> Estimator:
    """Serves a sample that is too small to choose the number of rounds on."""
    return _on_all_rows(sample, Binned(sample), _ROUNDS_WITHOUT_FOLDS, seed=0)


def validate_boosting(sample: Sample, folds: Folds, listener: Listener) -> Validated:
    """The estimator is the mean of the folds' boosters, or one on all rows where that mean would be slow."""
    outcomes, binned, seed = sample.outcomes.with_mean_weight_one(), Binned(sample), folds.seed
    boosters = [_ScoreBooster(binned, outcomes, f, seed * MOST_FOLDS + at) for at, f in enumerate(folds)]

    def step(booster: _ScoreBooster) -> Floats:
        booster.grow(_ROUNDS_PER_STEP)
        return booster.held_out()

    least, best, held_out = np.inf, 0, np.empty(0)
    with ThreadPoolExecutor(min(len(boosters), os.cpu_count() or 1)) as pool:
        for rounds in range(_ROUNDS_PER_STEP, _most_rounds(outcomes) + 1, _ROUNDS_PER_STEP):
            scores = folds.gather(pool.map(step, boosters))
            listener.progress("Growing trees")
            if (loss := outcomes.log_losses(scores)[folds.fair].sum()) < least * (1 - _LEAST_PROGRESS):
                least, best, held_out = loss, rounds, scores
            elif rounds - best >= _PATIENCE:
                break
    is_slow = best * len(boosters) > _MOST_TREES_TO_AVERAGE and len(sample) >= _ROWS_FOR_ONE_BOOSTER
    if is_slow or folds.in_time:  # in time, no fold has seen the latest rows
        boosters.clear()
        return Validated(_on_all_rows(replace(sample, outcomes=outcomes), binned, best, seed), held_out)
    return Validated(_mean_of(boosters, best, sample), held_out)


def _on_all_rows(sample: Sample, binned: Binned, rounds: int, seed: int) -> Estimator:
    """More and shorter steps, each on as few rows as in a fold, make it nearly as steady as a mean."""
    steps = max(rounds, min(2 * rounds, _MOST_SHORTENED_ROUNDS))
    eta, everyone = _learning_rate(sample.outcomes) * rounds / steps, Fold.of_all(len(sample))
    booster = _ScoreBooster(binned, sample.outcomes, everyone, seed, eta=eta, subsample=_SUBSAMPLE**2)
    booster.grow(steps)
    return _mean_of([booster], steps, sample)


def _mean_of(boosters: Sequence["_ScoreBooster"], rounds: int, sample: Sample) -> Estimator:
    by_class: list[list[Tree]] = [[] for _ in range(sample.outcomes.classes)]
    for booster in boosters:
        for label, tree in booster.trees(rounds, 1 / len(boosters)):
            by_class[label].append(tree)
    starts = np.mean([booster.start for booster in boosters], axis=0)
    return Estimator(starts, (Trees(tuple(map(tuple, by_class))),))


def _learning_rate(outcomes: Outcomes) -> float:
    """More rows bear longer steps, which keeps the number of rounds, and so the time per row, level."""
    haste = max(len(outcomes) / _MOST_ROWS_FOR_SHORT_STEPS, outcomes.classes / _MANY_CLASSES)
    return float(np.clip(0.1 * haste**0.35, 0.1, 0.3))


def _most_rounds(outcomes: Outcomes) -> int:
    by_rows = np.clip(600 * (_MOST_ROWS_FOR_SHORT_STEPS / len(outcomes)) ** 0.5, 150, 600)
    return int(min(by_rows, max(600 * _MANY_CLASSES / outcomes.classes, 20)))


class _ScoreBooster(Booster):
    """A booster that starts from the priors. Of two classes, only the second has trees."""

    def __init__(self, binned: Binned, outcomes: Outcomes, fold: Fold, seed: int, **changes: float) -> None:
        self._is_binary = outcomes.classes == 2
        self.start = start = outcomes.select(fold.train).baseline
        settings = _SETTINGS | {"eta": _learning_rate(outcomes), "seed": seed, **changes}
        targets: Floats | Indices = outcomes.labels
        weights = outcomes.weights
        if isinstance(outcomes, Amounts):
            targets, weights = outcomes.targets, weights / outcomes.dispersion
            settings |= _FOR_AMOUNTS
            if outcomes.link.is_log:
                settings |= {"objective": "reg:tweedie", "tweedie_variance_power": outcomes.power}
        elif self._is_binary:
            start = start[1:] - start[0]
            settings |= {"objective": "binary:logistic"}
        else:
            settings |= {"objective": "multi:softprob", "num_class": outcomes.classes}
            # A row weighs about 2 / classes, so a leaf would otherwise need more rows than a class has.
            settings |= {"min_child_weight": min(1, _MANY_CLASSES / outcomes.classes)}
        super().__init__(binned, targets, weights, start, fold, settings)

    def held_out(self) -> Floats:
        margins = super().held_out()
        return np.array([np.zeros_like(margins), margins]) if self._is_binary else np.atleast_2d(margins)

    def trees(self, rounds: int, share: float) -> list[tuple[int, Tree]]:
        """Gives each tree with its class."""
        return [(output + self._is_binary, tree) for output, tree in super().trees(rounds, share)]
