"""Reading Excel workbooks."""

import datetime
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from bayescost_cli.errors import BayescostError, Place, choices, listed, quoted
from bayescost_cli.names import Names
from bayescost_cli.tables.batch import Batch, Block, Fault, HeaderCheck, Layout
from bayescost_cli.tables.cell_batch import CellBatch
from bayescost_cli.tables.header_search import Candidate, check_columns, find_header
from bayescost_cli.tables.json_text import RawNumber, to_text
from bayescost_cli.tables.options import ReadOptions
from bayescost_cli.tables.source import Source

_ROWS_MEASURED = 1000

Row = tuple[int, list[object]]


class XlsxReader:
    """Reads the one sheet that holds the needed columns."""

    def __init__(self, source: Source, options: ReadOptions, check: HeaderCheck) -> None:
        self._source = source
        found, complaints = {}, []
        with self._open() as book:
            for name in self._sheets_to_search(book, options.sheet):
                try:
                    found[name] = self._find_header(book[name], options, check)
                except BayescostError as error:
                    complaints.append(error)
        if not found:
            raise complaints[0] if complaints else BayescostError("the workbook is empty", Place(source.name))
        if len(found) > 1:
            message = f"the sheets {listed(found)} all hold the needed columns"
            raise BayescostError(message, Place(source.name), "choose one with --sheet")
        [(self._sheet, (columns, self._header_line))] = found.items()
        self.layout = Layout(source.name, columns, options.style)

    def blocks(self, most_rows: int, needed: Collection[int] | None) -> Iterator[Block]:
        with self._open() as book:
            rows = self._data_rows(book[self._sheet])
            while some := list(islice(rows, min(most_rows, 4096))):
                yield partial(self._batch, some)

    def _data_rows(self, sheet: Any) -> Iterator[Row]:
        blanks: list[Row] = []
        for row in islice(_rows(sheet), self._header_line, None):
            if row[1]:
                yield from (*blanks, row)
                blanks = []
            elif len(self.layout.columns) == 1:
                blanks.append(row)  # a missing value, if more rows follow

    def _batch(self, rows: list[Row]) -> Batch:
        width = len(self.layout.columns)
        faults, table = {}, []
        for index, (_, cells) in enumerate(rows):
            if len(cells) > width:
                faults[index] = Fault("the row has a cell to the right of the table")
                cells = [*cells[: width - 1], ",".join(map(to_text, cells[width - 1 :]))]
            table.append(cells + [None] * (width - len(cells)))
        batch = CellBatch(self.layout, table, [line for line, _ in rows])
        batch.faults = faults
        return batch

    def _sheets_to_search(self, book: Any, wanted: str | None) -> list[str]:
        if wanted is None:
            return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
        names = [sheet.title for sheet in book.worksheets]
        if (index := Names(names).find(wanted)) is None:
            hint = choices(wanted, names, "sheets")
            raise BayescostError(f"there is no sheet {quoted(wanted)}", Place(self._source.name), hint)
        return [names[index]]

    def _find_header(self, sheet: Any, options: ReadOptions, check: HeaderCheck) -> tuple[list[str], int]:
        file = self._source.name
        if options.header is not None:
            check_columns(list(options.header), check, file)
            return list(options.header), 0
        top = list(islice(_rows(sheet), _ROWS_MEASURED))
        lines = ([Candidate(list(map(to_text, cells)), Place(file, line))] for line, cells in top)
        header = find_header(lines, check, file)
        line = header.place.line or 0
        width = max(len(cells) for _, cells in top[line - 1 :])
        return header.cells + [""] * (width - len(header.cells)), line

    @contextmanager
    def _open(self) -> Iterator[Any]:
        location = self._source.random_access()
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which we ignore
        with self._source.reading():
            file = Path(location).open("rb") if isinstance(location, str) else location  # noqa: SIM115
        try:
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                yield book
        except BayescostError:
            raise
        except Exception as error:  # openpyxl lets through whatever zip and XML parsers raise
            raise BayescostError(
                f"this is not a whole xlsx workbook ({error})", Place(self._source.name)
            ) from None
        finally:
            if file is not location:
                file.close()


def _rows(sheet: Any) -> Iterator[Row]:
    """Each row's number and its cells, up to the last filled one."""
    sheet.reset_dimensions()  # some programs declare too small a sheet
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_cell(value) for value in values]
        while cells and not to_text(cells[-1]).strip():
            cells.pop()
        yield line, cells


def _cell(value: object) -> object:
    match value:
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return RawNumber(value)
        case datetime.datetime() if value.time() == datetime.time.min:
            return value.date().isoformat()
    return None if value is None else str(value)
