"""Writing Parquet. Input columns keep their types; those of a text format are text."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import BayescostError, Place, quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Layout
from bayescost_cli.tables.io.parquet import metadata
from bayescost_cli.tables.io.sink import Sink
from bayescost_cli.tables.io.table import column_order
from bayescost_cli.tables.io.writer import FileWriter, Shape

_ROW_GROUP_BYTES = 16 << 20


class ParquetWriter(FileWriter):
    def __init__(self, sink: Sink, shape: Shape) -> None:
        super().__init__(sink, shape)
        self.refuse_repeated_names()
        fields = [_field(shape.layout, column) for column in shape.columns]
        for layout in shape.layouts[1:]:
            order = column_order(shape.layout, layout)
            others = [_field(layout, order[column]) for column in shape.columns]
            fields = [_common(first, other, layout) for first, other in zip(fields, others, strict=True)]
        fields, is_int96 = metadata.keeping_int96([*fields, *shape.added])
        notes = metadata.carried_over(shape.layout.schema or pa.schema([]), fields, shape.kept is None)
        self._schema = pa.schema(fields, notes or None)
        plain = [field.name for field in self._schema if not pa.types.is_floating(field.type)]
        self._file = pq.ParquetWriter(
            sink.stream, self._schema, use_dictionary=plain, use_deprecated_int96_timestamps=is_int96
        )
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_bytes = 0

    def encode(self, batch: Batch, added: Sequence[pa.Array], rows: Mask | None = None) -> pa.RecordBatch:
        self.refuse_late_columns(batch)
        arrays = [*map(batch.values, self.shape.columns), *added]
        arrays = [array.cast(kind) for array, kind in zip(arrays, self._schema.types, strict=True)]
        records = pa.RecordBatch.from_arrays(arrays, schema=self._schema)
        return records if rows is None else _select(records, rows)

    def write(self, encoded: pa.RecordBatch) -> None:
        self._waiting.append(encoded)
        self._waiting_bytes += encoded.get_total_buffer_size()
        if self._waiting_bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def finish(self) -> None:
        self._flush()
        self._file.close()

    def _flush(self) -> None:
        if self._waiting:
            self._file.write_table(pa.Table.from_batches(self._waiting))
        self._waiting, self._waiting_bytes = [], 0


def _select(records: pa.RecordBatch, rows: Mask) -> pa.RecordBatch:
    try:
        return records.filter(arrow.from_numpy(rows))
    except pa.ArrowNotImplementedError:  # for string views, which can only be sliced
        runs = np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2).tolist()
        return pa.concat_batches([records.slice(0, 0), *(records[start:stop] for start, stop in runs)])


def _field(layout: Layout, column: int) -> pa.Field:
    return arrow.text_field(layout.columns[column]) if layout.schema is None else layout.schema.field(column)


def _common(first: pa.Field, other: pa.Field, layout: Layout) -> pa.Field:
    kinds = {first.type, other.type} - {pa.null()}
    if kinds == {pa.string(), pa.large_string()}:
        kinds = {pa.large_string()}
    if len(kinds) > 1:
        message = f"the column {quoted(other.name)} is {other.type} here, but {first.type} in the first input"
        raise BayescostError(message, Place(layout.file), "one Parquet file cannot hold both; write CSV")
    is_nullable = first.nullable or other.nullable
    return first.with_type(kinds.pop() if kinds else pa.null()).with_nullable(is_nullable)
