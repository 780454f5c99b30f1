"""A batch seen with other columns: in another input's order, or with those that its folders add."""

from collections.abc import Sequence

import pyarrow as pa

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import Place
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.cells.numbers import NumberStyle


class Rearranged(Batch):
    """Each column has a source: a position in the batch, or else the cell that every row holds."""

    def __init__(self, batch: Batch, sources: Sequence[int | str | None], layout: Layout) -> None:
        super().__init__(layout, batch.size)
        self.faults, self.late_columns, self.share_read = batch.faults, batch.late_columns, batch.share_read
        self.empty_rows, self.is_empty = batch.empty_rows, batch.is_empty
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
        return self.style.without_gaps(NumberStyle().read(self.text(column)))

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
        batch.share_read, batch.dates = self.share_read, self.dates
        return batch

    def line(self, row: int) -> int:
        return self._batch.line(row)

    def place(self, row: int, column: str | None = None) -> Place:
        return self._batch.place(row, column)
