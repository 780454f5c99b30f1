import datetime
import io
import zipfile

import openpyxl
import pytest
from in_process import batches, cells, decided, output, refusal

HEADER = ["id", "well", "sick"]


def workbook(merged=(), **sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for area in merged:
            sheet.merge_cells(area)
    book.save(content)
    return content.getvalue()


def edited(content, *changes):
    """As another program would have stored it."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        parts = {
            name: old.read(name).decode().replace(" />", "/>").replace("<v></v>", "<v/>")
            for name in old.namelist()
        }
        for before, after in changes:
            assert any(before in text for text in parts.values())
            parts = {name: text.replace(before, after) for name, text in parts.items()}
        for name, text in parts.items():
            new.writestr(name, text)
    return result.getvalue()


def cells_of(work, content, **options):
    work.write("in.xlsx", content)
    return [row for batch in batches(work.folder / "in.xlsx", **options) for row in cells(batch)]


def test_the_sheet_and_its_header_are_found(work):
    rows = [["Ward 3"], [], HEADER, ["007", 0.9, 0.1], [], [datetime.datetime(2024, 2, 29), "60%", "0,4"]]
    written = output(work, workbook(notes=[["Read me"]], scores=rows), name="in.xlsx")
    assert (
        written == 'id,well,sick,decision,expected_cost\n007,0.9,0.1,wait,1\n2024-02-29,60%,"0,4",treat,1.6\n'
    )


def test_two_fitting_sheets_need_a_choice(work):
    content = workbook(May=[HEADER, [1, 0.9, 0.1]], June=[HEADER, [1, 0.2, 0.8]])
    assert "--sheet" in refusal(work, content, name="in.xlsx")
    assert '"May", "June"' in refusal(work, content, "--sheet July", "in.xlsx")
    assert decided(work, content, "--sheet june", "in.xlsx") == [("treat", 1.2)]


def test_a_bad_cell_is_placed_by_the_sheets_own_numbering(work):
    content = workbook(scores=[["Ward 3"], HEADER, [], [1, "#DIV/0!", 0.1]])
    assert '4, column "well": "#DIV/0!"' in refusal(work, content, name="in.xlsx")


def test_a_truncated_workbook(work):
    assert "not a whole xlsx workbook" in refusal(work, workbook(scores=[HEADER])[:-50], name="in.xlsx")


FORMULA = workbook(scores=[HEADER, ["a", 1, "=1-B2"]])
COMPUTED = (' fullCalcOnLoad="1"', "")


@pytest.mark.parametrize("changes", [[], [COMPUTED], [("<v/>", "<v>0</v>")], [("<v/>", "")]])
def test_a_formula_that_was_never_computed_stops_the_run(work, changes):
    message = refusal(work, edited(FORMULA, *changes), "--on-bad skip", "in.xlsx")
    assert 'column "sick": the formula in C2 was never computed' in message


@pytest.mark.parametrize("changes", [[("<v/>", "<v>0</v>"), COMPUTED], [("<v/>", "<v>0.001</v>")]])
def test_a_formula_s_stored_result_is_read(work, changes):
    assert decided(work, edited(FORMULA, *changes), name="in.xlsx")[0][0] == "wait"


def test_the_other_cells_of_an_uncomputed_array_formula(work):
    content = workbook(scores=[HEADER, ["=X1:Z1", 0, 1]])
    content = edited(content, ("<f>", '<f t="array" ref="A2:B2">'), ("<v/>", "<v>0</v>"))
    assert "B2 was never computed" in refusal(work, content, name="in.xlsx")


def test_an_uncomputed_formula_that_nothing_reads_is_written_empty(work):
    content = edited(workbook(scores=[HEADER, ["=ROW()", 0.9, 0.1]]), ("<v/>", "<v>0</v>"))
    assert output(work, content, name="in.xlsx").endswith("\n,0.9,0.1,wait,1\n")


def test_a_formula_may_give_an_empty_text(work):
    content = edited(FORMULA, ('<c r="C2">', '<c r="C2" t="str">'))
    assert cells_of(work, content) == [["a", "1", ""]]


def test_a_merged_cell_reaches_all_its_rows_and_columns(work):
    rows = [["Ward 3"], HEADER, ["a", 0.5], [None, 0.2, 0.8], [None, 0.9, 0.1], ["b", 1, 0], []]
    content = workbook(["A1:C1", "A3:A4", "B3:C3", "A6:A7"], scores=rows)
    assert [line.split(",")[:3] for line in output(work, content, name="in.xlsx").splitlines()[1:]] == [
        ["a", "0.5", "0.5"],
        ["a", "0.2", "0.8"],
        ["", "0.9", "0.1"],
        ["b", "1", "0"],
    ]


def test_lines_around_a_header_of_two_rows(work):
    rows = [["id", "scores"], [None, "well", "sick"], ["", "share", "share", "note"], ["a", 0.9, 0.1]]
    written = output(work, workbook(["A1:A2", "B1:C1"], scores=rows), "--skip 1 --skip-after 1", "in.xlsx")
    assert written == "id,well,sick,decision,expected_cost\na,0.9,0.1,wait,1\n"


def test_escapes_are_decoded_once(work):
    texts = ["a_x000D_\nb", "_x005F_x000D_", "_xD83D__xDE00_", "x005F_"]
    assert cells_of(work, workbook(notes=[list("abcd"), texts])) == [["a\r\nb", "_x000D_", "😀", "x005F_"]]


def test_gaps_money_and_empty_rows(work):
    work.write("in.xlsx", workbook(bills=[["id", "fee"], ["a", -999], [], ["b", "$1,200.50"], [" "]]))
    [batch] = batches(work.folder / "in.xlsx", missing=("-999",))
    assert batch.amounts(1) == pytest.approx([float("nan"), 1200.5], nan_ok=True)
    [batch] = batches(work.folder / "in.xlsx", with_empty_rows=True)
    assert (batch.empty_rows, batch.is_empty.tolist()) == (1, [False, True, False])


def test_other_kinds_of_workbook_are_named(work):
    change = ("schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument")
    assert "Strict Open XML" in refusal(work, edited(FORMULA, change), name="in.xlsx")
    assert "password" in refusal(work, b"\xd0\xcf\x11\xe0" + bytes(600), name="in.xlsx")
