"""Cutting text into blocks of whole records, each of which knows its first line."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.core.errors import BayescostError, Place

MOST_RECORD_BYTES = 16 << 20
LF, CR, QUOTE = b'\n\r"'

_SPACE = ord(" ")
_MOST_TAIL_BYTES = 1 << 14
_NO_QUOTES: Indices = np.empty(0, np.intp)
_QUOTE_HINT = 'close the quote, or write a quote inside a quoted cell as ""'


class Start(NamedTuple):
    """Where in a file a record begins."""

    offset: int = 0
    line: int = 1


TOP = Start()


class Records(NamedTuple):
    data: bytes
    quotes: Indices  # where quoted stretches open and close, in turn
    file: str
    first_line: int = 1
    line_count: int = 0
    end_offset: int = 0  # in the file

    @property
    def bytes(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.data, np.uint8)

    @property
    def next_start(self) -> Start:
        return Start(self.end_offset, self.first_line + self.line_count)

    def is_line_end(self) -> Mask:
        return _is_line_end(self.data)

    def is_unquoted(self, positions: Indices) -> Mask:
        return np.asarray(np.searchsorted(self.quotes, positions) & 1 == 0)

    def unquoted(self, positions: Indices) -> Indices:
        return positions[self.is_unquoted(positions)] if len(self.quotes) else positions

    def record_ends(self) -> Indices:
        """The position after each record's line end."""
        return self.unquoted(np.flatnonzero(self.is_line_end())) + 1

    def last_lines(self, count: int) -> list[str]:
        """Fewer where they are very long, and then the first is cut short."""
        lines = self.data[-_MOST_TAIL_BYTES:].rstrip().splitlines()[-count:]
        return [line.decode(errors="replace") for line in lines]

    def place(self, position: int) -> Place:
        return Place(self.file, self.first_line + int(np.count_nonzero(self.is_line_end()[:position])))

    def split(self, ends: Iterable[int] | Indices) -> Iterator["Records"]:
        """The pieces up to each of these record ends."""
        line, base = self.first_line, self.end_offset - len(self.data)
        for start, stop in pairwise([0, *map(int, ends)]):
            first, last = self.quotes.searchsorted([start, stop])
            data = self.data[start:stop]
            count = int(np.count_nonzero(_is_line_end(data)))
            yield Records(data, self.quotes[first:last] - start, self.file, line, count, base + stop)
            line += count

    def check_text(self) -> None:
        if self.bytes.max(initial=0) > 127:  # unlike `isascii`, this lets other threads run
            self.decode()

    def decode(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            raise not_text(self.place(error.start)) from None


def _is_line_end(data: bytes) -> Mask:
    """At LF, and at a CR that no LF follows."""
    text = np.frombuffer(data, np.uint8)
    ends: Mask = text == LF
    if CR in data:
        returns = text == CR
        returns[:-1] &= ~ends[1:]
        ends |= returns
    return ends


def not_text(place: Place) -> BayescostError:
    hint = (
        "name the encoding with --encoding (Excel writes cp1252 or utf-16), "
        "or a binary or compressed format with --input-format"
    )
    return BayescostError("this is not UTF-8 text", place, hint)


def unclosed_quote(place: Place, how: str = "is never closed") -> BayescostError:
    return BayescostError(f"a quote opens on this line and {how}", place, _QUOTE_HINT)


def _with_quotes(data: bytes, delimiter: str | None) -> tuple[bytes, Indices]:
    """The data with no spaces before an opening quote, and where its quoted stretches open and close."""
    if delimiter is None or QUOTE not in data:
        return data, _NO_QUOTES
    quotes, before = _find_quotes(data)
    may_be_spaced = delimiter != " " and _SPACE in before
    if may_be_spaced and (tidy := _with_spaces_inside_quotes(data, delimiter)) is not data:
        return tidy, _edges(*_find_quotes(tidy), delimiter)
    return data, _edges(quotes, before, delimiter)


def _find_quotes(data: bytes) -> tuple[Indices, NDArray[np.uint8]]:
    """Each with the byte before it, for data that starts at the start of a record."""
    text = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(text == QUOTE)
    before = text.take(quotes - 1)
    if quotes[0] == 0:
        before[0] = LF
    return quotes, before


def _edges(quotes: Indices, before: NDArray[np.uint8], delimiter: str) -> Indices:
    """Those of the quotes that open or close a stretch.

    A run of an even number of quotes changes nothing. An odd run closes an open stretch; otherwise it
    opens one only at the start of a cell (not in `5" disk`). So a run at a cell's start flips the state,
    and any other leaves us outside: the state is the parity of the flips since the last of those.
    """
    starts = lasts = quotes
    if not (starts_run := before != QUOTE).all():
        starts, lasts = quotes.compress(starts_run), quotes.compress(np.append(starts_run[1:], True))
        is_odd = (lasts - starts) & 1 == 0
        starts, lasts = starts.compress(is_odd), lasts.compress(is_odd)
        before = before.compress(starts_run).compress(is_odd)
    flips = (before == ord(delimiter)) | (before == LF) | (before == CR)
    if flips[::2].all():  # the usual case: no stray quote, so they simply take turns
        starts[1::2] = lasts[1::2]
        return starts
    count = np.cumsum(flips, dtype=np.int32)
    inside: Mask = (count - np.maximum.accumulate(np.where(flips, 0, count))) & 1 == 1
    changes: Mask = np.diff(inside, prepend=False)
    return np.where(inside, starts, lasts)[changes]


def _with_spaces_inside_quotes(data: bytes, delimiter: str) -> bytes:
    """`a, "b,c"` becomes `a," b,c"`. Only a whole cell on one line counts, and nothing changes its offset."""
    edge = re.escape(f"{delimiter}\r\n").encode()
    spaced = rb'( ++)(")((?:[^"\r\n]|"")*+")(?= *+[%b])' % edge
    if not re.search(rb" (?<![^%b] )" % edge + spaced.replace(b"( ++)", b" *+"), data):
        return data
    return re.sub(rb'(?<![^%b])(?:("(?:[^"]++|"")*+"?)|%b)' % (edge, spaced), rb"\1\3\2\4", data)


def cut(
    chunks: Iterable[bytes], file: str, delimiter: str | None, most_rows: int, start: Start = TOP
) -> Iterator[Records]:
    """Without a delimiter, quotes have no meaning and a record is a line."""
    rest, (offset, line) = b"", start
    for read in chain(_from_offset(chunks, offset), [b""]):
        chunk, is_last = read or b"\n", not read  # the last line may lack its end
        offset += len(chunk)
        data = rest + chunk
        if offset == len(data):
            data = data.removeprefix(codecs.BOM_UTF8)
        if is_last and not rest:
            return
        may_end_a_record = LF in chunk or CR in chunk or rest.endswith(b"\r")
        if not may_end_a_record and len(data) <= MOST_RECORD_BYTES:
            rest = data  # so that a huge record is not searched again for each chunk
            continue
        pending = Records(*_with_quotes(data, delimiter), file, line, end_offset=offset)
        end = _last_record_end(pending)
        _check_length(pending, end)
        if end:
            [whole] = pending.split([end])
            line += whole.line_count
            if whole.line_count <= most_rows:
                yield whole
            else:
                yield from whole.split([*whole.record_ends()[:-1][most_rows - 1 :: most_rows].tolist(), end])
        rest = data[end:]
        if is_last and rest:
            raise unclosed_quote(pending.place(pending.quotes[-1]))


def _from_offset(chunks: Iterable[bytes], offset: int) -> Iterator[bytes]:
    for chunk in chunks:
        if offset < len(chunk):
            yield chunk[offset:]
        offset = max(0, offset - len(chunk))


def _last_record_end(records: Records) -> int:
    """0 if no record is complete. A final CR is not an end yet, as its LF may still come."""
    data, stop = records.data, len(records.data) - records.data.endswith(b"\r")
    line_feed = data.rfind(b"\n", 0, stop)
    position = max(line_feed, data.rfind(b"\r", line_feed + 1, stop))
    if position < 0 or np.searchsorted(records.quotes, position) % 2 == 0:
        return position + 1
    ends = records.record_ends()
    return int(ends[ends <= stop].max(initial=0))


def _check_length(records: Records, last_end: int) -> None:
    """Only the first record can be too long, since a chunk is shorter than the limit."""
    if len(records.data) <= MOST_RECORD_BYTES or (last_end and records.record_ends()[0] <= MOST_RECORD_BYTES):
        return
    limit = f"the limit of {MOST_RECORD_BYTES >> 20} MiB for a record"
    if not last_end and len(records.quotes) % 2:
        raise unclosed_quote(records.place(records.quotes[-1]), f"is not closed within {limit}")
    raise BayescostError(f"this record is longer than {limit}", records.place(0))
