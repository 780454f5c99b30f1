"""A text means the same to formulas, groups and prices, in every format and wherever blocks are cut."""

import json
import random
from contextlib import chdir
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from in_process import decided, run

from bayescost_cli import api
from bayescost_cli.cli.app import run_app
from bayescost_cli.commands.decide import passes
from bayescost_cli.core.texts import as_spelled_in, group_key, text_key, without_scale

COSTS = {"miss_cost": {"ok": 1, "fraud": 9}}
SCORES = {"fraud": "p"}


def bounded(**keys):
    return COSTS | {"constraints": {"one": {"sum": 'action == "fraud"', "at_most": 1, **keys}}}


def actions(frame, costs, **keywords):
    return api.decide(frame, costs, prob=SCORES, **keywords)["decision"].tolist()


@pytest.mark.parametrize(
    ("one", "other", "are_same"),
    [
        ("North", " north ", True),
        ("7", "7.0", True),
        ("Yes / a", "1 / A", True),
        ("FALSE", "no", True),
        ("2026-03-02T00:00:00Z", "2026-03-01 19:00:00-05:00", True),
        ("2026-03-02T00:00:00Z", "2026-03-02", False),
        ("2026-03-02T10:00Z", "2026-03-02 12:00:00+02:00", True),
        ("1", "01", False),
        ("250.1", "250.10", False),
        ("f", "0", False),
    ],
)
def test_which_groups_are_one(one, other, are_same):
    assert (group_key(one) == group_key(other)) == are_same


def test_a_time_that_does_not_exist_is_only_a_text():
    assert text_key("2026-13-45T00:00:00Z") == "2026-13-45t00:00:00z"


@pytest.mark.parametrize(
    ("text", "value"),
    [("0E-9", "0"), ("1.00E-7", "0.0000001"), ("-10.50", "-10.5"), ("100", "100"), ("01.0", "01.0")],
)
def test_a_decimal_without_its_scale(text, value):
    assert without_scale(text) == value


def test_groups_that_a_stored_report_keeps_apart_stay_apart():
    assert as_spelled_in(["North"], ["NORTH", "north", "south"]) == ["North", "north", "south"]
    assert as_spelled_in(["North"], ["north", "North"]) == ["north", "North"]


@pytest.mark.parametrize("block_rows", [1, 2, 3, 100])
@pytest.mark.parametrize("kept_by", [{}, {"price": 0, "hard": True}])
def test_a_group_has_one_budget_and_its_first_rows_name(monkeypatch, block_rows, kept_by):
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", block_rows)
    regions, desks = ["North", "north", "NORTH ", "North", "south"], ["a", "B", "b", "A", "a"]
    frame = pd.DataFrame({"region": regions, "desk": desks, "p": [0.9, 0.8, 0.7, 0.6, 0.5]})
    costs = bounded(per=["region", "desk"], **kept_by)
    assert actions(frame, costs, whole=True) == ["fraud", "fraud", "ok", "ok", "fraud"]
    report = api.report(frame, costs, prob=SCORES, by=["region", "desk"])
    expected = {"North / a": 2, "north / B": 2, "south / a": 1}
    assert {name: group["rows"] for name, group in report["groups"].items()} == expected
    assert report["constraints"]["one"]["groups"].keys() == expected.keys()


def test_merged_reports_join_their_groups(work):
    costs = json.dumps(bounded(per="region", price=0.5))
    for name, region in (("a", "North"), ("b", "NORTH")):
        work.write("in.csv", f"region,p\n{region},0.01\n{region},0.0{len(name + region)}\n{name},0.01\n")
        run(work, f"report in.csv --prob fraud=p --by region -o {name}.json", costs)
    with chdir(work.folder):
        assert run_app(["merge", "a.json", "b.json", "-o", "both.json"]) == 0
    both = json.loads(work.read("both.json"))
    assert {name: group["rows"] for name, group in both["groups"].items()} == {"a": 1, "b": 1, "North": 4}
    assert both["constraints"]["one"]["groups"]["North"]["price"] == 0.5


