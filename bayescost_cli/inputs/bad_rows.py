"""What becomes of bad rows: the run stops, or they are counted and perhaps written out."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from bayescost_cli.core.errors import BayescostError, UsageError, Warn, counted, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.inputs.options import OnBad
from bayescost_cli.inputs.rows import Rows
from bayescost_cli.inputs.second_header import find_second_header
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.destination import Destination
from bayescost_cli.tables.io.table import Table
from bayescost_cli.tables.io.writer import Shape

_CELLS_PROBED = 50
_FIGURE = re.compile(r"\b\d")  # not as in float64
_NO_VALUE = re.compile(r"\b(nan|inf|null|none|na)\b|\[\s*\]|\{\s*\}", re.IGNORECASE)  # as in a broken vector
_REJECT_COLUMNS = {"file": pa.string(), "line": pa.int64(), "reason": pa.string()}


@frozen
class Screening:
    """The bad rows of one batch."""

    count: int
    first: BayescostError
    encoded: Any


class BadRows:
    """`check` and `screen` may run in worker threads; `record` takes the results in order."""

    def __init__(
        self, on_bad: OnBad, table: Table, rejects: Destination | None = None, fate: str = "left out"
    ) -> None:
        if rejects and on_bad is OnBad.STOP:
            raise UsageError("--rejects needs --on-bad skip or blank, or else a bad row stops the run")
        self.on_bad = on_bad
        self.are_written = rejects is not None
        self.count = 0
        self._fate = fate
        self._first: BayescostError | None = None
        self._writer = rejects(_rejects_shape(table)) if rejects else None

    def check(self, rows: Rows) -> None:
        """Raise at the first row that stops the run, so that the size of the blocks does not choose it."""
        stops = filter(None, [find_second_header(rows), *rows.contradictions])
        stop = min(stops, key=lambda stop: stop.row, default=None)
        if stop and (rows.bad is None or self.on_bad is not OnBad.STOP or stop.row <= rows.bad.argmax()):
            rows.refuse(np.arange(rows.size) >= stop.row, Fault(stop.error.message))
            raise stop.error
        if rows.bad is not None and self.on_bad is OnBad.STOP:
            error = next(rows.errors())
            cure = error.hint or f"fix the {'cell' if error.place and error.place.column else 'row'}"
            if _is_part_of_header(rows, *next(rows.faults())):
                cure += ", pass --skip-after 1 if the line holds units or types"
            hint = f"{cure}, or pass --on-bad skip to leave such rows out"
            raise BayescostError(error.message, error.place, hint)

    def screen(self, rows: Rows) -> Screening | None:
        if rows.bad is None:
            return None
        encoded = self._writer.encode(rows.batch, _reject_cells(rows), rows.bad) if self._writer else None
        return Screening(int(np.count_nonzero(rows.bad)), next(rows.errors()), encoded)

    def record(self, screening: Screening | None) -> None:
        if screening:
            self.count += screening.count
            self._first = self._first or screening.first
            if self._writer:
                self._writer.write(screening.encoded)

    def finish(self, warn: Warn) -> None:
        if self._writer:
            self._writer.finish()
        if self._first:
            first = "; the first is at" if self.count > 1 else ", at"
            warn(f"{counted(self.count, 'bad row')} {self._fate}{first} {self._first.headline}")


def _is_part_of_header(rows: Rows, row: int, fault: Fault) -> bool:
    """It may be, if it lies right below the names, has no number, and is not just a row with a gap."""
    batch, column = rows.batch, fault.column
    if batch.line(row) - 1 != batch.layout.header_line or column is None or len(rows.names) == 1:
        return False
    refused = rows.cell(column, row)
    cells = [refused, *(rows.cell(each, row) for each in range(len(rows.names))[:_CELLS_PROBED])]
    is_gap = _NO_VALUE.search(refused) or batch.style(column).is_gap(refused)
    return not (is_gap or any(map(_FIGURE.search, cells)))


def _rejects_shape(table: Table) -> Shape:
    header, prefix = Header(table.layouts[0].columns), ""
    while any(header.has(prefix + name) for name in _REJECT_COLUMNS):
        prefix += "reject_"
    return Shape(table.layouts, pa.schema({prefix + name: kind for name, kind in _REJECT_COLUMNS.items()}))


def _reject_cells(rows: Rows) -> list[pa.Array]:
    assert rows.bad is not None
    lines, reasons = np.zeros(rows.size, np.int64), [""] * rows.size
    openings = [f"column {quoted(name)}: " for name in rows.names]
    for row, fault in rows.faults():
        lines[row] = rows.batch.line(row)
        reasons[row] = fault.message if fault.column is None else openings[fault.column] + fault.message
    files = pa.repeat(arrow.scalar(rows.batch.layout.file), rows.size)
    return [files, arrow.from_numpy(lines), arrow.from_texts(reasons)]
