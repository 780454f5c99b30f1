"""Rows whose columns have types: Parquet, and data frames."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.errors import Place
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.json_text import text_cells


class TypedBatch(Batch):
    def __init__(self, layout: Layout, arrays: Mapping[int, pa.Array], size: int, first_row: int) -> None:
        super().__init__(layout, size)
        self._arrays = arrays
        self._first_row = first_row

    def values(self, column: int) -> pa.Array:
        return self._arrays[column]

    def text(self, column: int) -> pa.Array:
        return text_cells(self._arrays[column])

    def numbers(self, column: int) -> Floats:
        values = self._arrays[column]
        if pa.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        if pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
            return arrow.to_floats(pc.cast(values, pa.float64(), safe=False))
        return super().numbers(column) if not pa.types.is_decimal(values.type) else _decimals(values)

    def line(self, row: int) -> int:
        return self._first_row + row

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(self.layout.file, self.line(row), column, unit="row")


def _decimals(values: pa.Array) -> Floats:
    """Through text, which gives the very float that a CSV of the same table would."""
    return arrow.to_floats(pc.cast(pc.cast(values, pa.string()), pa.float64()))
