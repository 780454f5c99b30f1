"""One action against the others, regressed on the features by lines or trees (Nie and Wager's R-learner)."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.core.frozen import frozen
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.booster import Binned, Booster
from bayescost_cli.models.fitting.design import Design, Matrix, dense
from bayescost_cli.models.fitting.folds import Fold, Folds
from bayescost_cli.models.fitting.sample import Outcomes, Sample
from bayescost_cli.models.forest import Tree
from bayescost_cli.models.trees import Trees

_LEAST_CURVATURE = 1e-4
_MOST_COLUMNS = 200
_PRIOR_VARIANCES = np.array([0, 0.03, 0.1, 0.3, 1]) ** 2  # that a coefficient may have
_PRIOR_COUNTS = np.array([2, 0.5, 0.5, 0.5, 0.25])  # of each, before the data
_MOST_SWEEPS = 30
_LEAST_CHANGE = 1e-3
_ROUNDS_PER_STEP = 5
_MOST_ROUNDS = 200
_PATIENCE = 10  # rounds
_TREE_SETTINGS = {
    "objective": "reg:squarederror",
    "max_depth": 3,
    "eta": 0.2,
    "subsample": 0.7,
    "lambda": 200,  # a leaf's effect is about ± 0.07 before the data
    "min_child_weight": 10,
}


@frozen(eq=False)
class Contrast:
    """What an action adds to a class's score, beyond the average action."""

    action: int
    label: int
    targets: Floats  # each row's own, very noisy, measure of that
    weights: Floats  # their precisions


@frozen(eq=False)
class ContrastFit:
    held_out: Floats  # (action, class, row)
    estimator: Callable[[int, float], Estimator]  # of an action, times a factor


def contrasts(scores: Floats, outcomes: Outcomes, actions: Indices) -> Iterator[Contrast]:
    """`scores` are what is known so far of each row under its own action. Of two classes, one is enough."""
    means = outcomes.judge(scores)[0]
    errors, curved = outcomes.errors(means), outcomes.curvatures(means)
    shares = np.bincount(actions, outcomes.weights) / outcomes.weights.sum()
    for label in range(outcomes.classes == 2, outcomes.classes):
        curvatures = np.maximum(curved[label], _LEAST_CURVATURE)
        steps = -errors[label] / curvatures
        for action, share in enumerate(shares.tolist()):
            # What an action adds is taken from the others, as the shared model is of their average.
            signs = np.where(actions == action, 1, -share / (1 - share))
            yield Contrast(action, label, steps / signs, outcomes.weights * curvatures * signs**2)


def learn_lines(sample: Sample, contrasts: Sequence[Contrast], actions: int, folds: Folds) -> ContrastFit:
    """Learns effects that run straight with the features' ranks, or differ by category."""
    design = (bases := Design(sample, ranked=True)).matrix
    coefficients = np.zeros((actions, sample.outcomes.classes, design.shape[1]))
    held_out = np.zeros((actions, sample.outcomes.classes, len(sample)))
    for each in contrasts:
        coefficients[each.action, each.label] = _regress(design, each.targets, each.weights)
        for train, held in folds:
            found = _regress(design, each.targets, each.weights * train)
            held_out[each.action, each.label, held] = design[held] @ found
    return ContrastFit(held_out, lambda action, factor: bases.estimator(factor * coefficients[action]))


def _regress(design: Matrix, targets: Floats, weights: Floats) -> Floats:
    """The design's last column is all ones. Its coefficient only makes the effects average 0."""
    total = weights.sum()
    means = weights @ design / total
    pulls = (weights * (targets - weights @ targets / total)) @ design
    precisions = weights @ (design * design) - total * means**2
    varying = np.flatnonzero(precisions > 1e-9 * total)
    kept = varying[np.argsort(-(pulls[varying] ** 2) / precisions[varying], kind="stable")[:_MOST_COLUMNS]]
    gram = (design[:, kept].T * weights) @ design[:, kept]
    gram = dense(gram) - total * np.outer(means[kept], means[kept])
    coefficients = np.zeros(len(means))
    coefficients[kept] = _shrunk(gram, pulls[kept], len(varying) - len(kept))
    coefficients[-1] = -means @ coefficients
    return coefficients


def _shrunk(gram: Floats, pulls: Floats, left_out: int) -> Floats:
    """Posterior means under a mixture of normal priors, whose shares are learnt too (Kim and others, 2024).

    So a few large effects stand out whole, many small ones are pooled, and noise alone gives next to none.
    """
    coefficients, counts = np.zeros(len(pulls)), _PRIOR_COUNTS
    variances = _PRIOR_VARIANCES / (1 + np.outer(gram.diagonal(), _PRIOR_VARIANCES))  # after the data
    log_spreads = np.log1p(np.outer(gram.diagonal(), _PRIOR_VARIANCES))
    for _ in range(_MOST_SWEEPS):
        before, log_priors, counts = coefficients.copy(), np.log(counts), _PRIOR_COUNTS.copy()
        counts[0] += left_out
        for at, line in enumerate(gram):
            coefficients[at] = 0
            pull = pulls[at] - line @ coefficients
            log_chances = log_priors + (pull * pull * variances[at] - log_spreads[at]) / 2
            chances = np.exp(log_chances - log_chances.max())
            chances /= chances.sum()
            coefficients[at] = pull * (chances @ variances[at])
            counts += chances
        if np.abs(coefficients - before).max(initial=0) < _LEAST_CHANGE:
            break
    return coefficients


def learn_trees(sample: Sample, contrasts: Sequence[Contrast], actions: int, folds: Folds) -> ContrastFit:
    """Learns effects with thresholds and interactions, by as many shallow trees as held-out rows bear out."""
    binned, classes = Binned(sample), sample.outcomes.classes
    held_out = np.zeros((actions, classes, len(sample)))

    def booster(contrast: Contrast, fold: Fold) -> Booster:
        settings = _TREE_SETTINGS | {"seed": folds.seed}
        return Booster(binned, contrast.targets, contrast.weights, np.zeros(1), fold, settings)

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
        whole = booster(contrast, Fold.of_all(len(sample)))
        whole.grow(best)
        return whole, best

    with ThreadPoolExecutor(os.cpu_count() or 1) as pool:
        grown = list(pool.map(learn, contrasts))

    def estimator(action: int, factor: float) -> Estimator:
        by_class: list[tuple[Tree, ...]] = [()] * classes
        for contrast, (whole, rounds) in zip(contrasts, grown, strict=True):
            if contrast.action == action and rounds:
                by_class[contrast.label] = tuple(tree for _, tree in whole.trees(rounds, factor))
        return Estimator(np.zeros(classes), (Trees(tuple(by_class)),) if any(by_class) else ())

    return ContrastFit(held_out, estimator)
