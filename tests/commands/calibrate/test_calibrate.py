import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bayescost_cli.core.errors import BayescostError

from support import parse_csv, parse_json

COSTS = "costs:\n  ok: {pass: 0, check: 1}\n  fraud: {pass: amount, check: 1}\n"
BOLD = "--scores logit --prob fraud=bold"


@pytest.fixture
def scores(work):
    """`p_fraud` is the true posterior, and `bold` an overconfident, shifted log-odds."""
    random = np.random.default_rng(0)
    z = random.normal(-1.5, 1.5, 4000)
    table = pd.DataFrame(
        {
            "id": range(4000),
            "amount": random.integers(2, 20, 4000),
            "p_ok": expit(-z),
            "p_fraud": expit(z),
            "bold": 3 * z - 2,
            "outcome": np.where(random.random(4000) < expit(z), "fraud", "ok"),
        }
    )
    work.job(table.to_csv(index=False), COSTS)
    return table


def calibrate(work, flags=""):
    return " ".join(
        work.run(f"calibrate table.csv -c costs.yaml --label outcome -o m.json {flags}").err.split()
    )


def realized(work, arguments):
    return parse_json(work.run(f"report {arguments} -c costs.yaml --label outcome --format json").out)[
        "realized"
    ]


def stated_costs(summary):
    return [float(cost) for cost in re.search(r"before (\S+) \S+ after (\S+)", summary).groups()]


def test_the_model_remembers_its_columns_and_restores_the_true_posteriors(work, scores):
    assert calibrate(work, f"{BOLD} -q") == ""
    rows = parse_csv(work.run("decide table.csv -c costs.yaml --model m.json --add posteriors -q").out)
    assert [float(row["posterior_fraud"]) for row in rows] == pytest.approx(scores["p_fraud"], abs=0.04)


def test_the_costs_before_and_after_are_those_that_report_finds(work, scores):
    summary = calibrate(work, f"{BOLD} --held-out held.csv")
    assert summary.startswith("Calibration lowers the mean cost")
    expected = [realized(work, f"table.csv {BOLD}"), realized(work, "held.csv --prob-pattern 'posterior_{}'")]
    assert stated_costs(summary) == pytest.approx([each["mean"] for each in expected], rel=1e-3)


def test_a_gain_is_called_a_gain(work, scores):
    work.write("costs.yaml", "costs:\n  ok: {pass: -5, check: -4}\n  fraud: {pass: amount - 5, check: -4}\n")
    summary = calibrate(work, BOLD)
    assert summary.startswith("Calibration raises the mean gain")
    before, after = stated_costs(summary)
    assert 0 < before < after


def test_the_costs_follow_the_deploy_priors(work, scores):
    work.write(
        "costs.yaml", COSTS + "priors: {train: {ok: 0.5, fraud: 0.5}, deploy: {ok: 0.9, fraud: 0.1}}\n"
    )
    costs = stated_costs(calibrate(work, BOLD))
    expected = [realized(work, f"table.csv {flags}")["deploy_mean"] for flags in (BOLD, "--model m.json")]
    assert costs == [pytest.approx(expected[0], rel=1e-3), pytest.approx(expected[1], rel=0.03)]


def test_it_says_when_the_scores_need_no_calibration(work, scores):
    assert "warning: calibration does not help" in calibrate(work)


def test_scores_that_are_the_wrong_way_round_are_refused_and_idle_ones_are_not(work, scores, command):
    flags, scores = "-c costs.yaml --label outcome --prob ok=p_fraud", scores.drop(columns="p_ok")
    with pytest.raises(BayescostError, match="wrong way round"):
        command("calibrate", scores, flags, "t.csv")
    idle = scores.assign(p_fraud=np.random.default_rng(1).random(4000))
    said = [
        command("calibrate", idle, flags.replace("ok=", f"{name}="), "t.csv").err for name in ("ok", "fraud")
    ]
    assert sum("every row gets the class shares" in each for each in said) == 1


def test_a_pipe_of_vectors_gives_the_same_calibration(work, scores):
    calibrate(work, "--seed 3 --held-out a.csv --keep id")
    vectors = scores.assign(
        both=[f"[{ok}, {fraud}]" for ok, fraud in scores[["p_ok", "p_fraud"]].to_numpy().tolist()]
    )
    work.write("vectors.csv", vectors.to_csv(index=False))
    flags = "-c costs.yaml --label outcome --prob-vector both --seed 3 --held-out b.csv --keep id"
    model = json.loads(work.shell(f"cat vectors.csv | bayescost calibrate {flags}").out)
    assert (model["vector"], model["calibration"]) == ("both", json.loads(work.read("m.json"))["calibration"])
    assert work.read("a.csv") == work.read("b.csv")


