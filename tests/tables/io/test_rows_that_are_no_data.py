"""Totals below a table, and a header among its rows."""

import openpyxl
import pandas as pd
import pytest
from in_process import decided, output, refusal, run, save
from openpyxl.worksheet.table import Table

from bayescost_cli import api
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.tables.io import source, totals

from support import parse_csv


def ward(name, total):
    names, fees = ["a", "b", "c", name], [10, 25.5, 40, total]
    return pd.DataFrame({"name": names, "fee": fees, "well": 0.75, "sick": 0.25})


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("name", "total", "rows"),
    [("Total", 75.5, 3), ("Grand total:", 75.5, 3), ("Total", 30, 4), ("Totally Ltd", 75.5, 4)],
)
def test_a_last_row_is_bad_if_it_is_both_named_and_a_sum(work, suffix, name, total, rows):
    save(ward(name, total), work.folder / f"in.{suffix}")
    run(work, f"decide in.{suffix} -q --on-bad skip -o out")
    assert len(parse_csv(work.read("out"))) == rows


def test_a_total_that_data_follows_is_a_row(work, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", 5)
    table = ward("Total", 75.5).to_csv(index=False)
    assert "line 5" in refusal(work, table + ",,,\n\n")
    assert len(decided(work, table + ",,,\nd,1,1,0\n")) == 5


@pytest.mark.parametrize("size", [5, 9999])
def test_notes_below_a_total_do_not_make_it_a_row(work, monkeypatch, size):
    monkeypatch.setattr(source, "CHUNK_BYTES", size)
    table = (
        ward("Total", 75.5).to_csv(index=False)
        + "\nTotal includes VAT,,,\nMean,25,1,0\nExported,2026-01-02\n"
    )
    assert len(decided(work, table, "--on-bad skip")) == 3


def test_subtotals_stop_the_run_whatever_becomes_of_bad_rows(work):
    regions = pd.concat([ward("North Total", 75.5), ward("South Total", 75.5)])
    assert "subtotals" in refusal(
        work, regions.to_csv(index=False) + "Grand Total,151,1,0\n", "--on-bad skip"
    )


def test_a_total_may_have_a_mark_for_thousands(work):
    assert "holds a total" in refusal(work, 'name,fee,well,sick\na,700,1,0\nb,500,1,0\nSum,"1,200",1,0\n')


def test_a_total_may_be_named_to_the_right_of_its_sums(work):
    assert "holds a total" in refusal(work, ward("Total", 75.5).iloc[:, ::-1].to_csv(index=False))


@pytest.mark.parametrize(
    "rows", [["7,a,100", "9,Total Energies,100"], ["1,a,5", "2,b,5", "3,all,5"]], ids=["one term", "ids"]
)
def test_a_sum_by_chance_is_no_total(work, rows):
    assert len(
        decided(
            work,
            "id,name,fee,well,sick\n" + "".join(f"{row},1,0\n" for row in rows[:-1]) + f"{rows[-1]},0,1\n",
        )
    ) == len(rows)


def test_the_total_of_more_rows_than_are_kept(work, monkeypatch):
    monkeypatch.setattr(totals, "ROWS_SUMMED", 20)
    table = "name,fee,well,sick\n" + "a,2,1,0\n" * 50
    assert "line 52" in refusal(work, table + "Sum,100,1,0\n")
    assert len(decided(work, table + "Sum,3,1,0\n")) == 51


@pytest.mark.parametrize("index", [["name"], ["name", "ward"]])
def test_a_frame_may_name_its_total_in_the_index(index):
    with pytest.raises(BayescostError, match="holds a total"):
        api.decide(ward("All", 75.5).assign(ward="").set_index(index), {"miss_cost": {"well": 1, "sick": 9}})


def test_a_workbooks_own_totals_row_is_left_out_with_a_note(work, capsys):
    book = openpyxl.Workbook()
    for row in (["name", "well", "sick"], ["a", 1, 0], ["b", 0, 1], ["Mean", 0.5, 0.5]):
        book.active.append(row)
    book.active.add_table(Table(displayName="Ward", ref="A1:C4", totalsRowCount=1))
    book.save(work.folder / "in.xlsx")
    run(work, "decide in.xlsx -q -o out")
    assert [row["name"] for row in parse_csv(work.read("out"))] == ["a", "b"]
    assert "line 4: the table's totals row is left out" in capsys.readouterr().err


@pytest.mark.parametrize("on_bad", ["stop", "skip", "blank"])
@pytest.mark.parametrize("again", ["id,sick,well", '\ufeff"ID","Sick","Well"', "key,sick,well", "sick,well"])
def test_a_header_in_another_order_stops_the_run(work, on_bad, again):
    message = refusal(work, f"id,well,sick\n1,1,0\n{again}\n2,1,0\n", f"--on-bad {on_bad}")
    assert "line 3: this is the header again, with its columns in another order" in message


def test_a_header_of_numbers_does_not_pass_for_a_row(work):
    costs = "miss_cost: {0: 1, 1: 9}\n"
    assert "another order" in refusal(work, "id,0,1\n7,1,0\nid,1,0\n8,1,0\n", costs=costs)
    assert len(decided(work, "id,0,1\n1,1,0\n0,0,1\n", costs=costs)) == 2


@pytest.mark.parametrize("row", ["well,sick,y,guess", "n/a,0.5,sick,well"])
def test_the_same_header_and_cells_that_name_classes_are_just_bad_rows(work, row):
    table = f"well,sick,y,guess\n1,0,well,well\n{row}\n0,1,sick,well\n"
    assert output(work, table, "--on-bad skip").count("\n") == 3


def test_a_word_that_other_rows_have_too_names_no_total(work):
    assert len(decided(work, "segment,n,well,sick\nall,1,1,0\nnew,2,1,0\nall,3,1,0\n")) == 3


def test_bad_rows_of_a_long_partition_of_which_few_columns_are_read(work):
    (work.folder / "scores/day=1").mkdir(parents=True)
    frame = pd.DataFrame({"note": "x", "well": [None, *[1.0] * totals.ROWS_SUMMED, 1.0], "sick": 0.0})
    save(frame, work.folder / "scores/day=1/part.parquet")
    run(work, "decide scores -q --on-bad skip --keep sick -o out")
    assert len(parse_csv(work.read("out"))) == len(frame) - 1
