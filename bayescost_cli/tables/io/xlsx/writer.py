"""Writing a workbook of one sheet. Its XML is made a column at a time, since openpyxl works cell by cell."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayescost_cli.core.arrays import Indices, Mask
from bayescost_cli.core.errors import BayescostError, Place
from bayescost_cli.tables import arrow
from bayescost_cli.tables.batch import Batch
from bayescost_cli.tables.cells.spelling import written
from bayescost_cli.tables.cells.typed import cell_texts, text_cells
from bayescost_cli.tables.io.sink import Sink
from bayescost_cli.tables.io.writer import FileWriter, Shape

MOST_ROWS = (1 << 20) - 1  # below the header
_MOST_COLUMNS = 1 << 14
_MOST_CHARACTERS = (1 << 15) - 1
_DIGITS_SHOWN, _DIGITS_OF_A_FLOAT = 15, 17
_WAY_OUT = "write CSV or Parquet"

_NUMBER = r"^(0|-?(0\.\d+|[1-9]\d*(\.\d+)?|[1-9](\.\d+)?[eE](-\d\d?|\+\d\d)))$"  # 12e3 may be a code
_DATE = r"^(19[1-9]\d|[2-9]\d{3})-\d\d-\d\d( \d\d:\d\d:\d\d)?$"  # with no zone or fraction to lose
_DAYS_TO_1970 = 25_569
_NEEDS_ESCAPE = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}"
_ESCAPED = re.compile(_NEEDS_ESCAPE)

_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_LINKS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# Style 0 is the usual one, 1 keeps a text a text when it is edited, and these follow.
_FORMATS = ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", *(f"{0:.{places}f}" for places in range(_DIGITS_SHOWN + 1))]
_DAY_STYLE, _WHOLE_STYLE = 2, 4
_PARTS = {
    "[Content_Types].xml": f"""<Types xmlns="{_SCHEMAS}/package/2006/content-types">
        <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
        <Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>
        <Override PartName="/xl/styles.xml" ContentType="{_TYPE}.styles+xml"/>
        <Override PartName="/xl/worksheets/sheet1.xml" ContentType="{_TYPE}.worksheet+xml"/></Types>""",
    "_rels/.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
        <Relationship Id="rId1" Type="{_LINKS}/officeDocument" Target="xl/workbook.xml"/></Relationships>""",
    "xl/_rels/workbook.xml.rels": f"""<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">
        <Relationship Id="rId1" Type="{_LINKS}/worksheet" Target="worksheets/sheet1.xml"/>
        <Relationship Id="rId2" Type="{_LINKS}/styles" Target="styles.xml"/></Relationships>""",
    "xl/workbook.xml": f"""<workbook {_MAIN} xmlns:r="{_LINKS}"><bookViews><workbookView/></bookViews>
        <sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>""",
    "xl/styles.xml": f"""<styleSheet {_MAIN}><numFmts>
        {"".join(f'<numFmt numFmtId="{164 + n}" formatCode="{code}"/>' for n, code in enumerate(_FORMATS))}
        </numFmts><fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>
        <fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>
        </fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs>
        <cellXfs><xf xfId="0"/><xf xfId="0" quotePrefix="1"/>
        {"".join(f'<xf xfId="0" numFmtId="{164 + n}" applyNumberFormat="1"/>' for n in range(len(_FORMATS)))}
        </cellXfs>
        <cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>""",
}
_SHEET_TOP = f"""<worksheet {_MAIN}><dimension ref="A1:{{}}"/><sheetViews><sheetView workbookViewId="0">
    <pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>
    <sheetFormatPr defaultColWidth="20" defaultRowHeight="15"/><sheetData>"""


