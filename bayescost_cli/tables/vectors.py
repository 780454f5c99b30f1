"""Cells that hold a list of numbers: `[0.9, 0.1]`, `[0.9 0.1]`, or a Parquet or JSON list."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.numbers import NumberStyle
from bayescost_cli.tables.typed_batch import is_number, typed_numbers

_SPARK_JSON = r'^\{\s*"type":\s*1,[^\[]*"values":\s*(\[[^\]]*\])\s*\}$'  # type 1 is dense
_CONSTRUCTOR = r"\b(c|array|tensor|DenseVector|np\.float(32|64))\(|\)"  # as R and Python print them


def read_vectors(batch: Batch, column: int, length: int) -> Floats:
    """As (item, row); NaN throughout where a cell does not hold that many items."""
    lists = _lists(batch.values(column))
    if lists is None:
        lists = _split(batch.text(column))
    fits = arrow.to_indices(pc.cast(pc.list_value_length(lists), pa.int32())) == length
    items = pc.list_flatten(arrow.select(lists, fits))
    numbers = typed_numbers(items) if is_number(items.type) else NumberStyle().read(items)
    vectors = np.full((length, batch.size), np.nan)
    vectors[:, fits] = numbers.reshape(-1, length).T
    return vectors


def _lists(values: pa.Array) -> pa.Array | None:
    kind = values.type
    if pa.types.is_struct(kind) and kind.get_field_index("values") >= 0:  # Spark ML's vector
        return _lists(pc.struct_field(values, "values"))
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    return values if is_list and (is_number(kind.value_type) or kind.value_type == pa.string()) else None


def _split(texts: pa.Array) -> pa.Array:
    if arrow.holds_any(texts, "{"):
        texts = pc.replace_substring_regex(texts, _SPARK_JSON, r"\1")
    if arrow.holds_any(texts, "("):
        texts = pc.replace_substring_regex(texts, _CONSTRUCTOR, "")
    inner = pc.ascii_trim(texts, "[](){} \t\r\n")
    items = pc.ascii_split_whitespace(inner)
    for separator in ",;":  # the last that a cell holds is its own
        if arrow.holds_any(inner, separator):
            items = pc.if_else(
                pc.match_substring(inner, separator), pc.split_pattern(inner, separator), items
            )
    return items
