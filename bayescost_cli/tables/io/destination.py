"""Opening the writer that a path or a flag calls for."""

from collections.abc import Callable, Iterable

from bayescost_cli.core.errors import UsageError
from bayescost_cli.tables.io.csv.writer import CsvWriter
from bayescost_cli.tables.io.formats import table_format
from bayescost_cli.tables.io.sink import Outputs
from bayescost_cli.tables.io.writer import Shape, Writer

Destination = Callable[[Shape], Writer]
"""An output that is open, and waits to hear its columns."""


def open_table(
    outputs: Outputs, path: str | None, named_format: str | None = None, may_replace: Iterable[str] = ()
) -> Destination:
    format = table_format(path, named_format, "--output-format")
    if format.kind == "xlsx":
        if str(path).lower().endswith(".xlsm"):
            raise UsageError(f"{path}: a workbook with macros cannot be written", hint="name it .xlsx")
        may_replace = ()  # the input's other sheets and its formulas would be lost
    sink = outputs.open(path, format.codec, may_replace)
    if (format.kind in ("parquet", "xlsx") or format.codec) and sink.is_terminal():
        raise UsageError("binary output would garble the terminal", hint="redirect it, or pass -o FILE")

    def writer(shape: Shape) -> Writer:
        if format.kind == "parquet":
            from bayescost_cli.tables.io.parquet.writer import ParquetWriter

            return ParquetWriter(sink, shape)
        if format.kind == "xlsx":
            from bayescost_cli.tables.io.xlsx.writer import XlsxWriter

            return XlsxWriter(sink, shape)
        if format.kind == "jsonl":
            from bayescost_cli.tables.io.jsonl.writer import JsonLinesWriter

            return JsonLinesWriter(sink, shape)
        return CsvWriter(sink, shape, "\t" if format.kind == "tsv" else shape.layout.delimiter or ",")

    return writer
