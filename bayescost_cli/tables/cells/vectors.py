"""Cells that hold several numbers, perhaps each under a name: `[0.9, 0.1]`, `{ok: 0.9, fraud: 0.1}`.

They are read as JSON, Python, R or a database prints them. Arrow's own types and flat lists in text are
read in bulk. Only other cells pass through Python.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from math import nan
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats, Indices, Mask
from bayescost_cli.core.frozen import frozen
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.typed import is_number, text_cells, typed_numbers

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
_SPARK_FIELDS = {"type", "size", "indices", "values"}
_SPARK_JSON = r'^\{\s*"type":\s*1,[^\[]*"values":\s*(\[[^\]]*\])\s*\}$'  # type 1 is dense
_CONSTRUCTOR = r"\b(c|array|tensor|DenseVector|np\.float(32|64))\(|\)"  # as R and Python print them
_STRUCTURE = ":=>\"'[({"
_NAME_KEY = re.compile("label|class|name", re.IGNORECASE)


@frozen
class Vectors:
    """The items of a batch's cells, end to end."""

    lengths: Indices  # of each row; 0 where the cell is not among these
    numbers: Floats  # NaN for an item that is no number
    names: pa.Array | None = None


def read_vectors(values: pa.Array, longest: int) -> list[Vectors]:
    """No row has items in two of them. A sparse vector is filled in, if it is no longer than `longest`."""
    if (typed := typed_vectors(values)) is not None:
        return [typed]
    texts = text_cells(values)
    inner = _without_brackets(texts)
    if not arrow.holds_any(inner, _STRUCTURE):
        return [_flat(inner)]
    is_flat = ~arrow.matches(inner, f"[{re.escape(_STRUCTURE)}]")
    flat = _flat(arrow.select(inner, is_flat))
    lengths = np.zeros(len(values), np.intp)
    lengths[is_flat] = flat.lengths
    return [Vectors(lengths, flat.numbers), *_parsed(texts, ~is_flat, longest)]


def read_names(texts: pa.Array, is_name: Callable[[str], bool]) -> tuple[Indices, pa.Array]:
    """Cells that hold a name or a list of names: how many each holds, and the names end to end."""
    different, positions = arrow.distinct(texts)
    lists = [[text] if is_name(text) else names_in(text) for text in different]
    names = arrow.from_texts(name for each in lists for name in each)
    cells = arrow.lists(names, list(map(len, lists))).take(arrow.from_numpy(positions))
    return arrow.lengths(cells), pc.list_flatten(cells)


def names_in(text: str) -> list[str]:
    parsed = _parse_literal(text)
    if isinstance(parsed, list):
        return [_name_of(item) for item in parsed]
    return [parsed if isinstance(parsed, str) else text]


def typed_vectors(values: pa.Array) -> Vectors | None:
    kind = values.type
    if pa.types.is_struct(kind):
        return _of_struct(values)
    if pa.types.is_map(kind):
        values = values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
    elif not arrow.is_list(kind):
        return None
    items = pc.list_flatten(values)
    if is_number(items.type):
        return Vectors(arrow.lengths(values), typed_numbers(items))
    if pa.types.is_struct(items.type):
        keys = [(field.name, is_number(field.type)) for field in items.type]
        if (at := 0 if pa.types.is_map(kind) else _name_position(keys)) is not None and keys[1 - at][1]:
            fields = items.flatten()
            numbers = typed_numbers(fields[1 - at])
            if not fields[1 - at].null_count:
                return Vectors(arrow.lengths(values), numbers, text_cells(fields[at]))
    return None


def _of_struct(values: pa.Array) -> Vectors | None:
    fields = dict(zip((field.name for field in values.type), values.flatten(), strict=True))
    if "values" in fields and fields.keys() <= _SPARK_FIELDS:
        is_dense = "indices" not in fields or fields["indices"].null_count == len(values)
        return typed_vectors(fields["values"]) if is_dense else None
    if len(fields) < max(1, values.type.num_fields) or not all(is_number(f.type) for f in fields.values()):
        return None
    # A struct has the keys of all rows, with null under those that a row did not list.
    is_listed = np.stack([arrow.to_mask(pc.is_valid(cells)) for cells in fields.values()], axis=1)
    numbers = np.stack([typed_numbers(cells) for cells in fields.values()], axis=1)
    names = arrow.from_texts(fields).take(arrow.from_numpy(np.nonzero(is_listed)[1]))
    return Vectors(is_listed.sum(axis=1), numbers[is_listed], names)


def _without_brackets(texts: pa.Array) -> pa.Array:
    if arrow.holds_any(texts, "{"):
        texts = pc.replace_substring_regex(texts, _SPARK_JSON, r"\1")
    if arrow.holds_any(texts, "("):
        texts = pc.replace_substring_regex(texts, _CONSTRUCTOR, "")
    return pc.ascii_trim(texts, "[](){} \t\r\n")


def _flat(inner: pa.Array) -> Vectors:
    items = pc.ascii_split_whitespace(inner)
    for separator in ",;":  # the last that a cell holds is its own
        if arrow.holds_any(inner, separator):
            holds_it = pc.match_substring(inner, separator)
            items = pc.if_else(holds_it, pc.split_pattern(inner, separator), items)
    return Vectors(arrow.lengths(items), NumberStyle().read(pc.list_flatten(items)))


