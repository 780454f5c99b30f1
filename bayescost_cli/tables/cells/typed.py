"""Cells that have a type: as an output holds them, as a job reads them, and as numbers.

A job sees the text that the frame's CSV would hold. An output keeps one width for a column of times,
since its readers infer one format from the first cell.
"""

import datetime
import json
import math
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Floats
from bayescost_cli.core.texts import MIDNIGHT, without_scale
from bayescost_cli.tables import arrow

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_NEEDS_ESCAPE = '"\\' + "".join(map(chr, range(32)))
_LONGEST_IN_FULL = 1e21  # past any 64-bit id
_quoted = json.JSONEncoder(ensure_ascii=False).encode  # dumps would build an encoder for each text


class RawNumber(str):
    """A number as its file spells it, so that `1.50` and long ids pass through."""

    __slots__ = ()


def to_json(value: object) -> str:
    match value:
        case RawNumber():
            return "null" if value in ("NaN", "Infinity", "-Infinity") else str(value)
        case str():
            return _quoted(value)
        case float() if not math.isfinite(value):
            return "null"
        case dict():
            members = [f"{_quoted(str(key))}:{to_json(item)}" for key, item in value.items()]
            return "{" + ",".join(members) + "}"
        case list() | tuple():
            return "[" + ",".join(map(to_json, value)) + "]"
        case bytes():
            return to_json(to_text(value))
    return json.dumps(value, ensure_ascii=False, default=str)


def to_text(value: object) -> str:
    """A value as a CSV cell would hold it."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.hex()
    return to_json(value) if isinstance(value, bool | list | tuple | dict) else str(value)


def _float_text(value: float) -> str:
    """A whole number is written in full, since it may be an id."""
    return f"{value:.0f}" if value.is_integer() and abs(value) < _LONGEST_IN_FULL else repr(float(value))


def _pandas_texts(values: pa.Array) -> pa.Array:
    """Periods and intervals, which only pandas can spell."""
    positions, distinct = values.to_pandas().factorize()
    return arrow.from_texts(["", *map(str, distinct)]).take(arrow.from_numpy(positions + 1))


def text_cells(values: pa.Array) -> pa.Array:
    """The cells as an output holds them, with "" for null."""
    values = _plain(values)
    kind = values.type
    if kind == pa.string():
        return _unless_null(values, values, "")
    if pa.types.is_nested(kind):
        return _unless_null(values, json_cells(values), "")
    if pa.types.is_floating(kind):
        return _unless_null(values, _floats(values), "")
    if pa.types.is_duration(kind):
        return _unless_null(values, arrow.join(text_cells(values.view(pa.int64())), kind.unit), "")
    if isinstance(kind, pa.UuidType):
        return _one_by_one(to_text, values)
    try:
        return _unless_null(values, pc.cast(values, pa.string()), "")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # such as bytes that are not text
        return _one_by_one(to_text, values)


def json_cells(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return _unless_null(values, json_cells(values.dictionary).take(values.indices), "null")
    values = _plain(values)
    kind = values.type
    if pa.types.is_struct(kind):
        texts = _json_objects(values)
    elif arrow.is_list(kind):
        texts = _json_lists(values)
    elif pa.types.is_nested(kind):
        texts = _one_by_one(to_json, values)
    elif pa.types.is_floating(kind):
        is_finite = pc.is_finite(pc.cast(values, pa.float64()))
        texts = text_cells(values)
        texts = pc.if_else(is_finite, texts, arrow.scalar("null")) if is_finite.false_count else texts
    elif pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        texts = text_cells(values)
    else:
        texts = _json_strings(text_cells(values))
    return _unless_null(values, texts, "null")


def _plain(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return _plain(values.dictionary_decode())
    if getattr(values.type, "extension_name", None) == "pandas.period":  # it is stored as a bare count
        return pc.if_else(values.is_valid(), _pandas_texts(values), pa.nulls(len(values), pa.string()))
    is_wrapped = isinstance(values, pa.ExtensionArray) and not isinstance(values.type, pa.UuidType)
    return values.storage if is_wrapped else values


def _floats(values: pa.Array) -> pa.Array:
    texts = pc.cast(values, pa.string())
    if not arrow.holds_any(texts, "+"):
        return texts
    numbers = arrow.to_floats(pc.cast(texts, pa.float64()))
    is_id = (np.abs(numbers) < 2.0**63) & (numbers == np.rint(numbers)) & (numbers != 0)
    in_full = pc.cast(arrow.from_numpy(np.where(is_id, numbers, 0).astype(np.int64), is_id), pa.string())
    texts = pc.coalesce(in_full, texts)
    return arrow.rewrite(texts, pc.match_substring(texts, "+"), lambda text: _float_text(float(text)))


def _unless_null(values: pa.Array, texts: pa.Array, null: str) -> pa.Array:
    return pc.if_else(pc.is_valid(values), texts, arrow.scalar(null)) if values.null_count else texts


def _json_objects(values: pa.Array) -> pa.Array:
    fields = zip(values.type, values.flatten(), strict=True)
    members = [arrow.join(to_json(field.name) + ":", json_cells(cells)) for field, cells in fields]
    if not members:
        return pa.repeat(arrow.scalar("{}"), len(values))
    return arrow.join("{", arrow.join(*members, separator=","), "}")


def _json_lists(values: pa.Array) -> pa.Array:
    items = arrow.lists(json_cells(pc.list_flatten(values)), arrow.lengths(values))
    return arrow.join("[", pc.binary_join(items, arrow.scalar(",")), "]")


def _json_strings(texts: pa.Array) -> pa.Array:
    if arrow.holds_any(texts, _NEEDS_ESCAPE):
        is_awkward = pc.match_substring_regex(texts, r'["\\\x00-\x1f]')
        texts = arrow.rewrite(texts, is_awkward, lambda text: to_json(text)[1:-1])
    return arrow.join('"', texts, '"')


def _one_by_one(write: Callable[[object], str], values: pa.Array) -> pa.Array:
    return arrow.from_texts(map(write, values.to_pylist()))


def cell_texts(values: pa.Array) -> pa.Array:
    """The cells as a job reads them, with "" for a missing one."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return text_cells(cell_texts(values.dictionary).take(values.indices))
    if getattr(kind, "extension_name", None) in ("pandas.period", "pandas.interval"):
        return _pandas_texts(values)
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        return _times(values)
    if pa.types.is_duration(kind):
        counts = values.view(pa.int64()).dictionary_encode()
        spans = (_span(count * _NANOSECONDS[kind.unit]) for count in counts.dictionary.to_pylist())
        return text_cells(arrow.from_texts(spans).take(counts.indices))
    texts = text_cells(values)
    return pc.replace_substring(texts, "nan", "") if pa.types.is_floating(kind) else texts


