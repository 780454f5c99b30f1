"""Dotted paths, such as `output.probs`, into cells that hold objects: in JSON, Parquet and data frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.texts import Names
from bayescost_cli.tables import arrow

Content: TypeAlias = pa.Field | Sequence[object]
"""What shows a column's keys: its type, or else a sample of its cells."""


@dataclass(frozen=True)
class Field:
    """A value inside a column's cells."""

    name: str
    column: int
    keys: tuple[str, ...]

    def of_cell(self, cell: object) -> object:
        for key in self.keys:
            cell = _members(cell).get(key)
        return cell

    def of_array(self, values: pa.Array) -> pa.Array:
        for key in self.keys:
            if pa.types.is_map(values.type):
                values = pc.map_lookup(values, arrow.scalar(key).cast(values.type.key_type), "last")
            else:
                values = pc.struct_field(values, [values.type.get_field_index(key)])
        return values

    def of_schema(self, schema: pa.Schema) -> pa.Field:
        content = schema.field(self.column)
        for key in self.keys:
            content = _inside(content, key)
        return content.with_name(self.name).with_nullable(True)


def find_fields(path: str, columns: Sequence[str], content: Callable[[int], Content]) -> list[Field]:
    """The field at this path or, where the path goes astray, those that it could have gone on to."""
    for head, rest in _splits(path):
        if (column := Names(columns).find(head)) is not None:
            routes = _routes(content(column), rest)
            return [Field(".".join([columns[column], *keys]), column, keys) for keys in routes]
    return []


def _routes(content: Content, path: str) -> list[tuple[str, ...]]:
    keys = _keys(content, path)
    names = Names(keys)
    if (found := names.find(path)) is not None:
        return [(keys[found],)]
    for head, rest in _splits(path):
        if (found := names.find(head)) is not None:
            return [(keys[found], *route) for route in _routes(_inside(content, keys[found]), rest)]
    return [(key,) for key in keys]


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """At each dot, from the last, since a name may hold dots of its own."""
    return ((path[:at], path[at + 1 :]) for at in reversed(range(len(path))) if path[at] == ".")


def _keys(content: Content, path: str) -> list[str]:
    if not isinstance(content, pa.Field):
        return list(dict.fromkeys(key for cell in content for key in _members(cell)))
    kind = content.type
    if pa.types.is_map(kind) and kind.key_type in (pa.string(), pa.large_string()):  # it may hold any key
        return [path.partition(".")[0] if pa.types.is_nested(kind.item_type) else path]
    return [field.name for field in kind] if pa.types.is_struct(kind) else []


def _inside(content: Content, key: str) -> Content:
    if not isinstance(content, pa.Field):
        return [_members(cell).get(key) for cell in content]
    return content.type.item_field if pa.types.is_map(content.type) else content.type.field(key)


def _members(cell: object) -> Mapping[str, object]:
    if not isinstance(cell, dict):
        return {}
    return cell if isinstance(next(iter(cell), ""), str) else {str(key): item for key, item in cell.items()}


class Columns(list[str]):
    """An input's column names. Until they are settled, a field that is asked for by name joins them.

    So whatever reads a column can read a field, and fields that nobody names cost nothing.
    """

    def __init__(self, names: Iterable[str], search: Callable[[str], Sequence[Field]] | None = None) -> None:
        super().__init__(names)
        self.fields: dict[int, Field] = {}  # by position; an output holds them only if it is told to
        self._search = search

    @classmethod
    def of(cls, names: Sequence[str]) -> "Columns":
        return names if isinstance(names, Columns) else cls(names)

    @classmethod
    def nested(cls, names: Sequence[str], content: Callable[[int], Content]) -> "Columns":
        return cls(names, lambda path: find_fields(path, names, content))

    @property
    def own(self) -> list[int]:
        return [position for position in range(len(self)) if position not in self.fields]

    def near(self, path: str) -> Sequence[Field]:
        return self._search(path) if self._search else []

    def reach(self, path: str) -> list[int]:
        """The position of the field at this path, if there is one."""
        near = self.near(path)
        if (found := Names([field.name for field in near]).find(path)) is None:
            return []
        if near[found].name not in self:
            self.fields[len(self)] = near[found]
            self.append(near[found].name)
        return [self.index(near[found].name)]

    def settled(self) -> "Columns":
        self._search = None
        return self

    def plus(self, names: Iterable[str]) -> "Columns":
        """With more columns after these. A field that joins the result joins these too."""

        def search(path: str) -> Sequence[Field]:
            self.reach(path)
            return self.near(path)

        more = Columns([*self, *names], search)
        more.fields |= self.fields
        return more
