"""Scores that are valid in every row, but together look as if they belong to other classes."""

import re
import shlex
from dataclasses import dataclass
from math import lgamma, log

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import printable, quoted
from bayescost_cli.rule.posteriors import SUM_TOLERANCE

_SURELY_PREDICTED = re.compile("pred", re.IGNORECASE)
_ENOUGH_ROWS = 20  # that agree, where each would by the toss of a coin
_MOSTLY = 0.9


@dataclass(frozen=True)
class NeverBelowHalf:
    """Sees how many lone scores reach 0.5, how many do not, and how many oppose a predicted class."""

    column: str
    owner: str

    @staticmethod
    def seen(scores: Floats, opposed: int) -> Indices:
        return np.array([np.count_nonzero(scores >= 0.5), np.count_nonzero(scores < 0.5), opposed])

    def warning(self, seen: Indices, rows: int) -> str | None:
        reaching, below, opposed = seen
        if below or not (opposed or reaching >= _ENOUGH_ROWS):
            return None
        return (
            f"{quoted(self.column)} is never below 0.5, but is read as the probability of "
            f"{quoted(self.owner)}; if it is that of each row's predicted class, pass --prob-vector "
            f"{printable(shlex.quote(self.column))} --prob-classes COLUMN"
        )


@dataclass(frozen=True)
class AlwaysSorted:
    """Sees how many vectors have unequal scores, and how many of those never rise, or never fall."""

    column: str
    classes: int

    @staticmethod
    def seen(scores: Floats) -> Indices:
        rises, falls = (scores[1:] > scores[:-1]).any(axis=0), (scores[1:] < scores[:-1]).any(axis=0)
        return np.array([np.count_nonzero(each) for each in (rises | falls, falls & ~rises, rises & ~falls)])

    def warning(self, seen: Indices, rows: int) -> str | None:
        tosses = seen[0] * lgamma(self.classes + 1) / log(2)  # one order in `classes` factorial is sorted
        if seen[0] not in seen[1:] or seen[0] < 3 or round(tosses) < _ENOUGH_ROWS:
            return None
        return (
            f"every vector in {quoted(self.column)} is sorted, but is read in the cost file's order of "
            "classes; if each row has an order of its own, name the column that lists it with --prob-classes"
        )


@dataclass(frozen=True)
class Contradicted:
    """Sees, by the likeliest class, how many rows have a predicted class, and in how many it is another."""

    column: str
    predicted: str
    classes: tuple[str, ...]

    @staticmethod
    def seen(scores: Floats, predicted: Indices) -> Indices:
        is_known = predicted >= 0
        scores, predicted = scores[:, is_known], predicted[is_known]
        likeliest = scores.argmax(axis=0)
        is_other = scores[predicted, np.arange(len(predicted))] < scores.max(axis=0)
        return np.array(
            [np.bincount(each, minlength=len(scores)) for each in (likeliest, likeliest[is_other])]
        )

    def warning(self, seen: Indices, rows: int) -> str | None:
        # A threshold or a column of true classes contradicts some of a class's rows; a wrong order, all.
        fewest = 1 if _SURELY_PREDICTED.search(self.predicted) else _ENOUGH_ROWS
        odd = np.flatnonzero((seen[0] >= fewest) & (seen[1] >= _MOSTLY * seen[0]))
        if not odd.size:
            return None
        return (
            f"in {seen[1, odd[0]]:,} of {seen[0, odd[0]]:,} rows where {quoted(self.column)} makes "
            f"{quoted(self.classes[odd[0]])} likeliest, {quoted(self.predicted)} names another class; "
            "list the cost file's classes in the vector's order, or name their list with --prob-classes"
        )


@dataclass(frozen=True)
class BelowEvenShare:
    """Sees, by predicted class, how many lone scores there are, and how many of them are too low."""

    column: str
    classes: tuple[str, ...]

    @staticmethod
    def seen(scores: Floats, listed: Mask) -> Indices:
        is_low = scores < 1 / len(scores) - SUM_TOLERANCE
        return np.array([listed.sum(axis=1), (listed & is_low).sum(axis=1)])

    def warning(self, seen: Indices, rows: int) -> str | None:
        odd = np.flatnonzero((seen[0] >= _ENOUGH_ROWS) & (seen[1] >= _MOSTLY * seen[0]))
        if not odd.size:
            return None
        return (
            f"in {seen[1, odd[0]]:,} of {seen[0, odd[0]]:,} rows, {quoted(self.column)} is too low for "
            f"{quoted(self.classes[odd[0]])} to be the likeliest class; if it is one class's probability in "
            "every row, pass --prob CLASS=COLUMN in place of --prob-vector and --prob-classes"
        )
