"""A typed cell as a job reads it: as the text that its frame's CSV would hold.

Labels, ids, groups and formulas all see this text. An output keeps one width for a column of times
(see `json_text`), since its readers infer one format from the first cell.
"""

import datetime

import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.texts import MIDNIGHT
from bayescost_cli.tables import arrow
from bayescost_cli.tables.cells.json_text import float_text, is_pandas_type, pandas_texts, text_cells, to_text

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def cell_texts(values: pa.Array) -> pa.Array:
    """With "" for a missing cell."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return text_cells(cell_texts(values.dictionary).take(values.indices))
    if is_pandas_type(kind):
        return pandas_texts(values)
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        return _times(values)
    if pa.types.is_duration(kind):
        counts = values.view(pa.int64()).dictionary_encode()
        spans = (_span(count * _NANOSECONDS[kind.unit]) for count in counts.dictionary.to_pylist())
        return text_cells(arrow.from_texts(spans).take(counts.indices))
    texts = text_cells(values)
    return pc.replace_substring(texts, "nan", "") if pa.types.is_floating(kind) else texts


def cell_text(value: object) -> str:
    """The same, of a Python value."""
    match value:
        case float():
            return float_text(value)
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
