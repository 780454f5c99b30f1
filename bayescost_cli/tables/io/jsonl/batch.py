"""A block of JSON Lines. A job reads Arrow's typed values where it can, and else the cells' own spelling."""

import json
import re
from collections.abc import Callable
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
from bayescost_cli.tables.io.jsonl.lines import BulkParser, parse_line
from bayescost_cli.tables.io.jsonl.members import Members
from bayescost_cli.tables.io.jsonl.template import Template
from bayescost_cli.tables.io.records import Records
from bayescost_cli.tables.slices import Slices

_FEWEST_FOR_A_TEMPLATE = 1000  # lines, or making it takes longer than parsing them
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STRING_OR_CONSTANT = re.compile(f"({_STRING})|NaN|-?Infinity")


def filled_lines(records: Records) -> tuple[Indices, pa.Array]:
    """Give the numbers and the texts of the lines that are not blank."""
    lines = pc.ascii_trim_whitespace(arrow.from_offsets(records.data, np.append(0, records.record_ends())))
    is_filled = arrow.byte_lengths(lines) > 0
    return records.first_line + np.flatnonzero(is_filled), arrow.select(lines, is_filled)


def json_batch(records: Records, layout: Layout, parser: BulkParser) -> Batch:
    records.check_text()
    template = Template.of(records.data) if records.line_count >= _FEWEST_FOR_A_TEMPLATE else None
    if template and template.shape.keys() <= parser.keys:
        return _UniformBatch(records, layout, parser, template)
    return _ParsedBatch(records, layout, parser)


class _JsonBatch(Batch):
    has_types = True

    def __init__(self, layout: Layout, size: int) -> None:
        super().__init__(layout, size)
        self._fields = Columns.of(layout.columns).fields
        self._members: dict[tuple[str, ...], Members] = {}  # by their holder's path

    def text(self, column: int) -> pa.Array:
        cells = self._spelled(column)
        if (is_string := pc.starts_with(cells, '"')).true_count:
            strings = pc.filter(cells, is_string)
            strings = _mended(pc.utf8_slice_codeunits(strings, 1, -1), lambda cell: json.loads(f'"{cell}"'))
            return pc.replace_with_mask(_without_null(cells), is_string, strings)
        return _without_null(cells)

    def number_cells(self, column: int, money: bool) -> NumberCells:
        if arrow.holds_any(cells := self._spelled(column), '"'):
            return super().number_cells(column, money)
        return NumberCells(self.style(column).without_gaps(NumberStyle().read(cells)))

    def typed_cells(self, column: int) -> Mask:
        return ~arrow.to_mask(pc.starts_with(self._spelled(column), '"'))

    def json(self, column: int) -> pa.Array:
        cells = self._spelled(column)
        if not arrow.holds_any(cells, "NI"):
            return cells
        may_hold_constant = pc.match_substring_regex(cells, "NaN|Infinity")
        return arrow.rewrite(cells, may_hold_constant, _with_null_for_constants)

    def _spelled(self, column: int) -> pa.Array:
        """Give the cells as JSON, with no more escapes than they need."""
        cells = self._at(self._path(column))
        return _mended(cells, lambda cell: re.sub(_STRING, lambda found: to_json(json.loads(found[0])), cell))

    def _path(self, column: int) -> tuple[str, ...]:
        names, field = self.layout.columns, self._fields.get(column)
        return (names[field.column], *field.keys) if field else (names[column],)

    def _at(self, path: tuple[str, ...]) -> pa.Array:
        """A subclass gives the lines, which are at the empty path."""
        if (holder := path[:-1]) not in self._members:
            self._members[holder] = Members(self._at(holder))
        return self._members[holder][path[-1]]


class _UniformBatch(_JsonBatch):
    """Its lines are all of one shape, so none is bad."""

    def __init__(self, records: Records, layout: Layout, parser: BulkParser, template: Template) -> None:
        super().__init__(layout, records.line_count)
        self._records, self._parser, self._template = records, parser, template

    def vectors(self, column: int, longest: int) -> list[Vectors]:
        if (values := self._template.values(self._path(column))) is None:
            return _ParsedBatch(self._records, self.layout, self._parser).vectors(column, longest)
        return [typed] if (typed := typed_vectors(values)) else super().vectors(column, longest)

    def json_objects(self) -> Slices:
        return self._template.objects

    def line(self, row: int) -> int:
        return self._records.first_line + int(row)

    def _at(self, path: tuple[str, ...]) -> pa.Array:
        if not path:
            return self._template.lines
        scalars = self._template.spelled(path)
        return super()._at(path) if scalars is None else scalars.texts()


class _ParsedBatch(_JsonBatch):
    """A line that is no JSON object is kept whole in the first column."""

    def __init__(self, records: Records, layout: Layout, parser: BulkParser) -> None:
        self._line_numbers, self._objects = filled_lines(records)
        super().__init__(layout, len(self._objects))
        self._typed = dict(enumerate(parser.parse(records.data, self._objects) or ()))
        if not self._typed:
            self._check_each_line()
        for column, field in self._fields.items():
            with suppress(KeyError, AttributeError):  # the first lines may have held something else there
                self._typed[column] = field.of_array(self._typed[field.column])

    def text(self, column: int) -> pa.Array:
        if not self._has_type(column, pa.string()):
            return super().text(column)
        return text_cells(self._typed[column])

    def number_cells(self, column: int, money: bool) -> NumberCells:
        if not self._has_type(column, pa.float64()):
            return super().number_cells(column, money)
        return NumberCells(self.style(column).without_gaps(arrow.to_floats(self._typed[column])))

    def vectors(self, column: int, longest: int) -> list[Vectors]:
        typed = typed_vectors(self._typed[column]) if column in self._typed else None
        return [typed] if typed else super().vectors(column, longest)

    def json_objects(self) -> Slices:
        data, starts, stops = Slices.of(self._objects)
        return Slices(data, starts, stops - len("}"))

    def line(self, row: int) -> int:
        return int(self._line_numbers[row])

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

    def _has_type(self, column: int, kind: pa.DataType) -> bool:
        return column in self._typed and self._typed[column].type == kind

    def _at(self, path: tuple[str, ...]) -> pa.Array:
        return super()._at(path) if path else self._objects


def _mended(cells: pa.Array, unescape: Callable[[str], str]) -> pa.Array:
    if not arrow.holds_any(cells, "\\"):
        return cells
    return arrow.rewrite(cells, pc.match_substring(cells, "\\"), unescape)


def _without_null(cells: pa.Array) -> pa.Array:
    is_null = pc.equal(cells, arrow.scalar("null"))
    return pc.if_else(is_null, arrow.scalar(""), cells) if is_null.true_count else cells


def _with_null_for_constants(cell: str) -> str:
    return _STRING_OR_CONSTANT.sub(lambda found: found[1] or "null", cell)
