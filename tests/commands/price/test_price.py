"""Prices keep the bounds on their history, at nearly the cost of solving it whole."""

import pickle

import numpy as np
import pandas as pd
import pytest
import yaml
from commands.price.histories import SCORES, WARD, decided, patients, priced, run

from bayescost_cli import api
from bayescost_cli.commands.decide import passes
from bayescost_cli.commands.price import pools

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

ENTRIES = {
    "time": {"sum": {"scan": "length", "admit": 2}, "at_most": 400},
    "beds": {"sum": 'action == "admit"', "at_most": 12, "per": "ward"},
    "study": {"sum": 'action == "scan"', "at_least": 420},
    "missed": {"mean": 'truth == "sick"', "among": 'action == "wait"', "at_most": "2%"},
    "found": {"mean": 'action != "wait"', "among": 'truth == "sick"', "at_least": "80%"},
    "home": {"mean": 'action == "wait"', "at_least": "45%", "per": "ward"},
}


def costs_with(*names, **entries):
    return yaml.safe_load(WARD) | {"constraints": {name: ENTRIES[name] for name in names} | entries}


def said(capsys):
    return " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("names", ["time", "beds", "missed", "home", "study beds", "found home beds"])
def test_the_history_keeps_every_bound_at_nearly_the_least_cost(names, weight):
    table, costs = patients().assign(w=lambda t: t.w / 2), costs_with(*names.split())
    live = api.price(table, costs, prob=SCORES, weight=weight)
    alone, whole = (api.report(table, each, prob=SCORES, weight=weight) for each in (live, costs))
    assert all(each["met"] for each in alone["constraints"].values())
    assert whole["constraints_cost"]["total"] > 1, "the case must bind"
    assert whole["expected"]["total"] - whole["constraints_cost"]["gap"] <= alone["expected"]["total"] + 1e-6
    assert alone["expected"]["total"] <= 1.01 * whole["expected"]["total"]


@pytest.mark.parametrize(
    ("limit", "runs", "rows"), [(50, 1, 50), (5, 10, 50), (5000, "1%", 50), ("7%", 3, 42)]
)
def test_a_limit_is_filled_exactly(limit, runs, rows):
    live = api.price(patients(), yaml.safe_load(WARD), prob=SCORES, limits={"scan": limit}, runs=runs)
    assert (decided(patients(), live) == "scan").sum() == rows


def test_two_limits_that_want_the_same_rows_are_both_kept():
    table, limits = patients(), {"scan": 60, "admit": 40}
    counts = decided(table, api.price(table, yaml.safe_load(WARD), prob=SCORES, limits=limits)).value_counts()
    assert all(most - 2 <= counts[action] <= most for action, most in limits.items())


@pytest.mark.parametrize(("limit", "rows"), [(100, 100), ("20%", 120)])
def test_a_limit_counts_rows_whatever_their_weights(limit, rows):
    table = patients().rename(columns={"w": "the weight"})
    with pytest.warns(api.BayescostWarning, match="counts rows and not weights"):
        live = api.price(
            table, yaml.safe_load(WARD), prob=SCORES, limits={"scan": limit}, weight="the weight"
        )
    report = api.report(table, live, prob=SCORES, weight="the weight")
    assert (decided(table, live) == "scan").sum() == rows
    assert report["constraints"]["scan"]["expected"] == pytest.approx(report["constraints"]["scan"]["bound"])


def test_tied_rows_take_the_side_that_keeps_the_bound(work, capsys):
    table = pd.DataFrame({"p": [0.2] * 30 + [0.3] * 10, "harm": 30})
    priced(work, WARD + "limits: {scan: 25, admit: 0}\n", table=table)
    assert decided(table, work.folder / "live.yaml").value_counts().to_dict() == {"wait": 30, "scan": 10}
    assert "comes to 10; the bound is at most 25. Some is left over" in said(capsys)


def test_a_tie_at_no_price_is_broken():
    table, costs = pd.DataFrame({"p": [0.5] * 4}), {"classes": ["well", "sick"], "costs": "zero-one"}
    assert set(decided(table, api.price(table, costs, prob=SCORES, limits={"well": 3}))) == {"sick"}


def test_bounds_that_only_split_ties_could_keep_are_refused():
    table = pd.DataFrame({"p": [0.2] * 30, "harm": 30})
    scans = {"sum": 'action == "scan"'}
    costs = costs_with(least=scans | {"at_least": 10}, most=scans | {"at_most": 20})
    with pytest.raises(api.BayescostError, match='keep "least", "most" together, as tied rows'):
        api.price(table, costs, prob=SCORES)


def test_periods_share_the_price_that_keeps_their_bounds_on_average(work, capsys):
    table = patients(900).assign(cap=lambda t: np.where(t.day < "2026-05-02", 40, 10))
    priced(
        work,
        WARD + "constraints: {scans: {sum: {scan: 1}, at_most: cap, per: [day:day, ward]}}\n",
        table=table,
    )
    live = api.load_costs(work.folder / "live.yaml")
    assert list(live.prices["scans"]) == ["east", "west", "*"]
    assert (decided(table, live) == "scan").groupby(table.ward).sum().tolist() == [60, 60]
    assert "900 rows, taken as 3 days" in said(capsys)


