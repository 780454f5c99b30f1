"""What every reader gives: a layout, and the rows in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Floats, Mask
from bayescost_cli.core.errors import Place
from bayescost_cli.core.texts import fold
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.typed import json_cells

HeaderCheck = Callable[[list[str]], object]
"""Raises BayescostError unless these column names hold what the job needs."""


@dataclass(frozen=True)
class Layout:
    file: str
    columns: list[str]
    style: NumberStyle = field(default_factory=NumberStyle)
    own_styles: Mapping[str, NumberStyle] = field(default_factory=dict)  # by a column's folded name
    delimiter: str | None = None  # of a CSV input
    schema: pa.Schema | None = None  # where the format has column types
    header_line: int | None = None  # where the names are a line of the input, which might have been data


class Fault(NamedTuple):
    """What makes a row bad."""

    message: str
    hint: str | None = None
    column: int | None = None


class Batch(ABC):
    """Some consecutive rows. A column is named by its position in the layout."""

    has_types = False  # whether the format tells the number 7 from the text "7"

    def __init__(self, layout: Layout, size: int) -> None:
        self.layout = layout
        self.size = size
        self.faults: Mapping[int, Fault] = {}  # of the rows that could not be split into their cells
        self.late_columns: Mapping[str, int] = {}  # keys that the layout lacks, with their first row
        self.share_read: float | None = None  # of the whole input, after this batch
        self.empty_rows = 0  # how many had no value at all, whether they are in the batch or not
        self.is_empty: Mask | None = None  # those that are, after `with_empty_rows`

    @abstractmethod
    def text(self, column: int) -> pa.Array:
        """The cells as text, with "" for a missing one."""

    @abstractmethod
    def line(self, row: int) -> int: ...

    def style(self, column: int) -> NumberStyle:
        return self.layout.own_styles.get(fold(self.layout.columns[column]), self.layout.style)

    def place(self, row: int, column: str | None = None) -> Place:
        return Place(self.layout.file, self.line(row), column)

    def numbers(self, column: int) -> Floats:
        """NaN where a cell is no number. Treat the result as read-only."""
        return self.style(column).read(self.text(column))

    def amounts(self, column: int) -> Floats:
        """As `numbers`, but money is a number too."""
        values = self.numbers(column)
        if (unread := np.isnan(values)).any():
            values = values.copy()
            values[unread] = self.style(column).read_money(arrow.select(self.text(column), unread))
        return values

    def with_empty_rows(self) -> "Batch":
        """With the empty rows that data follows, for an output that must line up with its input."""
        return self

    def values(self, column: int) -> pa.Array:
        """The cells in the column's own type, which is text unless the format has types."""
        return self.text(column)

    def json(self, column: int) -> pa.Array:
        return json_cells(self.values(column))

    def csv_lines(self, delimiter: str) -> pa.Array | None:
        """The records as we would write them, where no cell need be taken apart.

        Each is led by LF, but for the first, which may be bare.
        """
        return None

    def json_objects(self) -> pa.Array | None:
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


class Reader(Protocol):
    """One input whose header has been found."""

    layout: Layout

    def blocks(self, most_rows: int, needed: Collection[int] | None) -> Iterator[Block]:
        """From the first row, at each call. Columns that are not `needed` may be left unread."""
