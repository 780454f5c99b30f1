"""`report --propensity`, on synthetic logs."""

import json
import runpy
import warnings
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.cli.app import run_app

from support import ROOT

ACTIONS = np.array(["wait", "coupon", "visit"])
FEES = np.array([0, 1, 2.5])
COSTS = {"classes": ["gone", "kept"], "actions": list(ACTIONS), "costs": [list(FEES), list(FEES - 20)]}
SCORES = {"prob": {"kept": "p_{action}"}}
LOANS = {
    "costs": {"paid": {"lend": -1, "refuse": 0.5}, "lost": {"lend": 5, "refuse": 0}},
    "observed": ["lend"],
}


def trial(rows=3000, seed=0, least=0.2):
    """Loyal customers mostly got nothing, and the others a visit."""
    random = np.random.default_rng(seed)
    loyalty = random.random(rows)
    stays = np.stack([0.1 + 0.7 * loyalty, 0.3 + 0.5 * loyalty, 0.45 + 0.25 * loyalty], axis=1)
    chances = least + (1 - 3 * least) * np.eye(3)[np.where(loyalty > 0.5, 0, 2)]
    taken = (random.random((rows, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)
    row = np.arange(rows)
    return pd.DataFrame(stays, columns=[f"p_{name}" for name in ACTIONS]).assign(
        taken=ACTIONS[taken],
        chance=chances[row, taken],
        label=np.where(random.random(rows) < stays[row, taken], "kept", "gone"),
        shop=random.choice(["east", "west"], rows),
        size=random.integers(1, 4, rows),
    )


def loans(rows=20_000):
    random = np.random.default_rng(0)
    risk, strays = 0.5 * random.random(rows), random.random(rows) < 0.1
    lends = (risk < 0.2) != strays
    label = np.where(lends, np.where(random.random(rows) < risk, "lost", "paid"), "")
    chance = np.where(strays, 0.1, 0.9)
    return pd.DataFrame(
        {"risk": risk, "taken": np.where(lends, "lend", "refuse"), "chance": chance, "label": label}
    )


def judged(log, costs=COSTS, **options):
    with warnings.catch_warnings(action="ignore", category=api.BayescostWarning):
        return api.report(
            log, costs, **{"label": "label", "decided": "taken", "propensity": "chance"} | options
        )


def expected_costs(log):
    return FEES - 20 * log[[f"p_{name}" for name in ACTIONS]].to_numpy()


def doubly_robust(log):
    """As (row, action), straight from the formula."""
    realized = FEES - 20 * (log[["label"]].to_numpy() == "kept")
    reach = (log[["taken"]].to_numpy() == ACTIONS) / log[["chance"]].to_numpy()
    return expected_costs(log) + reach * (realized - expected_costs(log))


def holds(amount, truth):
    return amount["interval"][0] <= truth <= amount["interval"][1]


def figures(value):
    if isinstance(value, dict | list):
        return [
            each for item in (value.values() if isinstance(value, dict) else value) for each in figures(item)
        ]
    return [value]


@pytest.mark.parametrize("weight", [None, "size"])
def test_the_figures_are_the_doubly_robust_ones(weight):
    log = trial()
    report = judged(log, weight=weight, **SCORES)
    found, weights, values = (
        report["counterfactual"],
        log["size"] if weight else np.ones(len(log)),
        doubly_robust(log),
    )
    rule = weights @ values[np.arange(len(log)), expected_costs(log).argmin(axis=1)]
    assert found["rule"]["total"] == pytest.approx(rule)
    assert found["taken"]["total"] == pytest.approx(report["realized"]["total"])
    for name, total in zip(ACTIONS, np.array(weights) @ values, strict=True):
        always = found["always"][name]
        assert (always["total"], always["mean"]) == pytest.approx((total, total / weights.sum()))
        assert always["rule_saves"]["total"] == pytest.approx(total - rule)
        assert always["taken_saves"]["total"] == pytest.approx(total - report["realized"]["total"])
    assert not report["warnings"]


def test_without_scores_an_action_costs_the_weighted_mean_of_its_rows():
    log = trial()
    report = judged(log.drop(columns=log.filter(like="p_").columns))
    rows = log[log["taken"] == "coupon"]
    mean = np.average(1 - 20 * (rows["label"] == "kept"), weights=1 / rows["chance"])
    assert report["counterfactual"]["always"]["coupon"]["mean"] == pytest.approx(mean)
    assert report["counterfactual"]["rule"] is report["calibration"] is report["expected"]["total"] is None
    assert report["baselines"]["best_constant"]["action"] is None
    assert report["undefined"]["counterfactual.rule"] == "there are no scores"


def test_without_scores_a_cost_that_every_row_pays_leaves_the_intervals_as_wide():
    log = trial()[["taken", "chance", "label"]]
    plain, shifted = (
        judged(log, COSTS | {"costs": (np.array(COSTS["costs"]) + fee).tolist()})["counterfactual"]["always"][
            "visit"
        ]
        for fee in (0, 500)
    )
    assert np.subtract(shifted["interval"], 500) == pytest.approx(plain["interval"], abs=1e-6)
    assert shifted["taken_saves"]["interval"] == pytest.approx(plain["taken_saves"]["interval"], abs=1e-6)


@pytest.mark.parametrize("scores", [SCORES, {}])
def test_groups_and_merged_shards_agree_with_the_whole(work, scores):
    log = trial() if scores else trial()[["taken", "chance", "label", "shop"]]
    whole = judged(log, by="shop", **scores)
    east = judged(log[log["shop"] == "east"], **scores)
    assert figures(whole["groups"]["east"]["counterfactual"]) == pytest.approx(
        figures(east["counterfactual"])
    )
    for name, shard in (("a.json", log[:1000]), ("b.json", log[1000:]), ("c.json", log[:0])):
        work.write(name, json.dumps(judged(shard, by="shop", **scores)))
    with chdir(work.folder):
        assert run_app(["merge", "c.json", "a.json", "b.json", "-o", "all.json"]) == 0
    merged = json.loads(work.read("all.json"))
    assert figures(merged["counterfactual"]) == pytest.approx(figures(whole["counterfactual"]))
    assert merged["baselines"]["best_constant"]["realized"] is None


def test_the_rule_is_judged_under_its_limits_and_a_challenger_beside_it():
    log = trial()
    log = log.assign(**{f"q_{name}": log[f"p_{name}"] ** 2 for name in ACTIONS})
    costs = COSTS | {"limits": {"visit": 300}}
    found = judged(log, costs, versus="kept=q_{action}", **SCORES)["counterfactual"]
    totals = []
    for pattern in ("p_{action}", "q_{action}"):
        decisions = api.decide(log, costs, prob={"kept": pattern})[["decision"]].to_numpy()
        totals.append(doubly_robust(log)[decisions == ACTIONS].sum())
    challenger = found["versus"]["kept=q_{action}"]
    assert [found["rule"]["total"], challenger["total"]] == pytest.approx(totals)
    assert challenger["rule_saves"]["total"] == pytest.approx(totals[1] - totals[0])


def test_a_rule_that_cannot_keep_its_limits_has_no_figure():
    report = judged(trial(), COSTS | {"limits": dict.fromkeys(ACTIONS, 10)}, **SCORES)
    assert report["counterfactual"]["rule"]["total"] is None
    assert report["counterfactual"]["always"]["wait"]["taken_saves"]["interval"]
    assert "no decisions were found that keep its bounds" in report["warnings"][0]


def test_a_barred_row_takes_its_first_open_action():
    log = trial()
    found = judged(log, COSTS | {"allow": {"visit": 'shop == "east"'}}, **SCORES)["counterfactual"]
    values = doubly_robust(log)
    assert found["always"]["visit"]["total"] == pytest.approx(
        np.where(log["shop"] == "east", values[:, 2], values[:, 0]).sum()
    )


def test_young_and_unlabelled_rows_are_left_out():
    log = trial()
    older = judged(log[log["size"] > 1], **SCORES)["counterfactual"]
    assert figures(judged(log, mature="size > 1", **SCORES)["counterfactual"]) == pytest.approx(
        figures(older)
    )
    gaps = judged(log.assign(label=log["label"].where(log["size"] > 1)), **SCORES)
    assert figures(gaps["counterfactual"]["always"]) == pytest.approx(figures(older["always"]))
    assert "without a label" in gaps["warnings"][0]


def test_labels_that_one_action_lacks_give_no_figure():
    log = trial()
    report = judged(
        log.assign(label=log["label"].mask((log["taken"] == "wait") & (log["size"] == 1))), **SCORES
    )
    assert report["counterfactual"]["rule"]["total"] is None
    assert "biased sample" in report["undefined"]["counterfactual.always.visit"]


@pytest.mark.parametrize(("propensity", "reason"), [("1", "almost never took"), ("chance / 2", "too small")])
def test_propensities_that_the_counts_contradict_give_no_figure(propensity, reason):
    report = judged(trial(), propensity=propensity, **SCORES)
    assert {each["total"] for each in report["counterfactual"]["always"].values()} == {None}
    assert reason in report["undefined"]["counterfactual.rule"]
    assert reason in report["warnings"][0]


def test_a_targeted_log_that_claims_equal_chances_is_seen_through_by_its_scores():
    log = trial(6000)
    claimed = log["taken"].map(log["taken"].value_counts(normalize=True))
    report = judged(log.assign(chance=claimed), **SCORES)
    assert "other scores" in report["undefined"]["counterfactual.always.wait"]
    assert report["counterfactual"]["always"]["coupon"]["interval"]  # its chance was the same for all


def test_a_few_heavy_rows_give_no_interval():
    log = trial(20_000, least=0.0003)
    report = judged(log, **SCORES)
    assert not any(each["interval"] for each in report["counterfactual"]["always"].values())
    assert any("below 0.001" in text for text in report["warnings"])


def test_a_small_part_that_the_log_never_tried_widens_the_interval_by_all_it_could_cost():
    rows = 2000
    log = pd.DataFrame({"taken": ["coupon"] * 20 + ["wait"] * (rows - 20), "chance": 1, "label": "gone"})
    assert judged(log)["counterfactual"]["always"]["wait"]["interval"][0] <= -20 * 20 / rows


@pytest.mark.parametrize("scores", [{"prob": {"lost": "guess"}}, {}])
def test_hidden_outcomes_are_priced_by_the_rows_that_were_let_through(scores):
    log = loans()
    risk = log.pop("risk")
    found = judged(log.assign(guess=risk / 2) if scores else log, LOANS, **scores)["counterfactual"]
    lending, refusing = 6 * risk - 1, 0.5 * (1 - risk)
    assert holds(found["always"]["lend"], lending.mean())
    assert holds(found["always"]["refuse"], refusing.mean())
    assert holds(found["taken"], np.where(log["taken"] == "lend", lending, refusing).mean())
    assert np.ptp(found["always"]["lend"]["interval"]) < 0.25


def test_hidden_outcomes_beside_missing_labels_give_no_figure():
    log = loans()
    log.loc[:5000, "label"] = ""
    assert "--mature" in judged(log, LOANS, prob={"lost": "risk"})["undefined"]["counterfactual.rule"]


def test_a_cost_that_no_outcome_changes_needs_no_label():
    costs = LOANS | {"costs": {"paid": {"lend": -1, "refuse": 0.25}, "lost": {"lend": 5, "refuse": 0.25}}}
    found = judged(loans(), costs, prob={"lost": "risk"})["counterfactual"]
    assert found["always"]["refuse"]["interval"] == pytest.approx([0.25, 0.25])


@pytest.mark.parametrize("propensity", ["chance", None])
def test_no_baseline_prices_another_action_by_the_label(propensity):
    report = judged(trial().assign(other="wait"), propensity=propensity, compare="other", **SCORES)
    baselines = report["baselines"]
    assert {each[key] for each in baselines.values() for key in ("realized", "saving")} == {None}
    assert report["realized"]["normalized"] is baselines["perfect"]["expected"] is None
    assert baselines["most_probable"]["expected"] is None
    assert baselines["best_constant"]["expected"] == pytest.approx(expected_costs(trial()).sum(axis=0).min())
    assert "only of the action" in report["undefined"]["baselines.current.saving"]


@pytest.mark.parametrize("suffix", ["txt", "md", "html", "csv"])
@pytest.mark.parametrize("scores", ["--prob=kept=p_{action}", "--on-bad=stop"])
def test_every_format_says_whether_it_paid(work, suffix, scores):
    work.write("log.csv", trial().to_csv(index=False))
    work.write("costs.yaml", json.dumps(COSTS))
    flags = "--label label --decided taken --propensity chance --by shop"
    with chdir(work.folder):
        assert run_app([*f"report log.csv -c costs.yaml {flags} {scores} -o out.{suffix}".split()]) == 0
    text = " ".join(work.read(f"out.{suffix}").split())
    assert ("always.taken_saves.total,,wait" if suffix == "csv" else "against always choosing wait") in text
    assert not {"nan", "None"} & set(text.replace(",", " ").split())


def test_a_gate_on_a_figure_that_is_withheld_gives_the_reason(work):
    job = work.job(trial().to_csv(index=False), json.dumps(COSTS))
    gate = "--fail-if 'counterfactual.always.wait.taken_saves.mean < 0'"
    result = work.shell(f"bayescost report {job} --label label --decided taken --propensity 1 {gate}")
    assert result.status == 3
    assert "is null: by their propensities" in result.err


@pytest.mark.parametrize("propensity", [0, 1.01, -0.2])
def test_a_propensity_outside_its_range_is_a_bad_row(propensity):
    with pytest.raises(api.BayescostError, match="not above 0 and at most 1"):
        judged(trial(50).assign(chance=propensity), **SCORES)


@pytest.mark.parametrize("world", ["Chances of 10% to 80%, wrong scores", "Equal chances, no scores"])
def test_the_intervals_hold_the_truth_about_95_times_in_100(world):
    benchmark = runpy.run_path(ROOT / "benchmarks" / "counterfactual.py")
    shares, withheld = benchmark["coverage"](benchmark["WORLDS"][world], 2000, 120, population=200_000)
    assert 0.92 <= np.mean(list(shares.values())) <= 0.98
    assert withheld < 0.01