def without_scales(decimals: pa.Array) -> pa.Array:
    """Apply `without_scale` to a column's texts. Only the few with an exponent need Python."""
    has_exponent = pc.match_substring(decimals, "E")
    bare = pc.replace_substring_regex(decimals, r"^(-?\d+)(?:(\.\d*[1-9])0+|\.0+)$", r"\1\2")
    return arrow.rewrite(bare, has_exponent, without_scale)


def cell_text(value: object) -> str:
    """A Python value as a job reads it."""
    match value:
        case float():
            return _float_text(value)
        case datetime.datetime():
            return str(value).removesuffix(MIDNIGHT)
    return to_text(value)


def _times(values: pa.Array) -> pa.Array:
    """Without a fraction or a clock that says nothing."""
    zone = getattr(values.type, "tz", None)
    try:
        seconds = pa.timestamp("s", zone) if pa.types.is_timestamp(values.type) else pa.time32("s")
        texts = text_cells(values.cast(seconds))
    except pa.ArrowInvalid:  # some cell has a fraction of a second
        idle_digits = r"(?:\.(?:000)+|(\.(?:\d{3})+?)(?:000)*)(Z|[+-][\d:]+)?$"
        texts = pc.replace_substring_regex(text_cells(values), idle_digits, r"\1\2")
    if zone:
        return pc.replace_substring_regex(pc.replace_substring(texts, "Z", "+0000"), r":?(\d\d)$", r":\1")
    has_fraction = pc.match_substring(texts, ".")
    return pc.if_else(has_fraction, texts, pc.replace_substring(texts, MIDNIGHT, ""))


def _span(nanoseconds: int) -> str:
    days, rest = divmod(nanoseconds, 86_400 * 10**9)
    clock = (datetime.datetime.min + datetime.timedelta(microseconds=rest // 1000)).time()
    return f"{days} days" + (f" {'+' * (days < 0)}{clock}" if rest else "")


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind))


def typed_numbers(values: pa.Array) -> Floats:
    """The very floats that a CSV of the same table would give.

    Widened bit by bit, a float32's 0.1 would be 0.10000000149, and a tie or a threshold would tip.
    """
    if pa.types.is_decimal(values.type) or pa.types.is_float32(values.type):
        values = pc.cast(values, pa.string())
    return arrow.to_floats(pc.cast(values, pa.float64(), safe=False))
