"""How often each doubt stops an ordinary batch, and how often a faulty one. All data is synthetic and seeded.

Each world makes one batch, ordinary or with its fault, and runs the product on it in this process.
"""

import argparse
import io
import tempfile
import warnings
from collections.abc import Callable
from contextlib import chdir, redirect_stderr
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit, softmax

from bayescost_cli import api
from bayescost_cli.cli.app import run_app

TRIALS = {1: 40, 3: 40, 10: 40, 30: 40, 100: 30, 1000: 15, 10_000: 4, 100_000: 1}
"""Ordinary batches of each size, for each world."""
POWER_AT = 10, 100, 1000
TWO = {"miss_cost": {"ok": 1, "fraud": 9}}
THREE = {"classes": ["a", "b", "c"], "costs": "zero-one"}
BY_AMOUNT = {"costs": {"ok": {"pass": 0, "check": 5}, "fraud": {"pass": "amount", "check": 5}}}


def chances(random: Generator, rows: int) -> np.ndarray:
    """Of fraud: on a quiet night, on a usual one, or in a queue of alerts. Some come sorted."""
    usual = expit(random.normal(random.choice([-6, -3, -1, 0]), random.uniform(0.5, 2), rows))
    found = random.uniform(0.5, 1, rows) if random.random() < 0.25 else usual
    return np.sort(found)[::-1] if random.random() < 0.2 else found


def named(is_fraud: np.ndarray) -> np.ndarray:
    return np.where(is_fraud, "fraud", "ok")


def predicted_class(random: Generator, rows: int, is_faulty: bool) -> None:
    p = chances(random, rows)
    while is_faulty and p.min() > 0.5:  # in a queue of alerts, the two scores are one
        p = chances(random, rows)
    threshold = 0.5 if is_faulty else random.choice([0.02, 0.05, 0.3, 0.5, 0.8])
    frame = pd.DataFrame({"p": np.maximum(p, 1 - p) if is_faulty else p, "predicted": named(p > threshold)})
    if random.random() < 0.3 and not is_faulty:  # true classes, which no flag names
        frame["label"] = named(random.random(rows) < p)
    if is_faulty or random.random() < 0.5:
        api.decide(frame, TWO, prob={"fraud": "p"})
    else:
        api.decide(frame.assign(q=1 - p), TWO, prob={"fraud": "p", "ok": "q"})


def sorted_vectors(random: Generator, rows: int, is_faulty: bool) -> None:
    lean = random.choice([0, 0.3, 0.6, 1, 3]) * np.array([2, 0, -1])  # at 3, nearly every vector is sorted
    spread = random.choice([0.3, 0.5, 1])  # a weak model seldom changes the order either
    scores = softmax(lean + random.normal(0, spread, (rows, 3)), axis=1)
    api.decide(pd.DataFrame({"p": list(-np.sort(-scores) if is_faulty else scores)}), THREE, prob_vector="p")


def third_class(random: Generator, rows: int, is_faulty: bool) -> None:
    p = chances(random, rows)
    rest = (1 - p) * (random.random(rows) if is_faulty else 1)
    api.decide(pd.DataFrame({"p_ok": rest, "p_fraud": p}).round(2), TWO, prob={"fraud": "p_fraud"})


def reversed_scores(random: Generator, rows: int, is_faulty: bool) -> None:
    """One ordinary model in three is useless, and a fifth of the labels are still to come."""
    p = chances(random, rows)
    truth = p if is_faulty or random.random() < 2 / 3 else random.permutation(p)
    labels = np.where(random.random(rows) < 0.2, "", named(random.random(rows) < truth))
    api.decide(
        pd.DataFrame({"p": 1 - p if is_faulty else p, "y": labels}), TWO, prob={"fraud": "p"}, label="y"
    )


def customers(random: Generator, rows: int, start: int) -> pd.DataFrame:
    """Skewed amounts, gaps, a long tail of shops, and a calendar and a counter that run on."""
    number = start + np.arange(rows)
    frame = pd.DataFrame(
        {
            "amount": random.lognormal(4, 1, rows),
            "weight": random.normal(75, 12, rows),
            "age": np.where(random.random(rows) < 0.05, np.nan, random.integers(18, 80, rows)),
            "income": np.where(random.random(rows) < 0.3, np.nan, random.lognormal(10, 0.5, rows)),
            "shop": [f"shop {each}" for each in random.zipf(1.7, rows)],
            "year": 2020 + number // 500,
            "night": number // 20,
        }
    )
    return frame.assign(y=named(random.random(rows) < expit(np.log(frame["amount"]) - 5)))


