"""`--by` with several keys, and with periods."""

import pandas as pd
import pytest

from bayescost_cli import api

COSTS = {"miss_cost": {"well": 1, "sick": 4}}
VISITS = {
    "at": ["2026-12-31 23:10", "2027-01-01T00:20:00+05:00", "4 Jan 2027", "2027-01-04 00:59"],
    "ward": ["a", "a", "b", "a"],
}


def sizes(by, columns=VISITS, **options):
    frame = pd.DataFrame(columns).assign(p=0.5)
    groups = api.report(frame, COSTS, prob={"sick": "p"}, by=by, **options)["groups"]
    return [(name, group["rows"]) for name, group in groups.items()]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("at:hour", [("2026-12-31T23", 1), ("2027-01-01T00", 1), ("2027-01-04T00", 2)]),
        ("at:week", [("2026-W53", 2), ("2027-W01", 2)]),
        (["ward", "at:month"], [("a / 2026-12", 1), ("a / 2027-01", 2), ("b / 2027-01", 1)]),
        ("ward, at:Month", [("a / 2026-12", 1), ("a / 2027-01", 2), ("b / 2027-01", 1)]),
        (["ward", "ward"], [("a", 3), ("b", 1)]),
    ],
)
def test_groups(by, expected):
    assert sizes(by) == expected


def test_typed_times_keep_their_own_zone():
    local = pd.to_datetime(["2027-01-01 01:00", "2027-01-01 23:00"]).tz_localize("Asia/Tokyo")
    assert sizes("at:day", {"at": local}) == [("2027-01-01", 2)]


@pytest.mark.parametrize("name", ["at:day", "at,ward"])
def test_a_column_of_that_very_name_wins(name):
    assert sizes(name, VISITS | {name: ["x"] * 4}) == [("x", 4)]


def test_values_that_hold_the_joint_stay_apart():
    assert [rows for _, rows in sizes("a,b", {"a": ["x / y", "x"], "b": ["z", "y / z"]})] == [1, 1]


def test_a_cell_that_is_no_time_is_a_bad_row():
    columns = {"at": ["2027-01-04", "1/4/2027"]}
    with pytest.raises(api.BayescostError, match="--dates dmy"):
        sizes("at:day", columns)
    assert sizes("at:day", columns, dates="mdy") == [("2027-01-04", 2)]
    with pytest.warns(api.BayescostWarning, match="1 bad row"):
        assert sizes("at:day", columns, on_bad="skip") == [("2027-01-04", 1)]


def test_an_unknown_period_lists_the_known_ones():
    with pytest.raises(api.BayescostError, match='did you mean "day"'):
        sizes("at:days")


def test_a_constraint_takes_a_whole_number_with_point_zero_for_the_same_group():
    costs = COSTS | {"constraints": {"one": {"sum": 'action == "sick"', "at_most": 1, "per": "home"}}}
    frame = pd.DataFrame({"p": [0.9, 0.8, 0.7], "home": ["7", "7.0", "07"]})
    assert list(api.decide(frame, costs, prob={"sick": "p"})["decision"]) == ["sick", "well", "sick"]
