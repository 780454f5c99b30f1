"""Batches that several formats share: of typed columns, and of another batch's columns."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import Place
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout, NumberCells
from bayescost_cli.tables.cells.typed import cell_texts, is_number, typed_numbers
from bayescost_cli.tables.cells.vectors import Vectors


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


class _FolderCells(TypedBatch):
    """The names of folders, which have a decimal point whatever their files have."""

    def typed_cells(self, column: int) -> Mask:
        return np.ones(self.size, np.bool_)


def _repeated(cell: object, count: int) -> pa.Array:
    return pa.repeat(arrow.scalar(cell), count) if isinstance(cell, str) else pa.nulls(count, pa.string())


class Rearranged(Batch):
    """A batch in another input's order, or with the columns that its folders add.

    Each column has a source: a position in the batch, or else the cell that every row holds.
    """

    def __init__(self, batch: Batch, sources: Sequence[int | str | None], layout: Layout) -> None:
        super().__init__(layout, batch.size)
        self.faults, self.late_columns, self.share_read = batch.faults, batch.late_columns, batch.share_read
        self.empty_rows, self.is_empty, self.has_types = batch.empty_rows, batch.is_empty, batch.has_types
        folders = _FolderCells(layout, lambda at: _repeated(sources[at], batch.size), batch.size, 0)
        self._batch = batch
        self._homes = [
            (batch, each) if isinstance(each, int) else (folders, at) for at, each in enumerate(sources)
        ]
        read = set(batch.columns)
        self.columns = [
            at for at, (home, column) in enumerate(self._homes) if home is folders or column in read
        ]

    def text(self, column: int) -> pa.Array:
        home, at = self._homes[column]
        return home.text(at)

    def values(self, column: int) -> pa.Array:
        home, at = self._homes[column]
        return home.values(at)

    def json(self, column: int) -> pa.Array:
        home, at = self._homes[column]
        return home.json(at)

    def number_cells(self, column: int, money: bool) -> NumberCells:
        home, at = self._homes[column]
        return home.number_cells(at, money)

    def vectors(self, column: int, longest: int) -> list[Vectors]:
        home, at = self._homes[column]
        return home.vectors(at, longest)

    def texts_at(self, column: int, rows: pa.Array) -> pa.Array:
        home, at = self._homes[column]
        return home.texts_at(at, rows)

    def cells(self, rows: Mask) -> pa.Array:
        return self._batch.cells(rows)

    def may_show(self, mark: str) -> bool:
        return self._batch.may_show(mark)

    @property
    def first_line(self) -> int:
        return self._batch.first_line

    def line(self, row: int) -> int:
        return self._batch.line(row)

    def place(self, row: int, column: str | None = None) -> Place:
        return self._batch.place(row, column)
