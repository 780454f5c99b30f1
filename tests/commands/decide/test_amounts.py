"""Deciding on outcomes that are numbers, against brute force."""

import gc
import io
import itertools
import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import lognorm, norm

from bayescost_cli import api
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.costs.file import parse_cost_file
from bayescost_cli.inputs.rows import Rows

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

SHELF = {
    "truth": "number",
    "params": {"lost": 3},
    "actions": "0:40:1",
    "costs": "lost * max(truth - action, 0) + max(action - truth, 0)",
}
LETTER = {"truth": "number", "costs": {"none": "-truth / 4", "post": "2 - truth / 4"}}
SAMPLES = {"forecast": "s{}", "scores": "samples"}
QUANTILES = {"forecast": "q{}", "scores": "quantiles"}
ACTIONS = np.arange(41)


def shelf(stock, demand, lost=3):
    return lost * np.maximum(demand - stock, 0) + np.maximum(stock - demand, 0)


def draws(rows=60, count=9, seed=0):
    """Each row's label is one more of its samples."""
    random = np.random.default_rng(seed)
    values = random.poisson(random.uniform(0.2, 18, (rows, 1)), (rows, count + 1))
    table = pd.DataFrame(values[:, 1:]).add_prefix("s").assign(sold=values[:, 0], shop=np.arange(rows) % 3)
    return table, values[:, 1:]


def risks(samples, lost=3):
    return shelf(ACTIONS[:, None, None], samples, lost).mean(axis=2)


def normal_quantiles(rows, spread, levels=(10, 30, 50, 70, 90)):
    return pd.DataFrame({f"q{level}": np.full(rows, norm.ppf(level / 100, 20, spread)) for level in levels})


def refusal(table, costs, **keywords):
    with pytest.raises(BayescostError) as caught:
        api.decide(pd.DataFrame(table), costs, **keywords)
    return str(caught.value)


def test_every_baseline_is_that_of_brute_force():
    table, samples = draws()
    sold, risk = table["sold"].to_numpy(), risks(samples)
    report = api.report(table, SHELF, label="sold", by="shop", sweep={"lost": [1]}, **SAMPLES)
    by_the_mean = shelf(ACTIONS[:, None], samples.mean(axis=1)).argmin(axis=0)
    assert report["realized"]["total"] == shelf(risk.argmin(axis=0), sold).sum()
    assert report["baselines"]["most_probable"]["realized"] == shelf(by_the_mean, sold).sum()
    assert report["baselines"]["best_constant"]["expected"] == pytest.approx(
        risk[int(report["baselines"]["best_constant"]["action"])].sum()
    )
    assert report["baselines"]["perfect"]["expected"] == 0
    assert report["groups"]["1"]["expected"]["total"] == pytest.approx(risk.min(axis=0)[1::3].sum())
    assert report["sweep"][0]["realized"] == shelf(risks(samples, 1).argmin(axis=0), sold, 1).sum()
    assert (report["classes"], report["realized"]["confusion"], report["worst_cell"]) == ([], None, None)


def test_no_batch_waits_for_the_garbage_collector():
    gc.collect()
    gc.disable()
    try:
        before = sum(type(each) is Rows for each in gc.get_objects())
        api.decide(draws()[0], SHELF, **SAMPLES)
        assert sum(type(each) is Rows for each in gc.get_objects()) == before
    finally:
        gc.enable()


def test_costs_may_read_columns_bar_actions_and_gain():
    table, samples = draws()
    table["price"] = np.linspace(1.1, 6, len(table))
    costs = SHELF | {
        "costs": "action - price * min(truth, action)",
        "allow": {"0": "shop != 1"},
        "abstain": -1,
    }
    risk = ACTIONS[:, None, None] - table[["price"]].to_numpy() * np.minimum(samples, ACTIONS[:, None, None])
    risk = np.vstack([risk.mean(axis=2), np.full(len(table), -1)])
    risk[0, table["shop"] == 1] = np.inf
    decided = api.decide(table, costs, **SAMPLES)
    assert decided["expected_cost"].to_numpy() == pytest.approx(risk.min(axis=0))
    assert decided["decision"].tolist() == [
        [*map(str, ACTIONS), "abstain"][a] for a in risk.round(9).argmin(0)
    ]


def test_lists_of_any_length_decide_as_columns_do():
    table, samples = draws(12)
    lists = [row[: 2 + at % 7].tolist() for at, row in enumerate(samples)]
    expected = [risks(np.array([each])).min() for each in lists]
    for cells in (lists, list(map(str, lists))):
        decided = api.decide(table.assign(runs=cells), SHELF, forecast="runs", scores="samples")
        assert decided["expected_cost"].tolist() == pytest.approx(expected)


