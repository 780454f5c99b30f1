"""Constraints from the cost file to the report, against trying every assignment."""

import itertools
import json
import re
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.cli.app import run_app
from bayescost_cli.commands.decide import passes
from bayescost_cli.optimize.constraints import search

ACTIONS = ["wait", "scan", "admit"]
COSTS = {
    "params": {"hours": 5},
    "costs": {"well": {"wait": 0, "scan": 2, "admit": 9}, "sick": {"wait": "harm", "scan": 8, "admit": 3}},
}
# Each is the cost file's entry, and its value for a table of decided rows, whose `w` is the weight.
ENTRIES = {
    "time": (
        {"sum": {"scan": "length", "admit": 2}, "at_most": "hours"},
        lambda t: [(t.w * (t.length * (t.decision == "scan") + 2 * (t.decision == "admit"))).sum() - 5],
    ),
    "beds": (
        {"sum": 'action == "admit"', "at_most": "beds", "per": "ward"},
        lambda t: (t.w * (t.decision == "admit")).groupby(t.ward).sum() - t.groupby("ward").beds.first(),
    ),
    "study": (
        {"sum": 'action == "scan"', "at_least": 5},
        lambda t: [5 - (t.w * (t.decision == "scan")).sum()],
    ),
    "missed": (
        {"mean": 'truth == "sick"', "among": 'action == "wait"', "at_most": "4%"},
        lambda t: [(t.w * (t.decision == "wait") * (t.p - 0.04)).sum()],
    ),
    "home": (
        {"mean": 'action == "wait"', "at_least": "60%", "per": "ward"},
        lambda t: (t.w * (0.6 - (t.decision == "wait"))).groupby(t.ward).sum(),
    ),
}


def patients(size, seed=0):
    random = np.random.default_rng(seed)
    ward = np.arange(size) % 2
    columns = {
        "ward": np.array(["east", "west"])[ward],
        "beds": ward,
        "length": random.integers(1, 4, size),
        "harm": random.integers(10, 60, size),
        "w": random.integers(1, 3, size),
        "p": random.beta(0.8, 1.5, size).round(3),
    }
    return pd.DataFrame(columns).assign(y=lambda t: np.where(random.random(size) < t.p, "sick", "well"))


def costs_with(*names, **entries):
    return COSTS | {"constraints": {name: ENTRIES[name][0] for name in names} | entries}


def decide(table, costs, **options):
    return api.decide(table, costs, prob={"sick": "p"}, **options)


def report(table, costs, **options):
    return api.report(table, costs, prob={"sick": "p"}, **options)


def losses(table):
    return np.stack([table.p * table.harm, 2 + 6 * table.p, 9 - 6 * table.p]) * table.w.to_numpy()


@pytest.mark.parametrize("names", [*ENTRIES, "time beds", "study missed"])
def test_weighted_rows_get_the_best_assignment_that_keeps_them(names):
    table, names = patients(6), names.split()
    loss = losses(table)
    by_cost = sorted(itertools.product(range(3), repeat=6), key=lambda each: loss[each, range(6)].sum())

    def holds(actions):
        decided = table.assign(decision=np.array(ACTIONS)[list(actions)])
        return all(max(ENTRIES[name][1](decided)) <= 1e-9 for name in names)

    best = loss[next(filter(holds, by_cost)), range(6)].sum()
    found = report(table, costs_with(*names), weight="w")
    assert found["expected"]["total"] == pytest.approx(best, rel=0.002)
    assert found["expected"]["total"] - found["constraints_cost"]["gap"] <= best + 1e-9
    assert found["constraints_cost"]["total"] == pytest.approx(
        found["expected"]["total"] - loss.min(axis=0).sum()
    )
    assert all(found["constraints"][name]["met"] for name in names)


def test_block_size_is_invisible(monkeypatch):
    table, costs = patients(60), costs_with("beds", "missed")
    whole, figures = decide(table, costs), report(table, costs, label="y")["constraints"]
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 7)
    pd.testing.assert_frame_equal(decide(table, costs), whole)
    assert report(table, costs, label="y")["constraints"] == figures


