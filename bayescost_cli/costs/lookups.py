"""`lookups`: small tables from a key to a number or a text, written out or in a file."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bayescost_cli.core.errors import BayescostError, Place, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import ANY_OTHER, text_key
from bayescost_cli.costs.document import MOST_ITEMS, Entry
from bayescost_cli.costs.tables import open_table, sound_batches, table_path
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.io.table import Table

Value = float | str

_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")  # as a number it would lose a zero, or its last digits


@frozen
class Lookup:
    written: Mapping[str, Value]  # by the keys as they were typed; all numbers, or all text
    values: Mapping[str, Value]  # by `text_key`, without "*"
    path: str | None = None

    @property
    def otherwise(self) -> Value | None:
        return self.written.get(ANY_OTHER)

    def get(self, key: str) -> Value | None:
        return self.values.get(text_key(key), self.otherwise)


class _Item(NamedTuple):
    key: str
    text: str
    number: float  # NaN for a text
    place: Place


def read_lookup(name: str, entry: Entry, folder: Path | None, keys: Collection[str]) -> Lookup:
    """`keys` are likely ones, such as the classes: a file's first line with one of them is no header."""
    if isinstance(entry.value, dict):
        cells = entry.value
        texts = [cell.as_text(f"the value for {quoted(key)}").strip() for key, cell in cells.items()]
        numbers = NumberStyle().read(arrow.from_texts(texts)).tolist()
        return _lookup(name, entry, [*map(_Item, cells, texts, numbers, (c.place for c in cells.values()))])
    if isinstance(entry.value, list) or not entry.value.strip():
        hint = 'as in {gold: 0.2, "*": 0.1}, or margins.csv'
        raise entry.error(f"the lookup {name} must be a mapping, or a file's name", hint)
    path = table_path(entry, f"the lookup {name}", folder)
    with open_table(path, f"the lookup {name}", _check_columns) as table:
        items = _items_in(table, keys)
    return replace(_lookup(name, entry, items), path=path)


def _lookup(name: str, entry: Entry, items: Sequence[_Item]) -> Lookup:
    if not items:
        raise entry.error(f"the lookup {name} is empty")
    if len(items) > MOST_ITEMS:
        hint = "join it to the input as a column"
        raise entry.error(f"the lookup {name} has more keys than the limit of {MOST_ITEMS:,}", hint)
    are_numbers = all(math.isfinite(item.number) and not _CODE.fullmatch(item.text) for item in items)
    written: dict[str, Value] = {}
    values: dict[str, Value] = {}
    for item in items:
        value = item.number if are_numbers else item.text
        if not item.text:
            raise BayescostError(f"the lookup {name} has no value for {quoted(item.key)}", item.place)
        if values.setdefault(text_key(item.key), value) != value:
            message = f"the lookup {name} has a second value for {quoted(item.key)}"
            raise BayescostError(message, item.place, "keys ignore case and outer spaces")
        written[item.key.strip()] = value
    values.pop(ANY_OTHER, None)
    return Lookup(written, values)


def _check_columns(columns: Sequence[str]) -> None:
    """A title, or a trailing separator, leaves the last names empty."""
    width = max((at for at, name in enumerate(columns, 1) if name.strip()), default=0)
    if width != 2:
        raise BayescostError(f"there must be two columns, a key and a value, not {width:,}")


def _items_in(table: Table, keys: Collection[str]) -> list[_Item]:
    """A first line that looks like the others is one of them: a header taken for a key does no harm."""
    items, layout = list[_Item](), table.layouts[0]
    for batch in sound_batches(table, MOST_ITEMS):
        names, texts = (arrow.trim(batch.text(column)).to_pylist() for column in (0, 1))
        items += map(_Item, names, texts, batch.amounts(1).tolist(), map(batch.place, range(batch.size)))
    key, text = (cell.strip() for cell in layout.columns[:2])
    number = float(layout.style.read_amounts(arrow.from_texts([text]))[0])
    is_like_others = math.isfinite(number) or any(item.text == text for item in items)
    is_likely_key = text_key(key) in {ANY_OTHER, *map(text_key, keys)}
    are_numbers = all(math.isfinite(item.number) for item in items)
    is_listed = any(text_key(item.key) == text_key(key) for item in items)
    if layout.schema is None and not is_listed and (is_like_others or (is_likely_key and not are_numbers)):
        items.insert(0, _Item(key, text, number, Place(layout.file, layout.header_line)))
    return items
