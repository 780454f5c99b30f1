"""Writes two synthetic tables whose outcome is a number: bakery.csv and shoppers.csv."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import nbinom

FOLDER = Path(__file__).parent
USUAL_DEMAND = {"baguette": 60, "croissant": 45, "rye": 14, "strudel": 5}
STEADINESS = 12  # the shape of a day's luck: less would make demand more erratic


def bakery(random: np.random.Generator, days: int = 200) -> pd.DataFrame:
    """The quantiles are the true ones, as a perfect forecaster would give them."""
    dates = pd.date_range("2026-01-05", periods=days)
    table = pd.MultiIndex.from_product([dates, USUAL_DEMAND], names=["day", "product"]).to_frame(index=False)
    table["rain"] = np.repeat(random.random(days) < 0.3, len(USUAL_DEMAND)).astype(int)
    is_weekend = table["day"].dt.day_of_week >= 5
    mean = table["product"].map(USUAL_DEMAND) * np.where(is_weekend, 1.5, 1) * (1 - 0.25 * table["rain"])
    demand = nbinom(STEADINESS, STEADINESS / (STEADINESS + mean.to_numpy()))
    for level in (10, 30, 50, 70, 90):
        table[f"q{level}"] = demand.ppf(level / 100).astype(int)
    return table.assign(demand=demand.rvs(random_state=random))


def shoppers(random: np.random.Generator, size: int = 12_000) -> pd.DataFrame:
    """Half got a catalogue, at random. It moves those who have not bought for a while."""
    months, basket = random.integers(1, 25, size), random.lognormal(4, 0.5, size).round()
    is_mailed = random.random(size) < 0.5
    buys = random.random(size) < expit(-0.8 - 0.08 * months + is_mailed * 0.09 * np.maximum(months - 8, 0))
    spend = buys * basket * random.lognormal(0, 0.4, size)
    return pd.DataFrame(
        {
            "months": months,
            "basket": basket.astype(int),
            "planned": np.where(months <= 12, "mail", "none"),
            "sent": np.where(is_mailed, "mail", "none"),
            "spend": spend.round(2),
        }
    )


if __name__ == "__main__":
    bakery(np.random.default_rng(0)).to_csv(FOLDER / "bakery.csv", index=False)
    shoppers(np.random.default_rng(1)).to_csv(FOLDER / "shoppers.csv", index=False, float_format="%g")
