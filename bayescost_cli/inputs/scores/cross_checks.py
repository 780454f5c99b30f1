"""Finding what else in a table speaks of its scores, and showing that to the checks of the doubt `scores`."""

import re
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import BayescostError, Place, listed, quoted, shell_word
from bayescost_cli.core.texts import without_point_zero
from bayescost_cli.inputs.doubts import scores as checks
from bayescost_cli.inputs.doubts.doubt import Trusted
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.scores.columns import ScoreColumns, sibling_column
from bayescost_cli.inputs.scores.options import ScoreOptions, ScoreSearch
from bayescost_cli.inputs.scores.vectors import ScoreCells
from bayescost_cli.inputs.vocabulary import UNKNOWN, Vocabulary
from bayescost_cli.rule.posteriors import SUM_TOLERANCE, ScoreKind, bayes
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, BlankBatch, Fault, Layout
from bayescost_cli.tables.cells.vectors import names_in
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.table import Table

PREDICTED = re.compile(
    r"pred|guess|y_?hat|^(label|class)$|(top|best|scored)[ _]?(label|class)", re.IGNORECASE
)
_SURELY_PREDICTED = re.compile(
    r"(y_?)?(pred(s|ict|icted|ictions?)?|guess|hat|top|best|scored)[ _]?(label|class|y)?", re.IGNORECASE
)
_ABOUT_CLASSES = re.compile("pred|label|class|name|categor", re.IGNORECASE)
_OUTCOME = re.compile("label|pred|target|class|outcome", re.IGNORECASE)
_WHOLE = re.compile(r"-?[0-9]+")
_DIGIT = re.compile(r"\d")
_FIRST_ROWS = 20
_MOST_CLASSES = 300  # to set against predicted ones, pair by pair


class CrossChecks:
    """Sets the scores against the table's other columns. It waits for `inspect`, which has those read."""

    def __init__(self, search: ScoreSearch, classes: Vocabulary, scores: ScoreColumns) -> None:
        self._search, self._classes, self._scores = search, classes, scores
        self._names, self._kind = search.header.columns, search.options.kind
        self._own_names = tuple(self._names[at] for at in scores.positions)
        if len(scores.positions) == 1:  # a lone score, or a vector with no column of classes
            _reach_neighbours(search.header, scores.positions[0])
        self._others = sorted({*range(len(self._names))} - {*search.taken, *scores.positions})
        self._is_inspected = False
        self._lists: list[int] = []
        self._predicted: dict[int, bool] = {}  # whether each such column surely holds predictions
        self._sibling: int | None = None

    def inspect(self, table: Table, trusted: Trusted) -> set[int]:
        """Refuse what an input denies of its scores, and give the columns that are to be watched."""

        @cache
        def first_rows() -> Batch:
            block = next(table.blocks(_FIRST_ROWS, again=True), None)
            return block() if block else BlankBatch(table.layouts[0])

        self._is_inspected = True
        if not (self._search.options.names_columns or self._search.taken):  # or else the header is sure
            for layout in table.layouts:
                self._check_header(layout, first_rows, trusted)
        if self._scores.vector is not None and self._scores.classes is None:
            self._check_order(table.layouts, Rows(first_rows(), self._names), self._scores.vector)
        by_action = self._search.options.by_action
        if not (by_action or self._kind.is_likelihood or len(self._classes.names) > _MOST_CLASSES):
            self._find_predictions(first_rows)
            sibling = sibling_column(self._search.header, self._classes.names, self._scores)
            if self._kind is ScoreKind.PROBABILITY and sibling in self._others:
                self._sibling = sibling
        return {at for at in (*self._lists, *self._predicted, self._sibling) if at is not None}

    def _check_header(self, layout: Layout, first_rows: Callable[[], Batch], trusted: Trusted) -> None:
        cells = doubtful_cells(layout, self._own_names, self._search.options)
        if cells and not _names_a_column_of_numbers(first_rows()):
            evidence = checks.header_as_row(cells, Place(layout.file, layout.header_line))
            if are_numbered([without_point_zero(cell) for cell in cells]):  # as pandas saves classes
                self._search.warn(f"{evidence.place}: {evidence.message}; {evidence.cure}")
            else:
                checks.DOUBT.stop(evidence, trusted)

    def _check_order(self, layouts: Sequence[Layout], first: Rows, vector: int) -> None:
        cells = ScoreCells(first.trial(), self._classes, vector, None)
        if cells.listed.any() and not cells.by_position.any():
            return
        for layout in layouts:
            self._check_spark_order(layout)
        for column in self._others:
            if any(self._classes.order_of(names_in(text)) for text in arrow.distinct(first.text(column))[0]):
                self._lists.append(column)
                self._refuse_other_orders(first, cells.by_position, column)
        # Skipping such rows would keep only those whose first class is the likeliest.
        if not first.batch.faults and (error := next(first.errors(), None)):
            raise error

    def _check_spark_order(self, layout: Layout) -> None:
        """Spark numbers classes by frequency, and keeps their names with the column that it indexed."""
        order_of = self._classes.order_of
        stated = indexed_outcomes(layout, lambda names: order_of(names) is not None)
        others = {name: order for name, names in stated.items() if _is_other(order := order_of(names))}
        if not others:
            return
        name, order = next(iter(others.items()))
        theirs = ", ".join(quoted(self._classes.names[code]) for code in order or ())
        message = f"Spark's metadata on {quoted(name)} orders the classes {theirs}, unlike the cost file"
        if len(others) == len(stated):
            hint = f"if that is the column of labels, write classes: [{theirs}] in the cost file"
            raise BayescostError(message, Place(layout.file), hint)
        risk = "if that is the column of labels, the scores are misread"
        self._search.warn(f"{layout.file}: {message}; {risk}")

    def _refuse_other_orders(self, rows: Rows, by_position: Mask, column: int) -> None:
        texts, positions = arrow.distinct(rows.text(column))
        is_other = np.array([_is_other(self._classes.order_of(names_in(text))) for text in texts], np.bool_)

        def why(rows: Rows, row: int) -> Fault:
            cell, order = quoted(rows.cell(column, row)), listed(self._classes.names)
            hint = f"if the scores are in this order, pass --prob-classes {shell_word(rows.names[column])}"
            return Fault(f"{cell} is not the cost file's order, {order}", hint, column)

        rows.refuse(is_other[positions] & by_position, why)

    def _find_predictions(self, first_rows: Callable[[], Batch]) -> None:
        for column in self._others:
            name = self._names[column].rpartition(".")[2].strip()
            is_sure = bool(_SURELY_PREDICTED.fullmatch(name))
            if is_sure or (PREDICTED.search(name) and len(self._scores.positions) == 1):
                codes = self._classes.codes(first_rows().text(column))
                if (codes >= 0).any() or UNKNOWN not in codes:
                    self._predicted[column] = is_sure

    def show(self, rows: Rows, scores: Floats) -> None:
        """`scores` are as the table has them, with the other class's filled in beside a lone one."""
        if not self._predicted and self._sibling is None:
            return
        classes, by_class = tuple(self._classes.names), self._scores.by_class
        owner = next(iter(by_class)) if len(by_class) == 1 else None
        if self._sibling is not None and rows.size and rows.batch.first_line < 2 * checks.SIBLING_ROWS:
            sibling = checks.Sibling(self._own_names[0], self._names[self._sibling])
            # Apart from the job's own reading, so that nothing in this column makes a row bad.
            others = rows.batch.style(self._sibling).read(rows.text(self._sibling))
            rows.show(sibling, *sibling.marks(scores[owner], others))
        for column, is_sure in self._predicted.items():
            about = self._own_names, classes, self._names[column], is_sure
            predicted = self._classes.codes(rows.text(column))
            rows.show(checks.Swapped(*about), scores, predicted)
            rows.show(checks.ScoreOfPrediction(*about, owner), self._shares(scores), predicted)

    def show_vectors(self, rows: Rows, cells: ScoreCells) -> None:
        name, classes = self._own_names[0], tuple(self._classes.names)
        if self._scores.classes is not None:
            is_lone = cells.listed & (cells.listed.sum(axis=0) == 1)
            rows.show(checks.BelowEvenShare(name, classes), cells.scores, is_lone)
        if not self._is_inspected or not cells.by_position.any():
            return
        for column in self._lists:
            self._refuse_other_orders(rows, cells.by_position, column)
        if len(classes) > 2 and not (self._lists or self._kind.is_likelihood):
            rows.show(checks.AlwaysSorted(name), self._shares(cells.scores), cells.by_position)

    def _shares(self, scores: Floats) -> Floats:
        return bayes(scores)[0] if self._kind.is_log else scores / scores.sum(axis=0)


