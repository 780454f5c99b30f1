"""What numbers that are no probabilities look like instead, so that a hint does not make things worse."""

import re
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from bayescost_cli.core.arrays import Floats, any_of, total
from bayescost_cli.rule.posteriors import SUM_TOLERANCE, ScoreKind, bayes

_RESIDUAL = re.compile("resid", re.IGNORECASE)
_LARGEST_USUAL_LOGIT = 50
_FEWEST_SIGNED_ROWS = 0.1  # as a share; fewer are slips in a few cells


class Scale(Enum):
    PERCENTAGES = auto()
    LOGITS = auto()
    RESIDUALS = auto()
    OTHER = auto()


def guess_scale(scores: Floats, columns: Sequence[str]) -> Scale:
    """`scores` are (class, row), with one line for a lone column."""
    scores = scores[:, ~any_of(np.isnan(scores) | (scores == np.inf))]
    if not scores.size:
        return Scale.OTHER
    if any(_RESIDUAL.search(column) for column in columns):
        return Scale.RESIDUALS
    is_lone, negatives = len(scores) == 1, scores[scores < 0]
    if any_of(scores < 0).mean() < _FEWEST_SIGNED_ROWS:
        sum_to_100 = np.abs(total(scores) / 100 - 1) <= SUM_TOLERANCE
        are_percentages = 1 < scores.max() <= 100 if is_lone else sum_to_100.mean() > 0.5
        return Scale.PERCENTAGES if are_percentages else Scale.OTHER
    if not is_lone and (np.abs(bayes(scores)[1]) <= SUM_TOLERANCE).mean() > 0.5:  # log-probabilities
        return Scale.LOGITS
    if (negatives == np.floor(negatives[0])).all() and scores.max() <= 1:  # such as -9 for a gap
        return Scale.OTHER
    if np.abs(scores).max() <= 1:
        return Scale.RESIDUALS
    return Scale.LOGITS if np.median(np.abs(scores)) <= _LARGEST_USUAL_LOGIT else Scale.OTHER


def scale_hint(scores: Floats, columns: Sequence[str], kind: ScoreKind) -> str | None:
    scale, is_lone = guess_scale(scores, columns), len(scores) == 1
    if kind.is_likelihood:
        are_logs = scale is Scale.LOGITS or (scores < 0).mean() > 0.5
        return "pass --scores log-likelihood if the scores are logarithms" if are_logs else None
    if scale is Scale.PERCENTAGES and is_lone:
        return "if the scores are percentages, write them with % or divide them by 100"
    if scale is Scale.LOGITS and is_lone:
        caution = ", but not for a lone log-probability: that needs the other class's too"
        return "pass --scores logit if the scores are log-odds" + ("" if (scores > 0).any() else caution)
    return {
        Scale.PERCENTAGES: "the scores look like percentages: pass --normalize",
        Scale.LOGITS: "pass --scores logit if the scores are logits or log-probabilities",
        Scale.RESIDUALS: "these look like residuals or margins: name the probabilities with --prob",
    }.get(scale)
