"""Rows whose columns have types: Parquet, and data frames."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.errors import Place
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.cells.text import cell_texts


class TypedBatch(Batch):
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
        return (
            self.style.without_gaps(typed_numbers(values))
            if is_number(values.type)
            else super().numbers(column)
        )

    def line(self, row: int) -> int:
        return self._first_row + row

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(self.layout.file, self.line(row), column, unit="row")


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def typed_numbers(values: pa.Array) -> Floats:
    """The very floats that a CSV of the same table would give.

    Widened bit by bit, a float32's 0.1 would be 0.10000000149, and a tie or a threshold would tip.
    """
    if pa.types.is_decimal(values.type) or pa.types.is_float32(values.type):
        values = pc.cast(values, pa.string())
    return arrow.to_floats(pc.cast(values, pa.float64(), safe=False))
