"""Whether the report's claims hold with several rows a customer, and with uneven weights. Synthetic data."""

import argparse
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from bayescost_cli import api

Random = np.random.Generator
Trial = dict[str, bool | None]  # None where the report made no claim

CUSTOMERS = 1000
MISS = 9
COSTS = {"costs": {"no": {"pass": 0, "stop": 1}, "yes": {"pass": MISS, "stop": 0}}}
TOLERANCE = 0.1
GUARANTEE = {"mean": 'truth == "yes"', "among": 'action == "pass"', "at_most": TOLERANCE, "confidence": "95%"}
EASY_GOING = {"costs": {"no": {"pass": 0, "stop": 1}, "yes": {"pass": 1, "stop": 0}}}
CASES = [(5, 1, "--group"), (20, 1, "--group"), (5, 0.5, "by its name"), (5, 1, "ignored")]
FLAGGED = ("understated", "overstated", "miscalibrated")


def customers(random: Random, count: int, rows_each: int, shared: float = 1) -> pd.DataFrame:
    """Each has a true risk `p`, which the rivals `a` and `b` see through equal noise.

    A `shared` part of the rows have their customer's one outcome, and the others draw their own.
    """
    logits = random.normal(-2, 1.5, count)
    frame = pd.DataFrame({"p": expit(logits), "customer": random.permutation(10 * count)[:count]})
    frame["y"] = np.where(random.random(count) < frame["p"], "yes", "no")
    frame["a"], frame["b"] = expit(logits + random.normal(0, 0.7, (2, count)))
    sizes = 1 + random.poisson(rows_each - 1, count)
    frame = frame.loc[frame.index.repeat(sizes)].reset_index(drop=True)
    own = np.where(random.random(len(frame)) < frame["p"], "yes", "no")
    return frame.assign(y=frame["y"].where(random.random(len(frame)) < shared, own))


RISKS = expit(np.random.default_rng(1).normal(-2, 1.5, 1_000_000))
TRUE_COST = float(np.minimum(MISS * RISKS, 1 - RISKS).mean())
TRUE_RECALL = float(RISKS[MISS * RISKS > 1 - RISKS].sum() / RISKS.sum())


def covers(amount: dict[str, Any], truth: float) -> bool | None:
    return amount["interval"] and bool(amount["interval"][0] <= truth <= amount["interval"][1])


def grouped(random: Random, rows_each: int, shared: float, way: str) -> Trial:
    options: dict[str, Any] = {"group": "customer"} if way == "--group" else {}
    name = "customer_id" if way == "by its name" else "customer"
    frame, later = (customers(random, CUSTOMERS, rows_each, shared) for _ in range(2))
    frame, later = (each.rename(columns={"customer": name}) for each in (frame, later))
    report = partial(api.report, costs=COSTS, label="y", **options)
    first = report(frame, prob={"yes": "p"})
    # An alarm needs a large change too, which chance gives only in a small batch.
    night = later[later[name].isin(later[name].unique()[:40])]
    return {
        "Cost covered": covers(first["realized"], TRUE_COST),
        "Recall covered": covers(first["realized"]["rates"]["yes"]["stop"]["of_class"], TRUE_RECALL),
        "False winner": report(frame, prob={"yes": "a"}, versus="b")["contest"]["verdict"]
        in ("champion", "challenger"),
        "False verdict": first["calibration"]["verdict"] in FLAGGED,
        "False drift": report(night, prob={"yes": "p"}, reference=first)["drift"]["alarms"] > 0,
        "Broken guarantee": is_broken(frame, options),
    }


def is_broken(frame: pd.DataFrame, options: dict[str, Any]) -> bool | None:
    costs = EASY_GOING | {"constraints": {"few": GUARANTEE}}
    try:
        priced = api.price(frame, costs, label="y", prob={"yes": "p"}, **options)
    except api.BayescostError:
        return None
    risks = np.sort(RISKS)[100::200]
    passed = api.decide(pd.DataFrame({"p": risks}), priced, prob={"yes": "p"})["decision"] == "pass"
    return bool(risks[passed].mean() > TOLERANCE)


