"""Finding columns by name, and the fields of nested cells by a dotted path such as `output.probs`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.errors import BayescostError, choices, listed, quoted
from bayescost_cli.core.texts import Names
from bayescost_cli.tables import arrow

Content: TypeAlias = pa.Field | Sequence[object]
"""What shows a column's keys: its type, or else a sample of its cells."""


class Field(NamedTuple):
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
    """An input's column names, and after them the fields that a job selects while it checks the header.

    So whatever reads a column can read a field, and fields that nobody names cost nothing.
    """

    def __init__(
        self, names: Iterable[str], near: Callable[[str], Sequence[Field]] = lambda path: []
    ) -> None:
        super().__init__(names)
        self.fields: dict[int, Field] = {}  # by position; an output holds them only if it is told to
        self.near = near  # gives the field at a path, or those that the path could have gone on to

    @classmethod
    def of(cls, names: Sequence[str]) -> "Columns":
        return names if isinstance(names, Columns) else cls(names)

    @classmethod
    def nested(cls, names: Sequence[str], content: Callable[[int], Content]) -> "Columns":
        return cls(names, lambda path: find_fields(path, names, content))

    @property
    def own(self) -> list[int]:
        return [position for position in range(len(self)) if position not in self.fields]

    def add(self, field: Field) -> None:
        if field.name not in self:
            self.fields[len(self)] = field
            self.append(field.name)

    def plus(self, names: Iterable[str]) -> "Columns":
        """A copy with more columns after these."""
        more = Columns([*self, *names], self.near)
        more.fields |= self.fields
        return more

    def settled(self) -> "Columns":
        """A copy from which no further field can be selected."""
        columns = Columns(self)
        columns.fields |= self.fields
        return columns


class Header:
    """Only `select` and `find` change the columns, by adding the field that they are asked for."""

    def __init__(self, columns: Sequence[str]) -> None:
        self.columns = Columns.of(columns)
        self._names = Names(columns)

    def has(self, name: str) -> bool:
        return bool(self._names.matches(name) or self._field(name))

    def positions(self, name: str) -> list[int]:
        """Those of the columns that fit this name best. A field has none until it is selected."""
        if (found := self._names.matches(name)) or not (field := self._field(name)):
            return found
        return [self.columns.index(field.name)] if field.name in self.columns else []

    def names_near(self, name: str) -> list[str]:
        """What to offer in place of a name that is not here."""
        return [field.name for field in self.columns.near(name)] or self.columns

    def select(self, name: str) -> list[int]:
        """As `positions`, but a field of this name first becomes a column."""
        if not self._names.matches(name) and (field := self._field(name)):
            self.columns.add(field)
        return self.positions(name)

    def find(self, name: str, wanted_by: str) -> int:
        """Selects the one column of this name, and refuses if there is none or there are several."""
        found = self.select(name)
        if not found:
            message = f"there is no column {quoted(name)} for {wanted_by}"
            raise BayescostError(message, hint=choices(name, self.names_near(name), "columns"))
        if len(found) > 1:
            twins = listed(self.columns[position] for position in found)
            message = f"{quoted(name)}, for {wanted_by}, could be any of the columns {twins}"
            raise BayescostError(message, hint="rename all but one of them")
        return found[0]

    def _field(self, path: str) -> Field | None:
        near = self.columns.near(path)
        found = Names([field.name for field in near]).find(path)
        return None if found is None else near[found]