def _parsed(texts: pa.Array, rows: Mask, longest: int) -> Iterator[Vectors]:
    """The cells without names, then those with."""
    plain_lengths, named_lengths = np.zeros((2, len(texts)), np.intp)
    plain: list[Literal] = []
    named: list[tuple[str, Literal]] = []
    for row, text in zip(np.flatnonzero(rows).tolist(), arrow.select(texts, rows).to_pylist(), strict=True):
        items = _items(_parse_literal(text), longest)
        if isinstance(items, list):
            plain_lengths[row] = len(items)
            plain += items
        else:
            named_lengths[row] = len(items)
            named += items
    yield Vectors(plain_lengths, _numbers(plain))
    names = arrow.from_texts([name for name, _ in named])
    yield Vectors(named_lengths, _numbers([number for _, number in named]), names)


def _numbers(items: Sequence[Literal]) -> Floats:
    numbers = np.array([item if type(item) is float else nan for item in items], np.float64)
    if at := [at for at in np.flatnonzero(np.isnan(numbers)).tolist() if isinstance(items[at], str)]:
        numbers[at] = NumberStyle().read(arrow.from_texts(str(items[each]) for each in at))
    return numbers


def _items(cell: Literal, longest: int) -> list[Literal] | Pairs:
    """A cell's numbers, alone or after their names; none if it has no such shape."""
    if isinstance(cell, tuple):
        return _of_object(cell, longest)
    if not isinstance(cell, list):
        return []
    match cell:
        case [list([list() | tuple(), *_]) as only]:  # a batch of one
            return _items(only, longest)
        case [float(size), list(indices), list(values)]:
            return _filled_in(size, indices, values, longest)
        case [list() | tuple(), *_]:
            return tuple([_entry(item) or ("", None) for item in cell])
    return cell


def _of_object(pairs: Pairs, longest: int) -> list[Literal] | Pairs:
    members = dict(pairs)
    if isinstance(values := members.get("values"), list) and members.keys() <= _SPARK_FIELDS:
        size, indices = members.get("size"), members.get("indices")
        if members.get("type") == 1 or indices is None:
            return values
        return _filled_in(size, indices, values, longest) if isinstance(indices, list) else []
    if any(isinstance(value, str) and _NAME_KEY.search(key) for key, value in pairs):  # a list of one
        return (_entry(pairs) or ("", None),)
    return tuple([pair for pair in pairs if pair[1] is not None])


def _entry(item: Literal) -> tuple[str, Literal] | None:
    """The name and the number of `{label: ok, score: 0.9}` or `[ok, 0.9]`."""
    if isinstance(item, tuple) and len(item) == 2:
        at = _name_position([(key, type(value) is float) for key, value in item])
        return None if at is None else (_name_of(item[at][1]), item[1 - at][1])
    if isinstance(item, list) and len(item) == 2:
        return _name_of(item[0]), item[1]
    return None


def _name_position(keys: Sequence[tuple[str, bool]]) -> int | None:
    """Of two keys, each with whether it holds a number, the one that holds the name."""
    if len(keys) != 2:
        return None
    (first, first_is_number), (second, second_is_number) = keys
    if first_is_number != second_is_number:
        return int(first_is_number)
    first_fits, second_fits = (bool(_NAME_KEY.search(key)) for key in (first, second))
    return None if first_fits == second_fits else int(second_fits)


def _filled_in(size: Literal, indices: list[Literal], values: list[Literal], longest: int) -> list[Literal]:
    """A sparse vector, with 0 in the places that it leaves out."""
    if not isinstance(size, float) or size not in range(longest + 1) or len(indices) != len(values):
        return []
    given = {index: value for index, value in zip(indices, values, strict=True) if isinstance(index, float)}
    filled = [given.pop(place, 0.0) for place in range(int(size))]
    return [] if given or len(set(map(_name_of, indices)) - {""}) < len(indices) else filled


def _parse_literal(text: str) -> Literal:
    """None for a text that is not well formed. Items without brackets around them are a list too."""
    try:
        parsed: Literal = _JSON.decode(text if '"' in text else text.replace("'", '"'))
    except (ValueError, RecursionError):
        with suppress(ValueError):
            return _group(_TOKEN.finditer(text), is_call=True, depth=0)
        return None
    return parsed


def _name_of(value: Literal) -> str:
    """A value where it stands for a class; "" if it cannot."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value) if isinstance(value, str | bool) else ""


def _group(tokens: Iterator[re.Match[str]], is_call: bool, depth: int) -> Literal:
    """Read to the closing bracket, or at depth 0 to the end. A call, as `array(`, wraps its argument."""
    items: list[Literal] = []
    pairs: list[tuple[str, Literal]] = []
    key, is_closed = None, False
    for token in tokens:
        kind, word = token.lastgroup, token[0]
        if is_closed := kind == "close":
            break
        if kind == "is" and items and key is None:
            key = _name_of(items.pop())
        elif kind and key is None:
            items.append(_value(kind, word, tokens, depth))
        elif kind and key is not None:
            pairs.append((key, _value(kind, word, tokens, depth)))
            key = None
    if is_closed != bool(depth) or key is not None:
        raise ValueError(depth)
    if is_call and len(items) == 1 and (depth or not pairs):
        return items[0]
    if pairs:
        return None if items else tuple(pairs)
    return items


def _value(kind: str, word: str, tokens: Iterator[re.Match[str]], depth: int) -> Literal:
    if kind == "open" and depth < _MOST_NESTING and _OPENING.fullmatch(word):
        return _group(tokens, len(word) > 1, depth + 1)
    if kind == "quoted":
        return _ESCAPE.sub(r"\1", word[1:-1])
    if kind != "bare":
        raise ValueError(word)
    if (word := word.strip()) in ("None", "null", "NULL"):
        return None
    with suppress(ValueError):
        if "_" not in word:
            return float(word)
    return word
