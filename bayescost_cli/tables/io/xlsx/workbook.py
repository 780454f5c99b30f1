"""A workbook's cells as Excel shows them, where openpyxl would hand over what the file happens to store."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

from openpyxl.cell.text import Text
from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.xml.constants import REL_NS, SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import fromstring, iterparse

from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.tables.cells.typed import RawNumber, cell_text

Row = tuple[int, list[object]]
Area = tuple[int, int, int, int]  # left, top, right and bottom, from 1

UNCOMPUTED = object()
"""A formula's cell, where the program that wrote it did not work it out."""

_SAVE_AGAIN = "open it in Excel or LibreOffice, and save it as an ordinary Excel Workbook (.xlsx) or as CSV"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_STRICT = b"purl.oclc.org/ooxml"
_MERGED_AREA = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_CHUNK_BYTES = 1 << 20


class _Time(str):
    """A date or a time of day, which its type tells from a text that is spelled alike."""

    __slots__ = ()


class Workbook(ExcelReader):  # type: ignore[misc]
    def __init__(self, file: IO[bytes], name: str) -> None:
        _refuse_other_kinds(file, name)
        super().__init__(file, read_only=True, data_only=True, keep_links=False)
        self.read()
        self.sheets = {sheet.title: sheet for sheet in self.wb.worksheets}
        # openpyxl's own account of this setting is true unless the file denies it.
        settings = fromstring(self.archive.read(self.parser.workbook_part_name)).findall("{*}calcPr")
        self._awaits_computing = any(found.get("fullCalcOnLoad") in ("1", "true") for found in settings)

    def read_strings(self) -> None:
        """With their escapes whole: openpyxl drops the one that keeps a typed `_x000D_` what it is."""
        if (part := self.package.find(SHARED_STRINGS)) is not None:
            with self.archive.open(part.PartName[1:]) as source:
                for _, node in iterparse(source):
                    if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()

    def close(self) -> None:
        self.archive.close()

    def rows(self, sheet: str, width: int = 0) -> Iterator[Row]:
        """Each row's number and its cells, up to the last filled one.

        A merged cell fills the rows below that hold anything else, and the columns beside it up to `width`.
        """
        starting, merged = self._merged_areas(sheet), list[tuple[Area, object]]()
        for line, cells in self._stored_rows(sheet):
            if cells:
                merged = [(area, value) for area, value in merged if line <= area[3]]
                merged += [(area, cells[area[0] - 1]) for area in starting[line] if area[0] <= len(cells)]
                for (left, _, right, _), value in merged:
                    if not _is_blank(value):
                        right = max(left, min(right, width))
                        cells += [None] * (right - len(cells))
                        cells[left - 1 : right] = [value] * (right - left + 1)
            yield line, cells

    def totals_rows(self, sheet: str) -> list[tuple[int, range]]:
        """Those that Excel keeps below the sheet's tables: each one's number, and its columns."""
        links = get_rels_path(self.sheets[sheet]._worksheet_path)
        if links not in self.valid_files:
            return []
        parts = (link.target for link in get_dependents(self.archive, links).find(f"{REL_NS}/table"))
        tables = [fromstring(self.archive.read(part)) for part in parts]
        areas = (range_boundaries(each.get("ref")) for each in tables if int(each.get("totalsRowCount", 0)))
        return [(bottom, range(left, right + 1)) for left, _, right, bottom in areas]

    def _merged_areas(self, sheet: str) -> defaultdict[int, list[Area]]:
        """By their top row. They are listed after the cells, which it would be slow to parse twice."""
        areas, rest = defaultdict[int, list[Area]](list), b""
        with self.sheets[sheet]._get_source() as source:
            while chunk := source.read(_CHUNK_BYTES):
                text, opening, rest = (rest + chunk).rpartition(b"<")
                rest = opening + rest[:_CHUNK_BYTES]
                for reference in _MERGED_AREA.findall(text) if b"mergeCell" in text else ():
                    area = range_boundaries(reference.decode())
                    areas[area[1]].append(area)
        return areas

    def _stored_rows(self, sheet: str) -> Iterator[Row]:
        last = 0
        with self.sheets[sheet]._get_source() as source:
            parser = _SheetParser(source, self.shared_strings, self.wb, self._awaits_computing)
            for line, stored in parser.parse():
                yield from ((absent, []) for absent in range(last + 1, line))
                cells: list[object] = [None] * max((cell["column"] for cell in stored), default=0)
                for cell in stored:
                    cells[cell["column"] - 1] = _shown(cell["value"])
                while cells and _is_blank(cells[-1]):
                    cells.pop()
                yield line, cells
                last = line


class _SheetParser(WorkSheetParser):  # type: ignore[misc]
    """Programs that cannot compute store no result, or 0 and a request to compute on opening."""

    def __init__(self, source: IO[bytes], strings: list[str], book: Any, awaits_computing: bool) -> None:
        super().__init__(source, strings, True, book.epoch, book._date_formats, book._timedelta_formats)
        self._placeholders = ("", "0") if awaits_computing else ("",)
        self._uncomputed_arrays: list[Area] = []  # whose other cells hold no formula of their own

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        formula, row, column = element.find(FORMULA_TAG), cell["row"], cell["column"]
        if formula is not None:
            result = element.findtext(VALUE_TAG)
            is_empty_text = result == "" and element.get("t") == "str"
            if (result or "") in self._placeholders and not is_empty_text:
                cell["value"] = UNCOMPUTED
                if formula.get("t") == "array" and ":" in formula.get("ref", ""):
                    self._uncomputed_arrays.append(range_boundaries(formula.get("ref")))
        elif self._uncomputed_arrays:
            self._uncomputed_arrays = [area for area in self._uncomputed_arrays if row <= area[3]]
            if any(left <= column <= right for left, _, right, _ in self._uncomputed_arrays):
                cell["value"] = UNCOMPUTED
        return cell


def _refuse_other_kinds(file: IO[bytes], name: str) -> None:
    file.seek(0)
    if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
        raise BayescostError("this workbook has a password, or is an old .xls", Place(name), _SAVE_AGAIN)
    with zipfile.ZipFile(file) as archive:
        if "_rels/.rels" in archive.namelist() and _STRICT in archive.read("_rels/.rels"):
            message = "this is a Strict Open XML workbook (strict OOXML), which cannot be read"
            raise BayescostError(message, Place(name), _SAVE_AGAIN)


def _shown(value: object) -> object:
    match value:
        case str():  # an escape may be half of a surrogate pair
            return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float():
            return RawNumber(cell_text(value))
    return value if value is None or value is UNCOMPUTED else _Time(cell_text(value))


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
