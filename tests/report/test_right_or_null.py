"""Figures that hold only under some assumption are right under what the input shows, or null."""

import json

import numpy as np
import pandas as pd
import pytest
from contests import COSTS, command, merged, paid, payments, report, text
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from bayescost_cli import api
from bayescost_cli.core.errors import GatesFired
from bayescost_cli.report.merging.merge import merge_reports
from bayescost_cli.report.merging.stored import parse_report
from bayescost_cli.report.topics.thresholds import threshold_curves

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")


def said(work, found):
    return " ".join(text(work, found).split())


def curves(found):
    return threshold_curves(merge_reports([parse_report(json.dumps(found).encode(), "r")], print))


def desk(bound, **keys):
    return COSTS | {"constraints": {"the desk": {"mean": 'action == "check"', "at_most": bound, **keys}}}


@pytest.mark.parametrize("digits", [1, 9])
def test_auc_brier_and_slope_are_scikit_learns_and_merge(work, digits):
    frame = payments(2000)
    frame["fair"] = frame["fair"].round(digits).clip(1e-3, 1 - 1e-3)
    parts = (report(part, label="y", weight="w") for part in (frame[:700], frame[700:]))
    found = merged(work, *parts)["calibration"]
    y, p, w = frame["y"] == "fraud", frame["fair"], frame["w"]
    line = LogisticRegression(C=1e9, tol=1e-9).fit(logit(p).to_frame(), y, w)
    assert found["auc"] == pytest.approx(roc_auc_score(y, p, sample_weight=w), abs=2e-4)
    assert found["brier"] == pytest.approx(brier_score_loss(y, p, sample_weight=w))
    assert found["slope"] == pytest.approx(line.coef_[0, 0], abs=1e-3)


def test_scores_that_cannot_be_ranked_or_fitted_have_no_auc_or_slope():
    frame = payments(500)
    crowded = report(frame.assign(fair=0.3 + frame["fair"] / 1e4), label="y")
    assert crowded["calibration"]["auc"] is None
    assert "too close" in crowded["undefined"]["calibration.auc"]
    parted = report(frame.assign(fair=np.where(frame["y"] == "fraud", 0.8, 0.1)), label="y")["calibration"]
    assert (parted["auc"], parted["slope"]) == (1, None)


def test_a_resampled_set_gives_the_figures_of_the_rows_that_it_stands_for():
    frame = payments(1500)
    share = (frame["y"] == "fraud").mean()
    costs = COSTS | {"priors": {key: {"ok": 1 - share, "fraud": share} for key in ("train", "deploy")}}
    options = {"label": "y", "versus": "poor", "sweep": {"fee": [3]}}
    plain = report(frame, **options)
    found = report(pd.concat([frame, *[frame[frame["y"] == "fraud"]] * 4]), costs=costs, **options)
    step, totals = found["sweep"][0], plain["sweep"][0]
    assert step["deploy_mean"] == pytest.approx(paid(frame, "fair", 3).mean())
    assert step["deploy_versus"]["poor"] == pytest.approx(totals["versus"]["poor"] / 1500)
    assert step["deploy_always"] == pytest.approx(
        {name: total / 1500 for name, total in totals["always"].items()}
    )
    precisions = (
        each["realized"]["rates"]["fraud"]["check"]["of_action"]["value"] for each in (found, plain)
    )
    assert next(precisions) == pytest.approx(next(precisions))
    for key in ("auc", "brier", "slope"):
        assert found["calibration"][key] == pytest.approx(plain["calibration"][key], rel=1e-3)
    ours, theirs = curves(found), curves(plain)
    assert ours.marked / found["rows"] == pytest.approx(theirs.marked / 1500)


