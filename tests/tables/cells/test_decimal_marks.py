"""`2.500` is two and a half only where nothing around it says otherwise."""

import math

import pandas as pd
import pytest
from in_process import batches, output, refusal, run, save

from bayescost_cli.core.errors import BayescostError

BY_FEE = "costs: {well: {wait: 0, treat: 4}, sick: {wait: fee, treat: 0}}\n"
NAN = pytest.approx(math.nan, nan_ok=True)


def table(delimiter, *rows):
    lines = ([f'"{cell}"' if delimiter in cell else cell for cell in row.split("/")] for row in rows)
    return "".join(delimiter.join(cells) + "\n" for cells in (["fee", "well", "sick"], *lines))


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize(
    ("rows", "fees"),
    [
        (["1/0,9/0,1", "2.500/1/0", "2,500/1/0", "2.500 €/1/0"], [1, NAN, 2.5, 2500]),
        (["1/0.9/0.1", "2.500/1/0", "2,500/1/0", "$2,500/1/0"], [1, 2.5, NAN, 2500]),
        (
            ["1/0.9/0.1", "2.500/0,9/0,1", "2.500 €/0,9/0,1", "2.5/0,9/0,1", "2.500/1/0"],
            [1, NAN, NAN, 2.5, NAN],
        ),
        (["1/0,9/0,1", "2,500/0.9/0.1", "$2,500/0.9/0.1"], [1, NAN, NAN]),
        (["1.250.000/1/0", "2.500/1/0"], [1250000, NAN]),
    ],
)
def test_the_first_telling_row_and_the_own_row(work, delimiter, rows, fees):
    [batch] = batches(work.write("in.csv", table(delimiter, *rows)))
    assert batch.amounts(0).tolist() == fees


def test_a_list_in_a_text_column_disputes_nothing(work):
    [batch] = batches(work.write("in.csv", 'fee,tags,p\n2.500,"1,2",0.9\n'))
    assert batch.numbers(0).tolist() == [2.5]


def test_the_refusal_names_the_flag_that_settles_it(work):
    content = table("\t", "1/0.9/0.1", "2.500/0,9/0,1")
    message = refusal(work, content, costs=BY_FEE)
    assert all(words in message for words in ("line 3", '"2.500" is ambiguous', "--decimal"))
    assert output(work, content, "--decimal . --keep fee", costs=BY_FEE).endswith("2.500\twait\t0.25\n")
    assert output(work, content, "--decimal , --keep fee", costs=BY_FEE).endswith("2.500\ttreat\t3,6\n")


def test_added_numbers_have_a_point_unless_the_separator_is_a_semicolon(work):
    assert output(work, table("|", "5/0,9/0,1"), costs=BY_FEE).endswith("5|0,9|0,1|wait|0.5\n")


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl", "in.parquet", "in.xlsx"])
@pytest.mark.parametrize("fees", [["12,5", "2.500"], ["12,50 €", "2.500 €"]])
def test_a_column_of_decimal_commas_disputes_its_own_cells_in_every_format(work, name, fees):
    frame, path = pd.DataFrame({"fee": fees, "well": 0.9, "sick": 0.1}), work.folder / name
    save(frame, path)
    with pytest.raises(BayescostError, match=r'"2\.500.*" is ambiguous(?s:.*)--decimal'):
        run(work, f"decide {name} -q -o out", BY_FEE)
    assert batches(path, decimal=",")[0].amounts(0).tolist() == [12.5, 2500]


@pytest.mark.parametrize("later", ["1.250.000/1/0", "7,5/1/0", "1/0,9/0,1"])
def test_a_mark_that_shows_only_later_stops_the_run_with_both_lines(work, later):
    content = table("|", "2.500/1/0", later)
    message = refusal(work, content, "--on-bad skip", costs=BY_FEE)
    assert all(words in message for words in ("line 2", "line 3", "--decimal"))
    assert output(work, content, "--decimal ,", costs=BY_FEE).count("\n") == 3


def test_parts_of_one_export_share_their_mark_but_other_exports_have_their_own(work):
    work.write("points.csv", table(",", "2.500/0.5/0.5"))
    found = output(work, table(";", "2,500/0,5/0,5"), "points.csv --keep fee", costs=BY_FEE)
    assert found.count(";wait;1,25") == 2
    (work.folder / "out").unlink()
    work.write("part.csv", table(",", "2.500/1/0"))
    assert "is ambiguous" in refusal(work, table(",", "7,5/1/0"), "part.csv", costs=BY_FEE)


@pytest.mark.parametrize("fees", [("$3", "£3"), ("3 €", "-¥3"), ("US$3", "A$3")])
def test_a_column_has_one_currency(work, fees):
    content = table("|", *(f"{fee}/1/0" for fee in (fees[0], "5", fees[0], fees[1])))
    message = refusal(work, content, "--on-bad skip", costs=BY_FEE)
    assert all(words in message for words in ("line 5", "line 2", "another currency"))
    assert output(work, content).count("wait") == 4  # where no cost reads the column
