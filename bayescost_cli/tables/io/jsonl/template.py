"""Lines that differ only in their numbers and texts, as most programs write them, need no parser.

One regular expression, made from a block's first line, proves that the others are like it. Every value then
stands at a known distance from the commas and line ends on either side of it.
"""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import running_parity
from bayescost_cli.tables import arrow
from bayescost_cli.tables.io.jsonl.lines import parse_line
from bayescost_cli.tables.io.records import LF, QUOTE
from bayescost_cli.tables.slices import Slices

_Shape: TypeAlias = "int | list[_Shape] | dict[str, _Shape]"
"""A value, in which each scalar is replaced by its position among those of the line."""

_LONGEST_LINE = 2000  # beyond which the expression costs more than it saves
_NUMBER = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?"
_STRING = r'"(?:[^"\\\x00-\x1f]|\\[\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'  # no \", so that quotes take turns
_SCALAR = f"(?:{_NUMBER}|{_STRING}|true|false|null)"
_KEY_OR_SCALAR = re.compile(rb'"[^"]*+"\s*+:|("[^"]*+"|[-\w.+]++)')
_ESCAPED_QUOTE_OR_LONE_CR = re.compile(rb'\\"|\r(?!\n)')
_COMMA = ord(",")


class Template:
    def __init__(self, data: bytes, shape: dict[str, _Shape], spans: Sequence[tuple[int, int]]) -> None:
        """`spans` are those of the first line's scalars."""
        self.shape = shape
        self._data, self._text = data, np.frombuffer(data, np.uint8)
        is_mark = self._text == _COMMA
        is_mark &= ~running_parity(self._text == QUOTE)
        is_mark |= self._text == LF
        marks = np.concatenate([[-1], np.flatnonzero(is_mark)], dtype=np.int32)
        each = int(marks.searchsorted(data.find(LF)))
        # A line has stretches between marks, and each stretch holds one scalar at most.
        self._befores, self._afters = marks[:-1].reshape(-1, each), marks[1:].reshape(-1, each)
        starts, stops = np.array(spans, np.int32).T
        self._stretches = self._afters[0].searchsorted(stops)
        self._leads = starts - self._befores[0, self._stretches]
        self._trails = self._afters[0, self._stretches] - stops

    @staticmethod
    def of(data: bytes) -> "Template | None":
        """None unless all lines are JSON objects of one shape, which `parse_line` would not refuse."""
        line = data[: data.find(LF) + 1]
        if len(line) > _LONGEST_LINE or not line.startswith(b"{") or _ESCAPED_QUOTE_OR_LONE_CR.search(line):
            return None
        spans = [found.span(1) for found in _KEY_OR_SCALAR.finditer(line) if found[1]]
        if not spans or not isinstance(record := parse_line(line.decode()), dict):
            return None
        edges = [0, *chain.from_iterable(spans), len(line)]
        literals = (line[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True))
        pattern = _SCALAR.join(re.escape(literal.decode()) for literal in literals)
        if not arrow.matches(arrow.from_offsets(data, np.array([0, len(data)])), f"^(?:{pattern})+$")[0]:
            return None
        positions = count()
        return Template(data, {key: _shape_of(value, positions) for key, value in record.items()}, spans)

    @property
    def lines(self) -> pa.Array:
        return arrow.from_offsets(self._data, np.concatenate([[0], self._afters[:, -1] + 1]))

    @property
    def objects(self) -> Slices:
        """Without their closing braces."""
        first_end = int(self._afters[0, -1])
        ending = first_end - self._data.rfind(b"}", 0, first_end)
        return Slices(self._data, self._befores[:, 0] + 1, self._afters[:, -1] - ending)

    def spelled(self, path: Sequence[str]) -> Slices | None:
        """The scalars at this path, as they are written."""
        shape = self._shape_at(path)
        return self._scalars([shape]) if isinstance(shape, int) else None

    def values(self, path: Sequence[str]) -> pa.Array | None:
        """The values at this path, if they have one type throughout and no null."""
        with suppress(ValueError):
            if (shape := self._shape_at(path)) is not None:
                return self._typed([shape])
        return None

    def _shape_at(self, path: Sequence[str]) -> "_Shape | None":
        shape: _Shape | None = self.shape
        for key in path:
            shape = shape.get(key) if isinstance(shape, dict) else None
        return shape

    def _scalars(self, positions: Sequence[int]) -> Slices:
        """Line after line."""
        stretches = self._stretches.take(positions)
        starts = self._befores.take(stretches, axis=1) + self._leads.take(positions)
        stops = self._afters.take(stretches, axis=1) - self._trails.take(positions)
        return Slices(self._data, starts.ravel(), stops.ravel())

    def _typed(self, shapes: Sequence[_Shape]) -> pa.Array:
        """Line after line. Raise ValueError unless they are of one kind."""
        if shapes and len(scalars := [each for each in shapes if isinstance(each, int)]) == len(shapes):
            return self._typed_scalars(self._scalars(scalars))
        if shapes and len(lists := [each for each in shapes if isinstance(each, list)]) == len(shapes):
            items = self._typed([item for each in lists for item in each])
            return arrow.lists(items, np.tile(list(map(len, lists)), len(self._afters)))
        objects = [each for each in shapes if isinstance(each, dict)]
        if len(objects) < len(shapes) or len(set(map(frozenset, objects))) != 1 or not objects[0]:
            raise ValueError(shapes)
        fields = {key: self._typed([each[key] for each in objects]) for key in objects[0]}
        kinds = [arrow.text_field(key).with_type(values.type) for key, values in fields.items()]
        return pa.StructArray.from_arrays(list(fields.values()), fields=kinds)

    def _typed_scalars(self, scalars: Slices) -> pa.Array:
        if not (self._text.take(scalars.starts) == QUOTE).all():
            return arrow.from_numpy(scalars.floats())
        texts = Slices(self._data, scalars.starts + 1, scalars.stops - 1).texts()
        if not arrow.holds_any(texts, "\\"):
            return texts
        different, positions = arrow.distinct(texts)
        unescaped = arrow.from_texts(json.loads(f'"{text}"') for text in different)
        return unescaped.take(arrow.from_numpy(positions))


def _shape_of(value: object, positions: Iterator[int]) -> _Shape:
    if isinstance(value, dict):
        return {key: _shape_of(item, positions) for key, item in value.items()}
    return [_shape_of(item, positions) for item in value] if isinstance(value, list) else next(positions)