def test_a_challenger_has_outcomes_of_its_own():
    table, samples = draws(200)
    table = table.join(pd.DataFrame(samples[:, :3] + 9).add_prefix("old_"))
    report = api.report(table, SHELF, label="sold", versus="old_{}", **SAMPLES)
    theirs = shelf(risks(samples[:, :3] + 9).argmin(axis=0), table["sold"]).sum()
    assert report["versus"]["old_{}"]["realized"]["total"] == theirs
    assert report["contest"]["verdict"] == "champion"


def test_a_service_level_is_kept_at_the_least_cost():
    table, samples = draws(3, seed=4)
    costs = SHELF | {
        "actions": "0:40:4",
        "constraints": {"served": {"mean": "truth > action", "at_most": "5%"}},
    }
    short, risk = (samples > ACTIONS[:, None, None]).mean(axis=2), risks(samples)
    plans = [(plan, range(3)) for plan in itertools.product(range(0, 41, 4), repeat=3)]
    report = api.report(table, costs, label="sold", **SAMPLES)
    assert report["expected"]["total"] == pytest.approx(
        min(risk[p].sum() for p in plans if short[p].mean() <= 0.05)
    )
    stock = api.decide(table, costs, **SAMPLES)["decision"]
    assert report["constraints"]["served"]["realized"] == pytest.approx((table["sold"] > stock).mean())


def test_prices_keep_a_total_on_the_same_rows():
    table, _ = draws(300, count=80)
    priced = api.price(table, SHELF | {"constraints": {"van": {"sum": "action", "at_most": 2000}}}, **SAMPLES)
    assert 1900 < api.decide(table, priced, **SAMPLES)["decision"].sum() <= 2000


@pytest.mark.parametrize("levels", [("5", "50", "95"), ("0.05", "0.5", "0.95"), ("05", "50", "95.0")])
def test_quantiles_are_read_by_their_names_and_sorted(levels):
    cells = norm.ppf([0.95, 0.5, 0.05], 20, 4)[None]
    table = pd.DataFrame(cells, columns=[f"q{level}" for level in levels]).assign(qty=1)
    decided = api.decide(table, SHELF | {"actions": "0:40:0.1"}, **QUANTILES)
    assert decided["decision"][0] == pytest.approx(norm.ppf(0.75, 20, 4), abs=0.1)
    assert decided["expected_cost"][0] == pytest.approx(4 * 4 * norm.pdf(norm.ppf(0.75)), rel=0.01)


@pytest.mark.parametrize("names", [("q1", "q2", "q3"), ("q025", "q50"), ("q25", "q975"), ("q10", "q10.0")])
def test_unclear_levels_are_refused(names):
    assert "not plainly the levels" in refusal(dict.fromkeys(names, (1,)), SHELF, **QUANTILES)


def test_tails_stop_only_the_decisions_that_turn_on_them():
    table = normal_quantiles(1, 4)
    for lost, fractile in ((9, 0.9), (1 / 9, 0.1)):
        decided = api.decide(table, SHELF, params={"lost": lost}, **QUANTILES)
        assert decided["decision"][0] == round(norm.ppf(fractile, 20, 4))
    for lost in (30, 1 / 30):
        assert 'below "q10" or above "q90"' in refusal(table, SHELF, params={"lost": lost}, **QUANTILES)
    assert api.decide(table, SHELF, params={"lost": 30}, trust="tails", **QUANTILES)["decision"][0] == 27
    strict = SHELF | {"constraints": {"served": {"mean": "truth > action", "at_most": "1%"}}}
    assert '"served" turns on' in refusal(table, strict, **QUANTILES)


@pytest.mark.parametrize(
    ("spread", "shift", "verdict"),
    [(4, 0, "consistent"), (2, 0, "understated"), (7, 0, "overstated"), (4, -1, "miscalibrated")],
)
def test_the_verdict_on_quantiles(spread, shift, verdict):
    sold = norm.ppf((np.arange(2000) + 0.5) / 2000, 20 + shift, 4)
    costs = SHELF | {"params": {"lost": 1}}
    report = api.report(normal_quantiles(2000, spread).assign(sold=sold), costs, label="sold", **QUANTILES)
    assert report["calibration"]["verdict"] == verdict
    assert report["calibration"]["quantiles"][-1]["above"] == (sold > norm.ppf(0.9, 20, spread)).mean()


