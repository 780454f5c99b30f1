"""Deciding on amounts: the time against a NumPy script, and how often "did it pay" covers the truth."""

import argparse
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import BAYESCOST, print_table, race

from bayescost_cli import api

STOCK = "truth: number\nactions: 0:100:1\ncosts: 4 * max(truth - action, 0) + max(action - truth, 0)\n"
MAIL = {"truth": "number", "costs": {"none": "-0.3 * truth", "mail": "0.05 - 0.3 * truth"}}
BUYERS = np.array([0.008, 0.012])  # without the mail, and with it


def speed(rows: int, rounds: int) -> None:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        table, costs, ours, theirs = (Path(name) / file for file in ("in.csv", "c.yaml", "a.csv", "b.csv"))
        costs.write_text(STOCK)
        for size in (rows, 4 * rows):
            samples = random.gamma(8, random.uniform(1, 6, (size, 1)), (size, 25)).round(2)
            pd.DataFrame(samples).add_prefix("run_").to_csv(table, index=False)
            forecast = "--forecast", "run_{}", "--scores", "samples"
            commands = {
                "bayescost": [BAYESCOST, "decide", table, "-c", costs, *forecast, "-q", "-o", ours],
                "NumPy": [sys.executable, Path(__file__).parent / "peers/stock.py", table, theirs],
            }
            print_table(f"{size:,} rows, 25 samples, 101 actions", race(commands, rounds), "NumPy")
            np.testing.assert_allclose(*(pd.read_csv(path)["expected_cost"] for path in (ours, theirs)), 1e-5)


def coverage(trials: int) -> None:
    """1% of the rows spend anything, and what they spend is log-normal."""
    print("\n| Rows | Spread | Forecast | Given | Least coverage | Of |\n|--:|--:|---|--:|--:|---|")
    for rows, spread, has_forecast in (
        (2000, 1, 0),
        (5000, 1, 0),
        (5000, 1, 1),
        (20_000, 1, 0),
        (20_000, 1.5, 0),
    ):
        random, hits = np.random.default_rng(rows), []
        means = BUYERS * np.exp(4 + spread**2 / 2)
        none, mail = [0, 0.05] - 0.3 * means
        for _ in range(trials):
            is_mailed, is_planned = random.integers(0, 2, (2, rows))
            spend = (random.random(rows) < BUYERS[is_mailed]) * random.lognormal(4, spread, rows)
            arm, plan = np.array(["none", "mail"])[[is_mailed, is_planned]]
            log = pd.DataFrame(
                {"arm": arm, "plan": plan, "spend": spend, "m_none": means[0], "m_mail": means[1]}
            )
            flags = {"label": "spend", "decided": "arm", "propensity": 0.5, "compare": "plan"}
            found = api.report(log, MAIL, forecast="m_{action}" if has_forecast else None, **flags)
            found = found["counterfactual"]
            figures = {
                "the actions taken": (found["taken"], (none + mail) / 2),
                "always none": (found["always"]["none"], none),
                "always mail": (found["always"]["mail"], mail),
                "the current decisions": (found["current"], (none + mail) / 2),
                "the saving against none": (found["always"]["none"]["taken_saves"], (none - mail) / 2),
                "the saving against mail": (found["always"]["mail"]["taken_saves"], (mail - none) / 2),
            }
            hits.append({name: covers(each["interval"], truth) for name, (each, truth) in figures.items()})
        shares, given = pd.DataFrame(hits).mean(), pd.DataFrame(hits).notna().mean(axis=None)
        cells = f"{rows:,}", spread, "yes" if has_forecast else "no", f"{given:.0%}", f"{shares.min():.1%}"
        print("|", " | ".join(map(str, cells)), "|", shares.idxmin() if given else "", "|", flush=True)


def covers(interval: tuple[float, float] | None, truth: float) -> float:
    return float(interval[0] <= truth <= interval[1]) if interval else np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="0 skips the timing")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--trials", type=int, default=1000, help="0 skips the coverage")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.rows:
        speed(arguments.rows, arguments.rounds)
    if arguments.trials:
        coverage(arguments.trials)


if __name__ == "__main__":
    main()
