"""Splitting a block of CSV records into cells.

One index of the separators gives the cells, the line numbers and the short and long rows, and only the
columns that are asked for are ever copied. Python's `csv` module is the oracle in the tests.
"""

import re
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.decision.arrays import Indices, Mask
from bayescost_cli.errors import BayescostError, counted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Fault, Layout
from bayescost_cli.tables.header_search import MOST_COLUMNS
from bayescost_cli.tables.records import CR, LF, QUOTE, Records, unclosed_quote

_QUOTED_CELL = re.compile(r'"((?:[^"]+|"")*+)"?(.*)', re.DOTALL)
_BACKSLASH = ord("\\")
_ESCAPED_QUOTE = Fault(
    'a quote inside a quoted cell is written as \\"',
    'write it as "" (in Spark, set the option escape to "; in R, use write.csv)',
)


def unquote(cell: str) -> str:
    found = _QUOTED_CELL.match(cell)
    return found[1].replace('""', '"') + found[2] if found else cell


def split_record(record: Records, delimiter: str) -> list[str]:
    """The cells of a single record, however many there are."""
    record.check_text()
    _check_quotes_end_their_cells(record, delimiter)
    separators = record.unquoted(np.flatnonzero(record.bytes == ord(delimiter)))
    if len(separators) >= MOST_COLUMNS:
        raise BayescostError(f"there are more columns than the limit of {MOST_COLUMNS:,}", record.place(0))
    stops = separators.tolist()
    data = record.data.removesuffix(b"\n").removesuffix(b"\r")
    spans = zip([-1, *stops], [*stops, len(data)], strict=True)
    return [unquote(data[start + 1 : stop].decode()) for start, stop in spans]


class CsvBatch(Batch):
    """A short row is padded, and a long row's last cell holds the surplus, so that no text is lost."""

    def __init__(self, records: Records, layout: Layout, delimiter: str) -> None:
        records.check_text()
        self._records = records
        self._delimiter = delimiter
        self._has_quotes = QUOTE in records.data
        width = len(layout.columns)

        is_line_end = records.is_line_end()
        separators = records.unquoted(np.flatnonzero(is_line_end | (records.bytes == ord(delimiter))))
        ends = separators[width - 1 :: width]
        if len(separators) == records.line_count * width and is_line_end[ends].all():
            self._stops, widths = separators.reshape(-1, width), None
        else:
            _check_quotes_end_their_cells(records, delimiter)
            self._stops, widths = _ragged_stops(separators, is_line_end, width)
        ends = self._stops[:, -1]
        self._starts: Indices = np.concatenate([[0], ends[:-1] + 1])
        self._ends: Indices = ends
        if CR in records.data:
            self._ends = ends - ((records.bytes[ends - 1] == CR) & (ends > self._starts))

        if width > 1 and (is_empty := self._find_empty_rows()).any():
            kept = ~is_empty
            self._starts, self._ends, self._stops = self._starts[kept], self._ends[kept], self._stops[kept]
            widths = None if widths is None else widths[kept]
        super().__init__(layout, len(self._starts))
        if widths is not None:
            self.faults = {
                row: _wrong_width(widths[row], width) for row in np.flatnonzero(widths != width).tolist()
            }
        if self._has_quotes and _BACKSLASH in records.data:
            self.faults = {**self.faults, **dict.fromkeys(self._find_escaped_quotes(), _ESCAPED_QUOTE)}

    def text(self, column: int) -> pa.Array:
        stops = np.minimum(self._stops[:, column], self._ends)
        starts = np.minimum(self._stops[:, column - 1] + 1, stops) if column else self._starts
        if self._has_quotes and (is_quoted := self._records.bytes[starts] == QUOTE).any():
            return self._unquoted(starts, stops, is_quoted)
        return self._slices(starts, stops)

    def line(self, row: int) -> int:
        return int(self._lines[row])

    def csv_lines(self, delimiter: str) -> pa.Array | None:
        if self.faults or delimiter != self._delimiter:
            return None
        data, starts, ends = self._records.data, self._starts, self._ends
        if self._has_quotes:
            if (needless := _needless_quotes(self._records, delimiter)) is None:
                return None
            starts, ends = (edges - np.searchsorted(needless, edges) for edges in (starts, ends))
            data = arrow.to_bytes(
                arrow.slices(data, np.append(0, needless + 1), np.append(needless, len(data)))
            )
        data = b"".join([b"\n", data])  # so that `starts` now point at the line end before each record
        if (np.frombuffer(data, np.uint8)[starts] != LF).any():
            return None
        return arrow.slices(data, starts, ends + 1)

    @cached_property
    def _lines(self) -> Indices:
        line_ends = np.flatnonzero(self._records.is_line_end())
        return self._records.first_line + np.searchsorted(line_ends, self._starts)

    def _slices(self, starts: Indices, stops: Indices) -> pa.Array:
        return arrow.slices(self._records.data, starts, stops)

    def _unquoted(self, starts: Indices, stops: Indices, is_quoted: Mask) -> pa.Array:
        is_closed = is_quoted & (self._records.bytes[stops - 1] == QUOTE)
        cells = self._slices(starts + is_closed, stops - is_closed)
        is_odd = is_quoted & ~is_closed  # such as "Big" Joe
        if arrow.holds_any(cells, '"'):
            quotes, pairs = (arrow.to_indices(pc.count_substring(cells, text)) for text in ('"', '""'))
            is_odd |= is_closed & (quotes != 2 * pairs)
            cells = pc.if_else(arrow.from_numpy(is_closed), pc.replace_substring(cells, '""', '"'), cells)
        if is_odd.any():
            mended = map(unquote, self._slices(starts[is_odd], stops[is_odd]).to_pylist())
            cells = pc.replace_with_mask(cells, arrow.from_numpy(is_odd), arrow.from_texts(mended))
        return cells

    def _find_escaped_quotes(self) -> list[int]:
        """Read by the usual rules, such a cell would come out garbled."""
        closes = _stray_closes(self._records, self._delimiter)
        escaped = closes[self._records.bytes[closes - 1] == _BACKSLASH]
        return list(np.searchsorted(self._ends, escaped).tolist())

    def _find_empty_rows(self) -> Mask:
        text = self._records.bytes
        first = text[self._starts]
        if self._has_quotes:
            first = np.where(first == QUOTE, text.take(self._starts + 1, mode="clip"), first)
        is_empty: Mask = (first <= QUOTE) | (first == ord(self._delimiter))
        if is_empty.any():
            suspects = self._slices(self._starts[is_empty], self._ends[is_empty])
            pattern = rf'^(\s|"\s*"|\x{ord(self._delimiter):02x})*$'
            is_empty[is_empty] = arrow.to_mask(pc.match_substring_regex(suspects, pattern))
        return is_empty


