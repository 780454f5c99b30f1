"""Quotes in CSV: those that say nothing, and those that were never meant as quotes."""

import re
from collections.abc import Callable

import numpy as np

from bayescost_cli.core.arrays import Indices, Mask, running_parity
from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.tables.io.records import CR, LF, QUOTE, Records, unclosed_quote

_QUOTED_CELL = re.compile(r'"((?:[^"]+|"")*+)"?(.*)', re.DOTALL)
_NUMBER = re.compile(rb"\s*[-+]?[.,]?\d[\d.,eE+-]*%?\s*")

AtSwallowedRows = Callable[[str, str, Place], None]
"""Is told the evidence, the cure and the place, and raises unless the user vouches for the cell."""


def refuse_swallowed_rows(message: str, cure: str, place: Place) -> None:
    raise BayescostError(message, place, f"{cure}; if they are one cell, save the table as Parquet")


def unquote(cell: str) -> str:
    found = _QUOTED_CELL.match(cell)
    return found[1].replace('""', '"') + found[2] if found else cell


class Quoting:
    """Which separators and line ends stand in quotes, for a block that holds quotes."""

    def __init__(self, records: Records, is_separator: Mask) -> None:
        self._text, self._quotes = records.bytes, records.quotes
        is_edge = self._text == QUOTE
        if np.count_nonzero(is_edge) != len(records.quotes):  # some are doubled, or stand bare
            self._quotes = np.flatnonzero(is_edge)
            is_edge[:] = False
            is_edge[records.quotes] = True
        is_enclosed = running_parity(is_edge)
        is_enclosed &= is_separator
        self._enclosed = np.flatnonzero(is_enclosed)
        self.separators: Indices = np.flatnonzero(is_separator ^ is_enclosed)

    def needless(self, delimiter: str) -> Indices | None:
        """Those around cells that hold nothing special. None if a quote stands bare, as in `5" disk`."""
        quotes = self._quotes
        # Before the block's first byte, the index wraps round to its last, which is a line end.
        before, after = self._text.take(quotes[::2] - 1), self._text.take(quotes[1::2] + 1)
        neighbours = np.append(before, after)
        may_adjoin = np.logical_or.reduce([neighbours == byte for byte in (ord(delimiter), LF, CR, QUOTE)])
        if len(quotes) % 2 or not may_adjoin.all():
            return None
        is_needless = (before != QUOTE) & (after != QUOTE)
        is_needless[quotes.searchsorted(self._enclosed) // 2] = False
        return quotes if is_needless.all() else quotes.reshape(-1, 2).compress(is_needless, axis=0).ravel()


def stray_closes(records: Records, delimiter: str) -> Indices:
    """The closing quotes that do not end their cell."""
    closes = records.quotes[1::2]
    after = records.bytes[closes + 1]
    is_stray: Mask = (after != ord(delimiter)) & (after != LF) & (after != CR)
    return closes[is_stray]


def check_they_end_their_cells(records: Records, delimiter: str) -> None:
    """A quote left open is closed by the next cell's opening one, and would swallow the rows between."""
    closes = stray_closes(records, delimiter)
    if len(closes):
        opens = records.quotes[np.searchsorted(records.quotes, closes) - 1]
        line_ends = np.flatnonzero(records.is_line_end())
        spans_lines = np.searchsorted(line_ends, opens) != np.searchsorted(line_ends, closes)
        if spans_lines.any():
            stretch = spans_lines.argmax()
            how = f"is not closed before the next one, on line {records.place(closes[stretch]).line}"
            raise unclosed_quote(records.place(opens[stretch]), how)


def check_they_swallow_no_rows(
    records: Records, delimiter: str, breaks: Indices, width: int, object_to: AtSwallowedRows
) -> None:
    """`"big tv` and, lines later, `55"` make one well-formed cell. But each of its lines is a whole row.

    `breaks` are all separators and line ends, in quotes or not.
    """
    if width == 1 or not len(records.quotes):
        return
    ranks = np.flatnonzero(records.bytes[breaks] != ord(delimiter))
    line_ends = breaks[ranks]
    ends_record = records.is_unquoted(line_ends)
    is_row = np.diff(ranks, prepend=-1) == width
    if not (is_row & ~ends_record).any():
        return
    is_blank = np.diff(line_ends, prepend=-1) <= 1 + (records.bytes[line_ends - 1] == CR)
    lasts = np.flatnonzero(ends_record)
    firsts = np.append(0, lasts[:-1] + 1)
    is_suspect = (lasts > firsts) & is_row[firsts] & np.logical_and.reduceat(is_row | is_blank, firsts)
    line_starts = np.append(0, line_ends + 1)
    for first, last in zip(firsts[is_suspect].tolist(), lasts[is_suspect].tolist(), strict=True):
        lines = records.data[line_starts[first] : line_ends[last]].splitlines()
        if _are_rows([line for line in lines if line], delimiter):
            message = (
                f"a quote opens on this line and closes on line {records.first_line + last}, "
                "though each of these lines looks like a row of its own"
            )
            cure = 'if the quotes belong to the text, double them and put quotes around their cells: "55"""'
            object_to(message, cure, records.place(line_starts[first]))


def _are_rows(lines: list[bytes], delimiter: str) -> bool:
    """Prose has commas by chance, but no tabs, and no column of numbers."""
    columns = zip(*(line.split(delimiter.encode()) for line in lines), strict=False)
    numbers = (sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) for cells in columns)
    return delimiter == "\t" or any(2 * count > len(lines) for count in numbers)
