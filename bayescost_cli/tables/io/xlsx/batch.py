"""Some rows of a sheet."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from openpyxl.utils import get_column_letter

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.tables.batch import Batch, Fault, Layout
from bayescost_cli.tables.cells.json_text import to_text
from bayescost_cli.tables.io.cell_batch import CellBatch
from bayescost_cli.tables.io.xlsx.workbook import UNCOMPUTED, Row


class SheetBatch(CellBatch):
    """A formula that was never computed is written out as an empty cell, but stops a job that reads it."""

    def __init__(self, layout: Layout, rows: Sequence[Row], keeps_empty: bool = False) -> None:
        self._all_rows = rows
        self._first_uncomputed: dict[int, int] = {}
        width = len(layout.columns)
        # In a table of one column, an empty row is a missing value.
        kept = rows if keeps_empty or width == 1 else [row for row in rows if row[1]]
        faults, table = {}, []
        for row, (_, cells) in enumerate(kept):
            if UNCOMPUTED in cells:
                columns = (column for column, cell in enumerate(cells) if cell is UNCOMPUTED)
                self._first_uncomputed = dict.fromkeys(columns, row) | self._first_uncomputed
                cells = without_uncomputed(cells)
            if len(cells) > width:
                faults[row] = Fault("the row has a cell to the right of the table")
                cells = [*cells[: width - 1], ",".join(map(to_text, cells[width - 1 :]))]
            table.append(cells + [None] * (width - len(cells)))
        super().__init__(layout, table, [line for line, _ in kept])
        self.faults = faults
        self.empty_rows = 0 if width == 1 else sum(not cells for _, cells in rows)
        if keeps_empty:
            self.is_empty = np.array([not cells for _, cells in rows])

    def with_empty_rows(self) -> Batch:
        if not self.empty_rows:
            return self
        batch = SheetBatch(self.layout, self._all_rows, keeps_empty=True)
        batch.dates = self.dates
        return batch

    def text(self, column: int) -> pa.Array:
        if (row := self._first_uncomputed.get(column)) is not None:
            cell = f"{get_column_letter(column + 1)}{self.line(row)}"
            message = f"the formula in {cell} was never computed, so the workbook does not hold its value"
            hint = "open the workbook in Excel and save it; in LibreOffice, first use Recalculate Hard"
            raise BayescostError(message, self.place(row, self.layout.columns[column]), hint)
        return self.values(column)

    def values(self, column: int) -> pa.Array:
        return super().text(column)


def without_uncomputed(cells: list[object]) -> list[object]:
    return [None if cell is UNCOMPUTED else cell for cell in cells]
