"""Reading Excel workbooks."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from openpyxl.utils import get_column_letter

from bayescost_cli.core.arrays import Mask
from bayescost_cli.core.errors import BayescostError, Place, choices, listed, quoted
from bayescost_cli.core.texts import Names
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch, Block, Fault, HeaderCheck, Layout, Request
from bayescost_cli.tables.cells.typed import to_json, to_text
from bayescost_cli.tables.io.header_search import Candidate, check_columns, find_header
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.source import Source
from bayescost_cli.tables.io.totals import LAST_ROWS, Piece, any_names_a_total, marking_totals
from bayescost_cli.tables.io.xlsx.workbook import UNCOMPUTED, Row, Workbook

_ROWS_MEASURED = 1000
_MOST_BATCH_ROWS = 4096


class XlsxReader:
    """Reads the one sheet that holds the needed columns."""

    def __init__(self, source: Source, options: ReadOptions, check: HeaderCheck) -> None:
        self._source = source
        found, complaints = {}, []
        with self._open() as book:
            for name in self._sheets_to_search(book, options.sheet):
                try:
                    columns, header_line = self._find_header(book.rows(name), options, check)
                    found[name] = columns, header_line, book.totals_rows(name)
                except BayescostError as error:
                    complaints.append(error)
        if not found:
            raise complaints[0] if complaints else BayescostError("the workbook is empty", Place(source.name))
        if len(found) > 1:
            message = f"the sheets {listed(found)} all hold the needed columns"
            raise BayescostError(message, Place(source.name), "choose one with --sheet")
        [(self._sheet, (columns, header_line, totals))] = found.items()
        self._lines_above = (header_line or options.skip) + options.skip_after
        named = {at for at, name in enumerate(columns, 1) if name}
        self._totals = [line for line, spanned in totals if named.issubset(spanned)]
        notes = tuple(
            f"{Place(source.name, line)}: the table's totals row is left out" for line in self._totals
        )
        self.layout = options.layout(source.name, columns, header_line=header_line, notes=notes)

    def blocks(self, request: Request) -> Iterator[Block]:
        return marking_totals(self._pieces(request))

    def _pieces(self, request: Request) -> Iterator[Piece]:
        with self._open() as book:
            rows = self._data_rows(book)
            while some := list(islice(rows, min(request.most_rows, _MOST_BATCH_ROWS))):
                last_cells = (cell for _, cells in some[-LAST_ROWS:] for cell in cells)
                parse = partial(_SheetBatch, self.layout, some, request.with_empty_rows)
                yield Piece(parse, len(some), 0, any_names_a_total(last_cells))

    def _data_rows(self, book: Workbook) -> Iterator[Row]:
        """Up to the last that holds anything."""
        last = self._lines_above
        for line, cells in book.rows(self._sheet, len(self.layout.columns)):
            if cells and line > last:
                yield from ((empty, []) for empty in range(last + 1, line))
                if line not in self._totals:
                    yield line, cells
                last = line

    def _sheets_to_search(self, book: Workbook, wanted: str | None) -> list[str]:
        if wanted is None:
            return [name for name, sheet in book.sheets.items() if sheet.sheet_state == "visible"]
        names = list(book.sheets)
        if (index := Names(names).find(wanted)) is None:
            hint = choices(wanted, names, "sheets")
            raise BayescostError(f"there is no sheet {quoted(wanted)}", Place(self._source.name), hint)
        return [names[index]]

    def _find_header(
        self, rows: Iterator[Row], options: ReadOptions, check: HeaderCheck
    ) -> tuple[list[str], int | None]:
        file = self._source.name
        if options.header is not None:
            check_columns(list(options.header), check, file)
            return list(options.header), None
        top = list(islice(rows, options.skip, options.skip + _ROWS_MEASURED))
        lines = (
            [Candidate(list(map(to_text, _without_uncomputed(cells))), Place(file, n))] for n, cells in top
        )
        header = find_header(lines, check, file)
        line = header.place.line or 0
        width = max((len(cells) for n, cells in top if n > line + options.skip_after), default=0)
        return header.cells + [""] * (width - len(header.cells)), line

    @contextmanager
    def _open(self) -> Iterator[Workbook]:
        location = self._source.random_access()
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which we ignore
        with self._source.reading():
            opened = Path(location).open("rb") if isinstance(location, str) else nullcontext(location)  # noqa: SIM115
        try:
            with opened as file, closing(Workbook(file, self._source.name)) as book:
                yield book
        except (BayescostError, MemoryError):
            raise
        except Exception as error:  # openpyxl lets through whatever zip and XML parsers raise
            message = f"this is not a whole xlsx workbook ({error})"
            raise BayescostError(message, Place(self._source.name)) from None


class _SheetBatch(Batch):
    """A formula that was never computed is written out as an empty cell, but stops a job that reads it."""

    has_types = True

    def __init__(self, layout: Layout, rows: Sequence[Row], keeps_empty: bool) -> None:
        self._first_uncomputed: dict[int, int] = {}
        width = len(layout.columns)
        # In a table of one column, an empty row is a missing value.
        kept = rows if keeps_empty or width == 1 else [row for row in rows if row[1]]
        faults, table = {}, []
        for row, (_, cells) in enumerate(kept):
            if UNCOMPUTED in cells:
                columns = (column for column, cell in enumerate(cells) if cell is UNCOMPUTED)
                self._first_uncomputed = dict.fromkeys(columns, row) | self._first_uncomputed
                cells = _without_uncomputed(cells)
            if len(cells) > width:
                faults[row] = Fault("the row has a cell to the right of the table")
                cells = [*cells[: width - 1], ",".join(map(to_text, cells[width - 1 :]))]
            table.append(cells + [None] * (width - len(cells)))
        super().__init__(layout, len(kept))
        self.faults, self._table, self._lines = faults, table, [line for line, _ in kept]
        self.empty_rows = 0 if width == 1 else sum(not cells for _, cells in rows)
        if keeps_empty and self.empty_rows:
            self.is_empty = np.array([not cells for _, cells in rows])

    def text(self, column: int) -> pa.Array:
        if (row := self._first_uncomputed.get(column)) is not None:
            cell = f"{get_column_letter(column + 1)}{self.line(row)}"
            message = f"the formula in {cell} was never computed, so the workbook does not hold its value"
            hint = "open the workbook in Excel and save it; in LibreOffice, first use Recalculate Hard"
            raise BayescostError(message, self.place(row, self.layout.columns[column]), hint)
        return self.values(column)

    def values(self, column: int) -> pa.Array:
        return arrow.from_texts(to_text(row[column]) for row in self._table)

    def json(self, column: int) -> pa.Array:
        return arrow.from_texts(to_json(row[column]) for row in self._table)

    def line(self, row: int) -> int:
        return self._lines[row]

    def typed_cells(self, column: int) -> Mask:
        return np.array([type(row[column]) is not str for row in self._table], np.bool_)


def _without_uncomputed(cells: list[object]) -> list[object]:
    return [None if cell is UNCOMPUTED else cell for cell in cells]
