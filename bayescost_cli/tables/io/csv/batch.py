"""Splitting a block of CSV records into cells.

One index of the separators gives the cells, the line numbers and the short and long rows, and only the
columns that are asked for are ever copied. Python's `csv` module is the oracle in the tests.
"""

import re
from contextlib import suppress
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.core.errors import BayescostError, counted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Fault, Layout, NumberCells
from bayescost_cli.tables.cells.numbers import OTHER_MARK
from bayescost_cli.tables.io.csv import quotes
from bayescost_cli.tables.io.header_search import MOST_COLUMNS
from bayescost_cli.tables.io.records import CR, LF, QUOTE, Records
from bayescost_cli.tables.slices import Slices

_BARE_NUMBER = re.compile(rb"[-+.\deE]+")
_CELLS_TRIED = 8
_BACKSLASH, _POINT = b"\\."
_ESCAPED_QUOTE = Fault(
    'a quote inside a quoted cell is written as \\"',
    'write it as "" (in Spark, set the option escape to "; in R, use write.csv)',
)


class Dialect(NamedTuple):
    delimiter: str
    ends_rows: bool  # the delimiter also follows a row's last cell
    at_swallowed_rows: quotes.AtSwallowedRows


def split_records(records: Records, delimiter: str) -> list[list[str]]:
    """The cells of a few records, however many each has."""
    records.check_text()
    quotes.check_they_end_their_cells(records, delimiter)
    data, is_line_end = records.data, records.is_line_end()
    stops = records.unquoted(np.flatnonzero(is_line_end | (records.bytes == ord(delimiter))))
    rows = list(pairwise([0, *(np.flatnonzero(is_line_end[stops]) + 1).tolist()]))
    starts = np.append(0, stops[:-1] + 1)
    for first, last in rows:
        if last - first > MOST_COLUMNS:
            message = f"there are more columns than the limit of {MOST_COLUMNS:,}"
            raise BayescostError(message, records.place(starts[first]))
    spans = zip(starts.tolist(), stops.tolist(), strict=True)
    cells = [data[start:stop].removesuffix(b"\r").decode() for start, stop in spans]
    cells = list(map(quotes.unquote, cells)) if QUOTE in data else cells
    return [cells[first:last] for first, last in rows]


