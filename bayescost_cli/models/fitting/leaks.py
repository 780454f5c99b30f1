"""Noticing a column that settles the label: one filled in after the outcome, or one that names groups."""

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices

_FEWEST_CHANCE_DISAGREEMENTS = 10
_SHARE_OF_CHANCE = 0.02
_SHARE_OF_CHANCE_IN_GROUPS = 0.5
_FEWEST_GROUPS = 20
_LEAST_SHARE_OF_REPEATS = 0.2
_MOST_SHARE_OF_ONE_GROUP = 0.1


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


def is_grouping(codes: Floats, labels: Indices, *, is_strict: bool) -> bool:
    """Whether the codes name many small groups, within which labels differ far less than by chance."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(codes)))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    labels, is_tie = labels[rows], np.diff(codes[rows]) == 0
    sizes = np.diff(np.flatnonzero(np.concatenate([[True], ~is_tie, [True]])))
    if len(sizes) < _FEWEST_GROUPS or sizes.max() > _MOST_SHARE_OF_ONE_GROUP * len(rows):
        return False
    is_change = labels[1:] != labels[:-1]
    share = _SHARE_OF_CHANCE if is_strict else _SHARE_OF_CHANCE_IN_GROUPS
    return bool(
        is_tie.mean() >= _LEAST_SHARE_OF_REPEATS
        and _far_below_chance(np.count_nonzero(is_tie & is_change), labels[1:][is_tie], share)
        # Where neighbouring values agree as well, this is a quantity that predicts the label.
        and not (
            is_strict and _far_below_chance(np.count_nonzero(~is_tie & is_change), labels[1:][~is_tie], 0.5)
        )
    )


def _equals_agree(column: Floats, labels: Indices) -> bool:
    order = np.argsort(column, kind="stable")
    column, labels = column[order], labels[order]
    is_tie = column[1:] == column[:-1]
    if is_tie.mean() < 0.5:  # a few repeated rows prove nothing
        return False
    return _far_below_chance(np.count_nonzero(is_tie & (labels[1:] != labels[:-1])), labels[1:][is_tie])


def _far_below_chance(
    disagreements: int | np.integer, labels: Indices, share: float = _SHARE_OF_CHANCE
) -> bool:
    shares = np.bincount(labels) / len(labels)
    by_chance = len(labels) * (1 - shares @ shares)
    return bool(by_chance >= _FEWEST_CHANCE_DISAGREEMENTS and disagreements <= share * by_chance)