def test_of_equal_rows_the_earlier_get_the_better_action():
    table = pd.DataFrame({"p": 0.9, "harm": [50] * 8, "length": 2})
    costs = costs_with(time={"sum": {"scan": "length", "admit": 2}, "at_most": 7})
    assert decide(table, costs)["decision"].tolist() == ["admit"] * 3 + ["wait"] * 5


def test_a_limit_beside_constraints_counts_rows_and_keeps_its_keys():
    table = patients(40)
    found = report(table, costs_with("missed"), weight="w", limits={"admit": 3})
    assert (found["decisions"]["admit"], found["limits"]["admit"]["used"]) == (3, 3)
    assert found["limits"]["admit"]["price"] > 0
    assert found["limits_cost"] is None


def test_figures_by_the_posteriors_and_by_the_labels():
    table = patients(400).assign(taken=lambda t: np.where(t.p < 0.3, "wait", "scan"))
    found = report(table, costs_with("missed", "home"), decided="taken", label="y", by="ward")
    waiting, missed = table[table.taken == "wait"], found["constraints"]["missed"]
    assert missed["expected"] == pytest.approx(waiting.p.mean())
    assert missed["realized"] == pytest.approx((waiting.y == "sick").mean())
    assert missed["interval"][0] < missed["realized"] < missed["interval"][1]
    assert (missed["met"], missed["price"], missed["kept_by"], found["constraints_cost"]) == (
        False,
        None,
        "nothing",
        None,
    )
    for ward, rows in table.groupby("ward"):
        share = pytest.approx((rows.taken == "wait").mean())
        assert found["constraints"]["home"]["groups"][ward]["expected"] == share
        assert found["groups"][ward]["constraints"]["home"]["expected"] == share


def test_a_rate_is_realized_only_where_its_outcomes_are_seen():
    table = patients(400).assign(taken=lambda t: np.where(t.p < 0.3, "wait", "admit"))
    caught = {"mean": 'action != "wait"', "among": 'truth == "sick"', "at_least": "80%"}
    costs = costs_with("missed", caught=caught) | {"observed": ["wait"]}
    found = report(table, costs, decided="taken", label="y")
    assert found["constraints"]["missed"]["realized"] > 0
    assert found["constraints"]["caught"]["realized"] is None
    assert "biased" in found["undefined"]["constraints.caught.realized"]


def test_a_mean_among_no_rows_is_null_and_holds():
    missed = report(patients(5).assign(p=0.9), costs_with("missed"))["constraints"]["missed"]
    assert (missed["expected"], missed["met"]) == (None, True)


@pytest.mark.parametrize("entry", ["time", "beds", "missed"])
def test_no_rows(entry):
    assert report(patients(0), costs_with(entry))["constraints"][entry]["met"] is True


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ({"few": {"sum": 'action == "scan"', "at_least": 7, "per": "ward"}}, ['"few" in "', "is 5"]),
        (
            {"clean": {"mean": 'truth == "sick"', "among": 'action == "wait"', "at_most": "1%"},
             "all": {"sum": 'action == "wait"', "at_least": 10}},
            ['"clean"', '"all"', "together with"],
        ),
        ({"a": {"sum": {"scan": 2}, "at_least": 3}, "b": {"sum": {"scan": 2}, "at_most": 3}}, ["is 4"]),
        ({"beds": {"sum": 'action == "admit"', "at_most": "length", "per": "ward"}}, ["one number", "group"]),
        ({"beds": {"sum": 'action == "admit"', "at_most": 1, "per": "wrad"}}, ['"beds"', 'mean "ward"']),
        ({"sure": ENTRIES["missed"][0] | {"confidence": "95%"}}, ['"sure"', "bayescost price"]),
    ],
)  # fmt: skip
def test_refusals(entries, words):
    with pytest.raises(api.BayescostError) as caught:
        decide(patients(10), costs_with(**entries))
    assert [word for word in words if word not in str(caught.value)] == [], str(caught.value)


