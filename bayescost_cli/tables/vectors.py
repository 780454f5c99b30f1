"""Cells that hold a list of numbers: `[0.9, 0.1]`, `[0.9 0.1]`, or a Parquet or JSON list."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.decision.arrays import Floats
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.numbers import NumberStyle


def read_vectors(batch: Batch, column: int, length: int) -> Floats:
    """As (item, row); NaN throughout where a cell does not hold that many items."""
    lists = _lists(batch.values(column))
    if lists is None:
        lists = _split(batch.text(column))
    fits = arrow.to_indices(pc.cast(pc.list_value_length(lists), pa.int32())) == length
    items = pc.list_flatten(arrow.select(lists, fits))
    is_text = pa.types.is_string(items.type)
    numbers = (
        NumberStyle().read(items) if is_text else arrow.to_floats(pc.cast(items, pa.float64(), safe=False))
    )
    vectors = np.full((length, batch.size), np.nan)
    vectors[:, fits] = numbers.reshape(-1, length).T
    return vectors


def _lists(values: pa.Array) -> pa.Array | None:
    kind = values.type
    if pa.types.is_struct(kind) and kind.get_field_index("values") >= 0:  # Spark ML's vector
        return _lists(pc.struct_field(values, "values"))
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    is_numeric = is_list and (pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type))
    return values if is_numeric else None


def _split(texts: pa.Array) -> pa.Array:
    inner = pc.ascii_trim(texts, "[](){} \t\r\n")
    by_spaces = pc.ascii_split_whitespace(inner)
    if not arrow.holds_any(inner, ","):
        return by_spaces
    return pc.if_else(pc.match_substring(inner, ","), pc.split_pattern(inner, ","), by_spaces)
