"""YAML as text with line numbers. `yaml.safe_load` would turn the names `no`, `01` and `null` into values."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from bayescost_cli.core.errors import BayescostError, Place, choices, quoted
from bayescost_cli.costs.formula.arithmetic import CURLY_QUOTES, CURLY_QUOTES_HINT, MOST_NESTING

MOST_BYTES = 16 << 20
MOST_ITEMS = 100_000  # of one list or mapping

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN_TAGS = {None, *(f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "map", "seq"))}
_CURES = {
    "\t": "indent with spaces, not tabs",
    r"^\s*```": "remove the ``` lines, which are Markdown and not part of the file",
    r""": +("[^"]*"|'[^']*') *[=!]=""": (
        """quote the whole formula, as in '"gold" == tier', or start it with the column"""
    ),
    r"\w:[{\[]": "put a space after each colon",
    r"\{.*\w ?\[": "inside {…}, quote a formula that has [ ], as in 'margin[tier]'",
    "": "check the indentation, brackets and quotes",
}
_TOO_DEEP = f"the YAML is nested deeper than the limit of {MOST_NESTING}"
_COMMA_HINT = (
    'inside {…} or […] a comma ends the value, so quote a formula, as in "min(amount, 6)", '
    "and write numbers like 1000 or 0.5"
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_ESCAPED_PAIR = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
_FALSE_SPACE = re.compile(r"^ *\u00a0|^[^#\n\"']*:\u00a0", re.MULTILINE)


@dataclass(slots=True)
class Entry:
    """A scalar, a list or a mapping, and where it stands."""

    value: "str | list[Entry] | dict[str, Entry]"
    source: str
    line: int | None
    is_quoted: bool = False
    cell: Place | None = None  # where it comes from a table

    @property
    def place(self) -> Place:
        return self.cell or Place(self.source, self.line)

    def error(self, message: str, hint: str | None = None) -> BayescostError:
        return BayescostError(message, self.place, hint)

    def as_text(self, what: str) -> str:
        if not isinstance(self.value, str):
            raise self.error(f"{what} must be a single value, not a list or mapping")
        if not self.value.strip():
            raise self.error(f"{what} is empty")
        return self.value

    def as_list(self, what: str) -> "list[Entry]":
        if not isinstance(self.value, list):
            raise self.error(f"{what} must be a list, as in [a, b]")
        return self.value

    def as_mapping(self, what: str) -> "dict[str, Entry]":
        if not isinstance(self.value, dict):
            raise self.error(f"{what} must be a mapping, as in {{name: value}}")
        return self.value

    def with_keys(self, known: Sequence[str], what: str) -> "dict[str, Entry]":
        """Give a mapping that has no other keys than these."""
        for key, value in self.as_mapping(what).items():
            if key not in known:
                raise value.error(f"{quoted(key)} is not a key of {what}", choices(key, known, "keys"))
        return self.as_mapping(what)


def read_document(data: bytes, source: str, what: str = "the cost file") -> Entry:
    if len(data) > MOST_BYTES:
        raise _too_large(what, Place(source))
    text = decode(data, source)
    try:
        return _Composer(yaml.parse(text, _LOADER), source, what).document()
    except yaml.MarkedYAMLError as error:
        lines = text.rstrip("\n").split("\n")
        line = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
        place = Place(source, line + 1)
        if "nesting depth" in str(error.problem):  # the parser reads ahead, and has a limit of its own
            raise BayescostError(_TOO_DEEP, place) from None
        hint = next(cure for slip, cure in _CURES.items() if re.search(slip, lines[line]))
        raise BayescostError(f"this is not valid YAML: {error.problem}", place, hint) from None


def _too_large(what: str, place: Place, when: str = "") -> BayescostError:
    return BayescostError(f"{what} is larger than the limit of {MOST_BYTES >> 20} MiB{when}", place)


class _Composer:
    """Builds entries from parser events, so that the limits hold before anything is expanded."""

    def __init__(self, events: Iterator[Any], source: str, what: str) -> None:
        self._what = what
        self._events = events
        self._source = source
        self._anchors: dict[str, tuple[Entry, int]] = {}
        self._size = 0

    def document(self) -> Entry:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        roots = [root for _ in starts if (root := self._entry(next(self._events), 0)).value != ""]
        if not roots:
            hint = "bayescost init writes a starter" if "cost" in self._what else None
            raise BayescostError(f"{self._what} is empty", Place(self._source), hint)
        if len(roots) > 1:
            raise roots[1].error("a second YAML document starts here", "remove the --- line above it")
        return roots[0]

    def _entry(self, event: Any, depth: int) -> Entry:
        entry = Entry("", self._source, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), entry)
        if event.tag not in _PLAIN_TAGS:
            raise entry.error(f"the YAML tag {quoted(event.tag)} has no meaning here", 'write "not" for "!"')
        size_before = self._size
        self._size += 1
        if isinstance(event, yaml.ScalarEvent):
            entry.value, entry.is_quoted = event.value, bool(event.style)
            self._size += len(event.value)
            if not entry.is_quoted and event.value.startswith(tuple(CURLY_QUOTES)):
                raise entry.error(f"{quoted(event.value)} starts with a curly quote", CURLY_QUOTES_HINT)
        elif depth >= MOST_NESTING:
            raise entry.error(_TOO_DEEP)
        else:
            is_list = isinstance(event, yaml.SequenceStartEvent)
            children = self._children(entry, is_list, depth + 1, event.flow_style)
            entry.value = children if is_list else self._mapping(children, event.flow_style)
        if event.anchor:
            self._anchors[event.anchor] = entry, self._size - size_before
        return entry

    def _alias(self, anchor: str, use: Entry) -> Entry:
        if anchor not in self._anchors:
            raise use.error(f"*{anchor} refers to no finished &{anchor} above it")
        entry, size = self._anchors[anchor]
        self._size += size
        if self._size > MOST_BYTES:
            raise _too_large(self._what, use.place, " once its aliases are expanded")
        return Entry(entry.value, self._source, use.line)

    def _children(self, parent: Entry, is_list: bool, depth: int, in_brackets: bool) -> list[Entry]:
        children: list[Entry] = []
        most = MOST_ITEMS if is_list else 2 * MOST_ITEMS
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            if len(children) == most:
                what = "this list has more items" if is_list else "this mapping has more keys"
                hint = None if is_list else "if it is a lookup, join it to the input as a column"
                raise parent.error(f"{what} than the limit of {MOST_ITEMS:,}", hint)
            child = self._entry(event, depth)
            is_bare = in_brackets and isinstance(event, yaml.ScalarEvent) and not child.is_quoted
            if is_bare and event.value.count("(") > event.value.count(")"):
                raise child.error(f"{quoted(event.value)} is cut short", _COMMA_HINT)
            children.append(child)
        return children

    def _mapping(self, children: list[Entry], in_brackets: bool) -> dict[str, Entry]:
        own: dict[str, Entry] = {}
        merged: dict[str, Entry] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            name = key.value if key.is_quoted and isinstance(key.value, str) else key.as_text("a key")
            if name == "<<" and not key.is_quoted:
                for parent in value.value if isinstance(value.value, list) else [value]:
                    for inherited, entry in parent.as_mapping("what << merges").items():
                        merged.setdefault(inherited, entry)
            elif in_brackets and value.value == "":
                hint = "put a space after the colon" if ":" in name else _COMMA_HINT
                raise key.error(f"{quoted(name)} has no value", hint)
            elif name in own:
                raise key.error(f"the key {quoted(name)} is repeated", f"it is also on line {own[name].line}")
            else:
                own[name] = Entry(value.value, self._source, key.line)
        return merged | own


def decode(data: bytes, source: str) -> str:
    """Give the text with LF line ends, and refuse the marks that editors and web pages slip into it."""
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        place = Place(source, len(error.object[: error.end].splitlines()))
        raise BayescostError("the cost file is not UTF-8 text", place, "save it as UTF-8") from None
    if found := _CONTROL.search(text):
        message = f"the cost file holds the control character {quoted(found[0])}"
        hint = "save it as plain text in UTF-8"
    elif "\u00a0" in text and (found := _FALSE_SPACE.search(text)):
        message = "a no-break space stands where YAML needs a plain one"
        hint = "type the spaces of this line again"
    else:  # JSON escapes an emoji as two halves, which YAML would refuse
        return _ESCAPED_PAIR.sub(lambda pair: json.loads(f'"{pair[1]}"') if pair[1] else pair[0], text)
    raise BayescostError(message, Place(source, text.count("\n", 0, found.start()) + 1), hint)
