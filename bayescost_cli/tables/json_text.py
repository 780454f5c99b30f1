"""Cells as JSON text."""

import json
import math
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.tables import arrow

_NEEDS_ESCAPE = '"\\' + "".join(map(chr, range(32)))


class RawNumber(str):
    """A number as its file spells it, so that `1.50` and long ids pass through."""

    __slots__ = ()


def to_json(value: object) -> str:
    match value:
        case RawNumber():
            return "null" if value in ("NaN", "Infinity", "-Infinity") else str(value)
        case float() if not math.isfinite(value):
            return "null"
        case dict():
            return "{" + ",".join(f"{to_json(str(key))}:{to_json(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ",".join(map(to_json, value)) + "]"
        case bytes():
            return to_json(value.hex())
    return json.dumps(value, ensure_ascii=False, default=str)


def to_text(value: object) -> str:
    """A value as a CSV cell would hold it."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bytes):
        return value.hex()
    return to_json(value) if isinstance(value, bool | list | tuple | dict) else str(value)


def text_cells(values: pa.Array) -> pa.Array:
    """Any array as text, with "" for null."""
    if pa.types.is_nested(values.type) or pa.types.is_duration(values.type):
        return _one_by_one(to_text, values)
    try:
        texts = pc.cast(values, pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # such as bytes that are not text
        return _one_by_one(to_text, values)
    return pc.coalesce(texts, arrow.scalar("")) if texts.null_count else texts


def json_cells(values: pa.Array) -> pa.Array:
    kind, null = values.type, arrow.scalar("null")
    if pa.types.is_dictionary(kind):
        return json_cells(values.dictionary_decode())
    if pa.types.is_nested(kind):
        return _one_by_one(to_json, values)
    texts = text_cells(values)
    if pa.types.is_floating(kind):
        texts = pc.if_else(pc.is_finite(pc.cast(values, pa.float64())), texts, null)
    elif not (pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind)):
        texts = _json_strings(texts)
    return pc.if_else(pc.is_valid(values), texts, null) if values.null_count else texts


def _json_strings(texts: pa.Array) -> pa.Array:
    if not arrow.holds_any(texts, _NEEDS_ESCAPE):
        return arrow.join('"', texts, '"')
    awkward = pc.match_substring_regex(texts, r'["\\\x00-\x1f]')
    escaped = _one_by_one(to_json, pc.filter(texts, awkward))
    return pc.replace_with_mask(arrow.join('"', texts, '"'), awkward, escaped)


def _one_by_one(write: Callable[[object], str], values: pa.Array) -> pa.Array:
    return arrow.from_texts(map(write, values.to_pylist()))
