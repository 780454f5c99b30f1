"""How a file of outcomes is read, and which ids meet."""

import json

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
        ("v1.0", "v1", False),
    ],
)
def test_only_a_whole_number_s_point_zero_is_ignored(work, ours, theirs, meet):
    assert labelled(work, ["x", ours], f"id,y\nx,well\n{theirs},sick\n") == 1 + meet


@pytest.mark.parametrize("separator", ":,\t")
def test_its_separator_is_a_usual_one_or_the_input_s(work, separator):
    assert labelled(work, ["1"], f"id{separator}y\n1{separator}sick\n", "--delimiter :", ":") == 1


def test_a_declared_gap_is_no_label(work):
    assert labelled(work, ["1", "2"], "id,y\n1,sick\n2,pending\n", "--missing pending") == 1
