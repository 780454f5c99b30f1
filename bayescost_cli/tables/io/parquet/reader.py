"""Reading Parquet."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, HeaderCheck, Layout
from bayescost_cli.tables.io.header_search import check_columns
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.parquet import metadata
from bayescost_cli.tables.io.parquet.pieces import batches
from bayescost_cli.tables.io.source import Source
from bayescost_cli.tables.io.typed_batch import TypedBatch
from bayescost_cli.tables.nested import Columns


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
        self._columns = Columns.nested(schema.names, schema.field)
        check_columns(self._columns, check, source.name)
        fields = [field.of_schema(schema) for field in self._columns.fields.values()]
        self.layout = Layout(
            source.name,
            self._columns.settled(),
            options.style,
            schema=pa.schema([*schema, *fields], schema.metadata),
        )

    def blocks(self, most_rows: int, needed: Collection[int] | None) -> Iterator[Block]:
        stored, fields = self._stored, self._columns.fields
        holders = {fields[column].column if column in fields else column for column in needed or ()}
        positions = sorted(column for column in holders if column < len(stored))
        # Parquet selects by dotted path, which only distinct names that lead into no other can stand for.
        starts = {name[:at] for name in stored for at, letter in enumerate(name) if letter == "."}
        is_plain = len(set(stored)) == len(stored) and starts.isdisjoint(stored)
        names = [stored[position] for position in positions] if positions and is_plain else None
        done = 0
        with self._open() as file:
            for rows in batches(file, names, most_rows):
                arrays = dict(zip(positions if names else range(len(stored)), rows.columns, strict=True))
                yield partial(self._batch, arrays, len(rows), done)
                done += len(rows)

    def _batch(self, arrays: dict[int, pa.Array], size: int, rows_before: int) -> Batch:
        if self._index is not None:
            steps = np.arange(rows_before, rows_before + size)
            arrays[len(self._stored)] = arrow.from_numpy(self._index.start + self._index.step * steps)
        for position, field in self._columns.fields.items():
            if field.column in arrays:
                arrays[position] = field.of_array(arrays[field.column])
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
