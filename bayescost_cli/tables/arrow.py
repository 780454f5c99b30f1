"""Crossing between Python, numpy and Arrow.

pyarrow's own converters (`array`, `scalar`, `to_numpy`, a Python value given to a compute function)
import pandas, which would double the start-up time. These go through buffers instead.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bayescost_cli.core.arrays import Floats, Indices, Mask


def _bits(mask: Mask | None) -> pa.Buffer | None:
    return None if mask is None else pa.py_buffer(np.packbits(mask, bitorder="little"))


def _unpack(bits: pa.Buffer, array: pa.Array) -> Mask:
    flags = np.unpackbits(np.frombuffer(bits, np.uint8), bitorder="little")
    return flags[array.offset : array.offset + len(array)].view(np.bool_)


def from_numpy(values: NDArray[Any], valid: Mask | None = None) -> pa.Array:
    data = _bits(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [_bits(valid), data])


def from_offsets(data: bytes | pa.Buffer, offsets: Indices) -> pa.Array:
    """The texts between successive offsets, without a copy."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def without(data: bytes, positions: Indices) -> pa.Buffer:
    """Drop the bytes at these positions, twice as fast as numpy does."""
    is_kept = np.ones(len(data), np.bool_)
    is_kept[positions] = False
    kept = select(from_numpy(np.frombuffer(data, np.uint8)), is_kept)
    return kept.buffers()[1][: len(kept)]


def from_texts(texts: Iterable[str]) -> pa.Array:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    return from_offsets(b"".join(encoded), np.cumsum([0, *map(len, encoded)]))


@lru_cache(maxsize=4096)
def scalar(text: str) -> pa.Scalar:
    return from_texts([text])[0]


def text_field(name: str) -> pa.Field:
    return pa.field(name.encode(errors="backslashreplace"), pa.string())


def _values(array: pa.Array, dtype: type[np.generic]) -> NDArray[Any]:
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def to_floats(array: pa.Array) -> Floats:
    """A float64 array, with NaN for null. Treat the result as read-only."""
    values = _values(array, np.float64)
    return np.where(_unpack(array.buffers()[0], array), values, np.nan) if array.null_count else values


def to_indices(array: pa.Array) -> Indices:
    """An int32 array, with -1 for null. Treat the result as read-only."""
    values = _values(array, np.int32)
    return np.where(_unpack(array.buffers()[0], array), values, -1) if array.null_count else values


def to_mask(array: pa.Array) -> Mask:
    """A boolean array without nulls."""
    return _unpack(array.buffers()[1], array) if len(array) else np.empty(0, np.bool_)


def offsets(texts: pa.Array) -> Indices:
    """Where in its buffer each text starts, and where the last one stops."""
    if not len(texts):
        return np.zeros(1, np.int32)
    return np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)


def to_bytes(texts: pa.Array) -> pa.Buffer:
    """All the texts of a string array, end to end, without a copy."""
    if not len(texts):
        return pa.py_buffer(b"")
    bounds = offsets(texts)
    return texts.buffers()[2][bounds.item(0) : bounds.item(-1)]


def byte_lengths(texts: pa.Array) -> Indices:
    return to_indices(pc.binary_length(texts))


def holds_any(texts: pa.Array, characters: str) -> bool:
    """Whether any text holds one of these ASCII characters; far quicker than asking each text."""
    data = to_bytes(texts).to_pybytes()
    return any(character in data for character in characters.encode())


def join(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    """Concatenate row by row."""
    arguments = [scalar(part) if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.binary_join_element_wise(*arguments)


def rewrite(texts: pa.Array, rows: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """For the few rows that need Python."""
    return pc.replace_with_mask(texts, rows, from_texts(map(change, pc.filter(texts, rows).to_pylist())))


def trim(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(texts)


def select(values: pa.Array, rows: Mask | None) -> pa.Array:
    return values if rows is None or rows.all() else pc.filter(values, from_numpy(rows))


def spread(values: pa.Array, rows: Mask) -> pa.Array:
    """The reverse of `select`, with null in the other rows."""
    return pc.take(values, from_numpy(np.cumsum(rows) - 1, rows))


def distinct(texts: pa.Array) -> tuple[list[str], Indices]:
    """The different texts in order of appearance, and each row's position among them."""
    if len(texts) == 1 and not texts.null_count:
        return texts.to_pylist(), np.zeros(1, np.int32)
    encoded = pc.dictionary_encode(texts)
    return encoded.dictionary.to_pylist(), to_indices(encoded.indices)


def matches(texts: pa.Array, pattern: str) -> Mask:
    return to_mask(pc.match_substring_regex(texts, pattern))


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not pa.types.is_map(
        kind
    )


def lengths(lists: pa.Array) -> Indices:
    """A null has no items."""
    return np.maximum(to_indices(pc.cast(pc.list_value_length(lists), pa.int32())), 0)


def lists(items: pa.Array, lengths: Indices | list[int]) -> pa.Array:
    offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return pa.ListArray.from_arrays(from_numpy(offsets), items)
