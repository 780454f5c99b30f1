"""What else in a table tells whose the scores are, where they do not say so themselves."""

import re
from collections.abc import Callable, Collection, Sequence

import numpy as np

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import Warn
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.cells import ScoreCells
from bayescost_cli.inputs.scores.columns import ScoreColumns
from bayescost_cli.inputs.scores.stated_order import check_indexed_order, class_lists, refuse_other_orders
from bayescost_cli.inputs.scores.suspicions import AlwaysSorted, BelowEvenShare, Contradicted, NeverBelowHalf
from bayescost_cli.inputs.vocabulary import Vocabulary
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.header import Header

PREDICTED = re.compile(
    r"pred|guess|y_?hat|^(label|class)$|(top|best|scored)[ _]?(label|class)", re.IGNORECASE
)
_ABOUT_CLASSES = re.compile("pred|label|class|name|categor", re.IGNORECASE)


class Witnesses:
    """They are silent until they are called, since only then are their columns read."""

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
        self._are_called = False
        self._lists: list[int] = []
        self._predicted: list[int] = []

    def call(self, layouts: Sequence[Layout], first_rows: Callable[[], Batch], warn: Warn) -> set[int]:
        """Refuses a vector whose order an input denies, and gives the columns that are to be watched."""
        self._are_called = True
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
        if not self._are_called:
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
        if not self._are_called or not by_position.any():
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
                header.matches(field.name)
