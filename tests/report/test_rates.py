"""Rates, shares and the means at the deploy priors, against independent computations."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_score, recall_score

from bayescost_cli import api

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

COSTS = {"miss_cost": {"no": 1, "yes": 4}}
DEPLOY = {"no": 0.95, "yes": 0.05}
RESAMPLED = COSTS | {"priors": {"train": DEPLOY, "deploy": DEPLOY}}


def sample(rows, seed=0):
    random = np.random.default_rng(seed)
    p = random.beta(1, 2, rows)
    frame = pd.DataFrame({"p": p, "y": np.where(random.random(rows) < p, "yes", "no")})
    return frame.assign(
        action=np.where(p > 0.2, "yes", "no"),
        old=np.where(p > 0.7, "yes", "no"),
        w=random.lognormal(0, 1, rows),
        g=np.arange(rows) % 2,
    )


def report(frame, costs=COSTS, **options):
    return api.report(frame, costs, prob={"yes": "p"}, label="y", **options)


@pytest.mark.parametrize("weight", [None, "w"])
def test_rates_and_shares_of_the_whole_and_of_groups(weight):
    frame = sample(600)
    found = report(frame, weight=weight, by="g")
    for figures, rows in ((found, frame), (found["groups"]["1"], frame[frame["g"] == 1])):
        for name in ("no", "yes"):
            rates, options = figures["realized"]["rates"][name][name], {"pos_label": name}
            options["sample_weight"] = rows["w"] if weight else None
            assert rates["of_class"]["value"] == pytest.approx(
                recall_score(rows["y"], rows["action"], **options)
            )
            assert rates["of_action"]["value"] == pytest.approx(
                precision_score(rows["y"], rows["action"], **options)
            )
            assert figures["shares"][name] == pytest.approx((rows["action"] == name).mean())


def test_the_interval_is_wilsons():
    realized = report(sample(300))["realized"]
    caught, missed = realized["confusion"]["yes"]["yes"], realized["confusion"]["yes"]["no"]
    exact = binomtest(caught, caught + missed).proportion_ci(method="wilson")
    assert realized["rates"]["yes"]["yes"]["of_class"]["interval"] == pytest.approx(list(exact))


def test_weighted_and_reweighted_intervals_cover():
    frame = sample(200_000).assign(g=lambda frame: frame.index // 1000)
    whole = report(frame, RESAMPLED, weight="w", compare="old", by="g")

    def coverage(figure, key):
        truth = figure(whole)[key]
        intervals = [figure(group)["interval"] for group in whole["groups"].values()]
        return np.mean([low <= truth <= high for low, high in intervals])

    assert coverage(lambda each: each["realized"]["rates"]["yes"]["yes"]["of_action"], "value") >= 0.91
    assert 0.9 <= coverage(lambda each: each["baselines"]["current"]["deploy_saving"], "mean") <= 0.99


def test_a_resampled_set_has_every_baseline_at_the_deploy_priors():
    frame = sample(2000)
    found = report(frame, RESAMPLED, weight="w", compare="old")

    def at_deploy(actions):
        costs = (frame["y"] != actions) * frame["y"].map(COSTS["miss_cost"])
        return sum(
            share * np.average(costs, weights=frame["w"] * (frame["y"] == y)) for y, share in DEPLOY.items()
        )

    baselines = found["baselines"]
    assert baselines["current"]["deploy_mean"] == pytest.approx(at_deploy(frame["old"]))
    assert baselines["current"]["deploy_saving"]["mean"] == pytest.approx(
        at_deploy(frame["old"]) - at_deploy(frame["action"])
    )
    assert (baselines["best_constant"]["action"], baselines["best_constant"]["deploy_mean"]) == (
        "no",
        pytest.approx(0.2),
    )
    assert report(frame, weight="w")["baselines"]["best_constant"]["action"] == "yes"


def test_hidden_outcomes_give_no_sensitivity():
    rates = report(sample(500), COSTS | {"observed": ["no"]}, decided="action")["realized"]["rates"]
    assert rates["yes"]["no"]["of_class"]["value"] is rates["yes"]["yes"]["of_action"]["value"] is None
    assert 0 < rates["yes"]["no"]["of_action"]["value"] < 0.2


def test_a_challenger_is_not_judged_where_the_compared_action_left_no_labels():
    frame = sample(1000).assign(old=lambda frame: np.where(frame.index % 5, "no", "yes"))
    found = report(frame.assign(y=frame["y"].where(frame["old"] == "no")), compare="old")
    assert (
        found["baselines"]["current"]["saving"]
        is found["realized"]["rates"]["yes"]["yes"]["of_action"]["value"]
        is None
    )
    assert '"yes" in --compare' in found["undefined"]["baselines.current.saving"]


def test_a_sweep_with_weights_and_limits_claims_no_regret():
    costs = {
        "params": {"k": 1},
        "costs": {"no": {"go": 0, "look": 0.1}, "yes": {"go": "k * size + 1", "look": 0}},
    }
    frame = pd.DataFrame({"p": [0.9, 0.2], "size": [0, 9], "w": [1, 100], "y": None})
    found = report(frame, costs, weight="w", limits={"look": 1}, sweep={"k": [0, 2]})
    assert [(step["changed"], step["regret"]) for step in found["sweep"]] == [(2, None), (0, 0)]
    assert "weights" in found["undefined"]["sweep[0].regret"]


def test_a_large_matrix_lists_its_fullest_cells_and_each_classes_own():
    random, names = np.random.default_rng(0), [f"c{number}" for number in range(60)]
    frame = pd.DataFrame(random.dirichlet(np.ones(60), 3000), columns=names).assign(
        y=random.choice(names, 3000)
    )
    realized = api.report(frame, {"classes": names, "costs": "zero-one"}, label="y")["realized"]
    rates, confusion = realized["rates"], realized["confusion"]
    assert all(name in rates[name] for name in names)
    assert all(action in rates[name] for name in names for action in names if confusion[name][action] > 1)
    assert sum(map(len, rates.values())) <= 1000 + 2 * 60
