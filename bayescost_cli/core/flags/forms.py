"""The shapes that a flag's value can have: as typed, as data in a job file or a call, and as recorded."""

import csv
import io
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import Any

from bayescost_cli.core.errors import UsageError, choices, quoted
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


class Form:
    """One piece of text. Of several on the command line, the last counts."""

    def parse(self, words: Sequence[str], flag: str) -> Any:
        """`words` has an entry for each time that the flag was typed."""
        return words[-1]

    def take(self, data: Data, flag: str) -> Any:
        if not isinstance(data, str):
            raise UsageError(f"{flag} takes a single value, not a list or mapping", hint=_QUOTE_IT)
        return self.parse([data], flag)

    def record(self, value: Any) -> Any:
        """As JSON, in the shape that it has on the command line."""
        return value


@dataclass(frozen=True)
class Spelled(Form):
    """Text that is hard to type has a word."""

    words: Mapping[str, str] = field(default_factory=dict)

    def parse(self, words: Sequence[str], flag: str) -> str:
        return self.words.get(words[-1], words[-1])

    def record(self, value: str) -> str:
        return next((word for word, text in self.words.items() if text == value), value)


class Switch(Form):
    def parse(self, words: Sequence[str], flag: str) -> bool:
        if (is_on := on_or_off(words[-1])) is None:
            raise UsageError(f"{flag} is true or false, not {quoted(words[-1])}")
        return is_on


class Whole(Form):
    def parse(self, words: Sequence[str], flag: str) -> int:
        try:
            return int(words[-1])
        except ValueError:
            raise UsageError(f"{flag} takes a whole number, not {quoted(words[-1])}") from None


class Share(Form):
    """`2%` or `0.02`."""

    def parse(self, words: Sequence[str], flag: str) -> float:
        text = words[-1].strip()
        try:
            share = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
        except ArithmeticError:
            share = math.nan
        if not 0 <= share <= 1:
            raise UsageError(f"{flag} takes a share from 0 to 100%, not {quoted(text)}", hint="as in 2%")
        return share

    def record(self, value: float) -> str:
        return f"{value * 100:.12g}%"


@dataclass(frozen=True)
class Choice(Form):
    kind: type[StrEnum]

    def parse(self, words: Sequence[str], flag: str) -> StrEnum:
        try:
            return self.kind(words[-1])
        except ValueError:
            hint = choices(words[-1], list(self.kind), "choices")
            raise UsageError(f"{flag} does not know {quoted(words[-1])}", hint=hint) from None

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


@dataclass(frozen=True)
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


class Line(Listed):
    """`a,b`, typed once."""

    def parse(self, words: Sequence[str], flag: str) -> tuple[Any, ...]:
        return super().parse(words[-1:], flag)

    def record(self, value: Sequence[str]) -> str:
        return join_list(value)


@dataclass(frozen=True)
class Pairs(Form):
    """`name=value`, repeated for each name."""

    example: str
    value: Form = field(default_factory=Form)

    def parse(self, words: Sequence[str], flag: str) -> dict[str, Any]:
        pairs: dict[str, str] = {}
        for text in words:
            # A name may hold `=` only straight after `<` or `>`, as the class `<=50K` does.
            cuts = [i for i, letter in enumerate(text) if letter == "=" and i and text[i - 1] not in "<>"]
            if not cuts or not text[cuts[0] + 1 :].strip():
                raise UsageError(f"{flag} {quoted(text)} must have the form {self.example}")
            name = text[: cuts[0]].strip()
            if name in pairs:
                raise UsageError(f"{flag} names {quoted(name)} twice")
            pairs[name] = text[cuts[0] + 1 :]
        return self.take(pairs, flag)

    def take(self, data: Data, flag: str) -> dict[str, Any]:
        if not isinstance(data, Mapping):
            return self.parse(_texts(data, flag), flag)
        return {name: self.value.take(value, flag) for name, value in data.items()}

    def record(self, value: Mapping[str, Any]) -> list[str]:
        return [f"{name}={self.value.record(item)}" for name, item in value.items()]
