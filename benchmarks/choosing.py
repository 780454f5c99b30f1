"""How often a comparison of models is wrong. Synthetic data."""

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


def world(random: Random, rows: int, noises: dict[str, float]) -> pd.DataFrame:
    """Each model sees the true log-odds through noise of its own."""
    odds = random.normal(-2.5, 1.5, rows)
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


if __name__ == "__main__":
    main()
