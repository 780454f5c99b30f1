"""Reading CSV and TSV."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, tee

import numpy as np

from bayescost_cli.errors import BayescostError, listed
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Layout
from bayescost_cli.tables.csv.batch import CsvBatch, split_record
from bayescost_cli.tables.header_search import Candidate, check_columns, find_header
from bayescost_cli.tables.numbers import NumberStyle, style_of_row
from bayescost_cli.tables.options import ReadOptions
from bayescost_cli.tables.records import Records, cut, not_text
from bayescost_cli.tables.source import Source

_DELIMITERS = (",", ";", "\t", "|")
_ANNOUNCEMENT = re.compile(rb'"?sep=([\t !#-~])"?[\r\n]', re.IGNORECASE)
_LONGEST_ANNOUNCEMENT = 12  # in bytes, with a BOM and quotes


class CsvReader:
    def __init__(
        self, source: Source, options: ReadOptions, check: HeaderCheck, is_tsv: bool = False
    ) -> None:
        self._source = source
        announced = _announced_delimiter(source)
        delimiters = _delimiters_to_try(options.delimiter or announced, options.decimal, is_tsv)
        skipped = int(announced is not None)
        lines = islice(_first_lines(source, delimiters), skipped, None)
        if options.header is None:
            header = find_header(lines, check, source.name)
            columns, self._delimiter = header.cells, header.delimiter
            self._header_line = header.place.line or 0
        else:
            columns, self._header_line = list(options.header), skipped
            check_columns(columns, check, source.name)
            self._delimiter = _delimiter_for(len(columns), lines) or delimiters[0]
        style = options.declared_style or replace(self._style_of_first_row(), missing=options.missing)
        is_csv = not (is_tsv and self._delimiter == "\t")
        header_line = self._header_line if options.header is None else None
        self.layout = Layout(
            source.name, columns, style, self._delimiter if is_csv else None, header_line=header_line
        )

    def blocks(self, most_rows: int, needed: Collection[int] | None) -> Iterator[Block]:
        blocks = self._below_header(most_rows)
        if len(self.layout.columns) == 1:
            blocks = _without_final_blanks(blocks)
        return (partial(self._parse, records) for records in blocks)

    def _parse(self, records: Records) -> Batch:
        batch = CsvBatch(records, self.layout, self._delimiter)
        batch.share_read = records.end_offset / self._source.size if self._source.size else None
        return batch

    def _below_header(self, most_rows: int) -> Iterator[Records]:
        for records in cut(self._source.chunks(), self._source.name, self._delimiter, most_rows):
            if records.first_line > self._header_line:
                yield records
                continue
            for end in records.record_ends().tolist()[:-1]:
                if (records.place(end).line or 0) > self._header_line:
                    yield list(records.split([end, len(records.data)]))[1]
                    break

    def _style_of_first_row(self) -> NumberStyle:
        if self._delimiter != ";":
            return NumberStyle(".")
        filled = (records for records in self._below_header(256) if records.data.strip(b' ;"\r\n'))
        rows = (split_record(row, ";") for records in filled for row in records.split(records.record_ends()))
        return style_of_row(next((cells for cells in rows if "".join(cells).strip()), []))


def _announced_delimiter(source: Source) -> str | None:
    """Excel takes a first line such as `sep=;` for an instruction."""
    start = b""
    for chunk in source.chunks():
        start += chunk[:_LONGEST_ANNOUNCEMENT]
        if len(start) >= _LONGEST_ANNOUNCEMENT or b"\n" in start:
            break
    found = _ANNOUNCEMENT.match(start.removeprefix(codecs.BOM_UTF8))
    return found[1].decode() if found else None


def _delimiters_to_try(known: str | None, decimal: str | None, is_tsv: bool) -> list[str]:
    """Where several split a header alike, as all do with one column, the first is taken."""
    if known:
        return [known]
    likeliest = "\t" if is_tsv else ";" if decimal == "," else ","
    return list(dict.fromkeys([likeliest, *_DELIMITERS]))


def _first_lines(source: Source, delimiters: Collection[str]) -> Iterator[list[Candidate]]:
    """Each line split in every way. A delimiter drops out once it makes nonsense of the quotes."""
    copies = tee(source.chunks(), len(delimiters))
    ways = {d: cut(chunks, source.name, d, 1) for d, chunks in zip(delimiters, copies, strict=True)}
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
    return Candidate(split_record(record, delimiter), record.place(0), delimiter)


def _delimiter_for(width: int, lines: Iterable[list[Candidate]]) -> str | None:
    """For a file without a header: what splits its first row into that many cells.

    Both `,` and `;` make three of `a;0,9;0,1`, but only one of them makes numbers.
    """
    first = next((splits for splits in lines if any(split.filled for split in splits)), [])
    fitting = [split for split in first if len(split.cells) == width > 1]
    numbers = [np.isfinite(NumberStyle().read(arrow.from_texts(split.cells))).sum() for split in fitting]
    best = [split for split, count in zip(fitting, numbers, strict=True) if count == max(numbers)]
    if len(best) > 1:
        message = f"the separator could be any of {listed(split.delimiter for split in best)}"
        raise BayescostError(message, best[0].place, "name it with --delimiter")
    return best[0].delimiter if best else None


def _without_final_blanks(blocks: Iterable[Records]) -> Iterator[Records]:
    """In a one-column file a blank line is a missing value, unless only blank lines follow."""
    blanks: list[Records] = []
    for records in blocks:
        content = len(records.data.rstrip(b' \t\r\n"'))
        if not content:
            blanks.append(records)
            continue
        ends = records.record_ends()
        filled, blank = records.split([int(ends[np.searchsorted(ends, content)]), len(records.data)])
        yield from (*blanks, filled)
        blanks = [blank] if blank.data else []