def test_spellings_of_one_value_share_a_price():
    table = patients().assign(ward=lambda t: np.resize(["East", "east", "7", "7.0", "", "*"], len(t)))
    live = api.price(table, costs_with(beds=ENTRIES["beds"] | {"at_most": 3}), prob=SCORES)
    assert set(live.prices["beds"]) == {"East", "7", "", "*"}
    assert (decided(table, live) == "admit").sum() == 4 * 3  # East and east are one ward, as are 7 and 7.0


def test_block_size_is_invisible(monkeypatch):
    whole = api.price(patients(), costs_with("time", "home"), prob=SCORES).prices
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 70)
    assert api.price(patients(), costs_with("time", "home"), prob=SCORES).prices == whole


def test_scores_by_action():
    table = patients().assign(p_wait=lambda t: t.p, p_scan=lambda t: t.p / 2, p_admit=lambda t: t.p / 4)
    scores = {"sick": "p_{action}"}
    live = api.price(
        table, costs_with(sick={"sum": '(truth == "sick") * (action != "admit")', "at_most": 40}), prob=scores
    )
    assert 39 < api.report(table, live, prob=scores)["constraints"]["sick"]["expected"] <= 40


def test_bad_rows_can_be_left_out(work):
    table = patients().astype({"p": object})
    table.loc[3, "p"] = "high"
    priced(work, WARD + "limits: {scan: 50}\n", "--on-bad skip --rejects bad.csv", table)
    assert work.read("bad.csv").count("\n") == 2
    assert (decided(table.drop(3), work.folder / "live.yaml") == "scan").sum() == 50


@pytest.mark.parametrize(
    ("costs", "flags", "words"),
    [
        ("", "", "no limit or constraint to price"),
        ("limits: {scan: 5}", "--runs 0", "above 0"),
        ("limits: {scan: 5}", "--runs 1,000", "above 0"),
        ("limits: {scan: 5}", "-o costs.yaml", "costs.yaml"),
        ("constraints: {n: {sum: {scan: 1}, at_least: 70}}", "--runs 10", "at least 70, .* is 60"),
        ("constraints: {n: {sum: {scan: 1}, at_most: 1, per: p}}", "", "more than 100 values"),
        ("constraints: {n: {sum: {scan: 1}, at_most: 1, price: -1}}", "", "is not a price"),
    ],
)
def test_a_refusal_writes_nothing(work, monkeypatch, costs, flags, words):
    monkeypatch.setattr(pools, "MOST_PRICES", 100)
    with pytest.raises(api.BayescostError, match=words):
        priced(work, WARD + costs, flags)
    assert work.files() == ["costs.yaml", "in.csv"]


def test_an_empty_history_is_refused(work):
    with pytest.raises(api.BayescostError, match="no row"):
        priced(work, WARD + "limits: {scan: 5}", table=patients()[:0])


@pytest.mark.parametrize(
    ("per", "rows", "runs", "words"),
    [
        ("day:day", 420, 1, 'counts "2026-05-03" as whole'),
        ("day:day", 600, 0.1, "--runs does not apply"),
        ("harm", 600, 1, "fewer than 20 rows"),
    ],
)
def test_a_doubtful_history_gets_a_warning(per, rows, runs, words):
    costs = costs_with(n={"sum": {"scan": 1}, "at_most": 10, "per": per})
    with pytest.warns(api.BayescostWarning, match=words):
        api.price(patients()[:rows], costs, prob=SCORES, runs=runs)


def test_the_summary_sets_the_cost_beside_solving_whole(work, capsys):
    costs = WARD + "constraints: {time: {sum: {scan: length}, at_most: 100}}\n"
    priced(work, costs)
    totals = [
        api.report(patients(), work.folder / name, prob=SCORES)["expected"]["total"]
        for name in ("live.yaml", "costs.yaml")
    ]
    assert f"cost {totals[0]:,.0f}, which is {totals[0] - totals[1]:.4g} " in said(capsys)
    run(work, "price in.csv -c live.yaml --prob sick=p -q -o live.yaml")
    assert said(capsys) == "Priced on 600 rows, taken as 1 run (--runs)."


def test_the_summary_calls_a_gain_a_gain(work, capsys):
    costs = {
        "costs": {"well": {"hire": -10, "pass": 0}, "sick": {"hire": 20, "pass": 0}},
        "constraints": {
            "ill": {"mean": 'truth == "sick"', "among": 'action == "hire"', "at_most": "5%"},
        },
    }
    priced(work, yaml.safe_dump(costs))
    summary = said(capsys)
    assert "expected to gain" in summary
    assert "more than all at once" not in summary


def test_priced_costs_can_be_saved_and_pickled(work):
    table = patients()
    live = api.price(table, costs_with("time", "beds"), prob=SCORES, runs=0.5)
    live.save(work.folder / "live.yaml")
    assert "0.5 of a run" in repr(live)
    for copy in (work.folder / "live.yaml", pickle.loads(pickle.dumps(live))):
        assert decided(table, copy).equals(decided(table, live))
