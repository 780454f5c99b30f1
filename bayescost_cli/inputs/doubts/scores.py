"""Scores that are valid in every row, but are not what they are taken for. Arrays are (class, row)."""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask, pick
from bayescost_cli.core.digits import percent
from bayescost_cli.core.errors import Place, listed, quoted, shell_word
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.doubts.doubt import Check, Doubt, Evidence
from bayescost_cli.inputs.output_columns import POSTERIOR_OF
from bayescost_cli.rule.posteriors import SUM_TOLERANCE

DOUBT = Doubt(
    "scores",
    "A column of predicted classes contradicts the scores, in a way that no threshold explains",
    "Vectors of three or more classes are all sorted, though the first is often far from certain",
    "The header, such as `1,0`, could be a row of scores",
    "A lone score and its sibling, `p_ok` beside `p_fraud`, do not make 1",
    "Logits are shares that sum to 1",
    "`priors.deploy` would shift posteriors that `decide` wrote, under `--decided`",
    "The labels show the scores to be reversed. `report` says so first, and goes on",
)

REVERSED = "the scores look reversed"
SIBLING_ROWS = 10_000  # further rows would only slow the run

_FEW, _ENOUGH = 3, 20  # rows
_CLOSE_CALLS = 15
_MOSTLY = 0.8
_STANDARD_ERRORS = 4
_WHOSE = (
    "check whose score each is: name columns with --prob, and for a vector list the cost file's classes in "
    "its order, or name their list with --prob-classes"
)


def header_as_row(cells: list[str], place: Place) -> Evidence:
    cure = "if the input has no header, name its columns with --header; if it has, pass --prob-pattern '{}'"
    return Evidence(f"{listed(cells)} could be the header or a row of scores", cure, place)


def shifted_twice(columns: Collection[str]) -> Evidence | None:
    """Weigh the score columns of an earlier run's output, to which the cost file applies its priors."""
    if not columns or not all(POSTERIOR_OF in name for name in columns):
        return None
    return Evidence(
        f"decide wrote {listed(columns, 3)} with its priors applied, and priors.deploy would do so again",
        "name the scores that decide read with --prob, or report with a cost file that has no priors",
    )


class _OfScores(Check):
    doubt: ClassVar[Doubt | None] = DOUBT


@frozen
class _BesidePredictions(_OfScores):
    columns: tuple[str, ...]
    classes: tuple[str, ...]
    predicted: str
    is_sure: bool  # by its name, and so no column of true classes or of another model's predictions


@frozen
class ScoreOfPrediction(_BesidePredictions):
    """One class is always the likeliest, also where another is predicted."""

    owner: int | None  # of a lone score, which alone can have been the predicted class's

    def add(self, seen: Any, shares: Floats, predicted: Indices) -> Any:
        """Keep the classes that are always on top, and count by the top's percent who agrees and who not."""
        always, counts = seen or (np.True_, 0)
        if always.any():
            top = shares.max(axis=0)
            is_opposed = pick(shares, np.maximum(predicted, 0)) < top
            places = (is_opposed * 100 + (top * 100).astype(np.intp).clip(0, 99))[predicted >= 0]
            always, counts = always & (shares == top).all(axis=1), counts + np.bincount(places, minlength=200)
        return always, counts

    def weigh(self, seen: Any, rows: int, is_whole: bool) -> Evidence | None:
        always, (agreeing, opposed) = seen[0], seen[1].reshape(2, 100)
        if not always[likeliest := always.argmax() if self.owner is None else self.owner] or rows < _FEW:
            return None
        if self.is_sure and self._could_be_a_threshold(agreeing, opposed):
            return None
        if not self.is_sure and (not is_whole or _could_be_true_classes(agreeing, opposed)):
            return None
        flags = f"--prob-vector {shell_word(self.columns[0])} --prob-classes {shell_word(self.predicted)}"
        cure = f"if the score is that of each row's predicted class, pass {flags}"
        cure = _WHOSE if self.owner is None else cure
        return Evidence(
            f"by {listed(self.columns, 3)}, {quoted(self.classes[likeliest])} is always the likeliest class, "
            f"but {quoted(self.predicted)} says otherwise in {opposed.sum():,} of {rows:,} rows",
            cure if self.is_sure else f"{cure}; if those are the true classes, name them with --label",
        )

    def _could_be_a_threshold(self, agreeing: Indices, opposed: Indices) -> bool:
        """A threshold opposes only the rows that are less sure. Among many classes that holds roughly."""
        if len(self.classes) == 2 or not agreeing.any():
            highest = np.flatnonzero(agreeing).min(initial=98 if self.owner is None else 94)
            return bool(opposed[highest + 1 :].sum() < 2)
        median = agreeing.cumsum().searchsorted(agreeing.sum() / 2)
        return bool(opposed[median + 1 :].sum() < max(_FEW, opposed.sum() / 10))


