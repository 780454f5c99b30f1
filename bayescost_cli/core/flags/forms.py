"""The shapes that a flag's value can have: as typed, as data in a job file or a call, and as recorded."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Any

from bayescost_cli.core.errors import UsageError, choices, quoted
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import on_or_off

Data = str | Sequence["Data"] | Mapping[str, "Data"]
"""Every scalar is text, as it is on the command line."""

_QUOTE_IT = "quote a value that holds a brace, a bracket or a colon"


def split_list(text: str) -> list[str]:
    """`a,b`, with CSV's quotes for a name that holds a comma."""
    try:
        return [item.strip() for item in next(csv.reader([text], skipinitialspace=True), [])]
    except csv.Error:
        raise UsageError(f"{quoted(text)} is not a list", hint="write it on one line, as in a,b,c") from None


def join_list(items: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(items)
    return line.getvalue()


def _texts(data: Data, flag: str) -> list[str]:
    items = [data] if isinstance(data, str | Mapping) else data
    texts = [item for item in items if isinstance(item, str)]
    if len(texts) < len(items):
        raise UsageError(f"{flag} takes a value or a list of values", hint=_QUOTE_IT)
    return texts


def split_pair(text: str) -> tuple[str, str] | None:
    """Split `name=value`. The class `<=50K` holds a `=` of its own, and the class `x>` does not."""
    cuts = [at for at, letter in enumerate(text) if letter == "=" and at]
    if not cuts:
        return None
    cut = next((at for at in cuts if text[at - 1] not in "<>"), cuts[-1])
    return (text[:cut].strip(), text[cut + 1 :]) if text[cut + 1 :].strip() else None


class Form:
    """One piece of text."""

    def parse(self, words: Sequence[str], flag: str) -> Any:
        """`words` has an entry for each time that the flag was typed."""
        first = self.read(words[0], flag)
        for word in words[1:]:
            if self.read(word, flag) != first:
                message = f"{flag} is given twice, as {quoted(words[0])} and as {quoted(word)}"
                raise UsageError(message, hint="it takes one value, so drop the other")
        return first

    def read(self, word: str, flag: str) -> Any:
        return word

    def take(self, data: Data, flag: str) -> Any:
        if not isinstance(data, str):
            raise UsageError(f"{flag} takes a single value, not a list or mapping", hint=_QUOTE_IT)
        return self.parse([data], flag)

    def record(self, value: Any) -> Any:
        """As JSON, in the shape that it has on the command line."""
        return value


@frozen
class Spelled(Form):
    """Text that is hard to type has a word."""

    words: Mapping[str, str] = field(default_factory=dict)

    def read(self, word: str, flag: str) -> str:
        return self.words.get(word, word)

    def record(self, value: str) -> str:
        return next((word for word, text in self.words.items() if text == value), value)


class Inline(str):
    """A file's content, typed in place of its name. The paths in it start from `folder`."""

    folder = Path()


class FileOrInline(Form):
    """A file's name, or its content: a text that starts with `{`, or a mapping in a job file."""

    def read(self, word: str, flag: str) -> str:
        return Inline(word) if word.lstrip().startswith("{") else word

    def take(self, data: Data, flag: str) -> Any:
        return super().take(json.dumps(data, ensure_ascii=False) if isinstance(data, Mapping) else data, flag)


class Switch(Form):
    def read(self, word: str, flag: str) -> bool:
        if (is_on := on_or_off(word)) is None:
            raise UsageError(f"{flag} is true or false, not {quoted(word)}")
        return is_on


class Whole(Form):
    def read(self, word: str, flag: str) -> int:
        try:
            return int(word)
        except ValueError:
            raise UsageError(f"{flag} takes a whole number, not {quoted(word)}") from None


class Share(Form):
    """`2%` or `0.02`."""

    def read(self, word: str, flag: str) -> float:
        text = word.strip()
        try:
            share = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
        except ArithmeticError:
            share = math.nan
        if not 0 <= share <= 1:
            raise UsageError(f"{flag} takes a share from 0 to 100%, not {quoted(text)}", hint="as in 2%")
        return share

    def record(self, value: float) -> str:
        return f"{value * 100:.12g}%"


@frozen
class Choice(Form):
    kind: type[StrEnum]

    def read(self, word: str, flag: str) -> StrEnum:
        try:
            return self.kind(word)
        except ValueError:
            hint = choices(word, list(self.kind), "choices")
            raise UsageError(f"{flag} does not know {quoted(word)}", hint=hint) from None

    def record(self, value: StrEnum) -> str:
        return value.value


class Repeated(Form):
    """Texts that may hold commas, so the flag is typed once for each."""

    def parse(self, words: Sequence[str], flag: str) -> tuple[str, ...]:
        return tuple(words)

    def take(self, data: Data, flag: str) -> tuple[str, ...]:
        return tuple(_texts(data, flag))

    def record(self, value: Sequence[str]) -> Any:
        return list(value)


class Keys(Repeated):
    """Only the table's header can tell `a,b` from a column of that name, so they are split there."""

    def record(self, value: Sequence[str]) -> str:
        return ",".join(value)


@frozen
class Listed(Form):
    """`a,b`, which may also be repeated."""

    item: Form = field(default_factory=Form)

    def parse(self, words: Sequence[str], flag: str) -> tuple[Any, ...]:
        return self.take([item for word in words for item in split_list(word)], flag)

    def take(self, data: Data, flag: str) -> tuple[Any, ...]:
        items = split_list(data) if isinstance(data, str) else _texts(data, flag)
        return tuple(self.item.take(item, flag) for item in items)

    def record(self, value: Sequence[str]) -> Any:
        return [join_list(value)]


class Line(Form):
    """`a,b`, typed once."""

    def read(self, word: str, flag: str) -> tuple[str, ...]:
        return tuple(split_list(word))

    def take(self, data: Data, flag: str) -> tuple[str, ...]:
        return Listed().take(data, flag)

    def record(self, value: Sequence[str]) -> str:
        return join_list(value)


@frozen
class Pairs(Form):
    """`name=value`, repeated for each name."""

    example: str
    value: Form = field(default_factory=Form)

    def parse(self, words: Sequence[str], flag: str) -> dict[str, Any]:
        pairs: dict[str, str] = {}
        for text in words:
            if (pair := split_pair(text)) is None:
                raise UsageError(f"{flag} {quoted(text)} must have the form {self.example}")
            name, value = pair
            if name in pairs:
                raise UsageError(f"{flag} names {quoted(name)} twice")
            pairs[name] = value
        return self.take(pairs, flag)

    def take(self, data: Data, flag: str) -> dict[str, Any]:
        if not isinstance(data, Mapping):
            return self.parse(_texts(data, flag), flag)
        return {name: self.value.take(value, flag) for name, value in data.items()}

    def record(self, value: Mapping[str, Any]) -> list[str]:
        return [f"{name}={self.value.record(item)}" for name, item in value.items()]
