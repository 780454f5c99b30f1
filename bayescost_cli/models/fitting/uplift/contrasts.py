"""One action against the others, as a weighted regression on the features (Nie and Wager's R-learner)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.models.estimator import Estimator
from bayescost_cli.models.fitting.sample import Outcomes
from bayescost_cli.rule.posteriors import bayes

_LEAST_CURVATURE = 1e-4


@dataclass(frozen=True, eq=False)
class Contrast:
    """What an action adds to a class's score, beyond the average action."""

    action: int
    label: int
    targets: Floats  # each row's own, very noisy, measure of that
    weights: Floats  # their precisions


@dataclass(frozen=True, eq=False)
class Member:
    """One way to learn all contrasts."""

    held_out: Floats  # (action, class, row)
    estimator: Callable[[int, float], Estimator]  # of an action, times a factor


def contrasts(scores: Floats, outcomes: Outcomes, actions: Indices) -> Iterator[Contrast]:
    """`scores` are what is known so far of each row under its own action. Of two classes, one is enough."""
    posteriors = bayes(scores)[0]
    shares = np.bincount(actions, outcomes.weights) / outcomes.weights.sum()
    for label in range(outcomes.classes == 2, outcomes.classes):
        curvatures = np.maximum(posteriors[label] * (1 - posteriors[label]), _LEAST_CURVATURE)
        steps = ((outcomes.labels == label) - posteriors[label]) / curvatures
        for action, share in enumerate(shares.tolist()):
            # What an action adds is taken from the others, as the shared model is of their average.
            signs = np.where(actions == action, 1, -share / (1 - share))
            yield Contrast(action, label, steps / signs, outcomes.weights * curvatures * signs**2)
