"""Changing some values in YAML that a person wrote, and leaving every other character as it was."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_LINE_END = re.compile("[\n\x85\u2028\u2029]")
_NEEDS_NO_QUOTES = re.compile(r"(?:[\w(.]|-\d)(?:[\w ()=<>!*/+.%\"'-]|:(?=\w))*(?<! )")
_MOST_IN_A_LINE = 6


class NotEditableError(Exception):
    """The place to change is not written out, as where it is an alias."""


@dataclass
class _Node:
    start: int
    end: int
    event: Any
    children: list["_Node"] = field(default_factory=list)

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    def position(self, key: str) -> int | None:
        """Find a mapping's key among its children."""
        if not isinstance(self.event, yaml.MappingStartEvent):
            raise NotEditableError
        keys = [getattr(child.event, "value", None) for child in self.children[::2]]
        return 2 * keys.index(key) if key in keys else None

    def scalars(self) -> Iterator["_Node"]:
        if isinstance(self.event, yaml.ScalarEvent):
            yield self
        for child in self.children:
            yield from child.scalars()


class YamlText:
    """A path is the keys that lead from the top to a value."""

    def __init__(self, text: str) -> None:
        self.text = text if text.endswith("\n") else text + "\n"

    def set(self, path: Sequence[str], value: Any, comments: Sequence[str] = ()) -> None:
        """A new key comes last, below the `comments`."""
        parent, key = self._parent(path), path[-1]
        at = parent.position(key)
        indent = " " * parent.children[0].event.start_mark.column if parent.children else ""
        written = flow(value, indent if not parent.is_flow else self._indent_at(parent.start))
        if at is not None:
            name, old = parent.children[at : at + 2]
            is_beside = old.start < old.end and "\n" not in self.text[name.end : old.start]
            if is_beside:
                self._put(old.start, old.end, written)
            else:
                self._put(name.end, max(old.end, self.text.index(":", name.end) + 1), f": {written}")
        elif parent.is_flow:
            end = parent.children[-1].end if parent.children else parent.end - 1
            self._put(end, end, f"{', ' if parent.children else ''}{flow(key)}: {written}")
            self.text += "".join(f"{comment}\n" for comment in comments)
        else:
            end = self.text.index("\n", parent.end)
            self._put(
                end, end, "".join(f"\n{indent}{line}" for line in [*comments, f"{flow(key)}: {written}"])
            )

    def rename(self, path: Sequence[str], new: str) -> None:
        parent = self._parent(path)
        if (at := parent.position(path[-1])) is None:
            raise NotEditableError
        self._put(parent.children[at].start, parent.children[at].end, flow(new))

    def remove(self, path: Sequence[str]) -> list[str]:
        """Give the comments that went with it."""
        parent = self._parent(path)
        if (at := parent.position(path[-1])) is None:
            return []
        name, value = parent.children[at : at + 2]
        if not parent.is_flow:
            start, end = self.text.rfind("\n", 0, name.start) + 1, self.text.index("\n", value.end) + 1
        elif at:
            start, end = parent.children[at - 1].end, value.end
        else:
            start, end = name.start, parent.children[2].start if parent.children[2:] else parent.end - 1
        edges = [start, *(edge for each in (name, *value.scalars()) for edge in (each.start, each.end)), end]
        between = "\n".join(
            self.text[left:right] for left, right in zip(edges[::2], edges[1::2], strict=True)
        )
        self._put(start, end, "")
        return re.findall("#.*", between)

    def _parent(self, path: Sequence[str]) -> _Node:
        node = self._root()
        for key in path[:-1]:
            if (at := node.position(key)) is None:
                raise NotEditableError
            node = node.children[at + 1]
        if isinstance(node.event, yaml.AliasEvent):
            self._put(node.start, node.end, f"{{<<: *{node.event.anchor} }}")
            return self._parent(path)
        return node

    def _root(self) -> _Node:
        lines = [0, *(found.end() for found in _LINE_END.finditer(self.text))]
        open_nodes = [_Node(0, 0, None)]
        events: Iterator[Any] = yaml.parse(self.text, _LOADER)
        for event in events:
            start, end = (lines[mark.line] + mark.column for mark in (event.start_mark, event.end_mark))
            if isinstance(event, yaml.NodeEvent):
                node = _Node(start, start + len(self.text[start:end].rstrip()), event)
                open_nodes[-1].children.append(node)
                if isinstance(event, yaml.CollectionStartEvent):
                    open_nodes.append(node)
            elif isinstance(event, yaml.CollectionEndEvent):
                node = open_nodes.pop()
                node.end = end if node.is_flow else node.children[-1].end  # not the comments that follow
        return next(node for node in open_nodes[0].children if node.children)

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return " " * (len(line) - len(line.lstrip()))

    def _put(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]


def flow(value: Any, indent: str = "") -> str:
    """Write in braces and brackets, which can stand anywhere. A long mapping has a line for each key."""
    if isinstance(value, Mapping):
        items = [f"{flow(key)}: {flow(item, indent + '  ')}" for key, item in value.items()]
        if len(items) <= _MOST_IN_A_LINE:
            return "{" + ", ".join(items) + "}"
        return "{" + ",".join(f"\n{indent}  {item}" for item in items) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value).removesuffix(".0")
    if _NEEDS_NO_QUOTES.fullmatch(value):
        return value
    return str(yaml.dump(value, default_style='"', allow_unicode=True, width=1 << 30)).rstrip("\n")
