"""Synthetic payments that several models have scored, and ways to report on them."""

import json
import shlex
import warnings
from contextlib import chdir

import numpy as np
import pandas as pd
from scipy.special import expit

from bayescost_cli import api
from bayescost_cli.cli.app import run_app

COSTS = {
    "params": {"fee": 2},
    "costs": {"ok": {"pass": 0, "check": "fee"}, "fraud": {"pass": "amount", "check": "fee"}},
}


def payments(rows=3000, seed=0, shift=0.0, days=6):
    """`exact` is the true chance; `fair` and `poor` see it through more and more noise."""
    random = np.random.default_rng(seed)
    odds = random.normal(-2.5 + shift, 1.4, rows)
    return pd.DataFrame(
        {
            "day": (np.datetime64("2026-02-25") + np.arange(rows) * days // max(rows, 1)).astype(str),
            "amount": random.integers(10, 40, rows),
            "w": random.integers(1, 4, rows),
            "exact": expit(odds),
            "fair": expit(odds + random.normal(0, 1.2, rows)),
            "poor": expit(odds + random.normal(0, 3, rows)),
            "y": np.where(random.random(rows) < expit(odds), "fraud", "ok"),
        }
    )


def paid(frame, scores, fee=2):
    return np.where(frame[scores] * frame["amount"] > fee, fee, frame["amount"] * (frame["y"] == "fraud"))


def report(frame, scores="fair", costs=COSTS, **options):
    with warnings.catch_warnings(action="ignore", category=api.BayescostWarning):
        return api.report(frame, costs, prob={"fraud": scores}, **options)


def command(work, line):
    with chdir(work.folder):
        return run_app(shlex.split(line))


def merged(work, *reports, output="all.json", more=""):
    for number, each in enumerate(reports):
        work.write(f"part{number}.json", json.dumps(each))
    command(work, f"merge {' '.join(f'part{n}.json' for n in range(len(reports)))} -o {output} {more}")
    return json.loads(work.read(output)) if output.endswith(".json") else work.read(output)


def text(work, found, suffix="txt"):
    return merged(work, found, output=f"all.{suffix}")


def said(work, found):
    return " ".join(text(work, found).split())


def flat(value, path=""):
    """Nested figures as one mapping, which `approx` can compare."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flat(item, f"{path}/{name}").items()}
