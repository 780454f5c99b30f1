"""Noticing what would flatter a model: a feature that gives the label away, or copied rows."""

from collections.abc import Iterable

import numpy as np

from bayescost_cli.decision.arrays import Floats, Indices

_FEWEST_CHANCE_DISAGREEMENTS = 10
_SHARE_OF_CHANCE = 0.02
_LEAST_SHARE_OF_COPIES = 0.1
_COPIES_PER_COINCIDENCE = 10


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


def count_copies(matrix: Floats, labels: Indices) -> int:
    """How many rows repeat another, label and all; 0 if they are few, or may be alike by coincidence."""
    random = np.random.default_rng(0)
    columns = [*matrix.T, labels.astype(np.float64)]
    copies = _count_repeats(columns)
    if copies < _LEAST_SHARE_OF_COPIES * len(labels):
        return 0
    coincidences = _count_repeats(map(random.permutation, columns))
    return copies if copies > _COPIES_PER_COINCIDENCE * (coincidences + 1) else 0


def _count_repeats(columns: Iterable[Floats]) -> int:
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        hashes = hashes ^ column.view(np.uint64)
        hashes = (hashes ^ hashes >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return len(hashes) - len(np.unique(hashes))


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
