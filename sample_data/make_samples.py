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


def desk_payments(seed: int, first_day: str, days: int) -> pd.DataFrame:
    """Synthetic payments in two regions. A review takes longer for a larger amount."""
    random, rows = np.random.default_rng(seed), 400 * days
    seconds = np.sort(random.integers(0, days * 86_400, rows))
    amount = random.lognormal(4, 1.1, rows).round(2)
    fraud = expit(-4.6 + random.normal(0, 2.2, rows)).round(4).clip(0.0001, 0.9999)
    return pd.DataFrame(
        {
            "ts": (pd.Timestamp(first_day) + pd.to_timedelta(seconds, "s")).strftime("%Y-%m-%d %H:%M"),
            "region": random.choice(["north", "south"], rows, p=[0.6, 0.4]),
            "amount": amount,
            "minutes": np.ceil(random.gamma(3, 0.5, rows) * np.log(2 + amount)).astype(int),
            "p_fraud": [f"{value:.4f}" for value in fraud],
            "outcome": np.where(random.random(rows) < fraud, "fraud", "ok"),
        }
    )


def review_desk() -> None:
    write(desk_payments(1, "2026-03-02", 14), "desk.csv")
    april = desk_payments(5, "2026-04-01", 30).reset_index(names="id")
    write(april.drop(columns="outcome"), "april.csv")
    write(april.loc[april["outcome"] == "fraud", ["id", "outcome"]], "april_frauds.csv")


def borrowers(random: np.random.Generator, rows: int, first: int) -> pd.DataFrame:
    """Synthetic. Each outcome is drawn from the probability that the table shows."""
    income, debt = random.lognormal(10.6, 0.4, rows).round(-2), random.beta(2, 5, rows).round(2)
    late, years = random.poisson(0.5, rows), random.geometric(0.15, rows) - 1
    log_odds = -3.6 - 1.2 * (np.log(income) - 10.6) + 4 * debt + 0.8 * late - 0.1 * years
    bad = expit(log_odds).round(4).clip(0.0001, 0.9999)
    return pd.DataFrame(
        {
            "loan": np.arange(first, first + rows),
            "amount": (random.lognormal(9, 0.6, rows).round(-2) + 500).astype(int),
            "rate": (0.08 + 0.6 * np.minimum(bad, 0.25) + random.uniform(0, 0.05, rows)).round(3),
            "income": income.astype(int),
            "debt": debt,
            "late_bills": late,
            "years_in_job": years,
            "p_bad": [f"{value:.4f}" for value in bad],
            "outcome": np.where(random.random(rows) < bad, "bad", "good"),
        }
    )


def loans() -> None:
    random = np.random.default_rng(2)
    write(borrowers(random, 3000, 1), "loans.csv")
    write(borrowers(random, 500, 3001).drop(columns=["p_bad", "outcome"]), "applications.csv")


def questions() -> None:
    """Synthetic: a small model's own confidence, and whether it and a large model answered rightly."""
    random, rows = np.random.default_rng(4), 2000
    ease = random.normal(1.2, 1.8, rows)
    small, large = random.random((2, rows)) < expit([ease, 2.4 + 0.7 * ease])
    table = pd.DataFrame(
        {
            "tokens": random.lognormal(6.5, 0.8, rows).astype(int),
            "confidence": expit(1.5 * ease + 1 + random.normal(0, 0.7, rows)).round(3),
            "right": np.select([small & large, small, large], ["both", "small", "large"], "neither"),
        }
    )
    write(table, "questions.csv")


def weighted() -> None:
    """Synthetic: the scores of a model that was trained as if half of all customers left."""
    random, rows = np.random.default_rng(3), 2000
    log_odds = random.normal(-2.7, 1.3, rows)
    outcome = np.where(random.random(rows) < expit(log_odds), "left", "stayed")
    write(pd.DataFrame({"score": expit(log_odds + 2.2).round(3), "outcome": outcome}), "weighted.csv")


def invoices() -> None:
    """Synthetic: two workbooks, as a person would keep them."""
    table = pd.DataFrame(
        {
            "Invoice": ["0071", "0072", "0073", "0074"],
            "Amount": [120, 4800, 950, 60],
            "Risk": [0.02, 0.15, 0.1, 0.4],
        }
    )
    table.to_excel(HERE / "invoices.xlsx", index=False)
    costs = pd.DataFrame(
        [["paid", 0, 3, 25], ["unpaid", "Amount", "3 + 0.8 * Amount", "25 + 0.6 * Amount"]],
        columns=["truth", "wait", "write", "call"],
    )
    costs.to_excel(HERE.parent / "configs/reminders.xlsx", index=False)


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
    questions()
    weighted()
    invoices()
    screening()
