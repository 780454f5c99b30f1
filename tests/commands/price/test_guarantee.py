"""`confidence`, from the cost file to the decisions. Its failure rate is simulated in tests/decision."""

import numpy as np
import pandas as pd
import pytest
from commands.price.histories import SCORES, WARD, decided, patients, priced
from scipy.stats import binomtest

from bayescost_cli import api

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

MISSED = 'missed: {mean: truth == "sick", among: action == "wait", at_most: 10%, confidence: 95%'
FOUND = 'found: {mean: action != "wait", among: truth == "sick", at_least: 90%, confidence: 95%'
NEEDED = 'needed: {mean: truth == "sick", among: action == "admit", at_least: 65%, confidence: 95%'


def costs_with(*entries, more=""):
    return WARD + more + "constraints:\n" + "".join(f"  {entry}}}\n" for entry in entries)


def overconfident(size=3000):
    return patients(size).assign(p=lambda t: t.p**3 / (t.p**3 + (1 - t.p) ** 3))


def chance(misses, rate):
    """Of so few, at that true rate."""
    return binomtest(int(misses.sum()), len(misses), rate, alternative="less").pvalue


def test_the_aim_goes_below_the_bound_for_overconfident_scores(work, capsys):
    table = overconfident()
    text = priced(work, costs_with(MISSED), "--label y", table)
    waits = decided(table, work.folder / "live.yaml") == "wait"
    assert "aim: " in text
    assert 0.01 < chance(table.y[waits] == "sick", 0.1) <= 0.05
    assert f" 10% {waits.mean():.1%} " in " ".join(capsys.readouterr().err.split())
    assert priced(work, text, "--label y", table) == text


def test_a_share_that_is_caught_needs_no_aim(work):
    table = overconfident()
    assert "aim" not in priced(work, costs_with(FOUND), "--label y", table)
    assert 0.02 < chance(decided(table, work.folder / "live.yaml")[table.y == "sick"] == "wait", 0.1) <= 0.05


def test_two_guarantees_share_the_risk_and_a_limit_is_kept_too(work):
    table = overconfident()
    priced(work, costs_with(MISSED, NEEDED, more="limits: {admit: 300}\n"), "--label y", table)
    taken = decided(table, work.folder / "live.yaml")
    assert 0.005 < chance(table.y[taken == "wait"] == "sick", 0.1) <= 0.025
    assert chance(table.y[taken == "admit"] == "well", 0.35) <= 0.025
    assert 290 <= (taken == "admit").sum() <= 300


def test_a_guarantee_and_a_limit_that_pull_against_each_other(work):
    table = overconfident()
    priced(work, costs_with(MISSED, more="limits: {scan: 500}\n"), "--label y", table)
    taken = decided(table, work.folder / "live.yaml")
    assert chance(table.y[taken == "wait"] == "sick", 0.1) <= 0.05
    assert (taken == "scan").sum() == 500
    with pytest.raises(api.BayescostError, match="together"):
        priced(work, costs_with(MISSED, more="limits: {scan: 500, admit: 500}\n"), "--label y", table)


def test_each_group_has_its_own_and_an_unseen_one_the_strictest_price(work):
    table = overconfident()
    priced(work, costs_with(MISSED + ", per: ward"), "--label y", table)
    live = api.load_costs(work.folder / "live.yaml")
    for _, ward in table[decided(table, live) == "wait"].groupby("ward"):
        assert 0.002 < chance(ward.y == "sick", 0.1) <= 0.025
    prices = live.prices["missed"]
    assert prices["*"] == max(prices["east"], prices["west"])


def test_errors_among_many_classes():
    random, classes = np.random.default_rng(0), list("abcde")
    true = random.dirichlet([0.15] * 5, 2000)
    table = pd.DataFrame(true**2 / (true**2).sum(axis=1, keepdims=True), columns=classes)
    table["y"] = [random.choice(classes, p=each) for each in true]
    errors = {"mean": "truth != action", "among": 'action != "abstain"', "at_most": "5%", "confidence": "90%"}
    costs = {"classes": classes, "costs": "zero-one", "abstain": 0.5, "constraints": {"errors": errors}}
    taken = api.decide(table, api.price(table, costs, label="y"))["decision"].astype(str)
    assert 0.03 < chance((taken != table.y)[taken != "abstain"], 0.05) <= 0.1


def test_a_bound_that_holds_anyway_costs_nothing(work):
    assert "price: 0," in priced(work, costs_with(MISSED.replace("10%", "40%")), "--label y")


def test_rows_without_a_label_are_fine_if_they_are_like_the_rest_or_too_young(work):
    table = overconfident()
    assert "aim" in priced(work, costs_with(MISSED), "--label y", table.assign(y=table.y[::2]))
    assert "aim" in priced(work, costs_with(MISSED), "--label y --mature 'w > 1' --label-default well", table)


@pytest.mark.parametrize(
    ("change", "more", "flags", "words"),
    [
        (lambda t: t, "", "", "needs labelled rows"),
        (
            lambda t: t[:20],
            "",
            "--label y",
            "4 of the 20 labelled rows would count, and it takes 29 .* 140 labels",
        ),
        (lambda t: t.assign(y=""), "", "--label y", "0 labelled rows would count, and it takes 29"),
        (
            lambda t: t[:100].assign(p=0.01, harm=9, y=["sick"] * 8 + ["well"] * 92),
            "",
            "--label y",
            "8.0% of 100 .* about [\\d,]+ labels",
        ),
        (lambda t: t.assign(p=0.01, harm=9), "", "--label y", "at most 10% cannot be guaranteed"),
        (lambda t: t, "", "--label y --weight w", "unequal weights"),
        (lambda t: t.assign(y=t.y[t.p < 0.5]), "", "--label y", "without a label are unlike"),
        (lambda t: t.assign(y=t.y[::2]), "observed: [wait]\n", "--label y", "300 labels are missing"),
        (lambda t: t, "observed: [wait]\n", "--label y --label-default well", "would fill it in"),
        (
            lambda t: t.assign(a=["wait", "scan"] * 300),
            "observed: [wait]\n",
            "--label y --decided a",
            "hid the outcome of 300",
        ),
        (
            lambda t: t,
            "priors: {train: uniform, deploy: {well: 0.95, sick: 0.05}}\n",
            "--label y",
            "priors.deploy expects",
        ),
        (lambda t: t, "priors: {train: uniform, deploy: estimate}\n", "--label y", "one fixed rule"),
    ],
)
def test_no_guarantee_from_too_few_labels_or_a_biased_sample(work, change, more, flags, words):
    with pytest.raises(api.BayescostError, match=words):
        priced(work, costs_with(MISSED, more=more), flags, change(patients()))
    assert "live.yaml" not in work.files()


def test_a_model_is_not_judged_on_the_rows_that_it_was_fitted_on(work):
    table, costs = patients(1500), work.write("costs.yaml", costs_with(FOUND))
    model = api.fit(table, "y", features=["p", "length"], method="lda")
    with pytest.raises(api.BayescostError, match="these very rows"):
        api.price(table, costs, model=model, label="y")
    assert "found" in api.price(patients(1500, seed=1), costs, model=model, label="y").prices


def test_a_hard_bound_beside_it_gets_a_warning(work):
    costs = work.write("costs.yaml", costs_with(FOUND, "beds: {sum: {admit: 1}, at_most: 50, hard: true"))
    with pytest.warns(api.BayescostWarning, match="covers no row"):
        api.price(patients(), costs, prob=SCORES, label="y")
