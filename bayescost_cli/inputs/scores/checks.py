"""Signs that scores which are valid in every row are misread: as another class's, or as a header."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from math import lgamma, log

import numpy as np

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.errors import BayescostError, Place, Warn, listed, quoted, shell_word
from bayescost_cli.core.texts import without_point_zero
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.columns import ScoreColumns
from bayescost_cli.inputs.scores.options import ScoreOptions
from bayescost_cli.inputs.scores.vectors import (
    ScoreCells,
    check_indexed_order,
    class_lists,
    refuse_other_orders,
)
from bayescost_cli.inputs.vocabulary import Vocabulary
from bayescost_cli.rule.posteriors import SUM_TOLERANCE
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.header import Header

PREDICTED = re.compile(
    r"pred|guess|y_?hat|^(label|class)$|(top|best|scored)[ _]?(label|class)", re.IGNORECASE
)
_ABOUT_CLASSES = re.compile("pred|label|class|name|categor", re.IGNORECASE)
_SURELY_PREDICTED = re.compile("pred", re.IGNORECASE)
_ENOUGH_ROWS = 20  # that agree, where each would by the toss of a coin
_MOSTLY = 0.9
_WHOLE = re.compile(r"-?[0-9]+")
_DIGIT = re.compile(r"\d")
_HEADER_CURE = (
    "if the input has no header, name its columns with --header; if this is it, pass --prob-pattern '{}'"
)


class CrossChecks:
    """Sets the scores against the table's other columns. It waits for `start`, which has those read."""

    def __init__(
        self, header: Header, classes: Vocabulary, scores: ScoreColumns, taken: Collection[int]
    ) -> None:
        self._names = header.columns
        self._classes = classes
        self._scores = scores
        self._others: list[int] = []
        if len(scores.positions) == 1:  # a lone score, or a vector with no column of classes
            _reach_neighbours(header, scores.positions[0])
            self._others = [at for at in range(len(header.columns)) if at not in (*taken, *scores.positions)]
        self._has_started = False
        self._lists: list[int] = []
        self._predicted: list[int] = []

    def start(self, layouts: Sequence[Layout], first_rows: Callable[[], Batch], warn: Warn) -> set[int]:
        """Refuses a vector whose order an input denies, and gives the columns that are to be watched."""
        self._has_started = True
        self._predicted = [at for at in self._others if PREDICTED.search(self._names[at].rpartition(".")[2])]
        vector = self._scores.vector
        if vector is not None and self._scores.classes is None:
            first = Rows(first_rows(), self._names)
            cells = ScoreCells(first.trial(), self._classes, vector, None)
            if cells.by_position.any() or not cells.listed.any():
                for layout in layouts:
                    check_indexed_order(layout, self._classes, warn)
                self._lists = class_lists(first.batch, self._others, self._classes)
                for column in self._lists:
                    refuse_other_orders(first, cells.by_position, column, self._classes)
                # Skipping such rows would keep only those whose first class is the likeliest.
                if not first.batch.faults and (error := next(first.errors(), None)):
                    raise error
        return {*self._lists, *self._predicted}

    def watch_lone(self, rows: Rows, scores: Floats) -> None:
        if not self._has_started:
            return
        ((index, column),) = self._scores.by_class.items()
        lone = scores[index] if rows.bad is None else np.where(rows.bad, np.nan, scores[index])
        opposed = 0
        if not (lone < 0.5).any():
            for other in self._predicted:
                predicted = self._classes.codes(rows.text(other))
                opposed += int(np.count_nonzero((predicted == 1 - index) & (lone > 0.5)))
        watch = NeverBelowHalf(self._names[column], self._classes.names[index])
        rows.sightings[watch] = watch.seen(lone, opposed)

    def watch_vectors(self, rows: Rows, cells: ScoreCells) -> None:
        name, classes = self._names[self._scores.positions[0]], tuple(self._classes.names)
        scores, by_position = cells.scores, cells.by_position
        if self._scores.classes is not None:
            lone = cells.listed & (cells.listed.sum(axis=0) == 1)
            rows.sightings[BelowEvenShare(name, classes)] = BelowEvenShare.seen(scores, lone)
        if not self._has_started or not by_position.any():
            return
        for column in self._lists:
            refuse_other_orders(rows, by_position, column, self._classes)
        counted = by_position if rows.bad is None else by_position & ~rows.bad
        scores = scores if counted.all() else scores[:, counted]
        if not self._lists:
            rows.sightings[AlwaysSorted(name, len(scores))] = AlwaysSorted.seen(scores)
        for column in self._predicted:
            watch = Contradicted(name, self._names[column], classes)
            rows.sightings[watch] = watch.seen(scores, self._classes.codes(rows.text(column))[counted])


def _reach_neighbours(header: Header, column: int) -> None:
    """Where the scores are a nested field, those beside it that may name classes become columns too."""
    if column in header.columns.fields:
        for field in header.columns.near(header.columns[column].rpartition(".")[0] + "."):
            if _ABOUT_CLASSES.search(field.keys[-1]):
                header.select(field.name)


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
            f"{shell_word(self.column)} --prob-classes COLUMN"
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


def doubtful_cells(layout: Layout, columns: Sequence[str], options: ScoreOptions) -> list[str]:
    """The names of these score columns in this input's order, if they may be its first scores."""
    if layout.header_line is None:
        return []
    header = Header(layout.columns)
    cells = [
        layout.columns[at].strip() for at in sorted(at for name in columns for at in header.positions(name))
    ]
    if not all(map(_DIGIT.search, cells)):  # as usual, and quicker to see than to read them
        return []
    numbers = layout.style.read(arrow.from_texts(cells))
    is_row = np.isfinite(numbers).all() and (options.kind.is_log or (numbers >= 0).all())
    if options.must_sum_to_one:
        is_row = is_row and abs(numbers.sum() - 1) <= SUM_TOLERANCE
    return cells if is_row and not (_are_whole(cells) and _ascend(cells)) else []


def names_a_column_of_numbers(batch: Batch) -> bool:
    """Whether a word stands above numbers, which only a header does."""
    style, names = batch.layout.style, batch.layout.columns
    words = (
        c for c, name in enumerate(names) if np.isnan(style.read_one(name)) and not style.is_gap(name, True)
    )
    return bool(batch.size) and any(np.isfinite(batch.numbers(column)).all() for column in words)


def object_to(layout: Layout, cells: Sequence[str], warn: Warn) -> None:
    """The spellings that a table with numbered columns is saved with get a warning, and others an error."""
    place, whole = Place(layout.file, layout.header_line), [without_point_zero(cell) for cell in cells]
    if not (_are_whole(cells) or (_are_whole(whole) and _ascend(whole))):
        raise BayescostError(f"{listed(cells)} could be the header or a row of scores", place, _HEADER_CURE)
    warn(f"{place}: {listed(cells)} is read as the header, but could be a row of scores; {_HEADER_CURE}")


def _are_whole(cells: Sequence[str]) -> bool:
    return all(_WHOLE.fullmatch(cell) for cell in cells)


def _ascend(whole: Sequence[str]) -> bool:
    return list(whole) == sorted(whole, key=float)
