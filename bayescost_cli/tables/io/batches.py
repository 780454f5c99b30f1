"""Batches that several formats share: of Python values, of typed columns, and of another batch's columns."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import Place
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout, NumberCells
from bayescost_cli.tables.cells.typed import cell_texts, is_number, to_json, to_text, typed_numbers
from bayescost_cli.tables.cells.vectors import Vectors


class CellBatch(Batch):
    """Rows that a library hands over as Python values: JSON Lines and spreadsheets."""

    has_types = True

    def __init__(self, layout: Layout, rows: Sequence[Sequence[object]], lines: Sequence[int]) -> None:
        super().__init__(layout, len(rows))
        self._rows = rows
        self._lines = lines

    def text(self, column: int) -> pa.Array:
        return arrow.from_texts(to_text(row[column]) for row in self._rows)

    def json(self, column: int) -> pa.Array:
        return arrow.from_texts(to_json(row[column]) for row in self._rows)

    def line(self, row: int) -> int:
        return self._lines[row]

    def typed_cells(self, column: int) -> Mask:
        return np.array([type(row[column]) is not str for row in self._rows], np.bool_)


class TypedBatch(Batch):
    """Rows whose columns have types: Parquet, and data frames."""

    has_types = True

    def __init__(self, layout: Layout, values: Callable[[int], pa.Array], size: int, first_row: int) -> None:
        super().__init__(layout, size)
        self._values = values
        self._first_row = first_row

    def values(self, column: int) -> pa.Array:
        return self._values(column)

    def text(self, column: int) -> pa.Array:
        return cell_texts(self._values(column))

    def texts_at(self, column: int, rows: pa.Array) -> pa.Array:
        values = self._values(column)
        if isinstance(values, pa.StringViewArray | pa.BinaryViewArray) or pa.types.is_nested(values.type):
            return self.text(column).take(rows)  # Arrow cannot take from views
        return cell_texts(values.take(rows))

    def number_cells(self, column: int, money: bool) -> NumberCells:
        values = self._values(column)
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        if is_number(values.type):
            return NumberCells(self.style(column).without_gaps(typed_numbers(values)))
        return super().number_cells(column, money)

    def line(self, row: int) -> int:
        return self._first_row + row

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(self.layout.file, self.line(row), column, unit="row")


class Rearranged(Batch):
    """A batch in another input's order, or with the columns that its folders add.

    Each column has a source: a position in the batch, or else the cell that every row holds.
    """

    def __init__(self, batch: Batch, sources: Sequence[int | str | None], layout: Layout) -> None:
        super().__init__(layout, batch.size)
        self.faults, self.late_columns, self.share_read = batch.faults, batch.late_columns, batch.share_read
        self.empty_rows, self.is_empty, self.has_types = batch.empty_rows, batch.is_empty, batch.has_types
        self._batch = batch
        self._sources = sources
        read = set(batch.columns)
        self.columns = [
            at for at, source in enumerate(sources) if not isinstance(source, int) or source in read
        ]

    def text(self, column: int) -> pa.Array:
        if isinstance(source := self._sources[column], int):
            return self._batch.text(source)
        return pa.repeat(arrow.scalar(source or ""), self.size)

    def number_cells(self, column: int, money: bool) -> NumberCells:
        if isinstance(source := self._sources[column], int):
            return self._batch.number_cells(source, money)
        return super().number_cells(column, money)

    def vectors(self, column: int, longest: int) -> list[Vectors]:
        if isinstance(source := self._sources[column], int):
            return self._batch.vectors(source, longest)
        return super().vectors(column, longest)

    def typed_cells(self, column: int) -> Mask:
        """Asked only of a folder's name, which has a decimal point whatever its files have."""
        return np.ones(self.size, np.bool_)

    def cells(self, rows: Mask) -> pa.Array:
        return self._batch.cells(rows)

    def texts_at(self, column: int, rows: pa.Array) -> pa.Array:
        source = self._sources[column]
        return self._batch.texts_at(source, rows) if isinstance(source, int) else self.text(column).take(rows)

    def may_show(self, mark: str) -> bool:
        return self._batch.may_show(mark)

    def values(self, column: int) -> pa.Array:
        if isinstance(source := self._sources[column], int):
            return self._batch.values(source)
        return pa.nulls(self.size, pa.string()) if source is None else self.text(column)

    def json(self, column: int) -> pa.Array:
        source = self._sources[column]
        return self._batch.json(source) if isinstance(source, int) else super().json(column)

    def keeping_empty_rows(self) -> Batch:
        batch = self._batch.with_empty_rows()
        return self if batch is self._batch else Rearranged(batch, self._sources, self.layout)

    @property
    def first_line(self) -> int:
        return self._batch.first_line

    def line(self, row: int) -> int:
        return self._batch.line(row)

    def place(self, row: int, column: str | None = None) -> Place:
        return self._batch.place(row, column)
