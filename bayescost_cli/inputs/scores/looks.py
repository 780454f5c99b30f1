"""What numbers that are no probabilities look like instead, so that a hint does not make things worse."""

import re
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from bayescost_cli.core.arrays import Floats, any_of, total
from bayescost_cli.rule.posteriors import SUM_TOLERANCE, bayes

_RESIDUAL = re.compile("resid", re.IGNORECASE)
_LARGEST_USUAL_LOGIT = 50
_FEWEST_SIGNED_ROWS = 0.1  # as a share; fewer are slips in a few cells


class Look(Enum):
    PERCENTAGES = auto()
    LOGITS = auto()
    RESIDUALS = auto()
    OTHER = auto()


def look_of(scores: Floats, columns: Sequence[str]) -> Look:
    """`scores` are (class, row), with one line for a lone column."""
    scores = scores[:, ~any_of(np.isnan(scores) | (scores == np.inf))]
    if not scores.size:
        return Look.OTHER
    if any(_RESIDUAL.search(column) for column in columns):
        return Look.RESIDUALS
    is_lone, negatives = len(scores) == 1, scores[scores < 0]
    if any_of(scores < 0).mean() < _FEWEST_SIGNED_ROWS:
        if is_lone:
            return Look.PERCENTAGES if 1 < scores.max() <= 100 else Look.OTHER
        return (
            Look.PERCENTAGES
            if (np.abs(total(scores) / 100 - 1) <= SUM_TOLERANCE).mean() > 0.5
            else Look.OTHER
        )
    if not is_lone and (np.abs(bayes(scores)[1]) <= SUM_TOLERANCE).mean() > 0.5:  # log-probabilities
        return Look.LOGITS
    if (negatives == np.floor(negatives[0])).all() and scores.max() <= 1:  # such as -9 for a gap
        return Look.OTHER
    if np.abs(scores).max() <= 1:
        return Look.RESIDUALS
    return Look.LOGITS if np.median(np.abs(scores)) <= _LARGEST_USUAL_LOGIT else Look.OTHER
