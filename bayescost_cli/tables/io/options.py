"""What the user settles about reading a table, where the file does not."""

from dataclasses import dataclass

from bayescost_cli.core import flags
from bayescost_cli.core.errors import UsageError, quoted
from bayescost_cli.core.flags.forms import Line, Spelled
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.times import DateOrder


@dataclass(frozen=True)
class ReadOptions:
    HEADING = "Reading the input"

    input_format: str | None = flags.flag(
        "FORMAT", "csv, tsv, jsonl, parquet or xlsx, with .gz, .bz2 or .zst if compressed."
    )
    delimiter: str | None = flags.flag(
        "CHAR", "The input's separator, or tab.", Spelled({"tab": "\t", r"\t": "\t"})
    )
    decimal: str | None = flags.flag("MARK", "The input's decimal mark: . or ,")
    header: tuple[str, ...] | None = flags.flag("A,B,C", "Column names for an input without them.", Line())
    skip: int = flags.whole("Lines to drop above the header.", 0)
    skip_after: int = flags.whole("Lines to drop below the header, such as units.", 0)
    missing: tuple[str, ...] = flags.repeated("WORD", "Another spelling of a gap, such as -999.")
    dates: DateOrder | None = flags.choice("dmy|mdy", "The order of a date such as 2/3/2026.", DateOrder)
    encoding: str | None = flags.flag("NAME", "The input's encoding, if not UTF-8.")
    sheet: str | None = flags.flag("NAME", "The workbook's sheet, if several fit.")
    spare_delimiter: str | None = None  # tried after the usual ones

    def __post_init__(self) -> None:
        delimiter = self.delimiter
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
            hint = "give one ASCII character other than a quote, or tab"
            raise UsageError(f"--delimiter {quoted(delimiter)} cannot separate cells", hint=hint)
        if self.decimal not in (None, ".", ","):
            raise UsageError("--decimal must be . or ,")
        for flag, lines in (("--skip", self.skip), ("--skip-after", self.skip_after)):
            if lines < 0:
                raise UsageError(f"{flag} must be 0 or more")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            hint = "usual ones are utf-8, cp1252, latin-1 and utf-16"
            raise UsageError(f"--encoding {quoted(str(self.encoding))} is not known", hint=hint) from None

    @property
    def style(self) -> NumberStyle:
        return NumberStyle(self.decimal or ".", declared=self.decimal is not None, missing=self.missing)

    def for_side_file(self) -> "ReadOptions":
        """For a second table, such as the labels, which may or may not be laid out like the input."""
        return ReadOptions(encoding=self.encoding, missing=self.missing, spare_delimiter=self.delimiter)

    def refuse_skipping(self, file: str, format: str) -> None:
        """For a format whose header is not a line among others."""
        if self.skip or self.skip_after:
            flag = "--skip" if self.skip else "--skip-after"
            hint = "it is for CSV, TSV and workbooks"
            raise UsageError(f"{flag} cannot apply to {file}: {format} has no header line", hint=hint)
