"""A batch as a job reads it: each column converted once, and the bad rows marked with their reason."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Mask, has_any
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.inputs.doubts.doubt import Check
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Fault
from bayescost_cli.tables.cells import times
from bayescost_cli.tables.cells.typed import without_scales
from bayescost_cli.tables.history import Stop

_Cells = TypeVar("_Cells")
_NUMBERS = "numbers", "amounts"

Why = Callable[["Rows", int], Fault]
"""What is wrong with a row, asked only where the user will hear of it.

It is handed the rows, since capturing them would make a cycle that keeps spent blocks in memory.
"""


class Rows:
    def __init__(self, batch: Batch, names: list[str]) -> None:
        self.batch = batch
        self.size = batch.size
        self.names = names
        self.bad: Mask | None = None
        self.left_out: Mask | None = None
        self.shown: dict[Check, tuple[Any, ...]] = {}
        self.matrices: dict[object, Floats] = {}  # by a model's features, once they are read
        self._refusals: list[tuple[Mask, Why | Fault]] = []
        self._converted: dict[tuple[str, int], Any] = {}
        if batch.faults:
            faulty = np.zeros(self.size, np.bool_)
            faulty[list(batch.faults)] = True
            self.refuse(faulty, lambda _, row: batch.faults[row])

    def trial(self) -> "Rows":
        """The same cells, with marks of their own."""
        rows = Rows(self.batch, self.names)
        rows._converted = self._converted
        return rows

    def emptied(self, column: int) -> "Rows":
        """Give the same rows, as if this column held only 0 as an amount, and nothing as a text."""
        rows = Rows(self.batch, self.names)
        rows._converted = self._converted | {
            ("amounts", column): (np.zeros(self.size), None),
            ("text", column): pa.repeat(arrow.scalar(""), self.size),
        }
        return rows

    def text(self, column: int) -> pa.Array:
        return self._once("text", column, self.batch.text)

    def is_decimal(self, column: int) -> bool:
        if self.batch.layout.delimiter is not None:  # a CSV file has no types, and its cells need not be cut
            return False
        kind = self._once("type", column, lambda at: self.batch.values(at).type)
        return bool(pa.types.is_decimal(kind.value_type if pa.types.is_dictionary(kind) else kind))

    def unscaled(self, column: int) -> pa.Array:
        """Read a column as `text` does, but typed decimals without the zeros that pad them to one scale."""
        return without_scales(self.text(column)) if self.is_decimal(column) else self.text(column)

    def numbers(self, column: int) -> Floats:
        return self._once("numbers", column, partial(self.batch.read, money=False))[0]

    def amounts(self, column: int) -> Floats:
        """Read a column as `numbers` does, but money counts too."""
        return self._once("amounts", column, partial(self.batch.read, money=True))[0]

    @property
    def has_read_numbers(self) -> bool:
        return any(kind in _NUMBERS for kind, _ in self._converted)

    @property
    def contradictions(self) -> list[Stop]:
        """Where the columns that were read as numbers change their decimal mark or their currency."""
        return [read[1] for (kind, _), read in self._converted.items() if kind in _NUMBERS and read[1]]

    def times(self, column: int) -> Floats:
        """Read a column as seconds since 1970, as written. A cell that is no time gives NaN."""
        style = self.batch.style
        return self._once("times", column, lambda at: times.read_times(self.text(at), style(at).dates))

    def offsets(self, column: int) -> Floats:
        return self._once("offsets", column, lambda at: times.read_offsets(self.text(at)))

    def _once(self, kind: str, column: int, convert: Callable[[int], _Cells]) -> _Cells:
        if (kind, column) not in self._converted:
            self._converted[kind, column] = convert(column)
        return cast(_Cells, self._converted[kind, column])

    def cell(self, column: int, row: int) -> str:
        return str(self.text(column)[row].as_py())

    def show(self, check: Check, *marks: Any) -> None:
        self.shown[check] = marks

    def refuse(self, rows: Mask, why: Why | Fault) -> None:
        """A row keeps the first reason that it is given."""
        for exempt in (self.left_out, self.batch.is_empty):
            rows = rows if exempt is None else rows & ~exempt
        if has_any(rows):
            self._refusals.append((rows, why))
            self.bad = rows if self.bad is None else self.bad | rows

    def require(self, valid: Mask, column: int, wanted: str) -> None:
        """Refuse the rows whose cell is not the kind of number that is `wanted`."""
        if not valid.all():
            self.refuse(~valid, lambda rows, row: rows.unreadable(column, row, wanted))

    def require_times(self, column: int) -> None:
        self.refuse(np.isnan(self.times(column)), lambda rows, row: rows.not_a_time(column, row))

    def not_a_time(self, column: int, row: int) -> Fault:
        return Fault(*times.complaint(self.cell(column, row), self.batch.style(column).dates), column)

    def unreadable(self, column: int, row: int, wanted: str) -> Fault:
        style, cell = self.batch.style(column), self.cell(column, row)
        is_ambiguous = style.may_be_ambiguous(cell) and bool(np.isnan(self.amounts(column)[row]))
        return Fault(*style.complaint(cell, wanted, is_ambiguous), column)

    def leave_out(self, rows: Mask) -> None:
        """These rows are no part of the job, so nothing found in them from now on makes them bad."""
        for exempt in (self.bad, self.batch.is_empty):
            rows = rows if exempt is None else rows & ~exempt
        self.left_out = rows if rows.any() else None

    @property
    def good(self) -> Mask | None:
        """None where every row is good."""
        unusable = [rows for rows in (self.bad, self.left_out, self.batch.is_empty) if rows is not None]
        return ~np.logical_or.reduce(unusable) if unusable else None

    def of_good(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if (good := self.good) is None else values.compress(good, axis=-1)

    @property
    def uncounted(self) -> dict[str, int]:
        """How many rows are no part of the report's figures, by their key there."""
        kinds = {"bad_rows": self.bad, "undecided_rows": self.left_out}
        counts = {key: 0 if rows is None else int(np.count_nonzero(rows)) for key, rows in kinds.items()}
        return counts | {"empty_rows": self.batch.empty_rows}

    def faults(self) -> Iterator[tuple[int, Fault]]:
        """Each bad row, in order, with what is wrong with it."""
        for row in np.flatnonzero(self.bad).tolist() if self.bad is not None else ():
            why = next(why for refused, why in self._refusals if refused[row])
            yield row, why if isinstance(why, Fault) else why(self, row)

    def errors(self) -> Iterator[BayescostError]:
        for row, fault in self.faults():
            column = None if fault.column is None else self.names[fault.column]
            yield BayescostError(fault.message, self.batch.place(row, column), fault.hint)
