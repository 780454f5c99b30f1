"""A block of JSON Lines: line by line in Python, or in bulk where all its lines are alike."""

import json
import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.core.errors import quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Fault, Layout
from bayescost_cli.tables.cells.typed import RawNumber, to_json
from bayescost_cli.tables.header import Columns
from bayescost_cli.tables.io.batches import CellBatch
from bayescost_cli.tables.io.records import CR, LF, QUOTE, Records

_MOST_KEYS = 200  # beyond that, compiling the expression for each block costs more than it saves
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
_STRING = r'"(?:[^"\\\x00-\x1f]|\\[\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'  # no \", so that quotes take turns
_VALUE = rf"(?:{_NUMBER}|{_STRING}|true|false|null|\[{_NUMBER}(?:, ?{_NUMBER})*\])"
_COLON, _SPACE, _BRACKET, _N_OF_NULL = b": [n"

FORMAT_HINT = "JSON Lines has one {…} on each line; jq -c '.[]' makes it from a JSON array"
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


def parse_line(text: str) -> dict[str, object] | Fault:
    try:
        record = _DECODER.decode(text)
    except RecursionError:
        return _TOO_DEEP
    except ValueError as error:
        return Fault(f"the line is not valid JSON: {getattr(error, 'msg', error)}", FORMAT_HINT)
    if text.count("[") + text.count("{") > _MOST_NESTING and _nests_deeper(record, _MOST_NESTING):
        return _TOO_DEEP
    return record if isinstance(record, dict) else Fault("the line is not a JSON object", FORMAT_HINT)


def _nests_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_nests_deeper(item, levels - 1) for item in items)


def filled_lines(records: Records) -> Iterator[tuple[int, str]]:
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
        for row, (number, text) in enumerate(filled_lines(records)):
            record = parse_line(text)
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


def is_uniform(records: Records, keys: Sequence[str]) -> bool:
    if len(keys) > _MOST_KEYS or not all(key.isprintable() and '"' not in key for key in keys):
        return False
    records.check_text()
    spelled = (re.sub(r"[ -/:-@\[-`{-~]", r"\\\g<0>", to_json(key)) for key in keys)
    members = ", ?".join(f"{key}: ?{_VALUE}" for key in spelled)
    block = arrow.from_offsets(records.data, np.array([0, len(records.data)]))
    return bool(arrow.matches(block, rf"^(?:\{{{members}\}}\r?\n)+$")[0])


class UniformJsonBatch(Batch):
    """JSON Lines as most programs write them: flat objects, each with the same keys in the same order.

    One regular expression proves a block to be such JSON. Its cells then lie between its keys, and no line
    has to pass through Python.
    """

    has_types = True

    def __init__(self, records: Records, layout: Layout) -> None:
        super().__init__(layout, records.line_count)
        self._records = records
        text = records.bytes
        quotes = np.flatnonzero(text == QUOTE).reshape(-1, 2)
        keys = quotes.compress(text[quotes[:, 1] + 1] == _COLON, axis=0).reshape(self.size, -1, 2)
        self._key_starts, self._key_ends = keys[:, :, 0], keys[:, :, 1]
        line_feeds = np.flatnonzero(text == LF)
        self._closing_braces = line_feeds - 1 - (text[line_feeds - 1] == CR)

    def text(self, column: int) -> pa.Array:
        starts, stops = self._span(column)
        first = self._records.bytes[starts]
        is_string = first == QUOTE
        stops = np.where(first == _N_OF_NULL, starts, stops - is_string)
        return _mend(self._cells(starts + is_string, stops, first), lambda cell: json.loads(f'"{cell}"'))

    def typed_cells(self, column: int) -> Mask:
        is_typed: Mask = self._records.bytes[self._span(column)[0]] != QUOTE
        return is_typed

    def json(self, column: int) -> pa.Array:
        starts, stops = self._span(column)
        cells = self._cells(starts, stops, self._records.bytes[starts])
        return _mend(cells, lambda cell: to_json(json.loads(cell)))

    def json_objects(self) -> pa.Array:
        return arrow.slices(self._records.data, self._key_starts[:, 0] - 1, self._closing_braces)

    def line(self, row: int) -> int:
        return self._records.first_line + row

    def _span(self, column: int) -> tuple[Indices, Indices]:
        text = self._records.bytes
        starts = self._key_ends[:, column] + 2
        starts += text[starts] == _SPACE
        if column == len(self.layout.columns) - 1:
            return starts, self._closing_braces
        stops = self._key_starts[:, column + 1] - 1
        return starts, stops - (text[stops] == _SPACE)

    def _cells(self, starts: Indices, stops: Indices, first: Indices) -> pa.Array:
        cells = arrow.slices(self._records.data, starts, stops)
        if (is_list := first == _BRACKET).any():
            return pc.if_else(arrow.from_numpy(is_list), pc.replace_substring(cells, " ", ""), cells)
        return cells


def _mend(cells: pa.Array, unescape: Callable[[str], str]) -> pa.Array:
    if not arrow.holds_any(cells, "\\"):
        return cells
    return arrow.rewrite(cells, pc.match_substring(cells, "\\"), unescape)
