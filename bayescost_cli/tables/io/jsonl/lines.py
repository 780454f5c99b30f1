"""Checking JSON Lines: a whole block by Arrow or, where Arrow refuses it, each line by Python."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import json as arrow_json

from bayescost_cli.core.errors import quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Fault

FORMAT_HINT = "JSON Lines has one {…} on each line; jq -c '.[]' makes it from a JSON array"

_MOST_NESTING = 100
_TOO_DEEP = Fault(f"the line is nested deeper than the limit of {_MOST_NESTING}")
_SCALARS = {str: pa.string(), float: pa.float64(), bool: pa.bool_()}


def _without_twins(pairs: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {quoted(max(record, key=keys.count))} is repeated")
    return record


_DECODER = json.JSONDecoder(parse_int=float, object_pairs_hook=_without_twins)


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


class BulkParser:
    """Takes only lines whose keys and types the first ones have shown, so that Arrow infers nothing."""

    def __init__(self, samples: Mapping[str, Sequence[object]]) -> None:
        self.keys = set(samples)
        self._key_count = 0
        schema = pa.schema(self._fields(samples))
        self._options = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")

    def parse(self, data: bytes, lines: pa.Array) -> list[pa.Array] | None:
        """Give the columns, or None unless it is certain that `parse_line` would find no fault."""
        # Arrow takes no notice of where lines end, and stops reading at a NUL.
        opens = pc.or_(pc.starts_with(lines, '{"'), pc.starts_with(lines, '{ "'))
        if not pc.all(pc.and_(opens, pc.ends_with(lines, "}"))).as_py() or 0 in data:
            return None
        if self._key_count * len(lines) > len(data):  # nearly all of the table would be nulls
            return None
        try:
            in_one_piece = arrow_json.ReadOptions(use_threads=False, block_size=len(data))
            table = arrow_json.read_json(pa.BufferReader(data), in_one_piece, self._options)
            table.validate(full=True)  # an escape may be half of a character
        except pa.ArrowInvalid:
            return None
        columns = [column.chunk(0) for column in table.combine_chunks().columns]
        is_finite = all(pc.all(pc.is_finite(each), min_count=0).as_py() for each in _numbers(columns))
        return columns if len(table) == len(lines) and is_finite else None  # Arrow also takes Inf and -NaN

    def _fields(self, samples: Mapping[str, Sequence[object]]) -> list[pa.Field]:
        self._key_count += len(samples)
        return [arrow.text_field(key).with_type(self._type(cells)) for key, cells in samples.items()]

    def _type(self, cells: Sequence[Any]) -> pa.DataType:
        kind = next((type(cell) for cell in cells if cell is not None), type(None))
        alike: list[Any] = [cell for cell in cells if type(cell) is kind]
        if kind is dict:
            return pa.struct(self._fields(_by_key(alike)))
        if kind is list:
            return pa.list_(self._type([item for cell in alike for item in cell]))
        return _SCALARS.get(kind, pa.null())


def _by_key(records: Sequence[Mapping[str, object]]) -> dict[str, list[object]]:
    cells = defaultdict[str, list[object]](list)
    for key, cell in (member for record in records for member in record.items()):
        cells[key].append(cell)
    return cells


def _numbers(arrays: Sequence[pa.Array]) -> Iterator[pa.Array]:
    for values in arrays:
        if pa.types.is_nested(values.type):
            yield from _numbers(values.flatten() if pa.types.is_struct(values.type) else [values.values])
        elif values.type == pa.float64():
            yield values