def test_the_nearest_mean_is_one_that_can_be_reached():
    table = pd.DataFrame({"p": [0.1, 0.3, 0.8], "harm": 20})
    costs = costs_with("missed") | {"limits": {"scan": 0, "admit": 1}}
    with pytest.raises(
        api.BayescostError, match=r"at most 4%.* is 20%|at most 1, .* is 3|at most 0, .* is 2"
    ):
        decide(table, costs)


def test_a_bound_that_changes_between_blocks_is_refused(monkeypatch):
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 2)
    table = patients(4).assign(beds=[1, 1, 1, 2], taken="wait")
    for options in ({}, {"decided": "taken"}):
        with pytest.raises(api.BayescostError, match='"west", but is both 1 and 2'):
            report(table, costs_with("beds"), **options)


def test_past_the_listed_groups_all_are_still_checked(monkeypatch):
    monkeypatch.setattr("bayescost_cli.report.summary.MOST_GROUPS", 1)
    table = patients(10).assign(taken=["wait"] * 8 + ["admit", "wait"])
    beds = report(table, costs_with("beds"), decided="taken")["constraints"]["beds"]
    assert (beds["groups"], beds["met"], beds["group_count"], beds["expected"]) == (None, False, 2, 1)


def merged(work, *reports):
    for number, each in enumerate(reports):
        work.write(f"{number}.json", json.dumps(each))
    with chdir(work.folder):
        assert run_app(["merge", *(f"{n}.json" for n in range(len(reports))), "-o", "all.json"]) == 0
    return json.loads(work.read("all.json"))


def test_runs_that_each_had_a_budget_add_it_up(work):
    parts = [report(patients(20, seed), costs_with("time", "home")) for seed in (1, 2)]
    found = merged(work, *parts)
    time = found["constraints"]["time"]
    assert (time["bound"], time["met"], time["price"], found["constraints_cost"]["gap"]) == (
        10,
        True,
        None,
        None,
    )
    assert time["expected"] == sum(part["constraints"]["time"]["expected"] for part in parts)
    assert found["constraints"]["home"]["bound"] == 0.6


def test_two_runs_of_one_day_share_its_bound(work):
    daily = costs_with(day={"sum": 'action != "wait"', "at_most": 2, "per": "at:day"})
    parts = [report(patients(20, seed).assign(at="2027-01-04"), daily) for seed in (1, 2)]
    day = merged(work, *parts)["constraints"]["day"]["groups"]["2027-01-04"]
    assert (day["expected"], day["bound"], day["met"]) == (4, 2, False)


def test_every_format_and_the_gates_know_them(work):
    work.write("costs.yaml", json.dumps(costs_with("time", "beds")))
    patients(30).to_csv(work.folder / "in.csv", index=False)
    job = "report in.csv -c costs.yaml --prob sick=p"
    for format in ("table", "md", "html"):
        with chdir(work.folder):
            assert run_app([*job.split(), "--format", format, "-o", "out"]) == 0
        assert "of 5 used" in work.read("out")
    piped = work.shell(
        f"cat in.csv | bayescost {job.replace('in.csv', '-')} --fail-if 'constraints.time.price > 0'"
    )
    assert (piped.status, "constraints.time.price is" in piped.err) == (3, True)
    assert 'did you mean "time"' in work.fail(f"{job} --fail-if 'constraints.tmie.met'", status=2)


def test_a_refusal_does_not_wait_for_a_proof_of_the_nearest_value(monkeypatch):
    monkeypatch.setattr(search, "_by_branching", lambda *arguments: pytest.fail("it branched"))
    table = patients(3000)
    caught = {"mean": 'action != "wait"', "among": 'harm * (truth == "sick")', "at_least": "90%"}
    home = {"mean": 'action == "wait"', "at_least": "70%"}
    with pytest.raises(api.BayescostError, match=r"at least 70%, .* is [\d.]+%") as refusal:
        decide(table, costs_with(caught=caught, home=home))
    at_stake = np.sort(table.harm * table.p).cumsum()
    most = np.searchsorted(at_stake, 0.1 * at_stake[-1]) / 30
    assert float(re.findall(r"is ([\d.]+)%", str(refusal.value))[-1]) == pytest.approx(most, abs=0.05)
