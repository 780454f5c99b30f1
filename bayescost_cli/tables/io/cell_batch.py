"""Rows that a library hands over as Python values: JSON Lines and spreadsheets."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Floats
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.cells.json_text import RawNumber, to_json, to_text
from bayescost_cli.tables.cells.numbers import NumberStyle


class CellBatch(Batch):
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
        if self.style.mark == "." and not arrow.holds_any(texts, ","):
            return self.style.read(texts)
        # A decimal comma is about numbers typed as text, not about the format's own numbers.
        is_native = [isinstance(row[column], RawNumber) for row in self._rows]
        native = self.style.without_gaps(NumberStyle(declared=True).read(texts))
        return np.where(is_native, native, self.style.read(texts))