class XlsxWriter(FileWriter):
    """The rows wait in a temporary file, so that a refusal comes quickly and leaves no half of a workbook."""

    def __init__(self, sink: Sink, shape: Shape) -> None:
        super().__init__(sink, shape)
        if len(shape.names) > _MOST_COLUMNS:
            message = f"a sheet holds at most {_MOST_COLUMNS:,} columns"
            raise BayescostError(message, Place(sink.name), f"{_WAY_OUT}, or choose columns with --keep")
        self._rows = 0
        with sink.writing():
            self._spool = tempfile.TemporaryFile()  # noqa: SIM115
            header = "".join(self._texts(arrow.from_texts(shape.names)).to_pylist())
            self._spool.write(f"<row>{header}</row>".encode())

    def encode(self, batch: Batch, added: Sequence[pa.Array], rows: Mask | None = None) -> pa.Array:
        self.refuse_late_columns(batch)
        cells = [self._kept(batch, column) for column in self.shape.columns]
        for values in added:
            if pa.types.is_floating(values.type):
                texts = written(values, self.shape.digits)
                numbers = arrow.join("<c><v>", texts, "</v></c>")
                cells.append(pc.if_else(pc.is_finite(values), numbers, arrow.scalar("<c/>")))
            else:
                texts = text_cells(values)
                cells.append(pc.coalesce(_numbers(texts, arrow.matches(texts, _NUMBER)), self._texts(texts)))
        records = arrow.join("<row>", *(pc.coalesce(each, arrow.scalar("<c/>")) for each in cells), "</row>")
        return arrow.select(records, rows)

    def write(self, encoded: pa.Array) -> None:
        self._rows += len(encoded)
        if self._rows > MOST_ROWS:
            message = f"a sheet holds at most {MOST_ROWS:,} rows below its header, and there are more"
            raise BayescostError(message, Place(self.sink.name), _WAY_OUT)
        with self.sink.writing():
            self._spool.write(arrow.to_bytes(encoded))

    def finish(self) -> None:
        from openpyxl.utils import get_column_letter

        corner = f"{get_column_letter(len(self.shape.names))}{self._rows + 1}"
        is_huge = self._spool.tell() > zipfile.ZIP64_LIMIT * 0.9
        archive = zipfile.ZipFile(self.sink.stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        with self.sink.writing(), self._spool, archive:
            for name, text in _PARTS.items():
                with archive.open(name, "w") as part:
                    part.write(text.encode())
            with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=is_huge) as sheet:
                sheet.write(_SHEET_TOP.format(corner).encode())
                self._spool.seek(0)
                shutil.copyfileobj(self._spool, sheet)
                sheet.write(b"</sheetData></worksheet>")

    def _kept(self, batch: Batch, column: int) -> pa.Array:
        """Where a format has types, they stand. Elsewhere a number is what a job would read as one."""
        texts = text_cells(cells := batch.values(column))
        if isinstance(cells, pa.TimestampArray | pa.Date32Array):
            return pc.coalesce(_dates(cell_texts(cells), True), self._texts(texts))
        if batch.has_types:
            bare = batch.json(column)
            is_true = pc.equal(bare, arrow.scalar("true"))
            answers = arrow.join('<c t="b"><v>', text_cells(pc.cast(is_true, pa.int8())), "</v></c>")
            is_answer = pc.or_(is_true, pc.equal(bare, arrow.scalar("false")))
            others = pc.if_else(is_answer, answers, self._texts(texts))
            return pc.coalesce(
                _numbers(bare, arrow.matches(bare, _NUMBER)), _dates(texts, batch.typed_cells(column)), others
            )
        bare = pc.replace_substring(texts, batch.style(column).mark, ".")
        if (is_number := arrow.matches(bare, _NUMBER)).any():
            values = arrow.to_floats(pc.cast(arrow.select(bare, is_number), pa.float64()))
            is_number[is_number] = values == batch.numbers(column)[is_number]
        return pc.coalesce(_numbers(bare, is_number), self._texts(texts))

    def _texts(self, texts: pa.Array) -> pa.Array:
        """Make cells that no spreadsheet takes for a formula or an error. An empty one is blank."""
        lengths = arrow.byte_lengths(texts)
        for text in arrow.select(texts, lengths > _MOST_CHARACTERS).to_pylist():
            if len(text.encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
                message = f"a sheet's cell holds at most {_MOST_CHARACTERS:,} characters, and one has more"
                raise BayescostError(message, Place(self.sink.name), f"{_WAY_OUT}, or drop it with --keep")
        texts = arrow.rewrite(texts, pc.match_substring_regex(texts, _NEEDS_ESCAPE), _escaped)
        for character in "&<>\r":
            if arrow.holds_any(texts, character):
                texts = pc.replace_substring(texts, character, f"&#{ord(character)};")
        cells = arrow.join('<c t="inlineStr" s="1"><is><t xml:space="preserve">', texts, "</t></is></c>")
        return pc.if_else(arrow.from_numpy(lengths > 0), cells, arrow.scalar("<c/>"))


def _escaped(text: str) -> str:
    return _ESCAPED.sub(lambda found: f"_x{ord(found[0][0]):04X}_{found[0][1:]}", text)


def _numbers(texts: pa.Array, is_number: Mask) -> pa.Array:
    """Make cells of the numbers that lose nothing, and null of the rest. `2.50` still shows its zero."""
    texts = arrow.select(texts, is_number)
    floats = pc.cast(texts, pa.float64())
    digits = _lengths(texts, r"^[-0.]+|[eE].*|\.")
    places = _lengths(texts, r"^[^.]*\.?")
    # A sheet shows 15 digits, which would spoil an id. A float that was printed in full is none.
    is_fraction = (places > 0) & arrow.to_mask(pc.equal(text_cells(floats), texts))
    is_fraction |= np.abs(arrow.to_floats(floats)) < 1
    fits = digits <= np.where(is_fraction, _DIGITS_OF_A_FLOAT, _DIGITS_SHOWN)
    is_fixed = (places <= _DIGITS_SHOWN) & ~arrow.matches(texts, "[eE]")
    cells = _styled(texts, np.where(is_fixed, _WHOLE_STYLE + places, 0))
    kept = is_number.copy()
    kept[is_number] = fits
    return arrow.spread(arrow.select(cells, fits), kept)


def _dates(texts: pa.Array, is_typed: Mask | bool) -> pa.Array:
    is_date = arrow.matches(texts, _DATE) & is_typed
    seconds = arrow.select(texts, is_date).cast(pa.timestamp("s")).view(pa.int64()).cast(pa.float64())
    days = arrow.to_floats(seconds) / 86_400 + _DAYS_TO_1970
    return arrow.spread(_styled(text_cells(arrow.from_numpy(days)), _DAY_STYLE + (days % 1 > 0)), is_date)


def _styled(numbers: pa.Array, styles: Indices) -> pa.Array:
    return arrow.join('<c s="', text_cells(arrow.from_numpy(styles)), '"><v>', numbers, "</v></c>")


def _lengths(texts: pa.Array, without: str) -> Indices:
    return arrow.byte_lengths(pc.replace_substring_regex(texts, without, ""))
