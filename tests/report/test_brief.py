"""What `decide` prints, and how rivals, gains and guarantees are put. The rows are synthetic."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from in_process import run

from support import parse_csv

COSTS = """
costs:
  ok: {approve: 0, review: 3, block: 5 + 0.1 * amount}
  fraud: {approve: amount, review: 3, block: 0}
"""
GAINS = "costs: {ok: {approve: -10, block: 0}, fraud: {approve: 40, block: 0}}\n"
DESK = """
limits: {block: 1%}
constraints:
  daily: {sum: {review: 1}, at_most: 10, per: "ts:day"}
  regional: {sum: {review: amount}, at_most: 90000, per: region}
  wrong_blocks: {mean: truth == "ok", among: action == "block", at_most: 95%}
"""
MISSED = 'constraints: {safe: {mean: truth == "fraud", among: action == "approve", '


def payments(rows=1500, shift=0.0):
    random = np.random.default_rng(4)
    p = 1 / (1 + np.exp(-random.normal(shift - 3, 1.8, rows)))
    columns = {
        "ts": [f"2026-03-{day:02}" for day in np.sort(random.integers(1, 21, rows))],
        "region": random.integers(0, 25, rows),
        "amount": random.lognormal(4 + shift, 1, rows).round(2),
        "p": p,
        "y": np.where(random.random(rows) < p, "fraud", "ok"),
        "old": np.where(p > 0.1, "review", "approve"),
    }
    return pd.DataFrame(columns)


def printed(work, capfd, frame, costs, flags=""):
    work.write("in.csv", frame.to_csv(index=False))
    capfd.readouterr()
    run(work, f"decide in.csv -o out.csv {flags}", costs)
    return capfd.readouterr().err


def reported(work, frame, costs, flags="", suffix="txt"):
    work.write("in.csv", frame.to_csv(index=False))
    run(work, f"report in.csv --prob fraud=p -o out.{suffix} {flags}", costs)
    return work.read(f"out.{suffix}")


def flowing(text):
    return " ".join(text.split())


def test_a_busy_desk_gets_one_line_for_each_bound_and_none_of_the_details(work, capfd):
    reported(work, payments(), COSTS, "--by region", "json")
    today = payments(shift=1).astype({"p": object})
    today.loc[::400, "p"] = "n/a"
    flags = "--prob fraud=p --label y --reference out.json --on-bad skip"
    lines = printed(work, capfd, today, COSTS + DESK, flags).splitlines()
    assert [line.partition(":")[0] for line in lines[-3:]] == ["daily", "regional", "wrong_blocks"]
    assert len(lines) <= 28
    assert not {"Cost", "Drift", "What was read"} & set(lines)
    by_region = printed(work, capfd, today, COSTS + DESK, f"{flags} --by region").splitlines()
    assert len(by_region) <= len(lines) + 19


def test_a_hundred_classes_fit_a_screen(work, capfd):
    random, names = np.random.default_rng(0), [f"c{number}" for number in range(100)]
    frame = pd.DataFrame(random.dirichlet([0.05] * 100, 300), columns=names)
    text = printed(work, capfd, frame, f"classes: {names}\ncosts: zero-one\n")
    assert len(text.splitlines()) <= 18


@pytest.mark.parametrize(
    ("bounds", "rival"),
    [
        ("", "always choosing review"),
        ("limits: {review: 1500}", "always choosing review"),
        ("limits: {review: 1499}", "choosing the likeliest class"),
        ("limits: {review: 50, block: 5}", "always choosing approve"),
        ("limits: {review: 50, block: 5}\nallow: {approve: amount < 2000}", None),
        ("constraints: {c: {sum: {review: amount}, at_most: 900}}", "choosing the likeliest class"),
        (f"{MISSED}at_most: 1%}}}}", "always choosing review"),
        ("constraints: {c: {sum: {block: 1}, at_least: 400}}", None),
        ("constraints: {c: {sum: {block: -1}, at_most: -400}}", None),
    ],
)
def test_the_headlines_rival_keeps_the_bounds(work, bounds, rival):
    opening = flowing(reported(work, payments(), COSTS + bounds, "--label y").partition("\n\n")[0])
    assert re.findall(r"than ([a-z ]+)[.,]", opening)[:1] == ([rival] if rival else [])
    assert bool(re.search("The (limits|constraints) change", opening)) == bool(bounds)


def test_a_rival_within_the_bounds_has_its_own_line_and_figure(work):
    frame = payments()
    text = reported(work, frame, COSTS + "limits: {review: 50, block: 5}", "--label y")
    [line] = [line for line in text.splitlines() if line.startswith("Always approve")]
    assert line.split()[3] == f"{frame.amount[frame.y == 'fraud'].sum():,.0f}"
    assert "Not held to the bounds: Likeliest class, Always review," in text


@pytest.mark.parametrize(("limit", "is_rival"), [(1000, True), (50, False)])
def test_compared_decisions_lead_only_if_they_keep_the_limits(work, limit, is_rival):
    text = flowing(reported(work, payments(), COSTS, f"--label y --compare old --limit review={limit}"))
    assert ('"old"' in text.partition(". ")[0]) == is_rival
    assert ("Those need not keep the bounds" in text) != is_rival


def test_a_gain_is_a_gain_in_the_headline_the_tables_and_the_plots(work):
    frame = payments()
    gain = 10 * ((frame.p < 0.2) & (frame.y == "ok")).sum() - 40 * ((frame.p < 0.2) & (frame.y != "ok")).sum()
    text = reported(work, frame, GAINS, "--label y --by ts:week")
    assert re.match(rf"These 1,500 decisions gained {gain:,}, which is \d+% more than", text)
    assert re.search(rf"(?m)^These decisions +[\d,]+ +{gain:,} ", text)
    assert not re.search(r"\s-\d", text)
    page = reported(work, frame, GAINS, "--label y --by ts:week", "html")
    assert all(title in page for title in ("Total gain of each", "gain against threshold", "Gain by week"))


@pytest.mark.parametrize(("bound", "verdict"), [(9, "9%."), (2, "could be chance."), (0.1, "it is not met.")])
def test_a_guarantee_is_judged_by_the_labels(work, bound, verdict):
    frame, costs = payments(), f"{COSTS}{MISSED}confidence: 95%, price: 1, at_most: {bound}%}}}}"
    frame["did"] = np.where(frame.p < 0.05, "approve", "review")
    share = (frame.y[frame.did == "approve"] == "fraud").mean()
    text = flowing(reported(work, frame, costs, "--label y --decided did"))
    [line] = re.findall(r"safe: .*?\.(?= )", text)
    assert line.startswith(f"safe: {100 * share:.4g}% by the labels")
    assert line.endswith(verdict)
    assert "safe: only labels can check its guarantee" in reported(work, frame, costs)


def test_the_decisions_of_a_log_go_by_their_own_name(work):
    text = reported(work, payments(), COSTS + DESK, "--label y --decided old")
    assert text.startswith("The 1,500 decisions taken cost")
    assert "These decisions" not in text


def test_each_figure_of_a_forecast_has_a_row_of_its_own_in_a_sheet_and_its_quantiles_are_drawn(work):
    demand = np.random.default_rng(1).poisson(20, 200)
    work.write("in.csv", "q10,q50,q90,y\n" + "".join(f"14,20,26,{each}\n" for each in demand))
    costs = json.dumps({"truth": "number", "actions": "0:40:1", "costs": "abs(truth - action)"})
    run(work, "report in.csv --forecast q{} --scores quantiles --label y -o out.csv --plots plots", costs)
    figures = {row["figure"]: row["value"] for row in parse_csv(work.read("out.csv"))}
    assert float(figures["calibration.quantiles.2.above"]) == pytest.approx((demand > 26).mean())
    assert "Quantile of the forecast" in work.read("plots/quantiles.svg")


@pytest.mark.parametrize(
    ("costs", "flags"),
    [(COSTS, "--by region --compare old"), (COSTS, "--limit review=20 --weight amount"), (GAINS, "")],
)
def test_the_sums_that_only_a_full_report_needs_change_nothing_that_is_printed(work, capfd, costs, flags):
    alone = printed(work, capfd, payments(300), costs, f"--prob fraud=p {flags}")
    gate = "--fail-if 'expected.interval[1] > 1e9'"  # a null would fire it
    assert printed(work, capfd, payments(300), costs, f"--prob fraud=p {flags} {gate}") == alone
