"""Gaps of one column, and those that other programs write."""

import json
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from in_process import batches, decided, output, refusal, run, save

from bayescost_cli.cli.app import run_app
from bayescost_cli.tables.cells.times import DateOrder
from bayescost_cli.tables.io.options import ColumnDefaults

BY_FEE = "costs: {well: {wait: 0, treat: 4}, sick: {wait: fee, treat: 0}}\n"
TABLE = "id,fee,well,sick\n1,0,0.5,0.5\n2,100,1,0\n"


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_gap_of_one_column_is_a_value_in_the_others(work, suffix):
    path = save(pd.DataFrame({"a": [0, 1, -9], "B": [0, 1, -9]}), work.folder / f"in.{suffix}")
    [batch] = batches(path, missing=("b=0", "-9"))
    np.testing.assert_array_equal([batch.numbers(0), batch.amounts(1)], [[0, 1, np.nan], [np.nan, 1, np.nan]])


def test_the_gap_follows_its_column_into_an_input_in_another_order(work):
    work.write("other.csv", "sick,well,fee,id\n0.5,0.5,0,3\n0,1,9,4\n")
    found = output(work, TABLE, "other.csv --missing fee=0 --on-bad skip --keep id", costs=BY_FEE)
    assert found == "id,decision,expected_cost\n2,wait,0\n4,wait,0\n"


def test_a_misspelt_column_is_refused_but_a_word_may_hold_an_equals_sign(work):
    assert 'did you mean "fee"' in refusal(work, TABLE, "--missing fees=0", costs=BY_FEE)
    assert "line 2" in refusal(work, TABLE.replace("1,0,", "1,<=0,"), "--missing '<=0'", costs=BY_FEE)


def test_the_column_may_be_that_of_the_label_file(work):
    work.write("in.csv", TABLE)
    work.write("later.csv", "id,y\n1,9\n2,well\n")
    run(work, "report in.csv --labels later.csv --id id --label y --missing y=9 -o r.json")
    assert json.loads(work.read("r.json"))["realized"]["rows"] == 1


@pytest.mark.parametrize(
    ("flag", "orders"), [(None, [DateOrder.MDY, None]), (DateOrder.DMY, [DateOrder.DMY] * 2)]
)
def test_a_columns_defaults_add_to_the_flags_and_yield_to_them(work, flag, orders):
    defaults = {"a": ColumnDefaults(("7",), DateOrder.MDY)}
    [batch] = batches(
        work.write("in.csv", "a,b\n7,7\n8,8\n"), missing=("a=8",), dates=flag, column_defaults=defaults
    )
    assert [batch.style(column).dates for column in (0, 1)] == orders
    np.testing.assert_array_equal([batch.numbers(0), batch.numbers(1)], [[np.nan, np.nan], [7, 8]])


def test_a_dot_is_a_gap_only_among_numeric_labels(work):
    table = "p_0,p_1,y\n0.5,0.5,.\n0.5,0.5,.b\n0.5,0.5,1\n"
    assert len(decided(work, table, "--label y", costs="miss_cost: {0: 1, 1: 9}\n")) == 3
    (work.folder / "out").unlink()
    assert '"." is not one of the classes' in refusal(work, "well,sick,y\n0.5,0.5,.\n", "--label y")


@pytest.mark.parametrize(("labels", "classes"), [("01.", ["0", "1"]), ("ab.", [".", "a", "b"])])
def test_fit_learns_a_class_from_a_dot_only_among_words(work, labels, classes):
    work.write("in.csv", "x,y\n" + "".join(f"{row % 7}.5,{labels[row % 3]}\n" for row in range(60)))
    with chdir(work.folder):
        assert run_app(["fit", "in.csv", "--label", "y", "--method", "logistic", "-q", "-o", "m.json"]) == 0
    assert json.loads(work.read("m.json"))["classes"] == classes
