"""`decide --explore`."""

import json
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.cli.app import run_app
from bayescost_cli.commands.decide import passes

COSTS = {
    "costs": {"fine": {"pass": 0, "check": 1, "stop": 6}, "faulty": {"pass": 10, "check": 3, "stop": 0}},
    "allow": {"stop": "line == 1"},
}
SCORES = {"prob": {"faulty": "p"}}


def parts(rows=6000):
    random = np.random.default_rng(0)
    return pd.DataFrame({"p": random.random(rows).round(4), "line": random.integers(1, 3, rows)})


def explored(work, flags="--seed 4"):
    work.write("in.csv", parts().to_csv(index=False))
    work.write("costs.yaml", json.dumps(COSTS))
    with chdir(work.folder):
        line = (
            f"decide in.csv -c costs.yaml --prob faulty=p --explore 30% -q -o out.csv --report r.json {flags}"
        )
        assert run_app(line.split()) == 0
    return pd.read_csv(work.folder / "out.csv"), json.loads(work.read("r.json"))["explore"]


def test_each_open_action_is_drawn_as_often_as_its_propensity_says():
    table = parts(30_000)
    log = api.decide(table, COSTS, explore="30%", seed=1, **SCORES)
    is_rule = log["decision"] == api.decide(table, COSTS, **SCORES)["decision"]
    choices = np.where(table["line"] == 1, 3, 2)
    assert log["propensity"].to_numpy() == pytest.approx(0.3 / choices + 0.7 * is_rule)
    for action, open_rows in (("pass", len(log)), ("check", len(log)), ("stop", (table["line"] == 1).sum())):
        assert (1 / log["propensity"][log["decision"] == action]).sum() == pytest.approx(open_rows, rel=0.06)
    assert not ((log["decision"] == "stop") & (table["line"] == 2)).any()


def test_the_draws_are_not_those_of_a_script_with_the_same_seed():
    table = parts()
    log = api.decide(table, COSTS, explore="30%", seed=0, **SCORES)
    assert table["p"][log["propensity"] < 0.5].mean() == pytest.approx(0.5, abs=0.05)


def test_the_report_says_what_exploring_is_expected_to_cost(work):
    log, said = explored(work)
    rule = api.decide(parts(), COSTS, **SCORES)
    assert said["changed"] == (log["decision"] != rule["decision"]).sum()
    assert said["total"] == pytest.approx(log["expected_cost"].sum() - rule["expected_cost"].sum(), rel=1e-4)


def test_the_block_size_changes_nothing(work, monkeypatch):
    whole = explored(work)
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 700)
    log, said = explored(work)
    assert log.equals(whole[0])
    assert said == pytest.approx(whole[1])


def test_each_run_has_a_fresh_seed_by_which_it_can_be_repeated(work):
    log, said = explored(work, "")
    assert not explored(work, "")[0].equals(log)
    assert explored(work, f"--seed {said['seed']}")[0].equals(log)


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ({"limits": {"check": 5}}, "solved over the whole input"),
        (
            {"constraints": {"few": {"sum": {"check": 1}, "at_most": 5, "price": 1, "hard": True}}},
            "promise of hard",
        ),
    ],
)
def test_exploring_refuses_to_break_a_bound(addition, message):
    with pytest.raises(api.BayescostError, match=message):
        api.decide(parts(20), COSTS | addition, explore="5%", whole=True, **SCORES)
