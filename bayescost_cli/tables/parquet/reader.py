"""Reading Parquet."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from bayescost_cli.errors import BayescostError, Place
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Layout
from bayescost_cli.tables.header_search import check_columns
from bayescost_cli.tables.numbers import NumberStyle
from bayescost_cli.tables.options import ReadOptions
from bayescost_cli.tables.source import Source
from bayescost_cli.tables.typed_batch import TypedBatch

_BATCH_BYTES = 4 << 20


class ParquetReader:
    def __init__(self, source: Source, options: ReadOptions, check: HeaderCheck) -> None:
        self._source = source
        with self._open() as file:
            schema, metadata = file.schema_arrow, file.metadata
            size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        self._rows = metadata.num_rows
        self._most_rows = max(1, _BATCH_BYTES * self._rows // max(size, 1))
        check_columns(schema.names, check, source.name)
        self.layout = Layout(
            source.name, schema.names, options.declared_style or NumberStyle(), schema=schema
        )

    def blocks(self, most_rows: int, needed: Collection[int] | None) -> Iterator[Block]:
        columns = self.layout.columns
        # Parquet selects by dotted path, which only plain, distinct names are safe to stand for.
        is_plain = len(set(columns)) == len(columns) and not any(pa.types.is_struct(t) for t in self._types())
        positions = sorted(needed) if needed and is_plain else range(len(columns))
        names = [columns[position] for position in positions] if is_plain else None
        done = 0
        with self._open() as file:
            for rows in file.iter_batches(min(most_rows, self._most_rows), columns=names, use_threads=False):
                yield partial(self._batch, dict(zip(positions, rows.columns, strict=True)), len(rows), done)
                done += len(rows)

    def _types(self) -> list[pa.DataType]:
        return list(self.layout.schema.types) if self.layout.schema else []

    def _batch(self, arrays: dict[int, pa.Array], size: int, rows_before: int) -> Batch:
        batch = TypedBatch(self.layout, arrays, size, rows_before + 1)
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
