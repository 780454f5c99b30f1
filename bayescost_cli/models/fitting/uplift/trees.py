"""Effects with thresholds and interactions: shallow boosted trees, as many as held-out rows bear out."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.bins import choose_bins, encode
from bayescost_cli.models.fitting.booster import Booster
from bayescost_cli.models.fitting.folds import Fold, Folds
from bayescost_cli.models.fitting.sample import Sample
from bayescost_cli.models.fitting.uplift.contrasts import Contrast, Member
from bayescost_cli.models.forest import Tree
from bayescost_cli.models.trees import Trees

_ROUNDS_PER_STEP = 5
_MOST_ROUNDS = 200
_PATIENCE = 10  # rounds
_SETTINGS = {
    "objective": "reg:squarederror",
    "max_depth": 3,
    "eta": 0.2,
    "subsample": 0.7,
    "lambda": 200,  # a leaf's effect is about ± 0.07 before the data
    "min_child_weight": 10,
}


def learn_trees(
    sample: Sample,
    contrasts: Sequence[Contrast],
    actions: int,
    folds: Folds,
    seed: int,
    progress: Callable[[], None],
) -> Member:
    bins = choose_bins(sample)
    codes, classes = encode(bins, sample.columns), sample.outcomes.classes
    held_out = np.zeros((actions, classes, len(sample)))
    everyone = np.ones(len(sample), np.bool_)

    def booster(contrast: Contrast, fold: Fold) -> Booster:
        settings = _SETTINGS | {"seed": seed}
        return Booster(bins, codes, contrast.targets, contrast.weights, np.zeros(1), fold, settings)

    def learn(contrast: Contrast) -> tuple[Booster, int]:
        boosters, scores = [booster(contrast, fold) for fold in folds], np.zeros(len(sample))
        most, best = 0.0, 0
        for rounds in range(_ROUNDS_PER_STEP, _MOST_ROUNDS + 1, _ROUNDS_PER_STEP):
            for each, fold in zip(boosters, folds, strict=True):
                each.grow(_ROUNDS_PER_STEP)
                scores[fold.held] = each.held_out()
            if (gain := float(contrast.weights @ (scores * (2 * contrast.targets - scores)))) > most:
                most, best = gain, rounds
                held_out[contrast.action, contrast.label] = scores
            elif rounds - best >= _PATIENCE:
                break
        boosters.clear()
        whole = booster(contrast, Fold(everyone, ~everyone))
        whole.grow(best)
        return whole, best

    grown = []
    with ThreadPoolExecutor(os.cpu_count() or 1) as pool:
        for result in pool.map(learn, contrasts):
            grown.append(result)
            progress()

    def estimator(action: int, factor: float) -> Estimator:
        by_class: list[tuple[Tree, ...]] = [()] * classes
        for contrast, (whole, rounds) in zip(contrasts, grown, strict=True):
            if contrast.action == action and rounds:
                by_class[contrast.label] = tuple(tree for _, tree in whole.trees(rounds, factor))
        return Estimator(np.zeros(classes), (Trees(tuple(by_class)),) if any(by_class) else ())

    return Member(held_out, estimator)
