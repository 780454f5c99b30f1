"""Whether it pays to choose each row's action, when the aim is more of one class."""

from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, pick
from bayescost_cli.models.fitting.sample import Outcomes

_STANDARD_ERRORS = 1.96


@dataclass(frozen=True)
class Targeting:
    action: int  # the best for all rows alike
    share: float  # of the class under that action
    gain: float  # in that share, from giving each row its own best
    interval: tuple[float, float]


def judge_targeting(
    chances: Floats, label: int, outcomes: Outcomes, taken: Indices, groups: Indices | None
) -> Targeting:
    """Doubly robust, from the class's held-out (action, row) chances."""
    weights = outcomes.weights / outcomes.weights.sum()
    shares, values = np.bincount(taken, weights), chances.copy()
    values[taken, np.arange(len(taken))] += ((outcomes.labels == label) - pick(chances, taken)) / shares[
        taken
    ]
    best = int((values @ weights).argmax())
    gains = pick(values, chances.argmax(axis=0)) - values[best]
    gain = float(gains @ weights)
    misses = weights * (gains - gain)
    reach = _STANDARD_ERRORS * float(
        np.linalg.norm(misses if groups is None else np.bincount(groups, misses))
    )
    return Targeting(best, float(values[best] @ weights), gain, (gain - reach, gain + reach))