def test_under_prices_a_contest_is_as_it_would_be_without_them():
    frame, options = payments(1500), {"label": "y", "versus": "poor", "sweep": {"fee": [3]}}
    priced, solved = (report(frame, costs=costs, **options) for costs in (desk(0.1, price=1), desk(0.1)))
    assert priced["decisions"] == report(frame, costs=desk(0.1, price=1))["decisions"] != solved["decisions"]
    assert priced["versus"] == solved["versus"]
    assert priced["contest"]["champion"]["realized"]["total"] == solved["realized"]["total"]
    assert priced["sweep"][0]["realized"] == solved["sweep"][0]["realized"]


def test_the_positive_class_is_the_dearer_to_miss_though_it_is_the_commoner(work):
    assert "Sensitivity (recall) fraud that got check" in said(
        work, report(payments(600, shift=3.5), label="y")
    )


def test_a_class_without_scores_counts_in_the_verdict_and_in_calibrate(work, capsys):
    costs = {"classes": ["x", "y", "z"], "unscored": ["z"], "actions": ["x", "y"], "abstain": 0.25}
    costs["costs"] = "0 if truth == action else 1"
    cells = [(0.7, "x", 290), (0.7, "y", 10), (0.3, "y", 290), (0.3, "x", 10), (0.7, "z", 400)]
    frame = pd.DataFrame([(p, 1 - p, t) for p, t, n in cells for _ in range(n)], columns=["x", "y", "t"])
    assert api.report(frame, costs, label="t")["calibration"]["ratio"] == pytest.approx(1)
    work.write("in.csv", frame.to_csv(index=False))
    work.write("c.yaml", json.dumps(costs))
    command(work, "calibrate in.csv -c c.yaml --label t -o m.json")
    assert "raises the mean cost on held-out rows from 0.25 to 0.42" in " ".join(
        capsys.readouterr().err.split()
    )


@pytest.mark.parametrize("by_class", [True, False])
def test_what_was_spent_is_an_outcome_of_the_action_taken(by_class):
    cells = [
        ("skip", "no", 0, 450),
        ("skip", "yes", 40, 50),
        ("call", "no", 0, 400),
        ("call", "yes", 40, 100),
    ]
    frame = pd.DataFrame([cell[:3] for cell in cells for _ in range(cell[3])], columns=["arm", "y", "spent"])
    gains = {"skip": "-spent", "call": "2 - spent"}
    costs = {"costs": {"no": {"skip": 0, "call": 2} if by_class else gains, "yes": gains}}
    always = api.report(frame, costs, label="y", decided="arm", propensity="0.5")["counterfactual"]["always"]
    assert (always["skip"]["mean"], always["call"]["mean"]) == pytest.approx((-4, -6))


def test_the_bayes_risk_leads_only_where_the_rows_are_all_the_outcomes(work):
    frame = pd.DataFrame({"ok": [8, 2], "fraud": [1, 9], "amount": 30})
    costs = COSTS | {"priors": {"deploy": {"ok": 0.9, "fraud": 0.1}}}
    whole, part = (
        said(work, api.report(rows, costs, scores="likelihood", weight_by_evidence=True))
        for rows in (frame, frame[:1])
    )
    assert whole.startswith("The Bayes risk is 0.84,")
    assert "check 1 27.0%" in whole
    assert "Bayes risk is" not in part


def test_a_total_over_hidden_outcomes_is_not_the_whole_cost(work):
    frame = payments(400)
    frame["took"] = np.where(frame["fair"] > 0.3, "check", "pass")
    found = report(frame, costs=COSTS | {"observed": ["pass"]}, label="y", decided="took")
    total = found["realized"]["total"] + 2 * found["decisions"]["check"]
    assert said(work, found).startswith(
        f"In all, the 400 decisions taken cost {total:,.0f}, if the scores are right"
    )