def test_sound_forecasts_of_counts_and_skewed_amounts_are_not_condemned():
    table, _ = draws(4000)
    assert api.report(table, SHELF, label="sold", **SAMPLES)["calibration"]["verdict"] == "consistent"
    skewed = lognorm(0.8, scale=6)
    table = pd.DataFrame({"sold": skewed.ppf((np.arange(4000) + 0.5) / 4000)})
    table = table.assign(**{f"q{level}": skewed.ppf(level / 100) for level in range(10, 100, 10)})
    assert api.report(table, SHELF, label="sold", **QUANTILES)["calibration"]["verdict"] == "consistent"


@pytest.mark.parametrize(
    "cost", ["abs(truth - action)", "truth * truth * action", "action / truth", "action if truth > 2 else 0"]
)
def test_a_mean_is_refused_for_costs_that_bend(cost):
    assert "not a straight line" in refusal({"m": [3]}, SHELF | {"costs": cost}, forecast="m")


def test_a_mean_serves_straight_lines_and_claims_no_spread():
    costs = SHELF | {"actions": [0, 1], "costs": "(truth - 3) * rate / 2 if action else 0"}
    table = pd.DataFrame({"m": [1, 5], "rate": 4})
    assert api.decide(table, costs, forecast="m")["expected_cost"].tolist() == [-4, 0]
    report = api.report(table, costs, forecast="m")
    assert (report["expected"]["interval"], report["baselines"]["perfect"]["expected"]) == (None, None)
    bent = costs | {"constraints": {"big": {"sum": "(truth > 2) * action", "at_most": 1}}}
    assert "not a straight line" in refusal(table, bent, forecast="m")
    assert "no column" in refusal(table, bent, forecast="P10,P50,P90")


def test_uplifts_are_against_the_action_without_a_column():
    costs = LETTER | {"costs": {"post": "3 - truth / 4", "none": "1 - truth / 4"}}
    uplifts = {"forecast": "u_{action}", "scores": "uplift"}
    decided = api.decide(pd.DataFrame({"u_post": [4, 20]}), costs, **uplifts)
    assert (decided["decision"].tolist(), decided["expected_cost"].tolist()) == (["none", "post"], [0, -3])
    steeper = LETTER | {"costs": {"none": "-truth / 4", "post": "2 - truth / 3"}}
    assert "slope" in refusal({"u_post": [4]}, steeper, **uplifts)
    assert "every action has a column" in refusal({"u_post": [4], "u_none": [0]}, LETTER, **uplifts)


@pytest.mark.parametrize("cell", ["", "inf", "many"])
def test_a_forecast_that_is_no_number_is_a_bad_row(cell):
    table = {"s1": ["1", "2"], "s2": ["3", cell]}
    assert '"s2"' in refusal(table, SHELF, **SAMPLES)
    assert len(api.decide(pd.DataFrame(table), SHELF, on_bad="skip", **SAMPLES)) == 1


def test_labels_may_be_missing_defaulted_or_joined_but_not_words():
    table = pd.DataFrame({"id": list("abc"), "s1": 4, "s2": 4, "sold": ["6", "", "1"]})
    assert api.report(table, SHELF, label="sold", **SAMPLES)["realized"]["total"] == 6 + 3
    assert (
        api.report(table, SHELF, label="sold", label_default=0, **SAMPLES)["realized"]["total"] == 6 + 4 + 3
    )
    for cell in ("lots", "inf"):
        report = api.report(
            table.assign(sold=["6", cell, "1"]), SHELF, label="sold", on_bad="skip", **SAMPLES
        )
        assert report["bad_rows"] == 1


def test_an_outcome_at_which_the_cost_has_no_value_is_a_bad_row():
    costs = SHELF | {"costs": "abs(log(truth) - action)"}
    assert "not a finite number" in refusal({"s1": [0], "s2": [3]}, costs, **SAMPLES)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("actions: 5:5:1", "empty"),
        ("actions: 9:0:1", "empty"),
        ("actions: 0:9:0", "never reaches"),
        ("actions: 0:1e12:1", "limit of 10,000"),
        ("actions: 0:9", "FROM:TO:STEP"),
        ("actions: 0:9:1\nclasses: [a, b]", "classes is for classes"),
        ("actions: 0:9:1\npriors: {deploy: uniform}", "priors is for classes"),
        ("", "needs actions"),
    ],
)
def test_cost_files_that_cannot_work(lines, words):
    with pytest.raises(BayescostError, match=words):
        parse_cost_file(f"truth: number\ncosts: abs(truth - action)\n{lines}".encode(), "costs.yaml")


