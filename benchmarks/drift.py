"""How often drift gives a false alarm, and how often it catches a real fault. Synthetic data."""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from bayescost_cli import api

Random = np.random.Generator
Fault = Callable[[pd.DataFrame, Random], pd.DataFrame]

COSTS = {
    "costs": {
        "ok": {"pass": 0, "check": "0.1 * amount", "block": "amount"},
        "fraud": {"pass": "amount", "check": "0.3 * amount", "block": 0},
    }
}
BLOCKS_FROM = 0.75  # at these costs, for any amount


def night(random: Random, rows: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "p": expit(random.normal(-3, 1.5, rows)),
            "amount": random.lognormal(4, 1, rows),
            "region": random.integers(10, size=rows),
        }
    )


def surge(frame: pd.DataFrame, random: Random) -> pd.DataFrame:
    added = random.random(len(frame)) < 11 * (frame["p"] > BLOCKS_FROM).mean()
    return frame.assign(p=frame["p"].mask(added, 0.9))


def lower_odds(frame: pd.DataFrame, _: Random) -> pd.DataFrame:
    return frame.assign(p=frame["p"] / (3 - 2 * frame["p"]))


CASES: list[tuple[str, int, int, Fault | None]] = [
    ("Nothing", 30, 10_000, None),
    ("Nothing", 100, 100, None),
    ("Nothing", 500, 500, None),
    ("Nothing", 10_000, 10_000, None),
    ("The odds are divided by 3", 100, 10_000, lower_odds),
    ("Blocks, 0.3% of rows, stop", 10_000, 10_000, lambda f, _: f.assign(p=f["p"].clip(upper=0.7))),
    ("Blocks rise twelvefold", 5000, 10_000, surge),
    ("One region scores all zeros", 1000, 10_000, lambda f, _: f.assign(p=f["p"] * (f["region"] > 0))),
    ("Amounts are a third", 1000, 10_000, lambda f, _: f.assign(amount=f["amount"] / 3)),
]


def alarms(random: Random, trials: int, rows: int, reference_rows: int, fault: Fault | None) -> float:
    costs, warned = api.load_costs(COSTS), 0
    options: dict[str, Any] = {"prob": {"fraud": "p"}, "by": "region"}
    for _ in range(trials):
        reference, now = api.report(night(random, reference_rows), costs, **options), night(random, rows)
        found = api.report(fault(now, random) if fault else now, costs, reference=reference, **options)
        warned += found["drift"]["alarms"] > 0
    return warned / trials


def feature_alarms(random: Random, trials: int, rows: int, training_rows: int) -> float:
    """With 15 numbers, and 5 categories of 30 uneven values each."""

    def draw(size: int) -> pd.DataFrame:
        shares = 1 / np.arange(1, 31)
        numbers = {f"x{n}": random.normal(size=size) for n in range(15)}
        kinds = {
            f"k{n}": random.choice([f"v{v}" for v in range(30)], size, p=shares / shares.sum())
            for n in range(5)
        }
        return pd.DataFrame(numbers | kinds).assign(y=random.choice(["no", "yes"], size))

    model, costs = (
        api.fit(draw(training_rows), "y", method="naive-bayes", calibrate=False),
        api.load_costs({"miss_cost": {"no": 1, "yes": 9}}),
    )
    return float(
        np.mean([api.report(draw(rows), costs, model=model)["drift"]["alarms"] > 0 for _ in range(trials)])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300, help="without a fault; a third as many with one")
    trials, random = parser.parse_args().trials, np.random.default_rng(0)
    warnings.simplefilter("ignore", api.BayescostWarning)
    print("| What changed | Rows | Of the reference | An alarm |\n|---|--:|--:|--:|")
    for name, rows, before, fault in CASES:
        share = alarms(random, trials // 3 if fault else trials, rows, before, fault)
        print(f"| {name} | {rows:,} | {before:,} | {share:.1%} |", flush=True)
    share = feature_alarms(random, trials, 100, 1000)
    print(f"| Nothing, in a model's 20 features | 100 | 1,000 | {share:.1%} |")


if __name__ == "__main__":
    main()
