"""The money that `fit --treatment` and its peers gain per row over the best single action.

All learn from the same rows. In a synthetic world the gain is exact, on fresh rows. In Hillstrom's e-mail
experiment (`--hillstrom FILE`), row i is in fold i mod 3, and the gain is estimated from the rows that chance
gave the chosen action. docs/reference/measurements.md gives the results.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from econml.dr import ForestDRLearner
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bayescost_cli import api

FEES = np.array([0, 0.5, 0.7])  # of three actions; the outcome is worth WORTH
WORTH = 10
FOLDS = 3
FRESH_ROWS = 30_000

WORLDS = {  # what the two offers add to the log odds
    "Straight effects": lambda x, shop: (0.3 + 0.35 * x[3] - 0.2 * x[0], 0.4 + 0.3 * x[4] + 0.25 * x[5]),
    "Thresholds": lambda x, shop: (0.9 * (x[3] > 0.5), 1.0 * (x[4] < -0.2) - 0.1),
    "Interactions": lambda x, shop: (1.2 * (x[3] > 0) * (x[4] > 0), 0.4 + 0.6 * np.sign(x[0] * x[5])),
    "By shop": lambda x, shop: (0.3 + 0.5 * np.sin(shop), 0.4 + 0.5 * (shop % 3 - 1)),
    "Faint effects": lambda x, shop: (0.3 + 0.12 * x[3], 0.4 + 0.12 * x[4]),
    "No effect": lambda x, shop: (0, 0),
}


def world(effects, rows, random):
    """Synthetic customers, and the (row, action) chances that they buy."""
    x, shop = random.normal(size=(10, rows)), random.integers(0, 12, rows)
    base = -1.3 + 0.9 * x[0] + 0.7 * np.sin(2 * x[1]) - 0.4 * x[1] * x[2] + 0.3 * np.cos(shop)
    table = pd.DataFrame(x.T).add_prefix("x").assign(shop=[f"shop {number}" for number in shop])
    return table, expit(np.stack([base, *(base + effect for effect in effects(x, shop))], axis=1))


def with_bayescost(table, taken, outcome, later):
    model = api.fit(table.assign(taken=taken, outcome=outcome), "outcome", treatment="taken")
    costs = {"classes": [0, 1], "actions": [0, 1, 2], "costs": [FEES.tolist(), (FEES - WORTH).tolist()]}
    return api.decide(later, costs, model=model)["decision"].astype(int).to_numpy()


def as_numbers(table, later):
    numbers = pd.get_dummies(table, dtype=float)
    return numbers.to_numpy(), pd.get_dummies(later, dtype=float).reindex(
        columns=numbers.columns, fill_value=0
    ).to_numpy()


def for_each_action(make):
    def decide(table, taken, outcome, later):
        x, later = as_numbers(table, later)
        models = (make().fit(x[taken == action], outcome[taken == action]) for action in range(len(FEES)))
        return (FEES - WORTH * np.stack([m.predict_proba(later)[:, 1] for m in models], axis=1)).argmin(
            axis=1
        )

    return decide


def with_one_model(table, taken, outcome, later):
    x, later = as_numbers(table, later)
    model = HistGradientBoostingClassifier(random_state=0).fit(np.c_[x, np.eye(len(FEES))[taken]], outcome)
    chances = [
        model.predict_proba(np.c_[later, np.tile(a, (len(later), 1))])[:, 1] for a in np.eye(len(FEES))
    ]
    return (FEES - WORTH * np.stack(chances, axis=1)).argmin(axis=1)


def with_econml(table, taken, outcome, later):
    x, later = as_numbers(table, later)
    forest = ForestDRLearner(
        model_regression=HistGradientBoostingRegressor(random_state=0),
        model_propensity=DummyClassifier(),
        n_estimators=100,
        min_samples_leaf=50,
        n_jobs=1,
        random_state=0,
    )
    effects = forest.fit(outcome, taken, X=x).const_marginal_effect(later)
    return (FEES - WORTH * np.c_[np.zeros(len(later)), effects]).argmin(axis=1)


METHODS = {
    "bayescost": with_bayescost,
    "Trees for each action": for_each_action(lambda: HistGradientBoostingClassifier(random_state=0)),
    "Trees, action as a feature": with_one_model,
    "Logistic for each action": for_each_action(
        lambda: make_pipeline(StandardScaler(), LogisticRegression())
    ),
    "EconML forest": with_econml,
}


def in_world(effects, rows, seed):
    """Each method's gain, and then the most that any could gain."""
    random = np.random.default_rng(seed)
    (table, buys), (later, truth) = world(effects, rows, random), world(effects, FRESH_ROWS, random)
    taken = random.integers(0, len(FEES), rows)
    outcome = (random.random(rows) < buys[np.arange(rows), taken]).astype(int)
    costs = FEES - WORTH * truth
    choices = [*(decide(table, taken, outcome, later) for decide in METHODS.values()), costs.argmin(axis=1)]
    return [costs.mean(axis=0).min() - costs[np.arange(FRESH_ROWS), each].mean() for each in choices]


def on_hillstrom(path):
    """Each method's gain, and the widest half of their 95% intervals."""
    table = pd.read_csv(path)
    taken = table["segment"].map({"No E-Mail": 0, "Womens E-Mail": 1, "Mens E-Mail": 2}).to_numpy()
    outcome, table = (
        table["visit"].to_numpy(),
        table.drop(columns=["segment", "visit", "conversion", "spend"], errors="ignore"),
    )
    means = np.bincount(taken, outcome) / np.bincount(taken)
    estimates = means + len(FEES) * np.eye(len(FEES))[taken] * (outcome[:, None] - means)
    costs, row, gains = FEES - WORTH * estimates, np.arange(len(table)), []
    for decide in METHODS.values():
        choices = np.empty(len(table), int)
        for held in (row % FOLDS == fold for fold in range(FOLDS)):
            choices[held] = decide(table[~held], taken[~held], outcome[~held], table[held])
        gains.append(costs[:, costs.mean(axis=0).argmin()] - costs[row, choices])
    return np.mean(gains, axis=1), 1.96 * np.std(gains, axis=1).max() / len(table) ** 0.5


def show(name, gains, last):
    print(f"| {name} | {' | '.join(f'{gain:z.3f}' for gain in gains)} | {last} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=15_000)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--hillstrom", metavar="FILE")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", api.BayescostWarning)
    print(f"| Gain per row | {' | '.join(METHODS)} | Possible |\n|---|{'--:|' * (len(METHODS) + 1)}")
    results = []
    for name, effects in WORLDS.items():
        results.append(
            np.mean([in_world(effects, arguments.rows, seed) for seed in range(arguments.seeds)], axis=0)
        )
        show(name, results[-1][:-1], f"{results[-1][-1]:.3f}")
    *gains, possible = np.mean(results, axis=0)
    show("Mean of those", gains, f"{possible:.3f}")
    if arguments.hillstrom:
        gains, reach = on_hillstrom(arguments.hillstrom)
        show(f"Hillstrom's e-mails (± {reach:.2f})", gains, "")


if __name__ == "__main__":
    main()
