"""Writing CSV and TSV, with quotes only where they are needed."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Mask
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.cells.spelling import framed, written
from bayescost_cli.tables.cells.typed import text_cells
from bayescost_cli.tables.io.records import LF
from bayescost_cli.tables.io.sink import Sink
from bayescost_cli.tables.io.writer import FileWriter, Shape
from bayescost_cli.tables.slices import Slices

_IN_NUMBERS = "0123456789+-einfa"  # as in 1e-7, inf and nan


class CsvWriter(FileWriter):
    def __init__(self, sink: Sink, shape: Shape, delimiter: str) -> None:
        super().__init__(sink, shape)
        self._delimiter = delimiter
        style = shape.layout.style
        # Programs that read the output expect a point, except between semicolons.
        self._mark = style.mark if style.declared or shape.layout.delimiter == ";" else "."
        self._numbers_are_bare = delimiter not in self._mark + _IN_NUMBERS
        # Held back, so that an input that fails in its first rows leaves no output at all.
        self._header = delimiter.join(self._spell(arrow.from_texts(shape.names)).to_pylist()) + "\n"

    def encode(self, batch: Batch, added: Sequence[pa.Array], rows: Mask | None = None) -> pa.Buffer:
        self.refuse_late_columns(batch)
        lines = batch.csv_lines(self._delimiter) if self.shape.kept is None else None
        match lines, added:  # the usual run adds a decision and its cost to every line
            case Slices(), [pa.DictionaryArray(null_count=0) as names, costs] if self._numbers_are_bare:
                cells = self._spell(names.dictionary).to_pylist()
                words = tuple(self._delimiter + cell + self._delimiter for cell in cells)
                tails = framed(costs, self.shape.digits, words, arrow.to_indices(names.indices), self._mark)
                return lines.select(rows).weave(tails.select(rows))
        cells = list(map(self._spell_added, added))
        # A record is led by its LF, not ended by it, so that the input's own lines can be used as they lie.
        if lines is None:
            first, *cells = [self._spell(batch.values(column)) for column in self.shape.columns] + cells
            heads = arrow.join("\n", first)
        else:
            heads = lines.texts()
        records = arrow.join(heads, *cells, separator=self._delimiter)
        return arrow.to_bytes(arrow.select(records, rows))

    def write(self, encoded: pa.Buffer) -> None:
        self.finish()
        if encoded.size:
            self.sink.write(encoded.slice(int(encoded[0] == LF)))
            self.sink.write(b"\n")

    def finish(self) -> None:
        if header := self._header:
            self._header = ""
            self.sink.write_text(header)

    def _spell_added(self, values: pa.Array) -> pa.Array:
        is_float = pa.types.is_floating(values.type)
        return self._spell(written(values, self.shape.digits, self._mark) if is_float else values)

    def _spell(self, values: pa.Array) -> pa.Array:
        cells = text_cells(values)
        if not arrow.holds_any(cells, self._delimiter + '"\r\n'):
            return cells
        needs_quotes = pc.match_substring_regex(cells, rf'[\x{ord(self._delimiter):02x}"\r\n]')
        escaped = pc.replace_substring(cells, '"', '""') if arrow.holds_any(cells, '"') else cells
        return pc.if_else(needs_quotes, arrow.join('"', escaped, '"'), cells)