class CsvBatch(Batch):
    """A short row is padded, and a long row's last cell holds the surplus, so that no text is lost."""

    _starts: Indices  # of each row
    _ends: Indices
    _stops: Indices  # of each cell, as (row, column)

    def __init__(
        self, records: Records, layout: Layout, dialect: Dialect, is_tail: bool, keeps_empty: bool
    ) -> None:
        """No data follows the file's tail."""
        records.check_text()
        self._records = records
        self._dialect = dialect
        self._delimiter = dialect.delimiter
        self._has_returns = CR in records.data
        self._marks_shown: dict[str, bool] = {}
        width = len(layout.columns)
        widths = self._find_cells(width)

        is_empty, empty_rows = None, 0
        if (width > 1 or is_tail) and (is_blank := self._find_blank_lines()).any():
            is_empty = self._find_empty_rows(is_blank)
            empty_rows = int(np.count_nonzero(is_empty))
            self._starts[is_blank] = self._ends[is_blank]  # so that one that is kept has only empty cells
            self._stops[is_blank] = self._ends[is_blank, None]
            kept = ~is_blank | (is_empty & keeps_empty)
            self._starts, self._ends, self._stops = self._starts[kept], self._ends[kept], self._stops[kept]
            widths = None if widths is None else np.where(is_blank, width, widths)[kept]
            is_empty = is_empty[kept] if keeps_empty and empty_rows else None
        super().__init__(layout, len(self._starts))
        self.empty_rows, self.is_empty = empty_rows, is_empty
        if widths is not None:
            self.faults = {
                row: _wrong_width(widths[row], width) for row in np.flatnonzero(widths != width).tolist()
            }
        if self._quoting and _BACKSLASH in records.data:
            self.faults = {**self.faults, **dict.fromkeys(self._find_escaped_quotes(), _ESCAPED_QUOTE)}

    def text(self, column: int) -> pa.Array:
        return self._cells(*self._spans(column))

    def number_cells(self, column: int, money: bool) -> NumberCells:
        """Bare numbers need not be copied out as texts."""
        starts, stops = self._spans(column)
        style, data = self.style(column), self._records.data
        first_cells = zip(starts[:_CELLS_TRIED].tolist(), stops[:_CELLS_TRIED].tolist(), strict=True)
        # A cast is slow to fail.
        if style.mark == "." and all(_BARE_NUMBER.fullmatch(data, *span) for span in first_cells):
            with suppress(ValueError):
                values = Slices(data, starts, stops).floats()
                large = (np.abs(values) >= 1).nonzero()[0]
                is_two_faced = len(large) > 0 and self._has_three_places(starts[large], stops[large])
                return NumberCells(style.without_gaps(values), partial(self.text, column), True, is_two_faced)
        return super().number_cells(column, money)

    def cells(self, rows: Mask) -> pa.Array:
        stops = np.minimum(self._stops[rows], self._ends[rows, None])
        starts = np.minimum(np.column_stack([self._starts[rows], stops[:, :-1] + 1]), stops)
        return self._cells(starts.ravel(), stops.ravel())

    def may_show(self, mark: str) -> bool:
        if mark not in self._marks_shown:
            text, pairs = self._records.bytes, self._in_cells(OTHER_MARK[mark], then=4)
            is_decimal = _is_digit(text[self._in_cells(mark) + 1])  # as in 0,9
            is_group = _is_digit(text[pairs[:, None] + np.arange(1, 4)]).all(axis=1)  # as in 1.250.000
            self._marks_shown[mark] = bool(is_decimal.any() or is_group.any())
        return self._marks_shown[mark]

    @property
    def first_line(self) -> int:
        return self._records.first_line

    def line(self, row: int) -> int:
        return int(self._lines[row])

    def csv_lines(self, delimiter: str) -> Slices | None:
        if self.faults or self.is_empty is not None or delimiter != self._delimiter:
            return None
        data, starts, ends = self._records.data, self._starts, self._ends
        if self._quoting:
            if self.empty_rows or (needless := self._quoting.needless(delimiter)) is None:
                return None
            if len(needless):
                shifts = _count_before(needless, starts, ends)
                starts, ends = starts - np.append(0, shifts[:-1]), ends - shifts
                data = arrow.without(data, needless)
        if self._has_returns and (np.frombuffer(data, np.uint8)[starts[starts > 0] - 1] != LF).any():
            return None
        return Slices(data, np.maximum(starts - 1, 0), ends)

    @cached_property
    def _lines(self) -> Indices:
        line_ends = np.flatnonzero(self._records.is_line_end())
        return self._records.first_line + np.searchsorted(line_ends, self._starts)

    def _find_cells(self, width: int) -> Indices | None:
        """Sets where rows and cells start and stop. Gives each row's own width, unless all are right."""
        records, text, delimiter = self._records, self._records.bytes, ord(self._delimiter)
        is_separator = text == delimiter
        if self._dialect.ends_rows:
            is_separator[:-1] &= (text[1:] != LF) & (text[1:] != CR)
        is_separator |= records.is_line_end()
        self._quoting = quotes.Quoting(records, is_separator) if QUOTE in records.data else None
        separators = self._quoting.separators if self._quoting else np.flatnonzero(is_separator)
        ends = separators[width - 1 :: width]
        if len(separators) == records.line_count * width and delimiter not in text.take(ends):
            stops, widths = separators.reshape(-1, width), None
        else:
            quotes.check_they_end_their_cells(records, self._delimiter)
            quotes.check_they_swallow_no_rows(
                records, self._delimiter, np.flatnonzero(is_separator), width, self._dialect.at_swallowed_rows
            )
            stops, widths = _ragged_stops(separators, text.take(separators) != delimiter, width)
        self._stops = np.asfortranarray(stops, np.int32)  # they are read by column
        ends = self._stops[:, -1]
        self._starts = np.concatenate([[0], ends[:-1] + 1], dtype=np.int32)
        if self._has_returns:
            ends = ends - ((text[ends - 1] == CR) & (ends > self._starts))
        if self._dialect.ends_rows:
            ends = ends - ((text[ends - 1] == delimiter) & (ends > self._starts))
        self._ends = ends
        return widths

    def _spans(self, column: int) -> tuple[Indices, Indices]:
        stops = np.minimum(self._stops[:, column], self._ends)
        return np.minimum(self._stops[:, column - 1] + 1, stops) if column else self._starts, stops

    def _has_three_places(self, starts: Indices, stops: Indices) -> bool:
        points = stops - len(".500")
        return _POINT in self._records.bytes[points[points > starts]]

    def _in_cells(self, mark: str, then: int = 0) -> Indices:
        """Find the marks within cells that the same mark follows `then` bytes later."""
        records = self._records
        if ord(mark) not in records.data or (mark == self._delimiter and not self._quoting):
            return np.empty(0, np.intp)
        is_mark = records.bytes == ord(mark)
        marks = np.flatnonzero(is_mark[:-then] & is_mark[then:] if then else is_mark)
        return marks[~records.is_unquoted(marks)] if mark == self._delimiter else marks

    def _cells(self, starts: Indices, stops: Indices) -> pa.Array:
        data = self._records.data
        if not self._quoting or not (is_quoted := self._records.bytes[starts] == QUOTE).any():
            return Slices(data, starts, stops).texts()
        is_closed = is_quoted & (self._records.bytes[stops - 1] == QUOTE)
        cells = Slices(data, starts + is_closed, stops - is_closed).texts()
        is_odd = is_quoted & ~is_closed  # such as "Big" Joe
        if arrow.holds_any(cells, '"'):
            marks, pairs = (arrow.to_indices(pc.count_substring(cells, text)) for text in ('"', '""'))
            is_odd |= is_closed & (marks != 2 * pairs)
            cells = pc.if_else(arrow.from_numpy(is_closed), pc.replace_substring(cells, '""', '"'), cells)
        if is_odd.any():
            mended = map(quotes.unquote, Slices(data, starts[is_odd], stops[is_odd]).texts().to_pylist())
            cells = pc.replace_with_mask(cells, arrow.from_numpy(is_odd), arrow.from_texts(mended))
        return cells

    def _find_escaped_quotes(self) -> list[int]:
        """Read by the usual rules, such a cell would come out garbled."""
        closes = quotes.stray_closes(self._records, self._delimiter)
        escaped = closes[self._records.bytes[closes - 1] == _BACKSLASH]
        return list(np.searchsorted(self._ends, escaped).tolist())

    def _find_blank_lines(self) -> Mask:
        """Those without any value."""
        text = self._records.bytes
        first = text.take(self._starts)
        if self._quoting and QUOTE in first:
            first = np.where(first == QUOTE, text.take(self._starts + 1, mode="clip"), first)
        is_blank: Mask = (first <= QUOTE) | (first == ord(self._delimiter))
        if is_blank.any():
            is_blank[is_blank] = self._match(is_blank, r'^(\s|"\s*"|{delimiter})*$')
        return is_blank

    def _find_empty_rows(self, is_blank: Mask) -> Mask:
        """A blank line is a row only if it has cells, as `,` has."""
        is_empty = is_blank.copy()
        is_empty[is_blank] = self._match(is_blank, '"|{delimiter}')
        return is_empty

    def _match(self, rows: Mask, pattern: str) -> Mask:
        lines = Slices(self._records.data, self._starts[rows], self._ends[rows]).texts()
        pattern = pattern.format(delimiter=rf"\x{ord(self._delimiter):02x}")
        return arrow.matches(lines, pattern)


