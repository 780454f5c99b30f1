"""Synthetic histories, and `price` run on them."""

import shlex
from contextlib import chdir

import numpy as np
import pandas as pd

from bayescost_cli import api
from bayescost_cli.cli.app import run_app

WARD = "costs:\n  well: {wait: 0, scan: 2, admit: 9}\n  sick: {wait: harm, scan: 8, admit: 3}\n"
SCORES = {"sick": "p"}


def patients(size=600, seed=0, days=3):
    random = np.random.default_rng(seed)
    p = random.beta(0.8, 2, size).round(5)
    columns = {
        "day": [f"2026-05-{1 + row * days // size:02}" for row in range(size)],
        "ward": random.choice(["east", "west"], size),
        "length": random.uniform(1, 4, size).round(2),
        "harm": random.uniform(10, 60, size).round(1),
        "w": random.integers(1, 4, size),
        "p": p,
        "y": np.where(random.random(size) < p, "sick", "well"),
    }
    return pd.DataFrame(columns)


def run(work, line):
    with chdir(work.folder):
        assert run_app(shlex.split(line)) == 0


def priced(work, costs, flags="", table=None):
    """The text that the command writes to live.yaml."""
    work.write("costs.yaml", costs)
    work.write("in.csv", (patients() if table is None else table).to_csv(index=False))
    run(work, f"price in.csv -c costs.yaml --prob sick=p -o live.yaml {flags}")
    return work.read("live.yaml")


def decided(table, costs, **options):
    return api.decide(table, costs, prob=SCORES, **options)["decision"].astype(str)