def _could_be_true_classes(agreeing: Indices, opposed: Indices) -> bool:
    """True classes oppose about as many rows as the scores expect, or else those with the lower scores."""
    scores, both = (np.arange(100) + 0.5) / 100, agreeing + opposed
    expected = both @ (1 - scores)
    if opposed.sum() < max(_ENOUGH, expected + 3 * np.sqrt(expected)):
        return True
    deviations = scores - np.average(scores, weights=both)
    share = opposed.sum() / both.sum()
    return bool(opposed @ deviations < -2 * np.sqrt(share * (1 - share) * (both @ deviations**2)) - 1e-9)


@frozen
class Swapped(_BesidePredictions):
    """A threshold moves rows from one class to another. Only a wrong order also moves them back."""

    def add(self, seen: Any, scores: Floats, predicted: Indices) -> Any:
        """Count the rows by their likeliest class and their predicted one."""
        count, known = len(self.classes), np.maximum(predicted, 0)
        likeliest = np.where(pick(scores, known) < scores.max(axis=0), scores.argmax(axis=0), known)
        pairs = (likeliest * count + known)[predicted >= 0]
        return seen + np.bincount(pairs, minlength=count**2).reshape(count, count)

    def weigh(self, seen: Indices, rows: int, is_whole: bool) -> Evidence | None:
        usual, counts = seen.argmax(axis=1), seen.max(axis=1)
        fewest = 1 if self.is_sure else _ENOUGH / 2
        is_clear = counts >= np.maximum(fewest, _MOSTLY * seen.sum(axis=1))
        is_moved = is_clear & (usual != np.arange(len(seen)))
        while (is_moved & ~is_moved[usual]).any():  # leaves those that lead into a circle
            is_moved &= is_moved[usual]
        if counts[is_moved].sum() < _FEW:
            return None
        first = int((counts * is_moved).argmax())
        return Evidence(
            f"in {counts[first]:,} of {seen[first].sum():,} rows where {quoted(self.classes[first])} is the "
            f"likeliest class by {listed(self.columns, 3)}, {quoted(self.predicted)} says "
            f"{quoted(self.classes[usual[first]])}",
            _WHOSE,
        )


@frozen
class BelowEvenShare(_OfScores):
    """Under `--prob-classes`, a lone score is too low for its class to have been predicted."""

    column: str
    classes: tuple[str, ...]

    def add(self, seen: Any, scores: Floats, is_lone: Mask) -> Any:
        is_low = is_lone & (scores < 1 / len(scores) - SUM_TOLERANCE)
        return seen + np.array([is_lone.sum(axis=1), is_low.sum(axis=1)])

    def weigh(self, seen: Indices, rows: int, is_whole: bool) -> Evidence | None:
        lone, low = seen
        odd = int(low.argmax())
        # A low threshold predicts a class from low scores too, but for few of the rows.
        if low[odd] < max(_ENOUGH, _MOSTLY * lone[odd], 0.3 * rows) or not (is_whole or rows >= 1000):
            return None
        return Evidence(
            f"in {low[odd]:,} of {lone[odd]:,} rows, {quoted(self.column)} is too low for "
            f"{quoted(self.classes[odd])} to be the likeliest class",
            "if it is one class's probability in every row, pass --prob CLASS=COLUMN in place of "
            "--prob-vector and --prob-classes",
        )


@frozen
class AlwaysSorted(_OfScores):
    """Sorted vectors are no surprise on a quiet night, or from a weak model, unless many are close calls."""

    column: str

    def add(self, seen: Any, scores: Floats, by_position: Mask) -> Any:
        """Keep whether any vector rises or falls, how many are unsure or close, and some unsure tops."""
        rises, falls, counts, tops = seen or (False, False, 0, ())
        if not (rises and falls):
            scores = scores[:, by_position]
            steps, top = np.diff(scores, axis=0), scores.max(axis=0)
            rises, falls, is_unsure = rises or (steps > 0).any(), falls or (steps < 0).any(), top < 0.7
            is_close = (np.abs(steps) < (scores[1:] + scores[:-1]) / 5).any(axis=0)
            counts = super().add(counts, is_unsure, is_unsure & is_close)
            tops = np.union1d(tops, top[is_unsure])[:_ENOUGH]
        return rises, falls, counts, tops

    def weigh(self, seen: Any, rows: int, is_whole: bool) -> Evidence | None:
        rises, falls, (unsure, close), tops = seen
        if rises == falls or len(tops) < _ENOUGH / 2 or unsure < rows / 10 or not (is_whole or rows >= 1000):
            return None
        if close < _CLOSE_CALLS and unsure < 5 * _ENOUGH:
            return None
        return Evidence(
            f"each of {rows:,} vectors in {quoted(self.column)} is sorted, but is read in the cost file's "
            "order of classes",
            "if each row has an order of its own, name the column that lists it with --prob-classes",
        )