def _ragged_stops(separators: Indices, are_line_ends: Mask, width: int) -> tuple[Indices, Indices]:
    """Where each record's cells stop, as (record, column), and how many cells it really has."""
    last = np.flatnonzero(are_line_ends)
    widths = np.diff(last, prepend=-1)
    chosen = np.minimum((last - widths + 1)[:, None] + np.arange(width), last[:, None])
    chosen[:, -1] = last
    return separators[chosen], widths


def _count_before(positions: Indices, starts: Indices, ends: Indices) -> Indices:
    """Count the positions before each row's end. Mostly every row has as many, which saves a search."""
    each, rest = divmod(len(positions), len(ends))
    if not rest and (positions[::each] >= starts).all() and (positions[each - 1 :: each] < ends).all():
        return np.arange(each, len(positions) + 1, each)
    return np.searchsorted(positions, ends)


def _is_digit(text: NDArray[np.uint8]) -> Mask:
    return text - np.uint8(ord("0")) < 10


def _wrong_width(found: int, width: int) -> Fault:
    message = f"the row has {counted(int(found), 'cell')}, but the header has {width:,}"
    if found < width:
        return Fault(message)
    if width == 1:
        return Fault(message, "if the commas are decimal marks, pass --decimal ','")
    hint = "put quotes around a cell that holds the separator"
    return Fault(
        message, f"{hint}, add a name to the header if every row is so" if found == width + 1 else hint
    )
