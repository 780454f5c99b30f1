"""A pandas frame as an input, and as an output."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import Place
from bayescost_cli.core.texts import fold
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Layout
from bayescost_cli.tables.cells.typed import cell_text
from bayescost_cli.tables.header import Columns, Field, find_fields
from bayescost_cli.tables.history import History, Stop
from bayescost_cli.tables.io.batches import TypedBatch
from bayescost_cli.tables.io.header_search import check_columns
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.table import MOST_BATCH_ROWS, Table
from bayescost_cli.tables.io.totals import LAST_ROWS, Piece, any_names_a_total, marking_totals
from bayescost_cli.tables.io.writer import Shape, Writer

_SAMPLE = 1000  # cells whose keys count, as in JSON Lines
_EXACT_AS_FLOAT = 2**53


class Frame:
    def __init__(self, frame: pd.DataFrame, options: ReadOptions, name: str = "the frame") -> None:
        self._frame = frame
        self.names = [name]
        self._columns = Columns(map(str, frame.columns), self._search)
        self.layouts = [options.layout(name, self._columns)]

    @contextmanager
    def open(self, check: HeaderCheck) -> Iterator[Table]:
        check_columns(self._columns, check, self.names[0])
        self._columns = self._columns.settled()
        self.layouts = [replace(self.layouts[0], columns=self._columns)]
        yield self

    def blocks(
        self, most_rows: int = MOST_BATCH_ROWS, needed: Collection[int] | None = None, *_: bool, **__: bool
    ) -> Iterator[Block]:
        array = cache(lambda column: _to_arrow(self._cells(column)))
        for column in range(len(self._columns)) if needed is None else needed:
            array(column)  # here, and not in each of several threads
        pieces = (self._piece(array, start, most_rows) for start in range(0, len(self._frame), most_rows))
        return map(History().next_block, marking_totals(pieces))

    def _piece(self, array: Callable[[int], pa.Array], start: int, most_rows: int) -> Piece:
        index = self._frame.index[start : start + most_rows]
        parse = partial(
            _FrameBatch, self.layouts[0], lambda at: array(at).slice(start, most_rows), index, start
        )
        end = self._frame.iloc[start : start + most_rows].tail(LAST_ROWS)
        cells = chain(end.index.get_level_values(0), *end.itertuples(index=False, name=None))
        return Piece(parse, len(index), 0, any_names_a_total(cells))

    def _search(self, path: str) -> list[Field]:
        """A named level of the index counts as a field, so it is never a feature unasked."""
        levels = [
            Field(str(name), level, ())
            for level, name in enumerate(self._frame.index.names)
            if name is not None and fold(str(name)) == fold(path)
        ]
        own = self._columns[: self._frame.shape[1]]
        return levels or find_fields(
            path, own, lambda column: self._cells(column).dropna().head(_SAMPLE).tolist()
        )

    def _cells(self, column: int) -> pd.Series:
        field = self._columns.fields.get(column)
        if field is None:
            return self._frame.iloc[:, column]
        if not field.keys:
            return self._frame.index.get_level_values(field.column).to_series()
        return pd.Series(list(map(field.of_cell, self._cells(field.column))), dtype=object)


class _FrameBatch(TypedBatch):
    def __init__(
        self, layout: Layout, values: Callable[[int], pa.Array], index: pd.Index, rows_before: int
    ) -> None:
        super().__init__(layout, values, len(index), rows_before + 1)
        self._index = index

    def label(self, row: int) -> str | None:
        return name if isinstance(name := self._index.get_level_values(0)[row], str) else None

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(f"{self.layout.file}, index {self._index[row : row + 1].tolist()[0]}", column=column)


def frame_of_row(row: Mapping[Any, Any]) -> pd.DataFrame:
    return pd.DataFrame([row])


class LoneRow(Frame):
    """The first row that a job meets, to bind it by. It notes whether its cells had a part in that."""

    was_read = False

    def __init__(self, row: Mapping[Any, Any], options: ReadOptions) -> None:
        super().__init__(frame_of_row(row), options, "the row")
        self._row = row

    def holding(self, row: Mapping[Any, Any]) -> "LoneRow":
        """Copy it for another row with the same keys."""
        other = copy(self)
        other._row = row
        return other

    def blocks(self, *_: Any, **__: Any) -> Iterator[Block]:
        self.was_read = True
        yield partial(RowBatch, self.layouts[0], self._row)


class RowBatch(TypedBatch):
    """A mapping as a frame of one row, at a small part of the cost of making one."""

    def __init__(self, layout: Layout, row: Mapping[Any, Any]) -> None:
        self._cells = cells = list(row.values())
        for field in Columns.of(layout.columns).fields.values():
            cells.append(field.of_cell(cells[field.column]))
        super().__init__(layout, lambda at: _cell_to_arrow(cells[at]), 1, 1)

    def text(self, column: int) -> pa.Array:
        return self.values(column) if type(self._cells[column]) is str else super().text(column)

    def read(self, column: int, money: bool) -> tuple[Floats, Stop | None]:
        cell = self._cells[column]
        if isinstance(cell, float) or (type(cell) is int and abs(cell) < _EXACT_AS_FLOAT):
            style = self.style(column) if self.layout.own_styles else self.layout.style
            return style.without_gaps(np.array([cell], np.float64)), None
        return super().read(column, money)

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(self.layout.file, column=column)


def _cell_to_arrow(cell: object) -> pa.Array:
    if type(cell) is not str:
        return _to_arrow(pd.Series([cell]))
    return pa.array([cell], pa.string()) if cell.isascii() else arrow.from_texts([cell])


def _to_arrow(column: pd.Series) -> pa.Array:
    """Cells that share no type become the text that a CSV file would hold."""
    with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
        array = pa.array(column, from_pandas=True)
        return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    cells = zip(column, column.isna(), strict=True)
    return arrow.from_texts("" if is_gap else cell_text(cell) for cell, is_gap in cells)


class FrameWriter(Writer):
    """Gathers the added columns, to put them beside the frame's own, which keep their types."""

    def __init__(self) -> None:
        self._schema = pa.schema([])
        self._added: list[pa.RecordBatch] = []
        self._written: list[Mask] = [np.empty(0, np.bool_)]

    def open(self, shape: Shape) -> "FrameWriter":
        self._schema = shape.added
        return self

    def encode(
        self, batch: Batch, added: Sequence[pa.Array], rows: Mask | None = None
    ) -> tuple[pa.RecordBatch, Mask]:
        written = np.ones(batch.size, np.bool_) if rows is None else rows
        return pa.record_batch(list(added), self._schema.names).cast(self._schema).filter(written), written

    def write(self, encoded: tuple[pa.RecordBatch, Mask]) -> None:
        self._added.append(encoded[0])
        self._written.append(encoded[1])

    def gathered(self) -> tuple[Mask, pa.Table]:
        """Which rows were written, and their added columns."""
        return np.concatenate(self._written), pa.Table.from_batches(self._added, self._schema)
