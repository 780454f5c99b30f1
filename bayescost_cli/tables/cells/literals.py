"""Lists and objects in a text cell, as JSON, Python, R or a database prints them."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeAlias

Literal: TypeAlias = "str | float | bool | list[Literal] | Pairs | None"
Pairs: TypeAlias = tuple[tuple[str, Literal], ...]
"""An object. Unlike a dict, it shows a repeated key."""

_MOST_NESTING = 8
_JSON = json.JSONDecoder(parse_int=float, object_pairs_hook=tuple)
_TOKEN = re.compile(
    r"""(?P<quoted>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<open>[\[{]|[\w.]*\() | (?P<close>[\]})]) | (?P<is>->|=>|[:=]) | [,;\s]+
    |(?P<bare>(?:(?!->)[^\[\]{}(),;:=])+)""",
    re.VERBOSE,
)
_OPENING = re.compile(r"[\[{(]|(c|list|array|tensor|Row|DenseVector|np\.(float|int|str_)\d*)\(")
_ESCAPE = re.compile(r"""\\(['"\\])""")


def parse_literal(text: str) -> Literal:
    """None for a text that is not well formed. Items without brackets around them are a list too."""
    try:
        parsed: Literal = _JSON.decode(text if '"' in text else text.replace("'", '"'))
    except (ValueError, RecursionError):
        return _parse_loosely(text)
    return parsed


def name_of(value: Literal) -> str:
    """A value where it stands for a class; "" if it cannot."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value) if isinstance(value, str | bool) else ""


@dataclass
class _Group:
    """What has been read since a bracket opened."""

    is_call: bool  # as `array(`, which only wraps its argument
    items: list[Literal] = field(default_factory=list)
    pairs: list[tuple[str, Literal]] = field(default_factory=list)
    key: str | None = None

    def add(self, value: Literal) -> None:
        if self.key is None:
            self.items.append(value)
        else:
            self.pairs.append((self.key, value))
            self.key = None

    def value(self) -> Literal:
        if self.key is not None:
            return None
        if self.is_call and len(self.items) == 1:
            return self.items[0]
        if self.pairs:
            return None if self.items else tuple(self.pairs)
        return self.items


def _parse_loosely(text: str) -> Literal:
    groups = [_Group(is_call=True)]
    for token in _TOKEN.finditer(text):
        group, word = groups[-1], token[0]
        match token.lastgroup:
            case "open" if len(groups) <= _MOST_NESTING and _OPENING.fullmatch(word):
                groups.append(_Group(is_call=len(word) > 1))
            case "close" if len(groups) > 1:
                groups.pop()
                groups[-1].add(group.value())
            case "is" if group.items and group.key is None:
                group.key = name_of(group.items.pop())
            case "quoted":
                group.add(_ESCAPE.sub(r"\1", word[1:-1]))
            case "bare":
                group.add(_bare(word.strip()))
            case "open" | "close" | "is":
                return None
    whole, *unclosed = groups
    return None if unclosed or (whole.items and whole.pairs) else whole.value()


def _bare(word: str) -> Literal:
    if word in ("None", "null", "NULL"):
        return None
    with suppress(ValueError):
        if "_" not in word:
            return float(word)
    return word
