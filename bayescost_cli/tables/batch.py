"""What every reader gives: a layout, and the rows in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import Place
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import fold
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.typed import json_cells
from bayescost_cli.tables.cells.vectors import Vectors, read_vectors
from bayescost_cli.tables.history import History, Stop
from bayescost_cli.tables.slices import Slices

HeaderCheck = Callable[[list[str]], object]
"""Raises BayescostError unless these column names hold what the job needs."""


@frozen
class Layout:
    file: str
    columns: list[str]
    style: NumberStyle = field(default_factory=NumberStyle)
    own_styles: Mapping[str, NumberStyle] = field(default_factory=dict)  # by a column's folded name
    delimiter: str | None = None  # of a CSV input
    schema: pa.Schema | None = None  # where the format has column types
    notes: tuple[str, ...] = ()  # what the user should hear of how it is read
    header_line: int | None = None  # where the names are a line of the input, which might have been data


class Fault(NamedTuple):
    """What makes a row bad."""

    message: str
    hint: str | None = None
    column: int | None = None


class NumberCells(NamedTuple):
    """A column's cells, each read by itself."""

    values: Floats
    texts: Callable[[], pa.Array] | None = None  # of those that are text, unless none is
    are_bare: bool = False  # each is digits, with no more than a sign, a point and an exponent
    may_be_two_faced: bool = True


class Batch(ABC):
    """Some consecutive rows. A column is named by its position in the layout."""

    has_types = False  # whether the format tells the number 7 from the text "7"

    def __init__(self, layout: Layout, size: int) -> None:
        self.layout = layout
        self.size = size
        self.columns: Sequence[int] = range(len(layout.columns))  # those that can be read
        self.number = 0  # in the pass that it is a part of
        self.faults: Mapping[int, Fault] = {}  # of the rows that are bad whatever a job reads
        self.late_columns: Mapping[str, int] = {}  # keys that the layout lacks, with their first row
        self.share_read: float | None = None  # of the whole input, after this batch
        self.empty_rows = 0  # how many had no value at all, whether they are in the batch or not
        self.is_empty: Mask | None = None  # those that are in it

    @cached_property
    def history(self) -> History:
        """Of its pass. A batch that is part of none has its own."""
        return History()

    @abstractmethod
    def text(self, column: int) -> pa.Array:
        """The cells as text, with "" for a missing one."""

    @abstractmethod
    def line(self, row: int) -> int: ...

    def label(self, row: int) -> str | None:
        """A row's name, where that stands outside the columns."""
        return None

    def style(self, column: int) -> NumberStyle:
        return self.layout.own_styles.get(fold(self.layout.columns[column]), self.layout.style)

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(self.layout.file, self.line(row), column)

    def read(self, column: int, money: bool) -> tuple[Floats, Stop | None]:
        """A column's numbers, read-only and NaN where a cell is none, and where it contradicts itself."""
        return self.history.read(self, column, money)

    def numbers(self, column: int) -> Floats:
        """For a glance at a column, on which no result will rest."""
        return self.read(column, money=False)[0]

    def amounts(self, column: int) -> Floats:
        """Money is a number too, and a contradiction is raised at once."""
        values, stop = self.read(column, money=True)
        if stop:
            raise stop.error
        return values

    def number_cells(self, column: int, money: bool) -> NumberCells:
        style, texts, is_typed = self.style(column), self.text(column), self.typed_cells(column)
        read = NumberStyle.read_amounts if money else NumberStyle.read
        if not is_typed.any():
            return NumberCells(read(style, texts), lambda: texts)
        values = style.without_gaps(read(NumberStyle(), texts))
        if is_typed.all():
            return NumberCells(values)
        texts = pc.if_else(arrow.from_numpy(is_typed), arrow.scalar(""), texts)
        return NumberCells(np.where(is_typed, values, read(style, texts)), lambda: texts)

    def vectors(self, column: int, longest: int) -> list[Vectors]:
        return read_vectors(self.values(column), longest)

    def typed_cells(self, column: int) -> Mask:
        """The format's own numbers and nulls. They have a decimal point, whatever its texts have."""
        return np.zeros(self.size, np.bool_)

    def cells(self, rows: Mask) -> pa.Array:
        """The texts of these rows, row after row."""
        chosen = arrow.from_numpy(np.flatnonzero(rows))
        texts = pa.concat_arrays([self.texts_at(column, chosen) for column in self.columns])
        return texts.take(arrow.from_numpy(np.arange(len(texts)).reshape(-1, len(chosen)).T.ravel()))

    def texts_at(self, column: int, rows: pa.Array) -> pa.Array:
        return self.values(column).take(rows)

    def may_show(self, mark: str) -> bool:
        """False only if no cell shows this decimal mark."""
        return True

    @property
    def first_line(self) -> int:
        return self.line(0)

    def values(self, column: int) -> pa.Array:
        """The cells in the column's own type, which is text unless the format has types."""
        return self.text(column)

    def json(self, column: int) -> pa.Array:
        return json_cells(self.values(column))

    def csv_lines(self, delimiter: str) -> Slices | None:
        """The records as we would write them, where no cell need be taken apart.

        Each is led by LF, but for the first, which may be bare.
        """
        return None

    def json_objects(self) -> Slices | None:
        """The records as they stand, without their closing brace, where they are JSON."""
        return None


class BlankBatch(Batch):
    """No rows at all."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, 0)

    def text(self, column: int) -> pa.Array:
        return arrow.from_texts([])

    def line(self, row: int) -> int:
        raise IndexError(row)


Block = Callable[[], Batch]
"""A batch that is yet to be parsed, so that a worker thread can do it."""


class Request(NamedTuple):
    """What one pass asks of a reader."""

    most_rows: int  # in a batch
    needed: Collection[int] | None  # other columns may be left unread
    with_empty_rows: bool  # those that data follows, for an output that must line up with its input


class Reader(Protocol):
    """One input whose header has been found."""

    layout: Layout

    def blocks(self, request: Request) -> Iterator[Block]:
        """Start from the first row, at each call."""
