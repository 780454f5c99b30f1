"""Reading Excel workbooks."""

import warnings
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path

from bayescost_cli.core.errors import BayescostError, Place, choices, listed, quoted
from bayescost_cli.core.texts import Names
from bayescost_cli.tables.batch import Block, HeaderCheck, Layout
from bayescost_cli.tables.cells.json_text import to_text
from bayescost_cli.tables.io.header_search import Candidate, check_columns, find_header
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.source import Source
from bayescost_cli.tables.io.xlsx.batch import SheetBatch, without_uncomputed
from bayescost_cli.tables.io.xlsx.workbook import Row, Workbook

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
                    found[name] = self._find_header(book.rows(name), options, check)
                except BayescostError as error:
                    complaints.append(error)
        if not found:
            raise complaints[0] if complaints else BayescostError("the workbook is empty", Place(source.name))
        if len(found) > 1:
            message = f"the sheets {listed(found)} all hold the needed columns"
            raise BayescostError(message, Place(source.name), "choose one with --sheet")
        [(self._sheet, (columns, header_line))] = found.items()
        self._lines_above = (header_line or options.skip) + options.skip_after
        self.layout = Layout(source.name, columns, options.style, header_line=header_line)

    def blocks(self, most_rows: int, needed: Collection[int] | None) -> Iterator[Block]:
        with self._open() as book:
            rows = self._data_rows(book)
            while some := list(islice(rows, min(most_rows, _MOST_BATCH_ROWS))):
                yield partial(SheetBatch, self.layout, some)

    def _data_rows(self, book: Workbook) -> Iterator[Row]:
        """Up to the last that holds anything."""
        last = self._lines_above
        for line, cells in book.rows(self._sheet, len(self.layout.columns)):
            if cells and line > last:
                yield from ((empty, []) for empty in range(last + 1, line))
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
            [Candidate(list(map(to_text, without_uncomputed(cells))), Place(file, n))] for n, cells in top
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
