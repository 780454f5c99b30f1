"""Writing JSON Lines."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import BayescostError, quoted
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.cells.significant import rounded
from bayescost_cli.tables.cells.spelling import framed, written
from bayescost_cli.tables.cells.typed import json_cells, to_json
from bayescost_cli.tables.io.sink import Sink
from bayescost_cli.tables.io.writer import FileWriter, Shape
from bayescost_cli.tables.slices import Slices

_AS_IN_CSV_BELOW = 1e9  # JSON writes large whole numbers in full, and null for what is not finite


class JsonLinesWriter(FileWriter):
    def __init__(self, sink: Sink, shape: Shape) -> None:
        super().__init__(sink, shape)
        self.refuse_repeated_names()
        self._keys = [f"{',' if index else '{'}{to_json(name)}:" for index, name in enumerate(shape.names)]

    def encode(self, batch: Batch, added: Sequence[pa.Array], rows: Mask | None = None) -> pa.Buffer:
        objects = batch.json_objects() if self.shape.kept is None else None
        if objects is not None:
            self._refuse_late_clash(batch)
            return objects.select(rows).weave(self._tails(added).select(rows))
        self.refuse_late_columns(batch)
        cells = [*map(batch.json, self.shape.columns), *map(self._spell, added)]
        return arrow.to_bytes(arrow.select(self._members(cells), rows))

    def write(self, encoded: pa.Buffer) -> None:
        self.sink.write(encoded)

    def _tails(self, added: Sequence[pa.Array]) -> Slices:
        match added:  # the usual run adds a decision and its cost to every line
            case [pa.DictionaryArray(null_count=0) as names, costs] if _are_as_in_csv(costs):
                before, after = self._keys[-2:]
                words = tuple(before + to_json(name) + after for name in names.dictionary.to_pylist())
                return framed(costs, self.shape.digits, words, arrow.to_indices(names.indices), end="}\n")
        return Slices.of(self._members(list(map(self._spell, added))))

    def _members(self, cells: Sequence[pa.Array]) -> pa.Array:
        """The last so many of each line, and its end."""
        pairs = zip(self._keys[-len(cells) :], cells, strict=True)
        return arrow.join(*(part for pair in pairs for part in pair), "}\n")

    def _spell(self, values: pa.Array) -> pa.Array:
        if _are_as_in_csv(values):
            return written(values, self.shape.digits)
        return json_cells(rounded(values, self.shape.digits) if values.type == pa.float64() else values)

    def _refuse_late_clash(self, batch: Batch) -> None:
        if clashes := batch.late_columns.keys() & set(self.shape.added.names):
            key = clashes.pop()
            place = batch.place(batch.late_columns[key])
            raise BayescostError(f"the input already has a key {quoted(key)}", place, "pass --prefix")


def _are_as_in_csv(values: pa.Array) -> bool:
    """Tell whether these are floats that JSON spells as CSV does."""
    is_float = values.type == pa.float64()
    return bool(is_float and (np.abs(arrow.to_floats(values)) < _AS_IN_CSV_BELOW).all())
