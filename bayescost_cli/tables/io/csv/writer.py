"""Writing CSV and TSV, with quotes only where they are needed."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Mask
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.typed import text_cells
from bayescost_cli.tables.io.records import LF
from bayescost_cli.tables.io.sink import Sink
from bayescost_cli.tables.io.writer import FileWriter, Shape


class CsvWriter(FileWriter):
    def __init__(self, sink: Sink, shape: Shape, delimiter: str) -> None:
        super().__init__(sink, shape)
        self._delimiter = delimiter
        style = shape.layout.style
        # Programs that read the output expect a point, except between semicolons.
        self._style = style if style.declared or shape.layout.delimiter == ";" else NumberStyle()
        # Held back, so that an input that fails in its first rows leaves no output at all.
        self._header = (
            delimiter.join(self._quote(arrow.from_texts(shape.names)).to_pylist()) + "\n"
        ).encode()

    def encode(self, batch: Batch, added: Sequence[pa.Array], rows: Mask | None = None) -> pa.Buffer:
        self.refuse_late_columns(batch)
        lines = batch.csv_lines(self._delimiter) if self.shape.kept is None else None
        cells = [self._quote(self._text(values)) for values in added]
        # A record is led by its LF, not ended by it, so that the input's own lines can be used as they lie.
        if lines is None:
            kept = [self._quote(text_cells(batch.values(column))) for column in self.shape.columns]
            first, *rest = kept + cells
            lines, cells = arrow.join("\n", first), rest
        records = arrow.join(lines, *cells, separator=self._delimiter)
        return arrow.to_bytes(records if rows is None else arrow.select(records, rows))

    def write(self, encoded: pa.Buffer) -> None:
        self.finish()
        if encoded.size:
            self.sink.write(encoded.slice(int(encoded[0] == LF)))
            self.sink.write(b"\n")

    def finish(self) -> None:
        header, self._header = self._header, b""
        self.sink.write(header)

    def _text(self, values: pa.Array) -> pa.Array:
        if pa.types.is_floating(values.type):
            return self._style.write(values, self.shape.digits)
        return text_cells(values)

    def _quote(self, cells: pa.Array) -> pa.Array:
        if not arrow.holds_any(cells, self._delimiter + '"\r\n'):
            return cells
        needs_quotes = pc.match_substring_regex(cells, rf'[\x{ord(self._delimiter):02x}"\r\n]')
        escaped = pc.replace_substring(cells, '"', '""') if arrow.holds_any(cells, '"') else cells
        return pc.if_else(needs_quotes, arrow.join('"', escaped, '"'), cells)
