"""Drift against a reference report, and against a model's training rows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from contests import COSTS, command, flat, merged, payments, report
from scipy.stats import chi2, chi2_contingency

from bayescost_cli import api
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.report.contents import SUMS
from bayescost_cli.report.tally import Tally
from bayescost_cli.report.topics.drift.histograms import Histograms, as_table

from support import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

THREE = {"classes": ["a", "b", "c"], "costs": "zero-one"}


@pytest.fixture(scope="module")
def earlier():
    return report(payments(5000))


def index(before, now):
    before, now = (np.divide(counts, np.sum(counts)) for counts in (before, now))
    return ((now - before) * np.log(now / before)).sum()


@pytest.mark.parametrize(("shift", "way"), [(-1.5, "fallen"), (1.5, "risen")])
def test_the_index_is_the_textbooks_and_the_words_say_which_way(earlier, shift, way):
    frame, before = payments(seed=1, shift=shift), payments(5000)["fair"]
    found = report(frame, reference=earlier)
    cuts = [0, *before.quantile(np.arange(1, 10) / 10), 1]
    scores = index(np.histogram(before, cuts)[0], np.histogram(frame["fair"], cuts)[0])
    assert found["drift"]["scores"] == pytest.approx(scores, rel=0.05)
    assert found["drift"]["decisions"] == pytest.approx(
        index(*(list(r["decisions"].values()) for r in (earlier, found)))
    )
    assert f'"fraud" has {way}' in found["warnings"][0]
    action, *shares = re.search(
        r'"(\w+)" is decided for (.*) of rows, against (.*%)', found["warnings"][1]
    ).groups()
    assert shares == [f"{each['shares'][action]:.1%}" for each in (found, earlier)]


def test_the_same_rows_have_not_drifted_whatever_the_order_of_classes_and_actions():
    frame = payments().round(1)
    swapped = {"params": {"fee": 2}, "classes": ["fraud", "ok"], "actions": ["check", "pass"]}
    reference = report(frame.assign(amount=21), costs=swapped | {"costs": [["fee", "amount"], ["fee", 0]]})
    drift = report(frame.assign(amount=21), reference=reference)["drift"]
    assert (drift["scores"], drift["decisions"]) == pytest.approx((0, 0))


@pytest.mark.parametrize(("before", "now", "way"), [(0.2, 0.6, "risen"), (0.2, 0.01, "fallen")])
def test_a_constant_score_can_drift_too(before, now, way):
    frame = payments(200)
    found = report(frame.assign(fair=now), reference=report(frame.assign(fair=before)))
    assert f"has {way}" in found["drift"]["moved"][0]


def test_scores_that_collapse_to_the_middle_have_bunched_up(earlier):
    assert "has bunched up" in report(payments().assign(fair=0.075), reference=earlier)["warnings"][0]


def test_a_large_index_of_few_rows_is_no_alarm(earlier):
    in_every_other_decile = payments(5000)["fair"].quantile([0.05, 0.25, 0.45, 0.65, 0.85] * 2).to_numpy()
    found = report(payments(10).assign(fair=in_every_other_decile), reference=earlier)
    assert found["drift"]["scores"] > 0.25
    assert (found["drift"]["alarms"], found["warnings"]) == (0, [])


@pytest.mark.parametrize("rows_before", [100, 5000])
def test_batches_of_a_hundred_like_rows_seldom_raise_an_alarm(rows_before):
    reference = report(payments(rows_before))
    alarms = [report(payments(100, seed), reference=reference)["drift"]["alarms"] for seed in range(1, 61)]
    assert np.count_nonzero(alarms) <= 3


def test_one_heavy_row_is_no_alarm(earlier):
    frame = payments(seed=1).assign(w=[5000, *[1] * 2999])
    drift = report(frame, weight="w", reference=earlier)["drift"]
    assert (drift["scores"] > 0.25, drift["alarms"]) == (True, 0)


def test_the_chance_is_that_of_the_g_test():
    before, now = np.array([300.0, 500, 200, 80]), np.array([40.0, 45, 12, 14])
    pair = Histograms.of(as_table("abcd", before, now), now.sum())
    plain = chi2_contingency([before, now], lambda_="log-likelihood")
    williams = 1 + (1 / plain.expected_freq).sum() / (6 * plain.dof)
    assert pair.chance == pytest.approx(chi2.sf(plain.statistic / williams, plain.dof), rel=0.05)


def three_classes(sharpness, seed):
    return pd.DataFrame(np.random.default_rng(seed).dirichlet([1 / sharpness] * 3, 800), columns=list("abc"))


def test_with_more_classes_it_is_the_likeliest_ones_posterior():
    found = api.report(three_classes(4, 1), THREE, reference=api.report(three_classes(1, 0), THREE))
    assert found["drift"]["moved"][0].startswith("the score for the likeliest class has risen")


def test_an_older_report_of_more_classes_has_only_decisions_to_compare():
    old, axes = api.report(three_classes(1, 0), THREE), [list("abc")] * 2
    tally = Tally.from_json(old["tally"], axes, SUMS)
    tally.drop("bins_weight", "weight_squares")
    found = api.report(three_classes(1, 1), THREE, reference=old | {"tally": tally.to_json(axes)})
    assert (found["drift"]["scores"], found["drift"]["decisions"] < 0.05) == (None, True)
    assert "drift.scores cannot be measured: an older version" in found["warnings"][0]


def test_a_released_report_of_two_classes_serves_whole():
    frame, old = (
        pd.read_csv(ROOT / "sample_data/payments.csv"),
        ROOT / "tests/stored/reports/format_1/payments.json",
    )
    assert api.report(frame, ROOT / "configs/payments.yaml", reference=old)["drift"]["scores"] < 0.1


def test_other_actions_or_no_rows_leave_null_with_the_reason(earlier):
    renamed = {"costs": {"ok": {"go": 0, "stop": 1}, "fraud": {"go": 9, "stop": 0}}}
    found = report(payments(seed=1), costs=renamed, reference=earlier)
    assert (found["drift"]["decisions"], found["drift"]["scores"] < 0.05) == (None, True)
    assert 'actions are "pass", "check", not "go", "stop"' in found["warnings"][0]
    found = report(payments(), reference=report(payments(0)))
    assert found["undefined"]["drift.scores"] == "the reference has no rows"
    assert report(payments(0), reference=earlier)["drift"]["scores"] is None


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--reference absent.json", "absent.json"),
        ("--reference in.csv", "not a whole JSON report"),
        ("--reference three.json", 'its classes are "a", "b", "c"'),
        ("--reference old.json --report old.json", "would destroy the input"),
    ],
)
def test_a_reference_that_cannot_serve_stops_the_run_before_any_output(work, capfd, earlier, flags, words):
    work.write("in.csv", payments(10).to_csv(index=False))
    for name, content in (
        ("c.yaml", COSTS),
        ("old.json", earlier),
        ("three.json", api.report(three_classes(1, 0), THREE)),
    ):
        work.write(name, json.dumps(content))
    with pytest.raises(BayescostError, match=words):
        command(work, f"decide in.csv -c c.yaml --prob fraud=fair {flags}")
    assert capfd.readouterr().out == ""
    assert json.loads(work.read("old.json")) == earlier


def test_decide_warns_too(earlier):
    with pytest.warns(api.BayescostWarning, match="drift: "):
        api.decide(payments(shift=2), COSTS, prob={"fraud": "fair"}, reference=earlier)


def test_parts_add_up_against_one_reference_only(work, earlier):
    frame = payments(seed=1, shift=1.2)
    first, second = (report(part, reference=earlier) for part in (frame[:1000], frame[1000:]))
    assert flat(merged(work, first, second)["drift"]) == pytest.approx(
        flat(report(frame, reference=earlier)["drift"])
    )
    total = merged(work, first, report(frame[1000:], reference=first))
    assert total["drift"] is None
    assert any("differ in their reference" in note for note in total["merged"]["notes"])


def shoppers(seed, rows=1500):
    random = np.random.default_rng(seed)
    frame = payments(rows, seed)[["amount", "exact", "y"]]
    return frame.assign(age=random.normal(40, 9, rows), shop=random.choice(["web", "app", "till"], rows))


@pytest.fixture(scope="module")
def model():
    return api.fit(shoppers(0), "y", method="logistic")


@pytest.mark.parametrize(
    ("change", "name", "words"),
    [
        (lambda f: f["age"] + 12, "age", '"age" has risen'),
        (lambda f: 40 + 3 * (f["age"] - 40), "age", '"age" has spread out'),
        (lambda f: f["age"].where(f.index % 2 == 0), "age", '"age" is missing in 50.0% of rows'),
        (lambda f: f["shop"].replace("app", "web"), "shop", '"shop" is "app" in 0.0% of rows'),
        (lambda f: f["shop"].where(f.index % 2 == 0, "kiosk"), "shop", "is missing or never seen"),
    ],
)
def test_the_feature_that_moved_is_named(model, change, name, words):
    drift = api.report(shoppers(1).assign(**{name: change}), COSTS, model=model)["drift"]
    assert [feature for feature, value in drift["features"].items() if value > 0.05] == [name]
    [moved] = drift["moved"]
    assert words in moved


def test_bad_rows_do_not_count_and_parts_add_up(work, model):
    frame = shoppers(1)
    spoilt = pd.concat([frame, frame.assign(age=99, amount="much")], ignore_index=True)
    expected = api.report(frame, COSTS, model=model)["drift"]["features"]
    assert api.report(spoilt, COSTS, model=model, on_bad="skip")["drift"]["features"] == pytest.approx(
        expected
    )
    parts = [api.report(part, COSTS, model=model) for part in (frame[:400], frame[400:])]
    assert merged(work, *parts)["drift"]["features"] == pytest.approx(expected)
    other = api.report(frame[400:], COSTS, model=api.fit(frame, "y", method="lda"))
    assert merged(work, parts[0], other)["drift"]["features"] is None


def test_a_few_odd_rows_are_no_drift(earlier):
    odd = payments(40).assign(fair=0.999)
    assert report(odd[:3], reference=earlier)["drift"]["alarms"] == 0
    assert report(odd, reference=earlier)["drift"]["alarms"] == 2


def test_a_rare_action_that_surges_or_vanishes_is_an_alarm_though_the_index_is_small():
    usual, busy = payments(5000, shift=-3.5), payments(5000, seed=1, shift=-3.5)
    busy.loc[:150, "fair"] = 0.9
    quiet = busy.assign(fair=busy["fair"].clip(upper=0.04))
    for frame in (busy, quiet):
        drift = report(frame, "fair", reference=report(usual))["drift"]
        assert drift["decisions"] < 0.25
        assert any(text.startswith('"check" is decided for') for text in drift["moved"])


def test_one_group_can_drift_alone_also_over_shards(work):
    before, now = (payments(3000, seed).assign(shop=np.arange(3000) % 12) for seed in (0, 1))
    now.loc[now["shop"] == 7, "fair"] = 0
    reference = report(before[before["shop"] > 0], by="shop")
    whole = report(now, by="shop", reference=reference)["drift"]
    assert [text.partition(",")[0] for text in whole["moved"]] == ['in the group "7"'] * 2
    assert "0" not in whole["groups"]
    parts = (report(now[(now["shop"] < 5) == side], by="shop", reference=reference) for side in (True, False))
    assert flat(merged(work, *parts)["drift"]) == pytest.approx(flat(whole))


def test_the_columns_that_the_costs_read_can_drift():
    costs = {
        "costs": {"ok": {"pass": 0, "check": 2}, "fraud": {"pass": "amount", "check": '2 + (land == "dk")'}}
    }
    before, now = (payments(1000, seed).assign(land=["dk", "se"] * 500) for seed in (0, 1))
    reference = report(before, costs=costs)
    assert not report(now, costs=costs, reference=reference)["drift"]["alarms"]
    drift = report(now.assign(amount=-now["amount"], land="Denmark"), costs=costs, reference=reference)[
        "drift"
    ]
    assert drift["bins"]["columns"].keys() == {"amount", "land"}
    assert any('the column "amount" has fallen' in text for text in drift["moved"])
    for name, shares in list(drift["bins"]["columns"]["amount"].items())[:1]:
        assert shares["before"] == pytest.approx((before["amount"] <= float(name.split()[-1])).mean())


def test_a_year_and_a_counter_may_run_on():
    def rows(year, first):
        frame = payments(600, seed=year)[["exact", "y"]]
        return frame.assign(year=year + frame.index % 3, serial=first + frame.index)

    model, later = api.fit(rows(2021, 0), "y", method="naive-bayes", calibrate=False), rows(2024, 600)
    drift = api.report(later, {"miss_cost": {"ok": 1, "fraud": 9}}, model=model)["drift"]
    assert (drift["moved"], drift["features"]["year"]) == ([], 0)
