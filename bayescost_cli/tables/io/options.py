"""What the user settles about reading a table, where the file does not."""

import re
from collections.abc import Collection, Mapping
from dataclasses import field, replace
from typing import Any, NamedTuple

from bayescost_cli.core import flags
from bayescost_cli.core.errors import BayescostError, UsageError, choices, quoted
from bayescost_cli.core.flags.forms import Line, Spelled
from bayescost_cli.core.frozen import frozen
from bayescost_cli.core.texts import fold
from bayescost_cli.tables.batch import Layout
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.cells.times import DateOrder
from bayescost_cli.tables.header import Header
from bayescost_cli.tables.io.csv.quotes import AtSwallowedRows, refuse_swallowed_rows

_GAP_OF_COLUMN = re.compile(r"(.*\w.*)=(.*)", re.DOTALL)  # and not a word such as <=0


class ColumnDefaults(NamedTuple):
    """What is known of one column besides the flags. The flags' gaps are added, and their order wins."""

    missing: tuple[str, ...] = ()
    dates: DateOrder | None = None


@frozen
class ReadOptions:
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
    missing: tuple[str, ...] = flags.repeated(
        "[COLUMN=]WORD", "Another spelling of a gap, such as -999 or age=0."
    )
    dates: DateOrder | None = flags.choice("dmy|mdy", "The order of a date such as 2/3/2026.", DateOrder)
    encoding: str | None = flags.flag("NAME", "The input's encoding, if not UTF-8.")
    sheet: str | None = flags.flag("NAME", "The workbook's sheet, if several fit.")
    spare_delimiter: str | None = None  # tried after the usual ones
    column_defaults: Mapping[str, ColumnDefaults] = field(default_factory=dict)  # by the column's name
    at_swallowed_rows: AtSwallowedRows = field(default=refuse_swallowed_rows, compare=False)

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
        """That of a column about which nothing is said by name."""
        missing = tuple(word for word in self.missing if not _GAP_OF_COLUMN.fullmatch(word))
        return NumberStyle(self.decimal or ".", self.decimal is not None, missing, self.dates)

    def layout(self, file: str, columns: list[str], style: NumberStyle | None = None, **more: Any) -> Layout:
        style, own = style or self.style, dict[str, NumberStyle]()
        for name, (missing, dates) in [*self._gaps_of_columns, *self.column_defaults.items()]:
            known = own.get(fold(name), style)
            own[fold(name)] = replace(known, missing=(*known.missing, *missing), dates=known.dates or dates)
        return Layout(file, columns, style, own, **more)

    def refuse_unknown_columns(self, header: Header, elsewhere: Collection[str] = ()) -> None:
        """A misspelt column would leave its gaps to be read as values. Others are in a side file."""
        for name, _ in self._gaps_of_columns:
            if not header.select(name) and fold(name) not in map(fold, elsewhere):
                message = f"there is no column {quoted(name)} for --missing"
                raise BayescostError(message, hint=choices(name, header.names_near(name), "columns"))

    @property
    def _gaps_of_columns(self) -> list[tuple[str, ColumnDefaults]]:
        found = filter(None, map(_GAP_OF_COLUMN.fullmatch, self.missing))
        return [(each[1], ColumnDefaults((each[2],))) for each in found]

    def for_side_file(self) -> "ReadOptions":
        """For a second table, such as the labels, which may or may not be laid out like the input."""
        return ReadOptions(
            encoding=self.encoding,
            missing=self.missing,
            spare_delimiter=self.delimiter,
            at_swallowed_rows=self.at_swallowed_rows,
        )

    def refuse_skipping(self, file: str, format: str) -> None:
        """For a format whose header is not a line among others."""
        if self.skip or self.skip_after:
            flag = "--skip" if self.skip else "--skip-after"
            hint = "it is for CSV, TSV and workbooks"
            raise UsageError(f"{flag} cannot apply to {file}: {format} has no header line", hint=hint)