def uneven(random: Random, trials: int, rows: int, column: str, spread: float) -> list[Trial]:
    """Each trial is a value of --by. The column is the weight, or else a factor of every cost."""
    frame = customers(random, trials * rows, 1).assign(size=random.lognormal(0, spread, trials * rows))
    frame["trial"] = frame.index // rows
    costs = {"costs": {"no": {"pass": 0, "stop": "size"}, "yes": {"pass": f"{MISS} * size", "stop": 0}}}
    is_weight = column == "weights"
    report = api.report(
        frame,
        COSTS if is_weight else costs,
        label="y",
        prob={"yes": "p"},
        by="trial",
        weight="size" if is_weight else None,
    )
    truth = TRUE_COST * (1 if is_weight else np.exp(spread**2 / 2))
    return [
        {
            "Covered": covers(group["realized"], truth),
            "Recall covered": covers(group["realized"]["rates"]["yes"]["stop"]["of_class"], TRUE_RECALL),
            "False verdict": group["calibration"]["verdict"] in FLAGGED,
        }
        for group in report["groups"].values()
    ]


def experiment(random: Random, trials: int, rows: int, spread: float) -> list[Trial]:
    """A mail raises the share who spend anything from 0.8% to 1.2%. Did mailing half of them pay?"""
    is_mailed = random.random(trials * rows) < 0.5
    buys = random.random(trials * rows) < np.where(is_mailed, 0.012, 0.008)
    frame = pd.DataFrame({"arm": np.where(is_mailed, "mail", "none"), "y": np.where(buys, "yes", "no")})
    frame["spend"], frame["trial"] = random.lognormal(4, spread, len(frame)), frame.index // rows
    costs = {"costs": {"no": {"none": 0, "mail": 0.1}, "yes": {"none": "-spend", "mail": "0.1 - spend"}}}
    groups = api.report(frame, costs, label="y", decided="arm", propensity=0.5, by="trial")["groups"]
    truth = (0.004 * np.exp(4 + spread**2 / 2) - 0.1) / 2
    savings = (each["counterfactual"]["always"]["none"]["taken_saves"] for each in groups.values())
    return [{"Covered": covers(saving, truth)} for saving in savings]


def share(results: Sequence[bool | None]) -> str:
    made = [each for each in results if each is not None]
    if not made:
        return "-"
    return f"{np.mean(made):.1%}" + ("" if len(made) == len(results) else f" of {len(made)}")


def print_groups(trials: int) -> None:
    for at, case in enumerate(CASES):
        random = np.random.default_rng(at)
        results = [grouped(random, *case) for _ in range(trials)]
        if not at:
            print(f"| Rows each | With one outcome | Groups | {' | '.join(results[0])} |")
            print(f"|--:|--:|---|{'--:|' * len(results[0])}")
        shares = (share([each[key] for each in results]) for key in results[0])
        print("| {} | {:.0%} | {} |".format(*case), " | ".join(shares), "|", flush=True)


def print_uneven(trials: int) -> None:
    worlds: dict[str, Callable[..., list[Trial]]] = {
        f"{column.capitalize()}, lognormal of spread {spread}": partial(uneven, column=column, spread=spread)
        for column in ("weights", "amounts")
        for spread in (1, 2)
    } | {f"Did it pay: 1% spend, spread {spread}": partial(experiment, spread=spread) for spread in (1, 1.5)}
    keys = "Covered", "Recall covered", "False verdict"
    print(f"\n| Uneven | Rows | {' | '.join(keys)} |\n|---|--:|--:|--:|--:|")
    for name, simulate in worlds.items():
        for rows in (1000, 5000):
            results = simulate(np.random.default_rng(0), trials, rows)
            shares = (share([each.get(key) for each in results]) for key in keys)
            print(f"| {name} | {rows:,} | {' | '.join(shares)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--only", choices=["groups", "uneven"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", api.BayescostWarning)
    for name, table in (("groups", print_groups), ("uneven", print_uneven)):
        if arguments.only in (None, name):
            table(arguments.trials)


if __name__ == "__main__":
    main()
