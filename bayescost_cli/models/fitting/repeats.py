"""Rows that repeat: copies that should not be there, and counts that stand for rows that should."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices
from bayescost_cli.models.fitting.sample import Outcomes

_LEAST_SHARE_OF_COPIES = 0.1
_MOST_SHARE_OF_CONFLICTS = 0.01
_COPIES_PER_COINCIDENCE = 10
_LEAST_SHARE_OF_SHARED_CELLS = 0.2
_MOST_PIECES = 50_000


@dataclass(frozen=True, eq=False)
class Pieces:
    """The rows as cross-validation should deal them."""

    rows: Indices | slice  # each piece's row
    firsts: Indices | slice  # each row's first piece
    outcomes: Outcomes

    @staticmethod
    def of(columns: Floats, outcomes: Outcomes) -> "Pieces":
        """Each row is one piece, except in a frequency table: a row for each cell and class, with its count.

        Holding such a row out whole would teach the fit that its cell never has that class.
        """
        outcomes = outcomes.counting_rows()
        counts = outcomes.weights
        are_counts = counts.max() > 1 and (counts == counts.round()).all()
        if not are_counts or _count_repeats(columns) < _LEAST_SHARE_OF_SHARED_CELLS * len(counts):
            return Pieces(slice(None), slice(None), outcomes)
        parts = np.ceil(counts / max(1, counts.sum() / _MOST_PIECES)).astype(np.intp)
        rows = np.repeat(np.arange(len(counts)), parts)
        split = Outcomes(outcomes.labels[rows], (counts / parts)[rows], outcomes.classes)
        return Pieces(rows, parts.cumsum() - parts, split)


def count_copies(matrix: Floats, labels: Indices) -> int:
    """How many rows repeat another, label and all; 0 if they are few, or may be alike by coincidence."""
    columns = [*matrix.T, labels.astype(np.float64)]
    copies = _count_repeats(columns)
    if copies < _LEAST_SHARE_OF_COPIES * len(labels):
        return 0
    if _count_repeats(matrix.T) - copies > _MOST_SHARE_OF_CONFLICTS * copies:  # copies never disagree
        return 0
    coincidences = _count_repeats(map(np.random.default_rng(0).permutation, columns))
    return copies if copies > _COPIES_PER_COINCIDENCE * (coincidences + 1) else 0


def _count_repeats(columns: Iterable[Floats]) -> int:
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        hashes = hashes ^ column.view(np.uint64)
        hashes = (hashes ^ hashes >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    return len(hashes) - len(np.unique(hashes))
