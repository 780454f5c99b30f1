"""A synthetic world for docs/experiments.md, in which offers change who stays.

Without an argument it writes subscribers.csv beside this script. Given that table with a `decision` column,
it plays the month that follows, and prints the table with each subscriber's `outcome`.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

ROWS = 12_000


def subscribers() -> pd.DataFrame:
    random = np.random.default_rng(0)
    months, hours = random.integers(1, 60, ROWS), random.gamma(2, 6, ROWS).round()
    risk = expit(0.4 - 0.02 * months - 0.07 * hours).round(3)
    plan = random.choice(["basic", "family"], ROWS)
    return pd.DataFrame({"months": months, "hours": hours.astype(int), "plan": plan, "risk": risk})


def outcomes(table: pd.DataFrame) -> np.ndarray:
    """A discount holds the basic plan. A call holds newcomers, and reminds the idle to cancel."""
    discount = (table["decision"] == "discount") * -1.1 * (table["plan"] == "basic")
    call = (table["decision"] == "call") * (0.9 * (table["hours"] < 5) - 1.5 * (table["months"] < 20))
    leaves = np.random.default_rng(1).random(len(table)) < expit(logit(table["risk"]) + discount + call)
    return np.where(leaves, "left", "stayed")


if __name__ == "__main__":
    if sys.argv[1:]:
        decided = pd.read_csv(sys.argv[1])
        decided.assign(outcome=outcomes(decided)).to_csv(sys.stdout, index=False, lineterminator="\n")
    else:
        subscribers().to_csv(Path(__file__).with_name("subscribers.csv"), index=False, lineterminator="\n")
