"""Calibration: `log p(y|x) = Σ_e scale[e] × score_e[y] + bias[y]`, up to a constant per row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.rule.posteriors import bayes


@dataclass(frozen=True, eq=False)
class Calibration:
    scales: Floats  # one per estimator, so calibrating several also blends them
    bias: Floats  # one per class
    floor: float | None = None  # the least log posterior that is believed: a raw 0 is rarely a true 0

    @staticmethod
    def none(estimators: int, classes: int) -> "Calibration":
        """The plain average, which leaves a single estimator as it is."""
        return Calibration(np.full(estimators, 1 / estimators), np.zeros(classes))

    def apply(self, scores: Sequence[Floats]) -> Floats:
        result = self.bias[:, None]
        for scale, score in zip(self.scales, scores, strict=True):
            result = result + scale * (score if self.floor is None else floored(score, self.floor))
        return result


def floored(scores: Floats, floor: float) -> Floats:
    """The log posteriors of (class, row) scores, none below the floor."""
    return np.maximum(scores - bayes(scores)[1], floor)
