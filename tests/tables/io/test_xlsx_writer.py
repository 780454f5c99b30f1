"""`-o decisions.xlsx`, read back by openpyxl, by ourselves and, where it is installed, by LibreOffice."""

import csv
import io
import shutil
import subprocess
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from in_process import batches, cells, run, save

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.tables.io.xlsx import writer

TEXTS = [
    "007", "12345678901234567890", "1234567890123456", "12e3", "1E5", "+49301234", "-0", "1,200", "5%", " 7",
    "1234567890123456.7", "2026-03-04", "TRUE", "nan", "1e999", "=1+1", "@SUM(A1)", "-2+3", "#N/A", "#DIV/0!",
    '=HYPERLINK("x","y")', "<b>&amp;</t>", "]]>", " padded ", "two\nlines", "bell\x07", "_x0041_", "é😀",
]  # fmt: skip
NUMBERS = [
    "0",
    "7",
    "-3.5",
    "250.10",
    "123456789012345",
    "0.30000000000000004",
    "1e-05",
    "104.10000000000001",
]


def written(work, values, flags="", delimiter=","):
    table = io.StringIO()
    rows = [["=cell", "well", "sick"], *([value, 1, 0] for value in values)]
    csv.writer(table, delimiter=delimiter).writerows(rows)
    work.write("in.csv", table.getvalue())
    run(work, f"decide in.csv -q -o out.xlsx {flags}")
    return work.folder / "out.xlsx"


def first_column(path):
    return [row[0] for row in openpyxl.load_workbook(path).active.iter_rows()][1:]


def test_text_stays_text(work):
    path = written(work, [*TEXTS, "a\rb"])
    assert {cell.data_type for cell in first_column(path)} == {"s"}
    (batch,) = batches(path)
    assert ([row[0] for row in cells(batch)], batch.layout.columns[0]) == ([*TEXTS, "a\rb"], "=cell")


def test_a_number_that_loses_nothing_is_a_number(work):
    found = first_column(written(work, [*NUMBERS, ""]))
    assert [cell.value for cell in found] == [*map(float, NUMBERS), None]
    assert (found[3].number_format, found[4].number_format) == ("0.00", "0")


def test_numbers_follow_the_inputs_decimal_mark(work):
    found = first_column(written(work, ["2,5", "1.200", "3"], "--decimal ,", ";"))
    assert [cell.value for cell in found] == [2.5, "1.200", 3]


@pytest.mark.parametrize("name", ["in.parquet", "in.jsonl"])
def test_a_format_with_types_keeps_them(work, name):
    row = {"code": "12", "count": 12, "id": 2**62, "ok": True, "gap": None, "well": 0.25, "sick": 0.75}
    pq.write_table(pa.Table.from_pylist([row]), work.folder / "in.parquet")
    run(work, "decide in.parquet -q -o in.jsonl")
    run(work, f"decide {name} -q -o out.xlsx --keep {','.join(row)}")
    _, found = openpyxl.load_workbook(work.folder / "out.xlsx").active.values
    assert found[:-1] == ("12", 12, str(2**62), True, None, 0.25, 0.75, "treat")


def test_bad_rows_are_blank_or_go_to_a_workbook_of_their_own(work):
    work.write("in.csv", "well,sick\n1,0\nx,1\n")
    run(work, "decide in.csv -q -o out.xlsx --on-bad blank --rejects bad.xlsx")
    out, bad = (list(openpyxl.load_workbook(work.folder / n).active.values) for n in ("out.xlsx", "bad.xlsx"))
    assert (out[1:], bad[1][:4]) == ([(1, 0, "wait", 0), ("x", 1, None, None)], ("x", 1, "in.csv", 3))


@pytest.mark.parametrize(("values", "words"), [("abc", "at most 2 rows"), (["😀" * 16384], "characters")])
def test_what_a_sheet_cannot_hold_leaves_the_old_one_alone(work, monkeypatch, values, words):
    monkeypatch.setattr(writer, "MOST_ROWS", 2)
    old = written(work, "ab").read_bytes()
    with pytest.raises(BayescostError, match=words):
        written(work, values)
    assert (work.folder / "out.xlsx").read_bytes() == old
    assert sorted(work.files()) == ["costs.yaml", "in.csv", "out.xlsx"]


def test_an_input_workbook_is_not_replaced(work):
    written(work, "a")
    with pytest.raises(BayescostError, match="would destroy the input"):
        run(work, "decide out.xlsx -q -o out.xlsx --prefix new_")


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_shows_every_cell_as_it_was(work):
    values = [*TEXTS, *NUMBERS[:5]]
    profile = f"-env:UserInstallation={(work.folder / 'profile').as_uri()}"
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76"
    command = ["soffice", profile, "--headless", "--convert-to", as_shown, written(work, values)]
    subprocess.run(command, cwd=work.folder, check=True, capture_output=True)
    assert [row[0] for row in csv.reader(io.StringIO(work.read("out.csv")))] == ["=cell", *values]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_typed_dates_stay_dates_and_texts_stay_texts(work, suffix):
    times = [datetime(2026, 3, 2), datetime(2026, 3, 2, 9, 30, 1)]
    save(
        pd.DataFrame({"at": times, "code": "2026-03-02", "well": 1, "sick": 0}), work.folder / f"in.{suffix}"
    )
    run(work, f"decide in.{suffix} -q -o out.xlsx")
    rows = openpyxl.load_workbook(work.folder / "out.xlsx").active.iter_rows(min_row=2, values_only=True)
    assert [row[:2] for row in rows] == [(time, "2026-03-02") for time in times]
