"""Reading JSON Lines."""

from collections.abc import Iterator, Sequence
from functools import partial

from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Request
from bayescost_cli.tables.header import Columns
from bayescost_cli.tables.io.header_search import check_columns
from bayescost_cli.tables.io.jsonl.batch import filled_lines, json_batch
from bayescost_cli.tables.io.jsonl.lines import FORMAT_HINT, BulkParser, parse_line
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.records import Records, cut
from bayescost_cli.tables.io.source import Source
from bayescost_cli.tables.io.totals import LAST_ROWS, Piece, any_names_a_total, marking_totals

RECORDS_SEARCHED = 1000
_BYTES_SAMPLED = 2 << 20  # further on, long lists and texts are not kept

Keys = dict[str, list[object]]
"""Each with a sample of its cells."""


class JsonLinesReader:
    """The columns are the keys of the first records, since some writers leave a null out."""

    def __init__(
        self, source: Source, options: ReadOptions, check: HeaderCheck, keys: Keys | None = None
    ) -> None:
        options.refuse_skipping(source.name, "JSON Lines")
        self._source = source
        keys = keys or _first_keys(source, check)
        columns, self._parser = _columns(keys), BulkParser(keys)
        check_columns(columns, check, source.name)
        self.layout = options.layout(source.name, columns.settled())

    def blocks(self, request: Request) -> Iterator[Block]:
        blocks = cut(self._source.chunks(), self._source.name, None, request.most_rows)
        return marking_totals(map(self._piece, blocks))

    def _piece(self, records: Records) -> Piece:
        last = [each for each in map(parse_line, records.last_lines(LAST_ROWS)) if isinstance(each, dict)]
        may_end_in_total = any_names_a_total(cell for record in last for cell in record.values())
        return Piece(partial(self._batch, records), records.line_count, len(records.data), may_end_in_total)

    def _batch(self, records: Records) -> Batch:
        batch = json_batch(records, self.layout, self._parser)
        batch.share_read = self._source.share(records.end_offset)
        return batch


def shared_keys(sources: Sequence[Source]) -> Keys:
    """Of a folder's files, any of which may lack a key that is null in all its rows."""
    keys: Keys = {}
    for source in sources:
        for key, cells in _first_keys(source).items():
            sample = keys.setdefault(key, [])
            sample += cells[: max(1, RECORDS_SEARCHED - len(sample))]
    return keys


def _first_keys(source: Source, check: HeaderCheck | None = None) -> Keys:
    keys: Keys = {}
    complaint = None
    for records in cut(source.chunks(), source.name, None, RECORDS_SEARCHED):
        records.check_text()
        numbers, lines = filled_lines(records)
        for number, text in zip(numbers.tolist(), lines.to_pylist(), strict=True):
            if text.startswith("[") and not keys:  # skipping bad lines would keep only its last item
                raise BayescostError("this is a JSON array", Place(records.file, number), FORMAT_HINT)
            if isinstance(record := parse_line(text), dict):
                for key, cell in record.items():
                    sample = keys.setdefault(key, [])
                    is_spare = sample and isinstance(cell, list | str) and records.end_offset > _BYTES_SAMPLED
                    sample += [] if cell is None or is_spare else [cell]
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