@cache
def model(rows: int) -> api.Model:
    history = customers(np.random.default_rng(rows), rows, 0)
    return api.fit(history, label="y", method="logistic", features=list(history.columns.drop("y")))


def features(fault: Callable[[pd.DataFrame], pd.DataFrame]) -> Callable[[Generator, int, bool], None]:
    def world(random: Generator, rows: int, is_faulty: bool) -> None:
        today = customers(random, rows, 5000)
        today["amount"] *= random.uniform(0.5, 2)
        today.loc[random.random(rows) < random.uniform(0, 0.05), "shop"] = "a new shop"
        if random.random() < 0.2:
            today = today.sort_values(random.choice(["income", "age", "amount", "shop"]), na_position="first")
        api.decide(fault(today) if is_faulty else today, TWO, model=model(random.choice([100, 500, 2000])))

    return world


def known_afterwards(random: Generator, rows: int, is_faulty: bool) -> None:
    p = chances(random, rows)
    is_fraud = random.random(rows) < p
    is_set = is_fraud if is_faulty else random.random(rows) < random.choice([0.3, 0.6, 0.95])
    frame = pd.DataFrame({"p": p, "y": named(is_fraud), "amount": is_set * random.lognormal(4, 1, rows)})
    api.decide(frame, BY_AMOUNT, prob={"fraud": "p"}, label="y")


def joined(frame: pd.DataFrame, frauds: np.ndarray) -> None:
    with tempfile.TemporaryDirectory() as folder, chdir(folder), redirect_stderr(io.StringIO()):
        frame.to_parquet("in.parquet")
        Path("late.csv").write_text("id,y\n" + "".join(f"{id},fraud\n" for id in frauds))
        flags = "--prob fraud=p --labels late.csv --id id --label y --label-default ok -o out.json"
        run_app(["report", "in.parquet", "-c", "{miss_cost: {ok: 1, fraud: 9}}", *flags.split()])


def lost_zeros(random: Generator, rows: int, is_faulty: bool) -> None:
    """Half of the labels are of another period. A tenth of the ids start with a zero."""
    ids = np.char.zfill(random.choice(10**7, 2 * rows, replace=False).astype(str), 7)
    frauds = ids[random.random(2 * rows) < 0.2]
    frame = pd.DataFrame({"id": ids[:rows], "p": chances(random, rows)})
    joined(frame, frauds.astype(int) if is_faulty else frauds)


def restart(random: Generator, rows: int, is_faulty: bool) -> None:
    """A customer has many rows, each with its time."""
    ids = random.integers(0, rows // 5 + 1, rows)
    frame = pd.DataFrame({"id": ids, "second": np.arange(rows), "p": chances(random, rows).round(2)})
    joined(pd.concat([frame, frame[-2:]], ignore_index=True) if is_faulty else frame, ids[:1])


WORLDS = {
    ("scores", "The predicted class's score, as that of fraud"): predicted_class,
    ("scores", "Sorted vectors"): sorted_vectors,
    ("scores", "A third class beside a lone score"): third_class,
    ("scores", "Reversed scores"): reversed_scores,
    ("features", "An empty column"): features(lambda today: today.assign(age=np.nan)),
    ("features", "A tenth of the unit"): features(lambda today: today.assign(weight=today["weight"] / 10)),
    ("features", "Renamed categories"): features(lambda today: today.assign(shop="#" + today["shop"])),
    ("costs", "An amount known only afterwards"): known_afterwards,
    ("ids", "Lost zeros"): lost_zeros,
    ("repeats", "Two rows sent again"): restart,
}


def stops(world: Callable[..., None], random: Generator, rows: int, is_faulty: bool) -> bool:
    try:
        world(random, rows, is_faulty)
    except api.BayescostError as error:
        if "--trust" not in str(error):
            raise
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=1, help="multiplies the number of ordinary batches")
    parser.add_argument("--faulty", type=int, default=20, help="faulty batches of each size")
    options = parser.parse_args()
    warnings.simplefilter("ignore", api.BayescostWarning)
    sizes = [rows for rows, count in TRIALS.items() for _ in range(count * options.times)]
    print("| Doubt | Fault | Ordinary batches stopped | Faulty ones, of 10 rows | 100 | 1,000 |")
    print("|---|---|--:|--:|--:|--:|")
    for seed, ((doubt, fault), world) in enumerate(WORLDS.items()):
        random = np.random.default_rng(seed)
        needless = sum(stops(world, random, rows, False) for rows in sizes)
        power = [np.mean([stops(world, random, n, True) for _ in range(options.faulty)]) for n in POWER_AT]
        shares = " | ".join(f"{share:.0%}" for share in power)
        print(f"| `{doubt}` | {fault} | {needless} of {len(sizes):,} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
