"""Writes the sample tables beside this script. README.md describes them."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

HERE = Path(__file__).parent
PAYMENTS = 5000


def write(table: pd.DataFrame, name: str) -> None:
    table.to_csv(HERE / name, index=False, lineterminator="\n")


def breast_cancer() -> None:
    data = load_breast_cancer(as_frame=True)
    features = data.data.filter(like="mean ").rename(columns=lambda name: name[5:].replace(" ", "_"))
    diagnosis = pd.Series(data.target_names[data.target], name="diagnosis")
    patient = pd.Series([f"P{number:03}" for number in range(1, len(features) + 1)], name="patient")
    write(pd.concat([patient, features, diagnosis], axis=1), "breast_cancer_features.csv")

    model = make_pipeline(StandardScaler(), LogisticRegression())
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    posteriors = cross_val_predict(model, features, diagnosis, cv=folds, method="predict_proba")
    scores = pd.DataFrame(posteriors, columns=["p_benign", "p_malignant"]).map("{:.6f}".format)
    write(pd.concat([patient, scores, diagnosis], axis=1), "breast_cancer_scores.csv")


def payments() -> None:
    """Synthetic. Each outcome is drawn from the very probability that the table shows."""
    random = np.random.default_rng(0)
    amount = random.lognormal(4, 1.1, PAYMENTS).round(2)
    channel = random.choice(["web", "app", "phone"], PAYMENTS, p=[0.55, 0.35, 0.1])
    tier = random.choice(["standard", "gold"], PAYMENTS, p=[0.85, 0.15])
    log_odds = -4.9 + 0.4 * (np.log(amount) - 4) + (channel == "phone") - (tier == "gold")
    fraud = expit(log_odds + random.normal(0, 2.4, PAYMENTS)).round(4).clip(0.0001, 0.9999)
    table = pd.DataFrame(
        {
            "id": [f"{number:05}" for number in range(1, PAYMENTS + 1)],
            "channel": channel,
            "tier": tier,
            "amount": [f"{value:.2f}" for value in amount],
            "p_ok": [f"{1 - value:.4f}" for value in fraud],
            "p_fraud": [f"{value:.4f}" for value in fraud],
            "outcome": np.where(random.random(PAYMENTS) < fraud, "fraud", "ok"),
        }
    )
    write(table, "payments.csv")
    write(table.loc[table["outcome"] == "fraud", ["id", "outcome"]], "chargebacks.csv")


def review_desk() -> None:
    """Synthetic: two weeks of payments in two regions. A review takes longer for a larger amount."""
    random, rows = np.random.default_rng(1), 5600
    seconds = np.sort(random.integers(0, 14 * 86_400, rows))
    amount = random.lognormal(4, 1.1, rows).round(2)
    fraud = expit(-4.6 + random.normal(0, 2.2, rows)).round(4).clip(0.0001, 0.9999)
    table = pd.DataFrame(
        {
            "ts": (pd.Timestamp("2026-03-02") + pd.to_timedelta(seconds, "s")).strftime("%Y-%m-%d %H:%M"),
            "region": random.choice(["north", "south"], rows, p=[0.6, 0.4]),
            "amount": amount,
            "minutes": np.ceil(random.gamma(3, 0.5, rows) * np.log(2 + amount)).astype(int),
            "p_fraud": [f"{value:.4f}" for value in fraud],
            "outcome": np.where(random.random(rows) < fraud, "fraud", "ok"),
        }
    )
    write(table, "desk.csv")


def loans() -> None:
    """Synthetic applications. Each outcome is drawn from the probability that the table shows."""
    random, rows = np.random.default_rng(2), 3000
    bad = expit(-2.6 + random.normal(0, 1.2, rows)).round(4).clip(0.0001, 0.9999)
    table = pd.DataFrame(
        {
            "loan": np.arange(1, rows + 1),
            "amount": (random.lognormal(9, 0.6, rows).round(-2) + 500).astype(int),
            "rate": (0.08 + 0.6 * np.minimum(bad, 0.25) + random.uniform(0, 0.05, rows)).round(3),
            "p_bad": [f"{value:.4f}" for value in bad],
            "outcome": np.where(random.random(rows) < bad, "bad", "good"),
        }
    )
    write(table, "loans.csv")


def campaign() -> None:
    """Synthetic customers, some of whom share a household, and the chance that each would take an offer."""
    random, rows = np.random.default_rng(3), 3000
    table = pd.DataFrame(
        {
            "customer": np.arange(1, rows + 1),
            "household": [f"H{number:04}" for number in np.sort(random.integers(0, 1800, rows))],
            "value": random.lognormal(4, 0.5, rows).round(2),
            "p_keen": [f"{value:.4f}" for value in random.beta(1.2, 9, rows)],
        }
    )
    write(table, "campaign.csv")


def screening() -> None:
    """Synthetic: how often each result of a made-up test occurs among the well and among the sick."""
    results = {
        "result": ["negative", "unclear", "positive"],
        "well": [0.9, 0.08, 0.02],
        "sick": [0.05, 0.15, 0.8],
    }
    write(pd.DataFrame(results), "screening_likelihoods.csv")


if __name__ == "__main__":
    breast_cancer()
    payments()
    review_desk()
    loans()
    campaign()
    screening()
