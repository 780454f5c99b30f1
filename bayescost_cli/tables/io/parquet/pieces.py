"""Cutting a Parquet file into batches by their decoded size.

The footer does not tell that size: a long text that every row repeats is stored once.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bayescost_cli.core.arrays import Indices
from bayescost_cli.tables import arrow

_BATCH_BYTES = 4 << 20
_FIRST_ROWS = 16
_MOST_ROWS_UNSEEN = 2048  # at one reading, in case long cells follow short ones
_TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def batches(file: pq.ParquetFile, names: Sequence[str] | None, most_rows: int) -> Iterator[pa.RecordBatch]:
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for piece, piece_size in _pieces(file, names, most_rows):
        if waiting and (rows + len(piece) > most_rows or size + piece_size > _BATCH_BYTES):
            yield from _joined(waiting)
            waiting, rows, size = [], 0, 0
        waiting.append(piece)
        rows, size = rows + len(piece), size + piece_size
    if waiting:
        yield from _joined(waiting)


def _pieces(
    file: pq.ParquetFile, names: Sequence[str] | None, most_rows: int
) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Each with its size. How many rows are read at once follows the size of those before."""
    kinds = [field.type for field in file.schema_arrow if names is None or field.name in names]
    if not all(pa.types.is_primitive(kind) or pa.types.is_dictionary(kind) for kind in kinds):
        most_rows = min(most_rows, _MOST_ROWS_UNSEEN)
    has_categories = any(map(_is_category, kinds))
    for piece in file.iter_batches(min(most_rows, _FIRST_ROWS), columns=names, use_threads=False):
        size = int(_row_sizes(piece).sum()) if has_categories else piece.get_total_buffer_size()
        file.reader.set_batch_size(max(1, min(most_rows, len(piece) * _BATCH_BYTES // max(size, 1))))
        if size <= _BATCH_BYTES:
            yield piece, size
            continue
        sizes = _row_sizes(piece)
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _BATCH_BYTES)) + 1
        for start, stop in pairwise([0, *cuts.tolist(), len(piece)]):
            yield piece[start:stop], int(sizes[start:stop].sum())


def _row_sizes(piece: pa.RecordBatch) -> Indices:
    """In bytes. A category counts as its text, which it becomes later; any other cell as an average one."""
    sizes = np.zeros(len(piece), np.int64)
    for values in piece.columns:
        if _is_category(values.type):
            lengths = pc.cast(pc.binary_length(values.dictionary), pa.int32()).take(values.indices)
            sizes += np.maximum(arrow.to_indices(lengths), 1)
        else:
            sizes += values.get_total_buffer_size() // max(len(values), 1)
    return sizes


def _is_category(kind: pa.DataType) -> bool:
    return bool(pa.types.is_dictionary(kind) and kind.value_type in _TEXTS)


def _joined(pieces: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    with suppress(pa.ArrowInvalid):  # the categories of two row groups may be too many for their codes
        return [pa.concat_batches(pieces)] if len(pieces) > 1 else pieces
    return pieces
