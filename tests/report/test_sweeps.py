"""Sweeps as curves."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from contests import COSTS, merged, paid, payments, report, said, text

from bayescost_cli import api
from bayescost_cli.core.errors import UsageError

from support import ROOT

BUDGET = COSTS | {
    "params": {"fee": 2, "desk": 100},
    "constraints": {"checks": {"sum": 'action == "check"', "at_most": "desk"}},
}


@pytest.mark.parametrize(
    ("typed", "values"),
    [("0.1:0.3:0.1", [0.1, 0.2, 0.3]), ("1:6:2", [1, 3, 5, 6]), ("3:1:1", [3, 2, 1]), ("2:2:1", [2])],
)
def test_a_range_includes_both_its_ends(typed, values):
    assert [step["value"] for step in report(payments(5), sweep={"fee": typed})["sweep"]] == values


@pytest.mark.parametrize("typed", ["1:2", "1:2:0", "1:2:-1", "1:x:1", "0:1:1e-9"])
def test_a_range_that_makes_no_sense_is_refused(typed):
    with pytest.raises(UsageError, match="--sweep fee"):
        report(payments(5), sweep={"fee": typed})


def test_each_step_is_decided_anew_and_weighted():
    frame = payments()
    frame.loc[::5, "y"] = None
    weights = frame["w"] * frame["y"].notna()
    for step in report(frame, label="y", weight="w", versus="poor", sweep={"fee": [1, 5]})["sweep"]:
        fee, lost = step["value"], frame["amount"] * (frame["y"] == "fraud")
        assert step["expected"] == pytest.approx(
            np.minimum(frame["fair"] * frame["amount"], fee) @ frame["w"]
        )
        assert step["realized"] == pytest.approx(paid(frame, "fair", fee) @ weights)
        assert step["versus"] == pytest.approx({"poor": paid(frame, "poor", fee) @ weights})
        assert step["always"] == pytest.approx({"pass": lost @ weights, "check": fee * weights.sum()})
        assert step["saving"] is None


def test_the_shipped_costs_give_the_textbook_net_benefit(work):
    frame = payments().assign(y=lambda f: (f["y"] == "fraud").astype(int))
    costs = ROOT / "configs/net_benefit.yaml"
    found = api.report(frame, costs, prob={1: "fair"}, label="y", sweep={"t": "0.01:0.99:0.01"})
    for step in found["sweep"]:
        t, treated = step["value"], frame["y"][frame["fair"] > step["value"]]
        assert -step["realized"] == pytest.approx(treated.sum() - (1 - treated).sum() * t / (1 - t))
    words = text(work, found)
    assert re.search(rf"^t = 0.01 +{-found['sweep'][0]['realized'] / len(frame):.4f} ", words, re.MULTILINE)
    assert "t = 0.99" in words
    assert words.count("\nt = ") <= 40


def test_a_sweep_of_a_bound_says_what_more_would_buy(work):
    frame = payments(600)
    gains = np.sort(frame["fair"] * frame["amount"] - 2)[::-1].clip(0)
    found = report(frame, costs=BUDGET, sweep={"desk": [50, 150, 500, 600], "fee": [2, 3]})
    extra = gains[100:].sum()
    savings = [-gains[50:100].sum(), gains[100:150].sum(), extra, extra, None, None]
    assert [step["saving"] for step in found["sweep"]] == pytest.approx(savings)
    words = said(work, found)
    assert re.search(rf"desk = 500 \S+ \S+ {extra:.1f} ", words)
    assert words.index("What if a cost is wrong") < words.index("fee = 3") < words.index("another bound")


def test_a_priced_bound_is_not_said_to_be_worthless(work):
    costs = BUDGET | {"constraints": {"checks": BUDGET["constraints"]["checks"] | {"price": 1}}}
    words = said(work, report(payments(600), costs=costs, versus="poor", sweep={"desk": [50, 500]}))
    assert "keeps its price at every step" in words
    assert "save anything" not in words


def test_an_impossible_step_is_null_and_spares_the_others(work):
    found = report(payments(300), costs=BUDGET, label="y", versus="poor", sweep={"desk": [-1, 50]})
    impossible, possible = found["sweep"]
    assert (impossible["expected"], impossible["realized"], impossible["versus"]) == (
        None,
        None,
        {"poor": None},
    )
    assert possible["versus"]["poor"] > 0
    assert "A dash: that value leaves" in said(work, found)


def test_hidden_outcomes_leave_only_the_expected_curve():
    frame = payments()
    frame["y"] = frame["y"].where(frame["fair"] * frame["amount"] <= 2)
    found = report(frame, label="y", sweep={"fee": [5]})
    assert found["sweep"][0]["realized"] is found["sweep"][0]["always"] is None
    assert "biased" in found["undefined"]["sweep[0].realized"]


def test_a_released_reports_steps_have_no_curves(work):
    old = json.loads((ROOT / "tests/stored/reports/format_1/payments.json").read_text())
    total = merged(work, old)
    assert [step["regret"] for step in total["sweep"]] == [step["regret"] for step in old["sweep"]]
    assert {(step["expected"], step["realized"]) for step in total["sweep"]} == {(None, None)}


def test_of_many_constant_actions_those_are_shown_that_do_best_along_the_sweep(work):
    costs = {"truth": "number", "actions": "0:30:1", "params": {"short": 1}}
    costs["costs"] = "short * max(truth - action, 0) + max(action - truth, 0)"
    frame = pd.DataFrame({"s1": 5, "s2": 25, "y": np.arange(31)})
    found = api.report(
        frame, costs, forecast="s{}", scores="samples", label="y", sweep={"short": [0.25, 1, 4]}
    )
    assert "Always 6 Always 15 Always 24 ─" in said(work, found)