@pytest.mark.parametrize("cell", [True, "t", "YES", 1, "1.0"])
def test_a_price_for_yes_serves_every_spelling(cell):
    costs = bounded(per="vip", price={"true": 0, "*": 99})
    assert actions(pd.DataFrame({"vip": [cell], "p": [0.5]}), costs) == ["fraud"]


@pytest.mark.filterwarnings("ignore:.*no price for groups")
@pytest.mark.parametrize("scale", [2, 9, 18])
@pytest.mark.parametrize("keys", [("0", "1.5"), ("0E-9", "1.500000000"), ("0.00", "1.50")])
def test_typed_decimals_match_by_value_in_any_order(work, scale, keys):
    tiers = [Decimal(0), None, Decimal(15), Decimal("1.5"), Decimal("1.25")]
    random.Random(scale).shuffle(tiers)
    expected = ["fraud" if tier in (0, 1.5) else "ok" for tier in tiers]
    table = pa.table({"tier": pa.array(tiers, pa.decimal128(38, scale)), "p": [0.5] * 5})
    pq.write_table(table, sink := pa.BufferOutputStream())
    listed = dict.fromkeys(keys, 0) | {"*": 99}
    by_lookup = {"lookups": {"fee": listed}, "miss_cost": {"ok": "fee[tier]", "fraud": 9}}
    for costs in (by_lookup, bounded(per="tier", price=listed)):
        found = decided(work, sink.getvalue().to_pybytes(), "--prob fraud=p", "in.parquet", json.dumps(costs))
        assert [action for action, _ in found] == expected
        assert actions(pd.DataFrame({"tier": tiers, "p": 0.5}), costs) == expected


def test_a_decimal_group_is_named_by_its_value():
    frame = pd.DataFrame({"tier": [Decimal("0E-9"), Decimal("1.50"), Decimal("1.5"), Decimal(10)], "p": 0.5})
    assert api.report(frame, COSTS, prob=SCORES, by="tier")["groups"].keys() == {"0", "1.5", "10"}


@pytest.mark.parametrize("condition", ["ts >= opens[desk]", "not opens[desk] > ts"])
def test_times_are_instants_where_both_have_an_offset(condition):
    draw = random.Random(0)

    def moment():
        zone = draw.choice([None, UTC, timezone(timedelta(hours=-5)), timezone(timedelta(minutes=330))])
        return datetime(2026, 3, 2, tzinfo=zone) + timedelta(minutes=30 * draw.randint(-20, 20))

    def is_open(time, opening):
        if time.tzinfo and opening.tzinfo:
            return time >= opening
        return time.replace(tzinfo=None) >= opening.replace(tzinfo=None)

    opens = {f"d{number}": moment() for number in range(12)}
    rows = [(moment(), draw.choice(list(opens))) for _ in range(400)]
    frame = pd.DataFrame([(time.isoformat(), desk, 0.5) for time, desk in rows], columns=["ts", "desk", "p"])
    lookups = {"opens": {desk: time.isoformat() for desk, time in opens.items()}}
    found = actions(frame, COSTS | {"lookups": lookups, "allow": {"fraud": condition}})
    assert found == ["fraud" if is_open(time, opens[desk]) else "ok" for time, desk in rows]


def test_a_typed_time_in_a_zone_is_an_instant():
    times = pd.to_datetime(["2026-03-01 18:59", "2026-03-01 19:00"]).tz_localize("America/New_York")
    for condition in ('ts >= "2026-03-02T00:00:00Z"', 'ts == "2026-03-02T00:00:00Z"'):
        costs = COSTS | {"allow": {"fraud": condition}}
        assert actions(pd.DataFrame({"ts": times, "p": 0.5}), costs) == ["ok", "fraud"]
