"""The tables that a cost file names: opening one, and reading one that holds the matrix."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bayescost_cli.core.errors import BayescostError, Place, quoted
from bayescost_cli.core.texts import fold
from bayescost_cli.costs.document import MOST_ITEMS, Entry
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, HeaderCheck
from bayescost_cli.tables.cells.numbers import NumberStyle
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.table import Files, Table

MOST_CELLS = 10_000_000
DIRECTIONS = ("truth", "action")
"""What the rows of a matrix can be."""

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")  # the reader says how to convert the last two


def names_a_table(text: str) -> bool:
    return fold(text).endswith(_SUFFIXES)


def table_path(entry: Entry, what: str, folder: Path | None) -> str:
    if folder is None:
        raise entry.error(f"{what} must be written out here, not name a file")
    path = folder / entry.as_text(what)
    if not path.is_file():
        hint = "the path starts from the cost file's folder" if entry.line else None
        raise entry.error(f"there is no file {quoted(str(path))} for {what}", hint)
    return str(path)


@contextmanager
def open_table(path: str, what: str, check: HeaderCheck) -> Iterator[Table]:
    """No flag reaches these tables, so a hint that names one is replaced."""
    try:
        with Files([path], ReadOptions()).open(check) as table:
            yield table
    except BayescostError as error:
        plain = "save it alone as a plain CSV file in UTF-8, with numbers like 1000 or 0.5"
        hint = plain if "--" in (error.hint or "") else error.hint
        raise BayescostError(f"in {what}, {error.message}", error.place, hint) from None


def sound_batches(table: Table, most_rows: int) -> Iterator[Batch]:
    """Stop soon after so many rows, and at a row that cannot be split into its cells."""
    count = 0
    for block in table.blocks():
        batch = block()
        if batch.faults:
            row, fault = min(batch.faults.items())
            raise BayescostError(fault.message, batch.place(row), fault.hint)
        yield batch
        if (count := count + batch.size) > most_rows:
            return


def read_matrix(path: str) -> tuple[str, Entry]:
    """Give what the rows are, and the cells as if they were written by name in a cost file."""
    rows: dict[str, Entry] = {}
    with open_table(path, "the matrix", _check_header) as table:
        header = [name.strip() for name in table.layouts[0].columns]
        corner = _corner(header)
        most_rows = min(MOST_ITEMS, MOST_CELLS // len(header))
        for batch in sound_batches(table, most_rows):
            for name, row in _rows(batch, header, corner):
                if rows.setdefault(name, row) is not row:
                    raise row.error(f"the row {quoted(name)} is repeated")
        if not 0 < len(rows) <= most_rows:
            problem = f"more rows than the limit of {most_rows:,}" if rows else "no rows below the header"
            raise BayescostError(f"there are {problem}", Place(path))
    return fold(header[corner]), Entry(rows, path, None)


def _corner(columns: Sequence[str]) -> int:
    """A sheet often has blank columns to the left of its table."""
    return next((at for at, name in enumerate(columns) if name.strip()), 0)


def _check_header(columns: Sequence[str]) -> None:
    names = [name.strip() for name in columns[_corner(columns) :]]
    if fold(names[0]) not in DIRECTIONS:
        hint = "write truth there if each row is a true class, and action if each row is an action"
        raise BayescostError("the top left cell must say what the rows are: truth or action", hint=hint)
    if not (counts := Counter(filter(None, names[1:]))):
        raise BayescostError("no column is named beside the corner cell")
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise BayescostError(f"the column {quoted(repeated[0])} is repeated")


def _rows(batch: Batch, header: Sequence[str], corner: int) -> Iterator[tuple[str, Entry]]:
    """A column without a name is a margin, or what a trailing separator leaves, and must be empty."""
    columns = [(name, _costs(batch, at, name)) for at, name in enumerate(header) if at != corner]
    for row, name in enumerate(arrow.trim(batch.text(corner)).to_pylist()):
        line = Entry("", batch.layout.file, batch.line(row), cell=batch.place(row))
        if not name or any(costs[row] and not column for column, costs in columns):
            raise line.error("a cell has no name beside it or above it", "keep notes out of the table")
        cells = {
            column: replace(line, value=costs[row], cell=batch.place(row, column))
            for column, costs in columns
            if column
        }
        yield name, replace(line, value=cells)


def _costs(batch: Batch, column: int, name: str) -> list[str]:
    """Spell a column's numbers as a cost file does, and leave its formulas as they are."""
    texts, amounts = arrow.trim(batch.text(column)).to_pylist(), batch.amounts(column).tolist()
    for row, (text, amount) in enumerate(zip(texts, amounts, strict=True)):
        if math.isfinite(amount):
            texts[row] = repr(amount)
        elif math.isfinite(NumberStyle().read_one(text)):  # a formula would take its point for granted
            message = f"{quoted(text)} is ambiguous: its mark may stand for decimals or thousands"
            raise BayescostError(message, batch.place(row, name), "write numbers like 1000 or 0.5")
    return list(texts)
