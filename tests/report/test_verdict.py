"""The verdict on the scores: how often it errs, and what it finds."""

import importlib.util

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson

from bayescost_cli import api
from bayescost_cli.core.tails import poisson_tail

from support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

COSTS = {"costs": {"good": {"lend": 0, "refuse": 1}, "bad": {"lend": 4, "refuse": 0}}}

spec = importlib.util.spec_from_file_location("verdict_benchmark", ROOT / "benchmarks/verdict.py")
simulations = importlib.util.module_from_spec(spec)
spec.loader.exec_module(simulations)


def flagged(simulate, trials, **world):
    return simulations.flagged(simulate(np.random.default_rng(1), trials, **world))


@pytest.mark.parametrize(
    "world",
    [
        {"miss": 1},
        {"miss": 30},
        {"events": 0.01, "miss": "amount"},
        {"weights": "lognormal"},
        {"weights": "undersampled", "rows": 2000},
    ],
    ids=str,
)
def test_sound_scores_are_seldom_flagged(world):
    assert flagged(simulations.two_classes, 200, **{"rows": 500} | world) <= 0.08


def test_sound_scores_of_a_hundred_classes_are_seldom_flagged():
    assert flagged(simulations.many_classes, 15, classes=100, rows=500) <= 2 / 15


@pytest.mark.parametrize("odds", [2, 0.5])
@pytest.mark.parametrize("miss", [1, 9, 30])
def test_doubled_or_halved_odds_are_caught(miss, odds):
    assert flagged(simulations.two_classes, 50, miss=miss, odds=odds) >= 0.9


@pytest.mark.parametrize(("mean", "count"), [(0.01, 2), (0.5, 4), (6, 0), (20, 33), (20, 8), (5000, 5200)])
def test_the_tail_is_a_little_above_the_exact_one(mean, count):
    exact = poisson.sf(count - 1, mean) if count > mean else poisson.cdf(count, mean)
    assert 1 - 1e-9 <= poisson_tail(3 * (count - mean), 9 * mean, 3) / exact <= 1.2


def judged(*bands, costs=COSTS):
    """A band is a score, its rows, and how many of them were bad."""
    rows = [(p, "bad" if row < bad else "good") for p, size, bad in bands for row in range(size)]
    return api.report(pd.DataFrame(rows, columns=["p", "y"]), costs, prob={"bad": "p"}, label="y")[
        "calibration"
    ]


def test_errors_that_cancel_in_the_cost_are_found():
    found = judged((0.15, 2000, 100), (0.6, 2000, 400))
    assert (found["ratio"], found["verdict"]) == (pytest.approx(1), "miscalibrated")
    assert found["worst"] == {
        "truth": "bad",
        "action": None,
        "expected": pytest.approx(1500),
        "observed": 500,
    }


def test_errors_that_cancel_in_the_class_counts_are_found_within_an_action():
    found = judged((0.02, 2000, 140), (0.5, 1000, 400))
    assert found["classes"]["bad"] == pytest.approx({"expected": 540, "observed": 540})
    assert (found["worst"]["truth"], found["worst"]["action"], found["worst"]["observed"]) == (
        "bad",
        "lend",
        140,
    )


def test_a_gap_of_under_a_tenth_is_no_fault_however_sure():
    assert judged((0.1, 50_000, 4600), (0.5, 50_000, 23_400))["verdict"] == "consistent"


def test_one_stray_label_does_not_condemn_a_score_of_zero():
    assert judged((0, 500, 1), (0.5, 1000, 500))["verdict"] == "consistent"
    assert judged((0, 500, 5), (0.5, 1000, 500))["verdict"] == "miscalibrated"


@pytest.mark.parametrize("classes", [30, 201])
def test_groups_of_a_large_matrix_still_have_their_classes_tested(classes):
    names = [f"c{number}" for number in range(classes)]
    frame = pd.DataFrame(1 / classes, range(900), names).assign(g="all")
    frame["y"] = ["c7"] * 100 + [names[row % classes] for row in range(800)]
    report = api.report(frame, {"classes": names, "costs": "zero-one"}, label="y", by="g")
    assert (
        report["calibration"]["worst"]["truth"]
        == report["groups"]["all"]["calibration"]["worst"]["truth"]
        == "c7"
    )
    assert "400 cells" in report["groups"]["all"]["undefined"]["realized.rates"]