@frozen
class Sibling(_OfScores):
    column: str
    sibling: str

    @staticmethod
    def marks(own: Floats, other: Floats) -> tuple[Mask, Mask]:
        is_probability = (other >= 0) & (other <= 1)
        return ~np.isnan(other), is_probability & (np.abs(own + other - 1) > SUM_TOLERANCE + 1e-9)

    def weigh(self, seen: Indices, rows: int, is_whole: bool) -> Evidence | None:
        present, off = seen
        if rows > SIBLING_ROWS or off < max(_FEW, present / 20):
            return None
        return Evidence(
            f"in {off:,} of {rows:,} rows, {quoted(self.column)} and {quoted(self.sibling)} do not make 1, "
            f"but all that {quoted(self.column)} leaves is given to the other class",
            "add to the cost file any class that it lacks, and name every class's column",
        )


@frozen
class SharesAsLogarithms(_OfScores):
    columns: tuple[str, ...]
    kind: str

    def weigh(self, seen: Indices, rows: int, is_whole: bool) -> Evidence | None:
        if seen[0] < max(_FEW, _MOSTLY * rows):
            return None
        return Evidence(
            f"in {seen[0]:,} of {rows:,} rows, the {self.kind}s in {listed(self.columns, 3)} sum to 1",
            "if they are probabilities, drop --scores",
        )


@frozen
class Reversed(_OfScores):
    """A class's rows get far lower scores for it than the other rows do."""

    classes: tuple[str, ...]
    other_way_round: str | None  # the flag that takes a lone score for the other class's

    def add(self, seen: Any, scores: Floats, labels: Indices) -> Any:
        """For each class's score, add up its powers 0, 1 and 2: over that class's rows, and over all."""
        if (labels < 0).any():
            scores, labels = scores[:, labels >= 0], labels[labels >= 0]
        own, count = pick(scores, labels), len(scores)
        inside = [np.bincount(labels, power, count) for power in (None, own, own**2)]
        overall = [np.full(count, len(labels)), scores.sum(axis=1), np.einsum("kn,kn->k", scores, scores)]
        return seen + np.array([inside, overall], np.float64)

    def weigh(self, seen: Floats, rows: int, is_whole: bool) -> Evidence | None:
        counts, sums, squares = np.stack([seen[0], seen[1] - seen[0], seen[1]], axis=1)
        means = sums / np.maximum(counts, 1)
        variances = np.maximum(squares / np.maximum(counts, 1) - means**2, 1e-12)
        # Scores are skewed, so a small class may look steadier than it is.
        error = np.sqrt((np.maximum(variances[:2], variances[2]) / np.maximum(counts[:2], 1)).sum(axis=0))
        # Rows that share a customer overstate the evidence, so the gap must be wide too.
        least = np.maximum(_STANDARD_ERRORS * error, np.sqrt(variances[2]) / 2)
        is_reversed = (means[1] - means[0] > least) & (counts[:2].min(axis=0) >= _ENOUGH / 4)
        if not is_reversed.any():
            return None
        at = np.flatnonzero(is_reversed)[-1]
        return Evidence(
            f"{REVERSED}: they give {quoted(self.classes[at])} a chance of {percent(means[0, at])} on "
            f"average where that is the label, and of {percent(means[1, at])} where it is not",
            self._cure(is_always_high=means[:2, at].min() > 0.5),
        )

    def _cure(self, is_always_high: bool) -> str:
        if not self.other_way_round:
            return "check whose score each column is, and what the labels mean"
        cure = f"if the score is the other class's, pass {self.other_way_round}"
        if is_always_high:
            cure += "; if it is that of each row's predicted class, pass --prob-vector with --prob-classes"
        return cure


class ReportedReversed(Reversed):
    """To a report this is a finding, and no reason to stop."""

    doubt = None
