"""How often a comparison of models, or a warning of drift, is wrong. Synthetic data."""

import argparse
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from bayescost_cli import api

Random = np.random.Generator


def costs_of(miss: float | str) -> dict[str, Any]:
    return {"costs": {"no": {"pass": 0, "stop": 1}, "yes": {"pass": miss, "stop": 0}}}


def world(random: Random, rows: int, noises: dict[str, float], centre: float = -2.5) -> pd.DataFrame:
    """Each model sees the true log-odds through noise of its own."""
    odds = random.normal(centre, 1.5, rows)
    scores = {name: expit(odds + random.normal(0, noise, rows)) for name, noise in noises.items()}
    labels = np.where(random.random(rows) < expit(odds), "yes", "no")
    return pd.DataFrame(
        {"risk": expit(odds), "y": labels, "amount": random.lognormal(2.5, 1, rows), **scores}
    )


def coverage(
    random: Random, trials: int, rows: int, noise: float, miss: float | str = 9, weight_spread: float = 0
) -> tuple[float, float]:
    """Of the saving's interval: how often there is one, and how often that holds the true saving."""
    frame = world(random, trials * rows, {"ours": 0, "theirs": noise})
    frame["trial"], frame["w"] = frame.index // rows, random.lognormal(0, weight_spread, len(frame))
    stake = frame["amount"] if miss == "amount" else miss
    due = {
        name: np.where(frame[name] * stake > 1 - frame[name], 1 - frame["risk"], frame["risk"] * stake)
        for name in ("ours", "theirs")
    }
    truth = np.mean(due["theirs"] - due["ours"])
    found = api.report(
        frame, costs_of(miss), prob={"yes": "ours"}, versus="theirs", label="y", by="trial", weight="w"
    )
    intervals = [group["versus"]["theirs"]["saving"]["interval"] for group in found["groups"].values()]
    covered = [low <= truth <= high for low, high in filter(None, intervals)]
    return len(covered) / trials, float(np.mean(covered))


def false_winners(random: Random, trials: int, challengers: int) -> float:
    """Among equally good models, how often one is said to win, or to beat the champion."""
    names, wrong = [f"m{number}" for number in range(1 + challengers)], 0
    for _ in range(trials):
        frame = world(random, 2000, dict.fromkeys(names, 0.8))
        contest = api.report(frame, costs_of(9), prob={"yes": "m0"}, versus=names[1:], label="y")["contest"]
        wrong += contest["verdict"] == "champion" or bool(contest["beat_champion"])
    return wrong / trials


def alarms(
    random: Random, trials: int, rows: int, reference_rows: int, shift: float = 0
) -> tuple[float, float]:
    """How often there is a warning, and how often the index of the scores is over 0.25."""
    costs, warned, large = api.load_costs(costs_of(9)), 0, 0
    for trial in range(trials):
        if trial == 0 or reference_rows <= 1000:  # a large one varies too little to be worth drawing again
            reference = api.report(world(random, reference_rows, {}), costs, prob={"yes": "risk"})
        found = api.report(
            world(random, rows, {}, -2.5 + shift), costs, prob={"yes": "risk"}, reference=reference
        )
        warned += found["drift"]["alarms"] > 0
        large += found["drift"]["scores"] > 0.25
    return warned / trials, large / trials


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
        api.load_costs(costs_of(9)),
    )
    return float(
        np.mean([api.report(draw(rows), costs, model=model)["drift"]["alarms"] > 0 for _ in range(trials)])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    trials, random = parser.parse_args().trials, np.random.default_rng(0)
    warnings.simplefilter("ignore", api.BayescostWarning)
    print("| Sample | Has an interval | It holds the true saving |\n|---|--:|--:|")
    for name, options in {
        "300 rows": {"rows": 300, "noise": 1},
        "2,000 rows": {"rows": 2000, "noise": 1},
        "500 rows, nearly the same scores": {"rows": 500, "noise": 0.1},
        "500 rows, a miss costs 100": {"rows": 500, "noise": 1, "miss": 100},
        "2,000 rows, a miss costs a lognormal amount": {"rows": 2000, "noise": 1, "miss": "amount"},
        "2,000 rows, lognormal weights": {"rows": 2000, "noise": 1, "weight_spread": 1},
    }.items():
        print("| {} | {:.0%} | {:.1%} |".format(name, *coverage(random, trials, **options)), flush=True)
    print("\n| Challengers, all as good as the champion | A false lead |\n|--:|--:|")
    for count in (1, 6):
        print(f"| {count} | {false_winners(random, trials, count):.1%} |", flush=True)
    print("\n| Rows | Of the reference | Index over 0.25 | False warnings | Warns of odds divided by 3 |")
    print("|--:|--:|--:|--:|--:|")
    for rows, before in ((30, 10_000), (100, 100), (100, 10_000), (1000, 10_000)):
        warned, large = alarms(random, trials, rows, before)
        caught, _ = alarms(random, trials // 4, rows, before, -np.log(3))
        print(f"| {rows:,} | {before:,} | {large:.1%} | {warned:.1%} | {caught:.0%} |", flush=True)
    warned = feature_alarms(random, trials, 100, 1000)
    print(f"\n20 features, 100 rows against 1,000: {warned:.1%} false warnings")


if __name__ == "__main__":
    main()
