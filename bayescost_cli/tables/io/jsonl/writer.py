"""Writing JSON Lines."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import BayescostError, quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.cells.significant import rounded, written
from bayescost_cli.tables.cells.typed import json_cells, to_json
from bayescost_cli.tables.io.sink import Sink
from bayescost_cli.tables.io.writer import FileWriter, Shape

_LEAST_SPELLED_APART = 1e9  # JSON writes large whole numbers in full, and null for what is not finite


class JsonLinesWriter(FileWriter):
    def __init__(self, sink: Sink, shape: Shape) -> None:
        super().__init__(sink, shape)
        self.refuse_repeated_names()
        self._keys = [f"{',' if index else '{'}{to_json(name)}:" for index, name in enumerate(shape.names)]

    def encode(self, batch: Batch, added: Sequence[pa.Array], rows: Mask | None = None) -> pa.Buffer:
        objects = batch.json_objects() if self.shape.kept is None else None
        if objects is None:
            self.refuse_late_columns(batch)
            parts, cells = [], [batch.json(column) for column in self.shape.columns]
        else:
            self._refuse_late_clash(batch)
            parts, cells = [objects], []
        cells += map(self._spell, added)
        for key, cell in zip(self._keys[-len(cells) :], cells, strict=True):
            parts += [key, cell]
        records = arrow.join(*parts, "}\n")
        return arrow.to_bytes(arrow.select(records, rows))

    def write(self, encoded: pa.Buffer) -> None:
        self.sink.write(encoded)

    def _spell(self, values: pa.Array) -> pa.Array:
        if values.type != pa.float64():
            return json_cells(values)
        if (np.abs(arrow.to_floats(values)) < _LEAST_SPELLED_APART).all():
            return written(values, self.shape.digits)
        return json_cells(rounded(values, self.shape.digits))

    def _refuse_late_clash(self, batch: Batch) -> None:
        if clashes := batch.late_columns.keys() & set(self.shape.added.names):
            key = clashes.pop()
            place = batch.place(batch.late_columns[key])
            raise BayescostError(f"the input already has a key {quoted(key)}", place, "pass --prefix")
