import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bayescost_cli.core.errors import BayescostError

from support import STORED

REASONS = ["reason_1", "reason_2", "reason_3"]


def loans():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1200, 2)), columns=["late", "income"])
    table["home"] = random.choice(["own", "rent"], 1200)
    risk = expit(2 * table["late"] - 1.5 * table["income"] + 1.2 * (table["home"] == "rent") - 1)
    return table.assign(outcome=np.where(random.random(1200) < risk, "fraud", "ok"))


def reasons(decided):
    return [" ".join(row).split() for row in decided.out[["decision", *REASONS]].to_numpy()]


@pytest.mark.parametrize("method", ["auto", "logistic", "qda"])
def test_reasons_are_the_features_that_push_towards_the_decision_in_order(fit, decide, method):
    fit(loans(), f"--method {method}")
    today = "late,income,home\n2,-1,rent\n-0.5,-2,own\nx,0,own\n-2,-0.7,own\n"
    assert reasons(decide(today, "--add reasons --on-bad blank")) == [
        ["fraud", "late", "income", "home"],
        ["fraud", "income"],
        [],
        ["ok", "late", "home"],
    ]


def test_reasons_follow_the_costs_and_the_open_actions(fit, decide):
    fit(loans(), "--method logistic")
    costs = (
        "costs: {ok: {lend: 0, refuse: stake}, fraud: {lend: 1, refuse: 0}}\nallow: {refuse: stake < 1000}\n"
    )
    today = "late,income,home,stake\n1,1,own,0.01\n1,1,own,100\n1,1,own,1000\n"
    assert reasons(decide(today, "--add reasons", costs)) == [
        ["refuse", "late"],
        ["lend", "income", "home"],
        ["lend"],
    ]


def test_of_many_classes_those_count_that_part_the_decision_from_its_runner_up(fit, decide):
    random = np.random.default_rng(1)
    label = np.arange(900) % 3
    table = pd.DataFrame({"far": random.normal(4 * (label == 2)), "near": random.normal(label == 1)})
    fit(table.assign(outcome=np.array(list("abc"))[label]), "--method lda")
    decided = decide(
        "far,near\n-1,1.5\n5,0.3\n",
        "--add reasons",
        "classes: [c, x, b, a]\nunscored: [x]\ncosts: zero-one\n",
    )
    assert [row[:2] for row in reasons(decided)] == [["b", "near"], ["c", "far"]]


def test_the_parts_of_a_time_are_one_reason(fit, decide):
    times = pd.date_range("2025-01-01", periods=600, freq="7h")
    fit(
        pd.DataFrame(
            {"ts": times, "outcome": np.where((times.hour < 6) | (times.day_of_week == 0), "fraud", "ok")}
        )
    )
    assert reasons(decide("ts,n\n2025-03-03 02:00,1\n", "--add reasons")) == [["fraud", "ts"]]


def test_earlier_reasons_are_no_features(fit, decide):
    fit(loans())
    assert "reason_1 (written by bayescost)" in fit(decide(loans(), "--add reasons").out).err
    assert "reason_1 (2 values)" in fit(loans().rename(columns={"home": "reason_1"})).err


@pytest.mark.parametrize(("name", "complaint"), [("calibrator", "cannot explain"), ("auto", "make it again")])
def test_a_model_that_cannot_give_reasons_says_so(work, decide, name, complaint):
    stored = STORED / "models/format_1"
    work.write("model.json", (stored / f"{name}.json").read_text())
    with pytest.raises(BayescostError, match=complaint):
        decide((stored / "rows.csv").read_text(), "--add reasons")
