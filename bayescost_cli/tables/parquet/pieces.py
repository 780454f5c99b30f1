"""Cutting a Parquet file into batches by their decoded size.

The footer does not tell that size: a long text that every row repeats is stored once.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bayescost_cli.tables import arrow

_BATCH_BYTES = 4 << 20
_FIRST_ROWS = 16
_MOST_ROWS_UNSEEN = 1024  # at one reading, in case long cells follow short ones


def batches(file: pq.ParquetFile, names: Sequence[str] | None, most_rows: int) -> Iterator[pa.RecordBatch]:
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    for piece, piece_size in _pieces(file, names, most_rows):
        if waiting and (rows + len(piece) > most_rows or size + piece_size > _BATCH_BYTES):
            yield _joined(waiting)
            waiting, rows, size = [], 0, 0
        waiting.append(piece)
        rows, size = rows + len(piece), size + piece_size
    if waiting:
        yield _joined(waiting)


def _pieces(
    file: pq.ParquetFile, names: Sequence[str] | None, most_rows: int
) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Each with its size. How many rows are read at once follows the size of those before."""
    kinds = [field.type for field in file.schema_arrow if names is None or field.name in names]
    if not all(pa.types.is_primitive(kind) or pa.types.is_dictionary(kind) for kind in kinds):
        most_rows = min(most_rows, _MOST_ROWS_UNSEEN)
    for piece in file.iter_batches(min(most_rows, _FIRST_ROWS), columns=names, use_threads=False):
        size = sum(map(_decoded_size, piece.columns))
        fitting = max(1, min(most_rows, len(piece) * _BATCH_BYTES // max(size, 1)))
        file.reader.set_batch_size(fitting)
        for start in range(0, len(piece), fitting):
            part = piece.slice(start, fitting)
            yield part, size * len(part) // len(piece)


def _decoded_size(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type) and values.type.value_type in (pa.string(), pa.large_string()):
        lengths = pc.take(pc.binary_length(values.dictionary), values.indices)
        return len(values) + int(np.maximum(arrow.to_indices(pc.cast(lengths, pa.int32())), 0).sum())
    return int(values.get_total_buffer_size())


def _joined(pieces: list[pa.RecordBatch]) -> pa.RecordBatch:
    return pa.concat_batches(pieces) if len(pieces) > 1 else pieces[0]