def test_rows_whose_outcome_was_hidden_are_left_out(work, scores):
    is_passed = scores["p_fraud"] < 0.5
    past = scores.assign(decision=np.where(is_passed, "pass", "check")).drop(columns="outcome")
    work.job(past.to_csv(index=False), COSTS + "observed: [pass]\n")
    work.write("late.csv", scores[is_passed & (scores["outcome"] == "fraud")].to_csv(index=False))
    flags = "--labels late.csv --id id --label-default ok"
    assert "pass --decided decision" in calibrate(work, flags)
    assert 'none is known after "check"' in calibrate(work, f"{flags} --decided decision")
    model = json.loads(work.read("m.json"))
    assert model["calibration"]["scales"] == pytest.approx([1], abs=0.15)
    assert model["priors"][1] == pytest.approx((scores["outcome"][is_passed] == "fraud").mean())


def test_a_few_rows_are_fitted_with_a_warning(work, scores):
    work.job(scores[:15].to_csv(index=False), COSTS)
    assert "nothing shows whether this calibration helps" in calibrate(work)


def test_a_class_may_be_absent_or_unscored(work, command, scores):
    table = scores.assign(p_ok=scores["p_ok"] * 0.9999, p_fraud=scores["p_fraud"] * 0.9999, p_rare=1e-4)
    table.loc[:9, "outcome"] = "other"
    work.write("costs.yaml", "classes: [other, ok, rare, fraud]\nunscored: [other]\ncosts: zero-one\n")
    result = command("calibrate", table, "-c costs.yaml --label outcome -o m.json", "t.csv")
    assert 'no row has the label "rare"' in result.err
    assert "3,990 labelled rows" in result.err
    rows = parse_csv(command("decide", None, "-c costs.yaml --model m.json --add posteriors", "t.csv").out)
    assert [float(row["posterior_fraud"]) for row in rows] == pytest.approx(scores["p_fraud"], abs=0.04)
    assert 1e-6 < np.mean([float(row["posterior_rare"]) for row in rows]) < 1e-3


def test_outcomes_that_are_still_to_come_are_named_first(command, scores):
    is_known = (scores["outcome"] == "fraud") & (scores["id"] < 1000)
    young = scores.assign(outcome=np.where(is_known, "fraud", ""))
    flags = "-c costs.yaml --label outcome --label-default ok"
    err = command("calibrate", young, flags, "t.csv").err
    assert re.match(
        r"bayescost: warning: a row whose outcome is still to come.*with --mature.*If every outcome is in",
        err,
    )
    assert "--mature" not in command("calibrate", young, f"{flags} --mature 'id < 1000'", "t.csv").err
    assert "--mature" not in command("calibrate", young[:1000], flags, "t.csv").err


def test_a_group_is_calibrated_by_other_groups_only(command, work, scores):
    table = scores.assign(site=np.arange(4000) % 5)

    def first_site(table):
        command("calibrate", table, "-c costs.yaml --label outcome --group site --held-out held.csv", "t.csv")
        return pd.read_csv(work.folder / "held.csv").query("site == 0")["posterior_fraud"].to_numpy()

    assert first_site(table) == pytest.approx(
        first_site(table.assign(outcome=table["outcome"].where(table["site"] > 0, "ok")))
    )


def test_the_column_of_a_lone_scores_class_is_remembered(command, work, scores):
    said = scores.assign(
        said=np.where(scores["p_fraud"] > 0.5, "fraud", "ok"), sure=scores[["p_ok", "p_fraud"]].max(axis=1)
    )
    command(
        "calibrate",
        said,
        "-c costs.yaml --label outcome --prob-vector sure --prob-classes said -o m.json",
        "t.csv",
    )
    assert "vector_classes" in json.loads(work.read("m.json"))
    rows = parse_csv(command("decide", None, "-c costs.yaml --model m.json --add posteriors", "t.csv").out)
    assert [float(row["posterior_fraud"]) for row in rows] == pytest.approx(scores["p_fraud"], abs=0.04)


def test_what_cannot_be_learnt_is_refused(work):
    job = work.job("a,b,c,y\n0.5,0.3,0.2,a\n0.1,0.8,0.1,b\n", "classes: [a, b, c]\ncosts: zero-one\n")
    assert "needs --label" in work.fail(f"calibrate {job}", status=2)
    work.write("table.csv", "a,b,c,y\n0.5,0.3,0.2,a\n0.1,0.8,0.1,d\n")
    assert 'line 3, column "y"' in work.fail(f"calibrate {job} --label y")