def _ragged_stops(separators: Indices, is_line_end: Mask, width: int) -> tuple[Indices, Indices]:
    """Where each record's cells stop, as (record, column), and how many cells it really has."""
    last = np.flatnonzero(is_line_end[separators])
    widths = np.diff(last, prepend=-1)
    chosen = np.minimum((last - widths + 1)[:, None] + np.arange(width), last[:, None])
    chosen[:, -1] = last
    return separators[chosen], widths


def _needless_quotes(records: Records, delimiter: str) -> Indices | None:
    """Those around cells that hold nothing special. None if a quote stands bare, as in `5" disk`."""
    text = records.bytes
    is_quote = text == QUOTE
    is_special = is_quote | (text == ord(delimiter)) | (text == LF) | (text == CR)
    specials = np.flatnonzero(is_special)
    ranks = np.flatnonzero(is_quote.take(specials))
    quotes = specials.take(ranks)
    # Before the block's first byte, the index wraps round to its last, which is a line end.
    before, after = quotes[::2] - 1, quotes[1::2] + 1
    if len(quotes) % 2 or not (is_special.take(before).all() and is_special.take(after).all()):
        return None
    is_needless = (ranks[1::2] - ranks[::2] == 1) & ~is_quote.take(before) & ~is_quote.take(after)
    return quotes.compress(np.repeat(is_needless, 2))


def _stray_closes(records: Records, delimiter: str) -> Indices:
    """The closing quotes that do not end their cell."""
    closes = records.quotes[1::2]
    after = records.bytes[closes + 1]
    is_stray: Mask = (after != ord(delimiter)) & (after != LF) & (after != CR)
    return closes[is_stray]


def _check_quotes_end_their_cells(records: Records, delimiter: str) -> None:
    """A quote left open is closed by the next cell's opening one, and would swallow the rows between."""
    closes = _stray_closes(records, delimiter)
    if len(closes):
        opens = records.quotes[np.searchsorted(records.quotes, closes) - 1]
        line_ends = np.flatnonzero(records.is_line_end())
        spans_lines = np.searchsorted(line_ends, opens) != np.searchsorted(line_ends, closes)
        for stretch in np.flatnonzero(spans_lines):
            how = f"is not closed before the next one, on line {records.place(closes[stretch]).line}"
            raise unclosed_quote(records.place(opens[stretch]), how)


def _wrong_width(found: int, width: int) -> Fault:
    message = f"the row has {counted(int(found), 'cell')}, but the header has {width:,}"
    if found < width:
        return Fault(message)
    if width == 1:
        return Fault(message, "if the commas are decimal marks, pass --decimal ','")
    hint = "put quotes around a cell that holds the separator"
    if found == width + 1:
        hint += ", add a name to the header if every row is so (as with R's row names)"
    return Fault(message, hint)
