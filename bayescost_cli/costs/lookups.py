"""`lookups`: small tables from a key to a number or a text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bayescost_cli.costs.document import Entry
from bayescost_cli.costs.texts import ANY_OTHER, text_key
from bayescost_cli.errors import quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.numbers import NumberStyle

Value = float | str


@dataclass(frozen=True)
class Lookup:
    written: Mapping[str, Value]  # by the keys as they were typed
    values: Mapping[str, Value]  # by `text_key`, without "*"
    path: str | None

    @property
    def otherwise(self) -> Value | None:
        return self.written.get(ANY_OTHER)

    def get(self, key: str) -> Value | None:
        return self.values.get(text_key(key), self.otherwise)

    def resolved(self) -> dict[str, Value]:
        return dict(self.written)


def read_lookups(entries: Mapping[str, Entry], folder: Path | None) -> dict[str, Lookup]:
    return {name: _read_lookup(name, entry) for name, entry in entries.items()}


def _read_lookup(name: str, entry: Entry) -> Lookup:
    entries = entry.as_mapping(f"the lookup {name}")
    texts = [value.as_text(f"the value of {quoted(key)}") for key, value in entries.items()]
    numbers = NumberStyle().read(arrow.from_texts(texts)).tolist()
    written = dict(zip(entries, numbers if all(map(math.isfinite, numbers)) else texts, strict=True))
    return Lookup(written, {text_key(key): value for key, value in written.items() if key != ANY_OTHER}, None)
