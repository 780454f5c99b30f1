"""`Rule` answers and refuses as `decide` does."""

import datetime
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from bayescost_cli import api
from bayescost_cli.api import _rule

pytestmark = pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")

COSTS = {"costs": {"ok": {"pass": 0, "check": 5}, "fraud": {"pass": "amount", "check": 5}}}
LEAVES = ["amount", "fee", "share", "2", "0.5", "0", "rate[tier]", 'col("shop.size")']
TESTS = ["amount > 50", 'tier == "gold"', 'tier in ["7", "yes"]', 'day >= "2026-03-01"']
CELLS = {
    "amount": [0, 3, 80.5, -2, 1e300, "$1,200.50", "2.500", "7,5", np.float32(0.1), Decimal("1.10"), 2**70],
    "tier": ["gold", " Gold", "tin", 7, 7.0, True, Decimal("7.00")],
    "day": ["2026-02-28", datetime.date(2026, 3, 1), pd.Timestamp("2026-04-01 10:00", tz="UTC")],
    "shop": [{"size": 4}, {"size": "12", "town": "x"}],
}
BAD_CELLS = [None, np.nan, np.inf, "", "n/a", "many", -999, False, [1], {"other": 1}, pd.NA]


def formula(draw, depth=2):
    if not depth or draw.random() < 0.3:
        return draw.choice(LEAVES)
    one, other = formula(draw, depth - 1), formula(draw, depth - 1)
    shapes = [f"({one} {sign} {other})" for sign in "+-*/"]
    return draw.choice([*shapes, f"min({one}, {other})", f"({one} if {draw.choice(TESTS)} else {other})"])


def random_job(draw):
    classes = draw.choice([["ok", "bad"], [0, 1], ["a", "b", "c"]])
    actions = draw.choice([classes, ["go", "ask", "stop"], [10, 20]])
    costs = {
        "params": {"fee": 3, "share": "amount / 10"},
        "lookups": {"rate": {"gold": 2, 7: 3, "*": 1}},
        "costs": {
            y: {a: draw.choice([draw.randint(-1, 4), formula(draw)]) for a in actions} for y in classes
        },
    }
    extras = {
        "allow": {actions[-1]: draw.choice(TESTS)},
        "priors": {"train": "uniform", "deploy": dict(zip(classes, [0.8, 0.2, 0], strict=False))},
        "constraints": {
            "desk": {"sum": {actions[0]: 1}, "at_most": 5, "per": "tier", "price": {"gold": 1, "*": 4}}
        },
    }
    options = {
        "add": draw.sample(["margin", "costs", "posteriors", "most-probable", "why"], 2),
        "scores": "logit",
        "missing": ["-999"],
        "params": {"fee": 0.5},
        "prefix": "new_",
        "prob_vector": "all",
    }
    costs |= {key: value for key, value in extras.items() if draw.random() < 0.3}
    return classes, costs, {key: value for key, value in options.items() if draw.random() < 0.3}


def random_row(draw, classes, options):
    shares = [draw.choice([0, 1, 1, draw.random()]) + 1e-9 for _ in classes]
    shares = [round(share / sum(shares), 3) for share in shares]
    row = {f"p_{y}": draw.choice([p, p, str(p)]) for y, p in zip(classes, shares, strict=True)}
    row = {"all": shares} if "prob_vector" in options else row
    row |= {column: draw.choice(cells) for column, cells in CELLS.items()}
    if draw.random() < 0.3:
        row["prediction"] = draw.choice([*classes, classes[::-1], "none"])
    if draw.random() < 0.3:
        row[draw.choice(list(row))] = draw.choice(BAD_CELLS)
    if draw.random() < 0.05:
        del row[draw.choice(list(row))]
    return dict(reversed(row.items())) if draw.random() < 0.2 else row


def by_decide(row, costs, **options):
    decided = api.decide(pd.DataFrame([row]), costs, **options).iloc[:, len(row) :]
    return {column: None if pd.isna(cell) else cell for column, cell in decided.to_dict("records")[0].items()}


def outcome(decide, *arguments, **options):
    try:
        return decide(*arguments, **options)
    except api.BayescostError as error:
        return error.message, error.place and error.place.column


def compare(seed, rows):
    """Gives how many rows were decided."""
    draw, answers = random.Random(seed), 0
    classes, costs, options = random_job(draw)
    rule = outcome(api.Rule, costs := api.load_costs(costs), **options)
    for row in (random_row(draw, classes, options) for _ in range(rows)):
        found = outcome(rule, row) if callable(rule) else rule
        assert repr(found) == repr(outcome(by_decide, row, costs, **options)), (seed, row)
        answers += isinstance(found, dict)
    return answers


