"""Writes the synthetic tables for choosing between models."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

HERE = Path(__file__).parent


def payments(random: np.random.Generator, days: int, rows_a_day: int, first_day: str) -> pd.DataFrame:
    """Each model sees some of the signs of fraud, and is about calibrated on what it sees."""
    rows = days * rows_a_day
    common, extra, slight = random.normal(0, [[1.4], [1.3], [0.25]], (3, rows))
    is_fraud = random.random(rows) < expit(-4.2 + common + extra + slight)
    return pd.DataFrame(
        {
            "day": np.datetime64(first_day) + np.arange(rows) // rows_a_day,
            "amount": random.lognormal(4, 0.7, rows).round(2),
            "live": expit(0.9 * (common - 3.85)).round(4),
            "tuned": expit(0.9 * (common + slight - 3.88)).round(4),
            "rebuilt": expit(common + extra - 4.17).round(4),
            "outcome": np.where(is_fraud, "fraud", "ok"),
        }
    )


def patients(random: np.random.Generator, rows: int) -> pd.DataFrame:
    history, marker = random.normal(0, [[0.8], [1.2]], (2, rows))
    return pd.DataFrame(
        {
            "with_marker": expit(history + marker - 2.2).round(3),
            "history_only": expit(0.8 * (history - 2.2)).round(3),
            "ill": (random.random(rows) < expit(history + marker - 2.2)).astype(int),
        }
    )


def main() -> None:
    random = np.random.default_rng(0)
    payments(random, 7, 800, "2026-03-02").to_csv(HERE / "challengers.csv", index=False)
    shifted = payments(random, 1, 800, "2026-03-09")[["day", "amount", "live"]]
    shifted["live"] = (shifted["live"] / 3).round(4)  # as if an upstream feature had gone missing
    shifted.to_csv(HERE / "shifted.csv", index=False)
    patients(random, 900).to_csv(HERE / "patients.csv", index=False)


if __name__ == "__main__":
    main()
