import datetime
import io

import openpyxl
from in_process import decided, output, refusal

HEADER = ["id", "well", "sick"]


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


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
