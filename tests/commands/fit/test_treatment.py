"""`fit --treatment`, and learning from propensities, on synthetic logs."""

import json
import shlex
import warnings
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bayescost_cli import api
from bayescost_cli.cli.app import run_app

from support import STORED

ACTIONS = np.array(["wait", "coupon"])
COSTS = {"costs": {"gone": {"wait": 0, "coupon": 1}, "kept": {"wait": -10, "coupon": -9}}}
FORMAT_3 = STORED / "models/format_3"


def customers(rows=4000, seed=0, effect=1.6, bias=0.0):
    """A coupon moves only those on the basic plan. With `bias`, the keen were likelier to get one."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"visits": random.normal(size=rows), "plan": random.choice(["basic", "full"], rows)})
    keenness = random.normal(size=rows)
    base = table["visits"].to_numpy() - 0.5 + bias * keenness
    stays = expit(np.stack([base, base + effect * (table["plan"] == "basic").to_numpy()]))
    chance = 0.5 + 0.35 * bias * np.sign(keenness + table["visits"].to_numpy())
    taken = (random.random(rows) < chance).astype(int)
    label = np.where(random.random(rows) < stays[taken, np.arange(rows)], "kept", "gone")
    log = table.assign(offer=ACTIONS[taken], label=label)
    return log.assign(chance=np.where(taken, chance, 1 - chance)) if bias else log


def fitted(log, **options):
    return api.fit(log, "label", **{"treatment": "offer", "method": "logistic"} | options)


def uplift(model, table):
    decided = api.decide(table, COSTS, model=model, add=["posteriors"])
    return decided["posterior_kept_coupon"] - decided["posterior_kept_wait"]


def command(work, capfd, line, log):
    work.write("log.csv", log.to_csv(index=False))
    work.write("costs.yaml", json.dumps(COSTS))
    with chdir(work.folder):
        assert run_app(shlex.split(line)) == 0
    return " ".join(capfd.readouterr().err.split())


FIT = "fit log.csv --label label --treatment offer --method logistic -o model.json"


@pytest.fixture(scope="module")
def model():
    return fitted(customers(), method="auto")


@pytest.mark.parametrize("method", ["auto", "logistic", "boosting", "lda"])
def test_the_offer_goes_to_those_whom_it_moves(model, method):
    later = customers(1000, seed=1).query("abs(visits) < 1")
    decided = api.decide(
        later, COSTS, model=model if method == "auto" else fitted(customers(), method=method)
    )
    assert ((decided["decision"] == "coupon") == (later["plan"] == "basic")).mean() > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_no_effect_is_invented(seed):
    log = customers(2000, seed, effect=0)
    assert (uplift(fitted(log, method="auto"), log) == 0).all()


@pytest.mark.parametrize(("effect", "words"), [(1.6, "could be chance"), (0, "No action changes")])
def test_the_summary_claims_no_gain_from_targeting_where_one_action_is_best_for_all(
    work, capfd, effect, words
):
    said = command(work, capfd, FIT, customers(effect=effect).query("plan == 'basic'").drop(columns="plan"))
    assert words in said
    assert "randomised" not in said


def test_the_summary_says_when_targeting_wins(work, capfd):
    log = customers()
    is_full = log["plan"] == "full"
    harmed = customers(effect=-1.6).assign(plan="full")[~is_full]
    assert "row by row beats" in command(work, capfd, FIT, pd.concat([log[~is_full], harmed]))


def test_a_targeted_log_is_doubted_and_its_propensities_remove_the_false_effect():
    log = customers(12_000, effect=0, bias=1)
    with pytest.warns(api.BayescostWarning, match='not look randomised: they depend on "visits"'):
        assert uplift(fitted(log.drop(columns="chance")), log).mean() > 0.1
    with warnings.catch_warnings(action="error"):
        model = fitted(log, propensity="chance")
    assert abs(uplift(model, log.drop(columns="chance")).mean()) < 0.03


def test_a_log_that_was_targeted_by_its_features_shows_no_false_effect():
    log = customers(8000, effect=0)
    is_coupon = np.random.default_rng(1).random(8000) < np.where(np.abs(log["visits"] - 1) < 0.7, 0.85, 0.2)
    log["label"] = np.where(
        np.random.default_rng(2).random(8000) < expit(1 - np.abs(2 * log["visits"] - 2)), "kept", "gone"
    )
    with pytest.warns(api.BayescostWarning, match="evened out"):
        model = fitted(log.assign(offer=ACTIONS[is_coupon.astype(int)]))
    assert abs(uplift(model, log).mean()) < 0.03


def test_propensities_that_the_counts_contradict_are_doubted():
    with pytest.warns(api.BayescostWarning, match="stand for 2.*too small"):
        fitted(customers(), propensity=0.25)


def test_the_propensity_that_exploring_wrote_is_no_feature():
    log = api.decide(customers(500).assign(p=0.5), COSTS, prob={"kept": "p"}, explore="50%", seed=0)
    with pytest.warns(api.BayescostWarning, match=r"propensity \(written by bayescost"):
        fitted(log, treatment="decision", exclude=["offer"])


def test_a_table_of_counts_teaches_what_its_rows_would():
    log = customers().drop(columns="visits")
    counts = log.value_counts().reset_index()
    plans = pd.DataFrame({"plan": ["basic", "full"]})
    assert uplift(fitted(counts, weight="count"), plans).tolist() == pytest.approx(
        uplift(fitted(log), plans).tolist(), abs=0.04
    )


def test_three_classes():
    log = customers()
    log["label"] = log["label"].mask(np.arange(len(log)) % 5 == 0, "paused")
    costs = {"costs": COSTS["costs"] | {"paused": {"wait": 0, "coupon": 1}}}
    plans = pd.DataFrame({"visits": 0, "plan": ["basic", "full"]})
    assert api.decide(plans, costs, model=fitted(log, method="auto"))["decision"].tolist() == [
        "coupon",
        "wait",
    ]


@pytest.mark.parametrize("flags", ["", "--time week", "--group home"])
def test_held_out_posteriors_can_be_judged(work, capfd, flags):
    log = customers().assign(week=np.arange(4000) // 400, home=np.arange(4000) // 3)
    log.loc[3990:, "label"] = ""
    command(work, capfd, f"{FIT} --features visits,plan --held-out held.csv {flags}", log)
    held = pd.read_csv(work.folder / "held.csv").dropna(subset="posterior_kept_wait")
    assert list(held)[-4:] == [f"posterior_{y}_{a}" for y in ("gone", "kept") for a in ("coupon", "wait")]
    assert held.index[-1] == 3999
    report = api.report(
        held, COSTS, label="label", decided="offer", propensity=0.5, prob_pattern="posterior_{}_{action}"
    )
    assert report["counterfactual"]["always"]["coupon"]["rule_saves"]["interval"][0] > 0


def test_actions_are_matched_by_name(model):
    table = customers(50)
    reordered = {"classes": ["kept", "gone"], "actions": ["Coupon", "wait"], "costs": [[-9, -10], [1, 0]]}
    first, second = (api.decide(table, costs, model=model) for costs in (COSTS, reordered))
    assert first["expected_cost"].tolist() == pytest.approx(second["expected_cost"].tolist())
    with pytest.raises(api.BayescostError, match=r'knows the effects of "coupon", "wait", but .* has "call"'):
        api.decide(table, reordered | {"actions": ["call", "wait"]}, model=model)


@pytest.mark.parametrize(
    ("addition", "options", "message"),
    [
        ({"priors": {"deploy": {"gone": 0.5, "kept": 0.5}}}, {}, "priors cannot shift"),
        ({}, {"add": ["reasons"]}, "--add reasons cannot explain"),
        ({}, {"label": "label"}, "only of the action that was taken"),
    ],
)
def test_what_cannot_go_with_effects_is_refused(model, addition, options, message):
    with pytest.raises(api.BayescostError, match=message):
        api.decide(customers(20), COSTS | addition, model=model, **options)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"offer": "wait"}, {}, 'holds only "wait"'),
        ({"offer": [*ACTIONS.repeat(99), "cupon", "cupon"]}, {}, 'too few labelled rows got "cupon"'),
        ({}, {"treatment": "visits"}, "200 different values"),
        ({}, {"treatment": "label"}, "neither the label nor a feature"),
        ({}, {"features": ["offer", "plan"]}, "neither the label nor a feature"),
        ({}, {"treatment": None, "propensity": 0.5}, "none is named"),
    ],
)
def test_a_log_that_cannot_teach_effects_is_refused(change, options, message):
    with pytest.raises(api.BayescostError, match=message):
        fitted(customers(200).assign(**change), **options)


def test_a_stored_model_decides_as_it_did():
    rows = pd.read_csv(FORMAT_3 / "decided.csv")
    decided = api.decide(rows[["visits", "plan"]], COSTS, model=FORMAT_3 / "model.json", add=["posteriors"])
    pd.testing.assert_frame_equal(decided, rows, check_dtype=False, rtol=1e-5)


@pytest.mark.parametrize(
    "learner", ["fit --observed wait --method logistic", "calibrate -c hiding.yaml --prob kept=p"]
)
def test_explored_rows_stand_for_those_whose_outcome_is_hidden(work, capfd, learner):
    random = np.random.default_rng(0)
    score, strays = random.random(20_000), random.random(20_000) < 0.05
    is_seen, stays = (score > 0.5) != strays, random.random(20_000) < score**2
    log = pd.DataFrame(
        {"p": score, "offer": np.where(is_seen, "wait", "coupon"), "chance": np.where(strays, 0.05, 0.95)}
    )
    log["label"] = np.where(is_seen, np.where(stays, "kept", "gone"), "")
    work.write("hiding.yaml", json.dumps(COSTS | {"observed": ["wait"]}))
    said = command(
        work, capfd, f"{learner} log.csv --label label --decided offer --propensity chance -o m.json", log
    )
    assert "biased" not in said
    assert json.loads(work.read("m.json"))["priors"][1] == pytest.approx(1 / 3, abs=0.02)
