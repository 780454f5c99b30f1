"""Times `api.Rule` on one row at a time, beside code written for the same costs and the ZEN rules engine."""

import argparse
import json
import sys
import time

import numpy as np
import pandas as pd
import yaml
import zen
from workload import FORMULAS

from bayescost_cli import api

ACTIONS = ["pass", "check", "hold", "call"]
MOST_TIMES_NUMPY = 8


def with_numpy(row: dict) -> dict:
    """The function that a team would keep for these costs: it checks its input, and serves a batch too."""
    posteriors = np.column_stack([row["p_low"], row["p_mid"], row["p_high"]])
    amount = np.atleast_1d(np.asarray(row["amount"], np.float64))
    sums = posteriors.sum(axis=1, keepdims=True)
    if not ((posteriors >= 0).all() and (np.abs(sums - 1) <= 0.02).all() and np.isfinite(amount).all()):
        raise ValueError("a bad row")
    low, mid, high = (posteriors / sums).T
    expected = np.column_stack(
        [
            mid * amount / 10 + high * amount,
            2 + mid * amount / 100 + high * amount / 4,
            low * (5 + amount / 20) + mid * 4,
            low * 3 + mid * (3 + amount / 200) + high * np.minimum(amount, 9),
        ]
    )
    return {"decision": ACTIONS[expected.argmin(axis=1)[0]], "expected_cost": float(expected.min(axis=1)[0])}


def with_bare_numpy(row: dict) -> dict:
    """The least that can be done: one row only, and no checks."""
    amount = row["amount"]
    costs = [
        [0, 2, 5 + amount / 20, 3],
        [amount / 10, 2 + amount / 100, 4, 3 + amount / 200],
        [amount, 2 + amount / 4, 0, min(amount, 9)],
    ]
    expected = np.array([row["p_low"], row["p_mid"], row["p_high"]]) @ np.array(costs)
    best = expected.argmin()
    return {"decision": ACTIONS[best], "expected_cost": float(expected[best])}


def with_zen():
    """One node of expressions, which is the engine's quickest way to say this. It checks nothing."""
    costs = {
        "a": "p_mid * amount / 10 + p_high * amount",
        "b": "2 + p_mid * amount / 100 + p_high * amount / 4",
        "c": "p_low * (5 + amount / 20) + p_mid * 4",
        "d": "p_low * 3 + p_mid * (3 + amount / 200) + p_high * min([amount, 9])",
    }
    tests = [
        f"$.{key} == $.expected_cost ? '{action}' : " for key, action in zip(costs, ACTIONS, strict=True)
    ]
    steps = costs | {"expected_cost": "min([$.a, $.b, $.c, $.d])", "decision": "".join(tests) + "null"}
    expressions = [{"id": key, "key": key, "value": value} for key, value in steps.items()]
    nodes = [
        {"id": "in", "name": "in", "type": "inputNode"},
        {"id": "rule", "name": "rule", "type": "expressionNode", "content": {"expressions": expressions}},
        {"id": "out", "name": "out", "type": "outputNode"},
    ]
    edges = [{"id": a, "sourceId": a, "targetId": b} for a, b in (("in", "rule"), ("rule", "out"))]
    decision = zen.ZenEngine().create_decision(json.dumps({"nodes": nodes, "edges": edges}))
    return lambda row: decision.evaluate(row)["result"]


def synthetic_rows(count: int) -> list[dict]:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.dirichlet([2, 1, 0.5], count), columns=["p_low", "p_mid", "p_high"])
    return frame.assign(amount=random.lognormal(3.5, 1, count).round(2)).to_dict("records")


def microseconds(deciders: dict, rows: list[dict], rounds: int) -> dict[str, float]:
    """CPU time for a row, in the best of some rounds that the deciders take in turn."""
    best = dict.fromkeys(deciders, np.inf)
    for _ in range(rounds):
        for name, decide in deciders.items():
            start = time.process_time()
            for row in rows:
                decide(row)
            best[name] = min(best[name], (time.process_time() - start) / len(rows) * 1e6)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    rows, costs = synthetic_rows(options.rows), api.load_costs(yaml.safe_load(FORMULAS))
    deciders = {
        "Rule": api.Rule(costs),
        "NumPy": with_numpy,
        "NumPy, unchecked and for one row only": with_bare_numpy,
        "ZEN": with_zen(),
    }
    truth = api.decide(pd.DataFrame(rows), costs)
    for name, decide in deciders.items():
        found = pd.DataFrame(map(decide, rows))
        is_same = found["decision"] == truth["decision"]
        if not (is_same.all() and np.allclose(found["expected_cost"], truth["expected_cost"])):
            sys.exit(f"{name} disagrees with decide")
    times = microseconds(deciders, rows, options.rounds)
    times |= microseconds({"decide": lambda row: api.decide(pd.DataFrame([row]), costs)}, rows[:20], 3)
    print("| One row | Microseconds | Against NumPy |\n|---|--:|--:|")
    for name, spent in times.items():
        print(f"| {name} | {spent:,.0f} | {spent / times['NumPy']:.2f}× |")
    if times["Rule"] > MOST_TIMES_NUMPY * times["NumPy"]:
        sys.exit(f"Rule takes more than {MOST_TIMES_NUMPY} times as long as NumPy")


if __name__ == "__main__":
    main()
