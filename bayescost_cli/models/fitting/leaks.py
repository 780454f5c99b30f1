"""Noticing a feature that gives the label away, as a column filled in after the outcome does."""

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices

_FEWEST_CHANCE_DISAGREEMENTS = 10
_SHARE_OF_CHANCE = 0.02


def gives_label_away(column: Floats, labels: Indices, *, is_categorical: bool) -> bool:
    """Whether rows that are alike in this feature, or in lacking it, nearly always share their label."""
    shuffled = np.random.default_rng(0).permutation(len(labels))  # the table may be sorted by label
    column, labels = np.nan_to_num(column[shuffled], nan=np.inf), labels[shuffled]
    if _equals_agree(column, labels) or _equals_agree(np.isinf(column).astype(np.float64), labels):
        return True
    if is_categorical:
        return False
    ordered = labels[np.argsort(column, kind="stable")]
    boundaries = np.count_nonzero(np.bincount(labels)) - 1
    return _far_below_chance(np.count_nonzero(ordered[1:] != ordered[:-1]) - boundaries, ordered)


def _equals_agree(column: Floats, labels: Indices) -> bool:
    order = np.argsort(column, kind="stable")
    column, labels = column[order], labels[order]
    is_tie = column[1:] == column[:-1]
    if is_tie.mean() < 0.5:  # a few repeated rows prove nothing
        return False
    return _far_below_chance(np.count_nonzero(is_tie & (labels[1:] != labels[:-1])), labels[1:][is_tie])


def _far_below_chance(disagreements: int | np.integer, labels: Indices) -> bool:
    shares = np.bincount(labels) / len(labels)
    by_chance = len(labels) * (1 - shares @ shares)
    return bool(by_chance >= _FEWEST_CHANCE_DISAGREEMENTS and disagreements <= _SHARE_OF_CHANCE * by_chance)
