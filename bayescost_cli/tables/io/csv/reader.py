"""Reading CSV and TSV: finding the header, and what the first rows tell that it does not."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, tee

import numpy as np

from bayescost_cli.core.errors import BayescostError, Place, counted, listed
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Request
from bayescost_cli.tables.cells.numbers import NumberStyle, mark_of_rows
from bayescost_cli.tables.io.csv.batch import CsvBatch, Dialect, split_records
from bayescost_cli.tables.io.formats import refuse_by_signature
from bayescost_cli.tables.io.header_search import Candidate, check_columns, find_header
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.records import TOP, Records, Start, cut, not_text
from bayescost_cli.tables.io.source import Source
from bayescost_cli.tables.io.totals import LAST_ROWS, Piece, any_names_a_total, marking_totals

_DELIMITERS = (",", ";", "\t", "|")
_ANNOUNCEMENT = re.compile(rb'"?sep=([\t !#-~])"?[\r\n]', re.IGNORECASE)
_LONGEST_OPENING = 16  # in bytes, of an announcement or a signature
_ROWS_SAMPLED = 100
_TOP_BYTES, _LEAST_CHUNK_BYTES = 1 << 16, 1 << 19
_LINE_END_BYTES = 256
_FILL = 0.95  # of a block, since later rows may be shorter than the first
_NO_ROW_NAME = re.compile(r"\s*([-+]?\d*[.,]\d+([eE][-+]?\d+)?)?\s*")
_SPLIT_NUMBER = re.compile(r"\D{0,4}\d{1,3},\d{3}(\.\d+)?\D?|-?0,\d+")

Cells = Sequence[str]


class CsvReader:
    _delimiter: str
    _start: Start  # of the first row

    def __init__(
        self, source: Source, options: ReadOptions, check: HeaderCheck, is_tsv: bool = False
    ) -> None:
        self._source = source
        try:
            names, header_line = self._find_header(options, check, is_tsv)
        except BayescostError:
            start = _first_bytes(source)
            if options.header is None or not start.startswith(b"{"):  # else JSON may be a first cell
                refuse_by_signature(start, source.name)
            raise
        self._start = self._past(self._start, options.skip_after, self._delimiter)
        rows = self._first_rows(len(names))
        self._row_bytes = sum(len(cell) + 1 for cells in rows for cell in cells) / max(1, len(rows))
        may_name_rows = header_line is not None and not self._may_split_numbers(rows)
        names, ends_rows = _columns_under(names, rows, may_name_rows)
        self._dialect = Dialect(self._delimiter, ends_rows, options.at_swallowed_rows)
        style = options.style
        if not style.declared and self._delimiter == ";":
            style = replace(style, mark=_likely_mark(rows))
        delimiter = None if is_tsv and self._delimiter == "\t" else self._delimiter
        self.layout = options.layout(source.name, names, style, delimiter=delimiter, header_line=header_line)

    def blocks(self, request: Request) -> Iterator[Block]:
        # A chunk of short rows would have to be searched and copied, to be cut into blocks.
        chunks = self._source.chunks(
            max(_LEAST_CHUNK_BYTES, int(_FILL * request.most_rows * self._row_bytes))
        )
        blocks = cut(chunks, self._source.name, self._delimiter, request.most_rows, self._start)
        marked = _marking_the_tail(blocks, self._delimiter)
        return marking_totals(
            self._piece(records, is_tail, request.with_empty_rows) for records, is_tail in marked
        )

    def _piece(self, records: Records, is_tail: bool, with_empty_rows: bool) -> Piece:
        def parse() -> Batch:
            batch = CsvBatch(records, self.layout, self._dialect, is_tail, with_empty_rows and not is_tail)
            batch.share_read = self._source.share(records.end_offset)
            return batch

        last_cells = self._delimiter.join(records.last_lines(LAST_ROWS)).split(self._delimiter)
        return Piece(parse, records.line_count, len(records.data), any_names_a_total(last_cells))

    def _find_header(
        self, options: ReadOptions, check: HeaderCheck, is_tsv: bool
    ) -> tuple[list[str], int | None]:
        """Its names and its line. Sets the delimiter, and the start of what lies below."""
        source = self._source
        announced = _announced_delimiter(source)
        delimiters = _delimiters_to_try(options, announced, is_tsv)
        self._start = self._past(TOP, max(options.skip, announced is not None), None)
        lines = _first_lines(source, delimiters, self._start)
        if options.header is not None:
            check_columns(list(options.header), check, source.name)
            self._delimiter = _delimiter_for(len(options.header), lines) or delimiters[0]
            return list(options.header), None
        if options.skip and not any(self._cut_top(self._start, None, _ROWS_SAMPLED)):
            message = f"nothing is left below the {counted(options.skip, 'line')} that --skip drops"
            raise BayescostError(message, Place(source.name))
        header = find_header(lines, check, source.name)
        self._delimiter = header.delimiter
        records = self._cut_top(self._start, self._delimiter, 1)
        self._start = next(each for each in records if each.first_line == header.place.line).next_start
        return header.cells, header.place.line

    def _cut_top(self, start: Start, delimiter: str | None, most_rows: int) -> Iterator[Records]:
        return cut(_small_at_first(self._source), self._source.name, delimiter, most_rows, start)

    def _past(self, start: Start, count: int, delimiter: str | None) -> Start:
        """After so many records or, without a delimiter, lines."""
        for records in self._cut_top(start, delimiter, count) if count else ():
            ends = records.record_ends()[:count]
            start, count = next(records.split(ends[-1:])).next_start, count - len(ends)
            if not count:
                break
        return start

    def _may_split_numbers(self, rows: list[list[str]]) -> bool:
        """A producer that quotes its first cell, as R does, would also have quoted `1,200`."""
        if self._delimiter != "," or not rows or not _look_like_split_numbers(rows):
            return False
        return not next(self._cut_top(self._start, ",", 1)).data.startswith(b'"')

    def _first_rows(self, width: int) -> list[list[str]]:
        """Those with a value. A slow pipe is waited for only if its first row does not fit the header."""
        rows: list[list[str]] = []
        for records in self._cut_top(self._start, self._delimiter, _ROWS_SAMPLED):
            if records.data.strip(_blanks(self._delimiter)):
                split = split_records(records, self._delimiter)
                rows += (cells for cells in split if "".join(cells).strip())
            if len(rows) >= _ROWS_SAMPLED or (rows and len(rows[0]) == width):
                break
        return rows[:_ROWS_SAMPLED]


def _small_at_first(source: Source) -> Iterator[bytes]:
    """The top of a file is cut several times over, and seldom is much of it needed."""
    chunks = source.chunks()
    first = next(chunks, b"")
    yield from filter(None, (first[:_TOP_BYTES], first[_TOP_BYTES:]))
    yield from chunks


def _first_bytes(source: Source) -> bytes:
    start = b""
    for chunk in source.chunks():
        start += chunk[:_LONGEST_OPENING]
        if len(start) >= _LONGEST_OPENING or b"\n" in start:
            break
    return start.removeprefix(codecs.BOM_UTF8)


def _announced_delimiter(source: Source) -> str | None:
    """Excel takes a first line such as `sep=;` for an instruction."""
    found = _ANNOUNCEMENT.match(_first_bytes(source))
    return found[1].decode() if found else None


def _delimiters_to_try(options: ReadOptions, announced: str | None, is_tsv: bool) -> list[str]:
    """Where several split a header alike, as all do with one column, the first is taken."""
    if known := options.delimiter or announced:
        return [known]
    usual = ";" if options.decimal == "," else ","
    likeliest = "\t" if is_tsv else usual
    return list(dict.fromkeys([likeliest, *_DELIMITERS, options.spare_delimiter or likeliest]))


def _first_lines(source: Source, delimiters: Collection[str], start: Start) -> Iterator[list[Candidate]]:
    """Each line split in every way. A delimiter drops out once it makes nonsense of the quotes."""
    copies = tee(_small_at_first(source), len(delimiters))
    ways = {d: cut(chunks, source.name, d, 1, start) for d, chunks in zip(delimiters, copies, strict=True)}
    is_first = True
    while ways:
        splits, errors = [], []
        for delimiter, records in list(ways.items()):
            try:
                splits.append(_candidate(next(records), delimiter))
            except (StopIteration, BayescostError) as error:
                errors.append(error)
                del ways[delimiter]
        fatal = [error for error in errors if isinstance(error, BayescostError)]
        # Later on, what the header lacks is the more useful message.
        if fatal and is_first and all(len(split.cells) == 1 for split in splits):
            raise fatal[0]
        is_first = is_first and not any(split.filled > 1 for split in splits)
        yield splits


def _candidate(record: Records, delimiter: str) -> Candidate:
    if b"\0" in record.data:
        raise not_text(record.place(0))
    return Candidate(split_records(record, delimiter)[0], record.place(0), delimiter)


def _delimiter_for(width: int, lines: Iterable[list[Candidate]]) -> str | None:
    """For a file without a header: what splits its first row into that many cells.

    Both `,` and `;` make three of `a;0,9;0,1`, but only one of them makes numbers.
    """
    first = next((splits for splits in lines if any(split.filled for split in splits)), [])
    fitting = [split for split in first if len(split.cells) == width > 1]
    fitting = fitting or [split for split in first if split.cells[width:] == [""]]  # a trailing separator
    numbers = [np.isfinite(NumberStyle().read(arrow.from_texts(split.cells))).sum() for split in fitting]
    best = [split for split, count in zip(fitting, numbers, strict=True) if count == max(numbers)]
    if len(best) > 1:
        message = f"the separator could be any of {listed(split.delimiter for split in best)}"
        raise BayescostError(message, best[0].place, "name it with --delimiter")
    return best[0].delimiter if best else None


def _blanks(delimiter: str) -> bytes:
    """All that a row without a value may hold."""
    return b' \t\r\n"' + delimiter.encode()


def _marking_the_tail(blocks: Iterable[Records], delimiter: str) -> Iterator[tuple[Records, bool]]:
    """Blank lines wait until data follows them, or else they are the tail."""
    waiting: list[Records] = []
    blanks = _blanks(delimiter)
    for records in blocks:
        last_line = records.data[-_LINE_END_BYTES:].splitlines()[-1]
        if last_line.strip(blanks):  # as nearly always
            filled, blank = records, None
        elif content := len(records.data.rstrip(blanks)):
            ends = records.record_ends()
            filled, blank = records.split([int(ends[np.searchsorted(ends, content)]), len(records.data)])
        else:
            waiting.append(records)
            continue
        yield from ((each, False) for each in (*waiting, filled))
        waiting = [blank] if blank and blank.data else []
    yield from ((each, True) for each in waiting)


def _columns_under(header: list[str], rows: Sequence[Cells], may_name_rows: bool) -> tuple[list[str], bool]:
    """Squares a header with rows that are one cell longer or shorter. A few such rows are just bad.

    Gives the names, and whether a separator follows each row's last cell.
    """
    width = len(rows[0]) if rows else len(header)
    alike = [cells for cells in rows if len(cells) == width]
    if 2 * len(alike) <= len(rows):
        return header, False
    if width == len(header) - 1 and not header[-1]:
        return header[:-1], False
    if width == len(header) + 1:
        ending_filled = sum(bool(cells[-1]) for cells in alike)
        if not ending_filled:
            return header, True
        # A few remarks to the right of the table must not shift every column.
        is_mostly_filled = 2 * ending_filled >= len(alike)
        if may_name_rows and is_mostly_filled and _are_row_names([cells[0] for cells in alike]):
            return ["", *header], False
    return header, False


def _look_like_split_numbers(rows: Sequence[Cells]) -> bool:
    """Whether two neighbouring columns may be one number with a comma: `1,200`, `0,9`, or a whole row."""
    alike = [cells for cells in rows if len(cells) == len(rows[0])]
    if len(alike[0]) == 2:
        return True
    neighbours = (zip(*columns, strict=True) for columns in pairwise(zip(*alike, strict=True)))
    return any(all(_SPLIT_NUMBER.fullmatch(",".join(pair)) for pair in pairs) for pairs in neighbours)


def _likely_mark(rows: Sequence[Cells]) -> str:
    """Between semicolons it is a comma, unless the first row with a telling number has points."""
    if rows := [cells for cells in rows if len(cells) == len(rows[0])]:
        showing = mark_of_rows(arrow.from_texts(cell for cells in rows for cell in cells), len(rows))
        if showing["."][(showing["."] | showing[","]).argmax()]:
            return "."
    return ","


def _are_row_names(cells: Cells) -> bool:
    """R's differ, and are neither empty nor fractions. Else a stray separator has split some cell."""
    return len(set(cells)) == len(cells) and not any(map(_NO_ROW_NAME.fullmatch, cells))