@pytest.mark.parametrize("prevented", [0, 0.8, 1])
def test_a_check_that_prevents_chargebacks_teaches_nothing(work, capsys, prevented):
    frame = payments(12_000)
    frame["took"] = np.where(frame["exact"] * frame["amount"] > 2, "check", "pass")
    is_stopped = (frame["took"] == "check") & (np.random.default_rng(1).random(len(frame)) < prevented)
    frame["y"] = frame["y"].where((frame["y"] == "fraud") & ~is_stopped)
    work.write("in.csv", frame.to_csv(index=False))
    work.write("c.yaml", json.dumps(costs := COSTS | {"observed": ["pass", "check"]}))
    flags = "--prob fraud=exact --label y --label-default ok --decided took"
    command(work, f"calibrate in.csv -c c.yaml {flags} -o m.json")
    assert ("seems to prevent" in capsys.readouterr().err) == bool(prevented)
    fresh = payments(3000, seed=2)
    checked = api.decide(fresh, costs, model=work.folder / "m.json")["decision"] == "check"
    assert (
        np.where(checked, 2, fresh["amount"] * (fresh["y"] == "fraud")).mean()
        < 1.03 * paid(fresh, "exact").mean()
    )
    if prevented in (0, 1):
        found = report(frame, "exact", costs, label="y", label_default="ok", decided="took")
        assert (found["baselines"]["best_constant"]["realized"] is None) == bool(prevented)


def test_the_threshold_plot_knows_of_abstaining():
    costs = {"classes": ["ok", "fraud"], "costs": "0 if truth == action else 1", "abstain": 0.2}
    assert [curve.threshold for curve in curves(report(payments(), costs=costs)).curves] == pytest.approx(
        [0.2, 0.8]
    )


def test_runs_with_different_bounds_share_none_and_the_note_tells_them_apart(work):
    parts = [
        report(payments(300, seed), costs=desk(bound, price=1)) for seed, bound in enumerate((0.04, 0.12))
    ]
    found = merged(work, *parts)
    assert (found["constraints"]["the desk"]["bound"], found["constraints"]["the desk"]["met"]) == (
        None,
        None,
    )
    assert all(bound in found["merged"]["notes"][0] for bound in ("0.04", "0.12"))
    third = report(payments(300, 2), costs=desk(0.08, price=1))
    assert merged(work, found, third)["constraints"]["the desk"]["bound"] is None
    assert "different bounds" in said(work, found)


def test_a_gate_gives_the_reason_under_a_name_with_a_space(work):
    gate = """--fail-if 'constraints["the desk"].realized > 1'"""
    with pytest.raises(GatesFired, match="there are no labels"):
        merged(work, report(payments(50), costs=desk(0.5)), more=gate)


def test_only_a_param_that_moves_a_bound_is_a_bound():
    costs = COSTS | {"params": {"fee": 2, "minutes": 1, "most": 20}}
    costs["constraints"] = {"desk": {"sum": {"check": "minutes"}, "at_most": "most"}}
    steps = report(payments(200), costs=costs, sweep={"minutes": [2], "most": [30]})["sweep"]
    assert [step["saving"] is not None for step in steps] == [False, True]


def test_decisions_are_like_for_like_with_themselves(work):
    frame, costs = payments(300), desk(0.05)
    frame["old"] = api.decide(frame, costs, prob={"fraud": "fair"})["decision"]
    assert 'the same as the decisions in "old"' in said(work, report(frame, costs=costs, compare="old"))


def test_reasons_say_what_took_a_row_from_the_usual_action():
    random = np.random.default_rng(3)
    table = pd.DataFrame(random.normal(size=(1500, 2)), columns=["arrears", "income"])
    table["y"] = np.where(random.random(1500) < expit(table["arrears"] - table["income"] - 3), "bad", "good")
    model = api.fit(table, label="y", method="logistic")
    costs = {
        "costs": {"good": {"lend": -9, "half": -6, "refuse": 0}, "bad": {"lend": 40, "half": 8, "refuse": 0}}
    }
    rows = pd.DataFrame({"arrears": [2.8, -1], "income": [0.5, -0.2]})
    found = api.decide(rows, costs, model=model, add=["reasons"])
    assert found[["decision", "reason_1"]].to_numpy().tolist() == [["half", "arrears"], ["lend", "arrears"]]
