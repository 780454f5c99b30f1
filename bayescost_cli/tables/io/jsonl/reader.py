"""Reading JSON Lines."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Piece
from bayescost_cli.tables.header import Columns
from bayescost_cli.tables.io.header_search import check_columns
from bayescost_cli.tables.io.jsonl.batch import (
    FORMAT_HINT,
    JsonBatch,
    UniformJsonBatch,
    filled_lines,
    is_uniform,
    parse_line,
)
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.records import Records, cut
from bayescost_cli.tables.io.source import Source
from bayescost_cli.tables.io.totals import any_names_a_total, marking_totals

RECORDS_SEARCHED = 1000

Keys = dict[str, list[object]]
"""Each with a sample of the objects that it holds."""


class JsonLinesReader:
    """The columns are the keys of the first records, since some writers leave a null out."""

    def __init__(
        self, source: Source, options: ReadOptions, check: HeaderCheck, keys: Keys | None = None
    ) -> None:
        options.refuse_skipping(source.name, "JSON Lines")
        self._source = source
        columns = _columns(keys or _first_keys(source, check))
        check_columns(columns, check, source.name)
        self.layout = options.layout(source.name, columns.settled())

    def blocks(self, most_rows: int, needed: Collection[int] | None) -> Iterator[Block]:
        return marking_totals(
            map(self._piece, cut(self._source.chunks(), self._source.name, None, most_rows))
        )

    def _piece(self, records: Records) -> Piece:
        last = parse_line(records.last_line())
        may_end_in_total = isinstance(last, dict) and any_names_a_total(last.values())
        return Piece(partial(self._batch, records), records.line_count, len(records.data), may_end_in_total)

    def _batch(self, records: Records) -> Batch:
        kind = UniformJsonBatch if is_uniform(records, self.layout.columns) else JsonBatch
        batch = kind(records, self.layout)
        batch.share_read = self._source.share(records.end_offset)
        return batch


def shared_keys(sources: Sequence[Source]) -> Keys:
    """Of a folder's files, any of which may lack a key that is null in all its rows."""
    keys: Keys = {}
    for source in sources:
        for key, objects in _first_keys(source).items():
            sample = keys.setdefault(key, [])
            sample += objects[: max(1, RECORDS_SEARCHED - len(sample))]
    return keys


def _first_keys(source: Source, check: HeaderCheck | None = None) -> Keys:
    keys: Keys = {}
    complaint = None
    for records in cut(source.chunks(), source.name, None, RECORDS_SEARCHED):
        for number, text in filled_lines(records):
            if text.startswith("[") and not keys:  # skipping bad lines would keep only its last item
                raise BayescostError("this is a JSON array", Place(records.file, number), FORMAT_HINT)
            if isinstance(record := parse_line(text), dict):
                for key, cell in record.items():
                    keys.setdefault(key, []).extend([cell] if isinstance(cell, dict) else [])
            elif not keys and not complaint:
                complaint = BayescostError(record.message, Place(records.file, number), record.hint)
        if records.first_line + records.line_count > RECORDS_SEARCHED:
            break
        if check and not source.is_file and _passes(check, _columns(keys)):
            break  # more may be slow to come
    if not keys:
        raise complaint or BayescostError("the input is empty", Place(source.name))
    return keys


def _columns(keys: Keys) -> Columns:
    return Columns.nested(list(keys), list(keys.values()).__getitem__)


def _passes(check: HeaderCheck, columns: list[str]) -> bool:
    try:
        check(columns)
    except BayescostError:
        return False
    return bool(columns)
