"""Seeded simulations: do the intervals cover, and is the verdict right, as often as they claim?"""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from bayescost_cli import api

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

TRIALS = 400
COSTS = {"costs": {"ok": {"go": 0, "check": 3}, "fraud": {"go": "amount", "check": 3}}}
COMMON, RARE = -2.0, -6.4  # mean log-odds for about 19% and 0.5% of fraud


def draw(random, rows, centre):
    p = expit(random.normal(centre, 1.5, rows))
    return pd.DataFrame(
        {"p": p, "amount": random.lognormal(3.5, 1, rows), "is_fraud": random.random(rows) < p}
    )


def simulate(centre, rows, trials=TRIALS):
    """Each trial is a group of one report. Also gives the true mean cost and saving."""
    random = np.random.default_rng(0)
    frame = draw(random, trials * rows, centre)
    frame["y"] = pd.Categorical.from_codes(frame["is_fraud"].astype(int), ["ok", "fraud"])
    frame["trial"] = np.arange(len(frame)) // rows
    report = api.report(frame, COSTS, prob={"fraud": "p"}, label="y", by="trial")
    loss = frame["p"] * frame["amount"]
    cost = np.minimum(loss, 3).mean()
    return list(report["groups"].values()), cost, np.where(frame["p"] > 0.5, 3, loss).mean() - cost


def covers(interval, value):
    return interval[0] <= value <= interval[1]


def rates(trials, cost, saving):
    told = [trial for trial in trials if trial["realized"]["interval"]]
    return {
        "told": len(told) / len(trials),
        "expected": np.mean([covers(t["expected"]["interval"], t["realized"]["mean"]) for t in trials]),
        "realized": np.mean([covers(t["realized"]["interval"], cost) for t in told] or [np.nan]),
        "saving": np.mean(
            [covers(t["baselines"]["most_probable"]["saving"]["interval"], saving) for t in told] or [np.nan]
        ),
        "accused": np.mean([t["calibration"]["verdict"] not in ("consistent", "unknown") for t in trials]),
        "consistent": np.mean([t["calibration"]["verdict"] == "consistent" for t in trials]),
    }


def test_ordinary_data_is_covered_about_95_times_in_100():
    found = rates(*simulate(COMMON, rows=1000))
    assert found["told"] == 1
    for name in ("expected", "realized", "saving"):
        assert 0.92 <= found[name] <= 0.98, found
    assert found["consistent"] >= 0.92


def test_rare_fraud_with_skewed_amounts_is_covered_about_90_times_or_more():
    found = rates(*simulate(RARE, rows=10_000, trials=300))
    assert found["told"] > 0.9
    assert min(found["expected"], found["realized"], found["saving"]) >= 0.88, found
    assert found["accused"] <= 0.08


def test_with_a_handful_of_frauds_it_says_that_there_are_too_few():
    trials, cost, saving = simulate(RARE, rows=2000)
    assert all("too few" in trial["undefined"]["realized.interval"] for trial in trials)
    assert rates(trials, cost, saving)["accused"] <= 0.08


@pytest.mark.parametrize(("shift", "verdict"), [(-1.5, "understated"), (2.5, "overstated")])
def test_miscalibrated_scores_are_called_out(shift, verdict):
    costs = {"costs": {"ok": {"go": 0, "stop": 50}, "fraud": {"go": 1, "stop": 0}}}
    frame = draw(np.random.default_rng(1), 2000, COMMON)
    frame = frame.assign(s=expit(logit(frame["p"]) + shift), y=np.where(frame["is_fraud"], "fraud", "ok"))
    assert api.report(frame, costs, prob={"fraud": "s"}, label="y")["calibration"]["verdict"] == verdict
