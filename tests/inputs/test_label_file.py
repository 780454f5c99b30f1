"""How a file of outcomes is read, and which ids meet."""

import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from in_process import run


def labelled(work, ids, labels, flags="", separator=","):
    rows = [("id", "well", "sick"), *((each, "0.5", "0.5") for each in ids)]
    work.write("in.csv", "".join(separator.join(row) + "\n" for row in rows))
    work.write("late.txt", labels)
    run(work, f"report in.csv --labels late.txt --id id --label y -o out.json {flags}")
    return json.loads(work.read("out.json"))["realized"]["rows"]


@pytest.mark.parametrize(
    ("ours", "theirs", "meet"),
    [
        ("7.0", "7", True),
        ("-7", "-7.0", True),
        ("07", "7", False),
        ("2.10", "2.1", False),
        ("250.00", "250.0", False),
        ("v1.0", "v1", False),
    ],
)
def test_only_a_whole_number_s_point_zero_is_ignored(work, ours, theirs, meet):
    assert labelled(work, ["x", ours], f"id,y\nx,well\n{theirs},sick\n", "--trust ids") == 1 + meet


@pytest.mark.parametrize("separator", ":,\t")
def test_its_separator_is_a_usual_one_or_the_input_s(work, separator):
    assert labelled(work, ["1"], f"id{separator}y\n1{separator}sick\n", "--delimiter :", ":") == 1


def test_a_declared_gap_is_no_label(work):
    assert labelled(work, ["1", "2"], "id,y\n1,sick\n2,pending\n", "--missing pending") == 1


@pytest.mark.parametrize("scale", [2, 10])
@pytest.mark.parametrize(("input", "labels"), [("t.parquet", "t.csv"), ("t.csv", "t.parquet")])
def test_a_decimal_id_meets_its_number_with_or_without_the_scale(work, input, labels, scale):
    ids = pa.array([Decimal(7), Decimal(80), Decimal(0), Decimal("2.5")], pa.decimal128(20, scale))
    table = pa.table({"id": ids, "well": [0.5] * 4, "sick": [0.5] * 4, "y": ["sick"] * 4})
    pq.write_table(table, work.folder / "t.parquet")
    rows = (f"{id},0.5,0.5,sick\n" for id in ("7", f"{80:.{scale}f}", "0", "2"))
    work.write("t.csv", "id,well,sick,y\n" + "".join(rows))
    run(work, f"report {input} --labels {labels} --id id --label y -o out.json")
    assert json.loads(work.read("out.json"))["labels"] == {"matched": 3, "unmatched": 1}
