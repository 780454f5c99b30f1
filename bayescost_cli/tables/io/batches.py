"""Batches that several formats share: of Python values, of typed columns, and of another batch's columns."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import Place
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.typed import RawNumber, cell_texts, is_number, to_json, to_text, typed_numbers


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

    def numbers(self, column: int) -> Floats:
        texts = self.text(column)
        if self.style(column).mark == "." and not arrow.holds_any(texts, ","):
            return self.style(column).read(texts)
        # A decimal comma is about numbers typed as text, not about the format's own numbers.
        is_native = [isinstance(row[column], RawNumber) for row in self._rows]
        native = self.style(column).without_gaps(NumberStyle(declared=True).read(texts))
        return np.where(is_native, native, self.style(column).read(texts))


class TypedBatch(Batch):
    """Rows whose columns have types: Parquet, and data frames."""

    has_types = True

    def __init__(self, layout: Layout, arrays: Mapping[int, pa.Array], size: int, first_row: int) -> None:
        super().__init__(layout, size)
        self._arrays = arrays
        self._first_row = first_row

    def values(self, column: int) -> pa.Array:
        return self._arrays[column]

    def text(self, column: int) -> pa.Array:
        return cell_texts(self._arrays[column])

    def numbers(self, column: int) -> Floats:
        values = self._arrays[column]
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        if is_number(values.type):
            return self.style(column).without_gaps(typed_numbers(values))
        return super().numbers(column)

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

    def text(self, column: int) -> pa.Array:
        if isinstance(source := self._sources[column], int):
            return self._batch.text(source)
        return pa.repeat(arrow.scalar(source or ""), self.size)

    def numbers(self, column: int) -> Floats:
        if isinstance(source := self._sources[column], int):
            return self._batch.numbers(source)
        # A folder's name has a decimal point, whatever its files have.
        return self.style(column).without_gaps(NumberStyle().read(self.text(column)))

    def amounts(self, column: int) -> Floats:
        source = self._sources[column]
        return self._batch.amounts(source) if isinstance(source, int) else super().amounts(column)

    def values(self, column: int) -> pa.Array:
        if isinstance(source := self._sources[column], int):
            return self._batch.values(source)
        return pa.nulls(self.size, pa.string()) if source is None else self.text(column)

    def json(self, column: int) -> pa.Array:
        source = self._sources[column]
        return self._batch.json(source) if isinstance(source, int) else super().json(column)

    def with_empty_rows(self) -> Batch:
        batch = Rearranged(self._batch.with_empty_rows(), self._sources, self.layout)
        batch.share_read = self.share_read
        return batch

    def line(self, row: int) -> int:
        return self._batch.line(row)

    def place(self, row: int, column: str | None = None) -> Place:
        return self._batch.place(row, column)
