"""Reading JSON Lines."""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import partial

import pyarrow as pa

from bayescost_cli.core.errors import BayescostError, Place, quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, Fault, HeaderCheck, Layout
from bayescost_cli.tables.cells.json_text import RawNumber, to_json
from bayescost_cli.tables.io.cell_batch import CellBatch
from bayescost_cli.tables.io.header_search import check_columns
from bayescost_cli.tables.io.jsonl.uniform_batch import UniformJsonBatch, is_uniform
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.records import Records, cut
from bayescost_cli.tables.io.source import Source
from bayescost_cli.tables.nested import Columns

RECORDS_SEARCHED = 1000

Keys = dict[str, list[object]]
"""Each with a sample of the objects that it holds."""

_FORMAT_HINT = "JSON Lines has one {…} on each line; jq -c '.[]' makes it from a JSON array"
_MOST_NESTING = 100
_TOO_DEEP = Fault(f"the line is nested deeper than the limit of {_MOST_NESTING}")


def _without_twins(pairs: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {quoted(max(record, key=keys.count))} is repeated")
    return record


_DECODER = json.JSONDecoder(
    parse_float=RawNumber, parse_int=RawNumber, parse_constant=RawNumber, object_pairs_hook=_without_twins
)


def _parse(text: str) -> dict[str, object] | Fault:
    try:
        record = _DECODER.decode(text)
    except RecursionError:
        return _TOO_DEEP
    except ValueError as error:
        return Fault(f"the line is not valid JSON: {getattr(error, 'msg', error)}", _FORMAT_HINT)
    if text.count("[") + text.count("{") > _MOST_NESTING and _nests_deeper(record, _MOST_NESTING):
        return _TOO_DEEP
    return record if isinstance(record, dict) else Fault("the line is not a JSON object", _FORMAT_HINT)


def _nests_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_nests_deeper(item, levels - 1) for item in items)


def _lines(records: Records) -> Iterator[tuple[int, str]]:
    records.check_text()
    for number, line in enumerate(records.data.splitlines(), records.first_line):
        if text := line.strip().decode():
            yield number, text


class JsonBatch(CellBatch):
    """A line that is no JSON object is kept whole in the first column."""

    def __init__(self, records: Records, layout: Layout) -> None:
        rows, numbers, self._texts = [], [], []
        faults: dict[int, Fault] = {}
        late: dict[str, int] = {}
        columns = Columns.of(layout.columns)
        keys, fields = [columns[position] for position in columns.own], columns.fields.values()
        known = set(keys)
        for row, (number, text) in enumerate(_lines(records)):
            record = _parse(text)
            if isinstance(record, Fault):
                faults[row], record = record, {layout.columns[0]: text}
                text = to_json(record)
            if not known.issuperset(record):
                late = dict.fromkeys(record.keys() - known, row) | late
            cells = list(map(record.get, keys))
            for field in fields:
                cells.append(field.of_cell(cells[field.column]))
            rows.append(cells)
            numbers.append(number)
            self._texts.append(text if record else to_json({layout.columns[0]: None}))
        super().__init__(layout, rows, numbers)
        self.faults, self.late_columns = faults, late

    def json_objects(self) -> pa.Array:
        return arrow.from_texts(text[:-1] for text in self._texts)


class JsonLinesReader:
    """The columns are the keys of the first records, since some writers leave a null out."""

    def __init__(
        self, source: Source, options: ReadOptions, check: HeaderCheck, keys: Keys | None = None
    ) -> None:
        options.refuse_skipping(source.name, "JSON Lines")
        self._source = source
        columns = _columns(keys or _first_keys(source, check))
        check_columns(columns, check, source.name)
        self.layout = Layout(source.name, columns.settled(), options.style)

    def blocks(self, most_rows: int, needed: Collection[int] | None) -> Iterator[Block]:
        for records in cut(self._source.chunks(), self._source.name, None, most_rows):
            yield partial(self._batch, records)

    def _batch(self, records: Records) -> Batch:
        # With a decimal comma, a number typed as text is not read like one of JSON's own.
        is_simple = self.layout.style.mark == "." and is_uniform(records, self.layout.columns)
        batch = UniformJsonBatch(records, self.layout) if is_simple else JsonBatch(records, self.layout)
        batch.share_read = records.end_offset / self._source.size if self._source.size else None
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
        for number, text in _lines(records):
            if text.startswith("[") and not keys:  # skipping bad lines would keep only its last item
                raise BayescostError("this is a JSON array", Place(records.file, number), _FORMAT_HINT)
            if isinstance(record := _parse(text), dict):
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