@pytest.mark.parametrize(
    ("costs", "keywords", "words"),
    [
        (SHELF, {}, "no forecast is named"),
        (SHELF, {"forecast": "s{}"}, "names several columns"),
        (SHELF, {"forecast": "s1", "scores": "samples"}, "is not a list"),
        (SHELF, {"prob_pattern": "s{}"}, "do not apply"),
        (SHELF, SAMPLES | {"add": ["posteriors"]}, "is for classes"),
        ({"miss_cost": {"1": 1, "2": 1}}, SAMPLES, "truth: number"),
    ],
)
def test_flags_that_cannot_work(costs, keywords, words):
    assert words in refusal({"s1": [1], "s2": [2]}, costs, **keywords)


def test_a_log_judges_ready_made_decisions():
    random = np.random.default_rng(2)
    is_sent, is_keen = random.random((2, 4000)) < 0.5
    spend = (random.random(4000) < 0.1 + 0.4 * (is_sent & is_keen)) * 80.0
    log = pd.DataFrame({"sent": np.where(is_sent, "post", "none"), "plan": np.where(is_keen, "post", "none")})
    flags = {"label": "spend", "decided": "sent", "propensity": 0.5, "compare": "plan"}
    amounts = api.report(log.assign(spend=spend), LETTER, **flags)["counterfactual"]["current"]
    matrix = {"costs": {"0": {"none": 0, "post": 2}, "80": {"none": -20, "post": -18}}}
    classes = api.report(log.assign(spend=spend), matrix, **flags)["counterfactual"]["current"]
    assert amounts["mean"] == pytest.approx(classes["mean"])
    assert amounts["interval"][0] < 1 - 0.3 * 20 < amounts["interval"][1]


class TestCommands:
    @pytest.fixture(autouse=True)
    def costs(self, work):
        work.write("costs.json", json.dumps(SHELF))

    def test_shards_merge_into_the_whole_and_every_format_is_written(self, command, work):
        table, flags = draws(90)[0], "-c costs.json --forecast s{} --scores samples --label sold --by shop"
        for name, part in {"a": table[:40], "b": table[40:], "all": table}.items():
            command("report", part, f"{flags} -o {name}.json", f"{name}.csv")
        merged = json.loads(command("merge", None, "b.json --format json", "a.json").out)
        for key in ("expected", "realized", "calibration", "groups"):
            assert merged[key] == json.loads(work.read("all.json"))[key]
        command("report", None, f"{flags} --reference a.json -o page.html", "all.csv")
        assert "Where the outcomes fell" in work.read("page.html")

    def test_late_labels_are_joined(self, command, work):
        work.write("late.csv", "id,sold\nb,7.5\na,1\n")
        flags = "-c costs.json --forecast s{} --scores samples --labels late.csv --id id --label sold"
        done = command("report", "id,s1,s2\na,4,4\nb,4,4\nc,4,4\n", f"{flags} --format json", "in.csv")
        assert json.loads(done.out)["realized"]["total"] == 3 + 3 * 3.5

    def test_the_end_of_the_range_is_said_unless_it_is_zero(self, command):
        flags = "-c costs.json --forecast s{} --scores samples -q"
        assert "40, the end of the range" in command("decide", "s1,s2\n50,60\n", flags, "in.csv").err
        assert not command("decide", "s1,s2\n0,0\n", flags, "in.csv").err

    def test_explain_finds_the_fractile_and_the_break_even(self, command, work):
        profit = SHELF | {"costs": "2 * action - price * min(truth, action)"}
        work.write("profit.json", json.dumps(profit))
        work.write("letter.json", json.dumps(LETTER))

        def explained(flags):
            return json.loads(command("explain", None, f"{flags} --format json", "-c").out)

        assert explained("profit.json --set price=5")["fractile"] == pytest.approx(0.6)
        assert explained("profit.json")["fractile"] is None
        assert explained("letter.json")["break_even"] == {"post": 8}
        assert "enough 75.0%" in command("explain", None, "costs.json", "-c").out

    def test_init_writes_a_file_whose_command_runs(self, command, work):
        table = normal_quantiles(60, 4).assign(sold=np.arange(60) // 2)
        with pytest.raises(BayescostError, match="--truth number"):
            command("init", table, "--label sold", "in.csv")
        command("init", None, "--label sold --truth number -o first.yaml", "in.csv")
        line = next(line for line in work.read("first.yaml").splitlines() if "bayescost decide" in line)
        command("decide", None, line.partition("in.csv")[2], "in.csv")
        assert set(pd.read_csv(io.StringIO(work.read("decisions.csv")))["decision"]) == {20}