def test_it_equals_decide_to_the_last_bit_on_random_cost_files():
    assert 40 < sum(compare(seed, 4) for seed in range(25)) < 95  # so both answers and refusals were met


def test_it_binds_once_for_each_set_of_keys(monkeypatch):
    rule, bindings, bind = api.Rule(COSTS), [], _rule.bound
    monkeypatch.setattr(_rule, "bound", lambda *arguments: bindings.append(1) or bind(*arguments))
    for amount in range(5):
        assert rule({"ok": 0.5, "fraud": 0.5, "amount": amount})["expected_cost"] == amount / 2
        assert rule({"amount": amount, "fraud": 0.25, "ok": 0.75})["expected_cost"] == amount / 4
    assert len(bindings) == 2


def test_each_row_is_asked_for_the_order_of_its_vector():
    rule, row = api.Rule(COSTS, prob_vector="p"), {"p": [0.75, 0.25], "amount": 8}
    assert rule(row | {"labels": None}) == {"decision": "pass", "expected_cost": 2}
    with pytest.raises(api.BayescostError, match="order"):
        rule(row | {"labels": ["fraud", "ok"]})


def test_threads_share_a_rule_that_was_pickled(monkeypatch):
    monkeypatch.setattr(_rule, "_MOST_SETS_OF_KEYS", 2)
    rule = api.Rule(COSTS, prob={"fraud": "p"})
    rule({"p": 0, "amount": 0})
    rule, usual = pickle.loads(pickle.dumps(rule)), sys.getswitchinterval()
    rows = [{"p": 0.5 if n % 7 else 2, "amount": n / 100, f"note{n // 100}": ""} for n in range(600)]
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            found = list(pool.map(lambda row: outcome(rule, row), rows))
    finally:
        sys.setswitchinterval(usual)
    refusal = '"2" is not a probability', "p"
    assert found == [{"decision": "pass", "expected_cost": n / 200} if n % 7 else refusal for n in range(600)]


def test_with_a_model_or_an_estimator():
    draw = np.random.default_rng(0)
    table = pd.DataFrame({"x": draw.normal(size=200), "amount": draw.uniform(1, 50, 200)})
    labels = np.where(table["x"] + draw.normal(size=200) > 0, "fraud", "ok")
    own = api.fit(table.assign(y=labels), "y", method="lda")
    for options in ({"model": own, "add": "reasons"}, {"model": LogisticRegression().fit(table, labels)}):
        rule = api.Rule(COSTS, **options)
        for row in ({"x": -2.0, "amount": 9}, {"amount": 40, "x": 2}, {"amount": 1}):
            assert outcome(rule, row) == outcome(by_decide, row, COSTS, **options)


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"scores": "samples", "forecast": "draws"}, [{"draws": [3, 9, 20]}, {"draws": [4]}, {"draws": []}]),
        ({"scores": "quantiles", "forecast": "q{}"}, [{"q5": 2, "q50": 8, "q95": 15}, {"q40": 7, "q60": 9}]),
    ],
)
def test_with_an_outcome_that_is_a_number(options, rows):
    costs = {
        "truth": "number",
        "actions": range(30),
        "costs": "4 * max(truth - action, 0) + max(action - truth, 0)",
    }
    rule = api.Rule(costs, **options)
    assert rule(rows[0])["decision"] in range(9, 21)
    assert [outcome(rule, row) for row in rows] == [outcome(by_decide, row, costs, **options) for row in rows]


@pytest.mark.parametrize(
    "more",
    [
        {"limits": {"check": 5}},
        {"constraints": {"desk": {"sum": {"check": 1}, "at_most": 5}}},
        {"constraints": {"desk": {"sum": {"check": 1}, "at_most": 5, "price": 1, "hard": True}}},
        {"priors": {"train": "uniform", "deploy": "estimate"}},
    ],
)
def test_what_needs_other_rows_is_refused_at_once(more):
    with pytest.raises(api.BayescostError, match="one row at a time"):
        api.Rule(COSTS | more)


@pytest.mark.parametrize("row", [None, [0.5], "p", pd.DataFrame({"p": [0.5]}), {}])
def test_what_is_no_row_is_refused(row):
    with pytest.raises(api.BayescostError):
        api.Rule(COSTS)(row)


def test_a_text_cell_need_not_be_ascii():
    rule = api.Rule({"costs": {"ok": {"pass": 0, "check": 50}, "fraud": {"pass": "amount", "check": 50}}})
    assert rule({"amount": "£216", "ok": 0.875, "fraud": 0.125}) == {"decision": "pass", "expected_cost": 27}
