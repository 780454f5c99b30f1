"""A block of JSON Lines. A job reads Arrow's typed values where it can, and else the cells' own spelling."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Fault, Layout, NumberCells
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.typed import text_cells, to_json
from bayescost_cli.tables.cells.vectors import Vectors, typed_vectors
from bayescost_cli.tables.header import Columns
from bayescost_cli.tables.io.jsonl.flat import flat_cells
from bayescost_cli.tables.io.jsonl.lines import BulkParser, parse_line
from bayescost_cli.tables.io.jsonl.members import Members
from bayescost_cli.tables.io.records import Records

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STRING_OR_CONSTANT = re.compile(f"({_STRING})|NaN|-?Infinity")


def filled_lines(records: Records) -> tuple[Indices, pa.Array]:
    """Give the numbers and the texts of the lines that are not blank."""
    records.check_text()
    lines = pc.ascii_trim_whitespace(arrow.from_offsets(records.data, np.append(0, records.record_ends())))
    is_filled = arrow.byte_lengths(lines) > 0
    return records.first_line + np.flatnonzero(is_filled), arrow.select(lines, is_filled)


class JsonBatch(Batch):
    """A line that is no JSON object is kept whole in the first column."""

    has_types = True

    def __init__(self, records: Records, layout: Layout, parser: BulkParser) -> None:
        self._line_numbers, self._objects = filled_lines(records)
        super().__init__(layout, len(self._objects))
        self._fields = Columns.of(layout.columns).fields
        self._members: dict[tuple[str, ...], Members | Mapping[str, pa.Array]] = {}  # by their holder's path
        self._typed: dict[int, pa.Array] = {}
        if parser.flat_keys and (cells := flat_cells(records.data, self._objects, parser.flat_keys)):
            self._members[()] = cells
            return
        self._typed = dict(enumerate(parser.parse(records.data, self._objects) or ()))
        if not self._typed:
            self._check_each_line()
        for column, field in self._fields.items():
            with suppress(KeyError, AttributeError):  # the first lines may have held something else there
                self._typed[column] = field.of_array(self._typed[field.column])

    def _check_each_line(self) -> None:
        faults: dict[int, Fault] = {}
        late: dict[str, int] = {}
        columns, texts = Columns.of(self.layout.columns), self._objects.to_pylist()
        known = {columns[column] for column in columns.own}
        for row, record in enumerate(map(parse_line, texts)):
            if isinstance(record, Fault):
                faults[row], texts[row] = record, to_json({columns[0]: texts[row]})
            elif not record:  # a member is needed, for the added ones to follow
                texts[row] = to_json({columns[0]: None})
            elif not known.issuperset(record):
                late |= {key: row for key in record if key not in known and key not in late}
        self.faults, self.late_columns, self._objects = faults, late, arrow.from_texts(texts)

    def text(self, column: int) -> pa.Array:
        if self._has_type(column, pa.string()):
            return text_cells(self._typed[column])
        cells = self._spelled(column)
        if (is_string := pc.starts_with(cells, '"')).true_count:
            strings = pc.filter(cells, is_string)
            strings = _mended(pc.utf8_slice_codeunits(strings, 1, -1), lambda cell: json.loads(f'"{cell}"'))
            return pc.replace_with_mask(_without_null(cells), is_string, strings)
        return _without_null(cells)

    def number_cells(self, column: int, money: bool) -> NumberCells:
        if self._has_type(column, pa.float64()):
            values = arrow.to_floats(self._typed[column])
        elif arrow.holds_any(cells := self._spelled(column), '"'):
            return super().number_cells(column, money)
        else:
            values = NumberStyle().read(cells)
        return NumberCells(self.style(column).without_gaps(values))

    def vectors(self, column: int, longest: int) -> list[Vectors]:
        typed = typed_vectors(self._typed[column]) if column in self._typed else None
        return [typed] if typed else super().vectors(column, longest)

    def typed_cells(self, column: int) -> Mask:
        return ~arrow.to_mask(pc.starts_with(self._spelled(column), '"'))

    def json(self, column: int) -> pa.Array:
        cells = self._spelled(column)
        if not arrow.holds_any(cells, "NI"):
            return cells
        may_hold_constant = pc.match_substring_regex(cells, "NaN|Infinity")
        return arrow.rewrite(cells, may_hold_constant, _with_null_for_constants)

    def json_objects(self) -> pa.Array:
        return pc.binary_replace_slice(self._objects, -1, np.iinfo(np.int32).max, "")

    def line(self, row: int) -> int:
        return int(self._line_numbers[row])

    def _has_type(self, column: int, kind: pa.DataType) -> bool:
        return column in self._typed and self._typed[column].type == kind

    def _spelled(self, column: int) -> pa.Array:
        """Give the cells as JSON, with no more escapes than they need."""
        names, field = self.layout.columns, self._fields.get(column)
        cells = self._at((names[field.column], *field.keys) if field else (names[column],))
        return _mended(cells, lambda cell: re.sub(_STRING, lambda found: to_json(json.loads(found[0])), cell))

    def _at(self, path: tuple[str, ...]) -> pa.Array:
        if not path:
            return self._objects
        if (holder := path[:-1]) not in self._members:
            self._members[holder] = Members(self._at(holder))
        return self._members[holder][path[-1]]


def _mended(cells: pa.Array, unescape: Callable[[str], str]) -> pa.Array:
    if not arrow.holds_any(cells, "\\"):
        return cells
    return arrow.rewrite(cells, pc.match_substring(cells, "\\"), unescape)


def _without_null(cells: pa.Array) -> pa.Array:
    is_null = pc.equal(cells, arrow.scalar("null"))
    return pc.if_else(is_null, arrow.scalar(""), cells) if is_null.true_count else cells


def _with_null_for_constants(cell: str) -> str:
    return _STRING_OR_CONSTANT.sub(lambda found: found[1] or "null", cell)
