"""Reading Parquet."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bayescost_cli.core.arrays import Indices
from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Request
from bayescost_cli.tables.header import Columns
from bayescost_cli.tables.io.batches import TypedBatch
from bayescost_cli.tables.io.header_search import check_columns
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.parquet import metadata
from bayescost_cli.tables.io.source import Source
from bayescost_cli.tables.io.totals import ROWS_SUMMED, Piece, marking_totals

_BATCH_BYTES = 4 << 20
_FIRST_ROWS = 16
_MOST_ROWS_UNSEEN = 2048  # at one reading, in case long cells follow short ones
_TEXTS = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


class ParquetReader:
    """The columns are those stored, then an index that pandas only describes, then the fields asked for."""

    def __init__(self, source: Source, options: ReadOptions, check: HeaderCheck) -> None:
        options.refuse_skipping(source.name, "Parquet")
        self._source = source
        with self._open() as file:
            metadata.learn_pandas_types(file.schema_arrow)
        with self._open() as file:
            self._rows, self._stored = file.metadata.num_rows, file.schema_arrow.names
            schema = metadata.without_stale_notes(metadata.marking_int96(file))
        schema, self._index = metadata.with_range_index(schema, self._rows)
        self._flat_columns = [at for at, kind in enumerate(schema.types) if not pa.types.is_nested(kind)]
        self._columns = Columns.nested(schema.names, schema.field)
        check_columns(self._columns, check, source.name)
        fields = [field.of_schema(schema) for field in self._columns.fields.values()]
        schema = pa.schema([*schema, *fields], schema.metadata)
        self.layout = options.layout(source.name, self._columns.settled(), schema=schema)

    def blocks(self, request: Request) -> Iterator[Block]:
        return marking_totals(self._read(request.most_rows, request.needed))

    def _read(self, most_rows: int, needed: Collection[int] | None) -> Iterator[Piece]:
        stored, fields = self._stored, self._columns.fields
        if needed and self._rows <= ROWS_SUMMED + 1:  # any of its columns may name or hold a total
            needed = {*needed, *self._flat_columns}
        holders = {fields[column].column if column in fields else column for column in needed or ()}
        positions = sorted(column for column in holders if column < len(stored))
        # Parquet selects by dotted path, which only distinct names that lead into no other can stand for.
        starts = {name[:at] for name in stored for at, letter in enumerate(name) if letter == "."}
        is_plain = len(set(stored)) == len(stored) and starts.isdisjoint(stored)
        names = [stored[position] for position in positions] if positions and is_plain else None
        done = 0
        with self._open() as file:
            for rows in _batches(file, names, most_rows):
                arrays = dict(zip(positions if names else range(len(stored)), rows.columns, strict=True))
                parse, done = partial(self._batch, arrays, len(rows), done), done + len(rows)
                yield Piece(parse, len(rows), rows.get_total_buffer_size(), done == self._rows)

    def _batch(self, arrays: dict[int, pa.Array], size: int, rows_before: int) -> Batch:
        arrays = dict(arrays)
        if self._index is not None:
            steps = np.arange(rows_before, rows_before + size)
            arrays[len(self._stored)] = arrow.from_numpy(self._index.start + self._index.step * steps)
        for position, field in self._columns.fields.items():
            if field.column in arrays:
                arrays[position] = field.of_array(arrays[field.column])
        batch = TypedBatch(self.layout, arrays.__getitem__, size, rows_before + 1)
        batch.columns = sorted(arrays)
        batch.share_read = (rows_before + size) / self._rows
        return batch

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        location = self._source.random_access()
        try:
            # A bare path would be tried as a URL too. The small buffer keeps a huge row group out of memory.
            file = pa.OSFile(os.fsencode(location)) if isinstance(location, str) else location
            yield pq.ParquetFile(
                file,
                buffer_size=1 << 16,
                pre_buffer=False,
                page_checksum_verification=True,
                coerce_int96_timestamp_unit="us",  # Spark's own unit; in nanoseconds the year 9999 overflows
            )
        except MemoryError:
            raise
        except (pa.ArrowException, OSError) as error:
            message = f"this is not a whole Parquet file ({str(error).strip()})"
            raise BayescostError(message, Place(self._source.name)) from None


def _batches(file: pq.ParquetFile, names: Sequence[str] | None, most_rows: int) -> Iterator[pa.RecordBatch]:
    """Cuts by decoded size, which the footer does not tell: a text in every row is stored only once."""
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