def _reach_neighbours(header: Header, column: int) -> None:
    """Where the scores are a nested field, those beside it that may name classes become columns too."""
    if column in header.columns.fields:
        for field in header.columns.near(header.columns[column].rpartition(".")[0] + "."):
            if _ABOUT_CLASSES.search(field.keys[-1]):
                header.select(field.name)


def indexed_outcomes(layout: Layout, fit: Callable[[list[str]], bool]) -> dict[str, list[str]]:
    """The indexed columns whose values `fit`. A feature's may too, so a label's name is preferred."""
    if layout.schema is None:
        return {}
    from bayescost_cli.tables.io.parquet.metadata import indexed_columns

    found = {name: values for name, values in indexed_columns(layout.schema) if fit(values)}
    return {name: values for name, values in found.items() if _OUTCOME.search(name)} or found


def _is_other(order: list[int] | None) -> bool:
    return order is not None and order != sorted(order)


def doubtful_cells(layout: Layout, columns: Sequence[str], options: ScoreOptions) -> list[str]:
    """The names of these score columns in this input's order, if they may be its first scores."""
    if layout.header_line is None:
        return []
    header = Header(layout.columns)
    positions = sorted(at for name in columns for at in header.positions(name))
    cells = [layout.columns[at].strip() for at in positions]
    if not all(map(_DIGIT.search, cells)):  # as usual, and quicker to see than to read them
        return []
    numbers = layout.style.read(arrow.from_texts(cells))
    is_row = np.isfinite(numbers).all() and (options.kind.is_log or (numbers >= 0).all())
    if options.must_sum_to_one:
        is_row = is_row and abs(numbers.sum() - 1) <= SUM_TOLERANCE
    return cells if is_row and not are_numbered(cells) else []


def _names_a_column_of_numbers(batch: Batch) -> bool:
    """Whether a word stands above numbers, which only a header does."""
    style, names = batch.layout.style, batch.layout.columns
    is_word = np.isnan(style.read(texts := arrow.from_texts(names))) & ~style.gaps(texts, among_numbers=True)
    words = np.flatnonzero(is_word).tolist()
    return bool(batch.size) and any(np.isfinite(batch.numbers(column)).all() for column in words)


def are_numbered(cells: Sequence[str]) -> bool:
    """Whether they are whole numbers in rising order, as a table with numbered columns is saved."""
    return all(map(_WHOLE.fullmatch, cells)) and list(cells) == sorted(cells, key=float)
