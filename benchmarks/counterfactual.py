"""How often the intervals of `report --propensity` hold the truth, in synthetic logs where it is known.

docs/reference/measurements.md gives the results.
"""

import argparse
import warnings
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayescost_cli import api

ACTIONS = np.array(["none", "mail", "call"])
FEES = np.array([0, 0.4, 1.0])
MARGIN = 12
OFFERS = {"classes": ["no", "yes"], "actions": list(ACTIONS), "costs": [list(FEES), list(FEES - MARGIN)]}
LOANS = {
    "costs": {"repaid": {"lend": -1, "decline": 0}, "lost": {"lend": 7, "decline": 0}},
    "observed": ["lend"],
}
POPULATION = 1_000_000


@dataclass(frozen=True)
class Campaign:
    """Offers change who buys."""

    scores: str  # right, wrong or none
    favour: float  # the share of the rows whose action the log took from the customer, not from chance
    rate: float = 0.3  # of buying
    is_weighted: bool = False

    costs = OFFERS

    def draw(self, rows, random):
        keen, weights = random.random(rows), random.lognormal(0, 0.6 * self.is_weighted, rows)
        buys = self.rate * np.stack([keen, 0.3 + keen, 0.1 + 1.6 * keen], axis=1)
        scores = buys if self.scores == "right" else buys * [0.5, 0.6, 0.7] + [0.1, 0.08, 0.07]
        chances = (1 - self.favour) / 3 + self.favour * np.eye(3)[(3 * keen).astype(int)]
        taken, row = (random.random((rows, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1), np.arange(rows)
        table = {
            "taken": ACTIONS[taken],
            "chance": chances[row, taken],
            "label": np.where(random.random(rows) < buys[row, taken], "yes", "no"),
        }
        costs, flags = FEES - MARGIN * buys, {}
        truth = {"taken": costs[row, taken], **dict(zip(ACTIONS, costs.T, strict=True))}
        if self.scores != "none":
            table |= {f"p_{name}": scores[:, at] for at, name in enumerate(ACTIONS)}
            truth["rule"] = costs[row, (FEES - MARGIN * scores).argmin(axis=1)]
            flags["prob"] = {"yes": "p_{action}"}
        if self.is_weighted:
            table["weight"], flags["weight"] = weights, "weight"
        return table, flags, {name: np.average(each, weights=weights) for name, each in truth.items()}


@dataclass(frozen=True)
class Lending:
    """Declining hides the outcome, and the scores are half as high again as the truth."""

    explore: float

    costs = LOANS

    def draw(self, rows, random):
        risk = 0.6 * random.beta(1, 5, rows)
        by_rule = 1.5 * risk < 1 / 8
        strays = random.random(rows) < self.explore / 2
        lends = by_rule != strays
        table = {
            "p": 1.5 * risk,
            "taken": np.where(lends, "lend", "decline"),
            "chance": np.where(strays, self.explore / 2, 1 - self.explore / 2),
            "label": np.where(lends, np.where(random.random(rows) < risk, "lost", "repaid"), ""),
        }
        cost = 8 * risk - 1
        truth = {"taken": cost * lends, "rule": cost * by_rule, "lend": cost}
        return table, {"prob": {"lost": "p"}}, {name: each.mean() for name, each in truth.items()}


WORLDS = {
    "Equal chances, right scores": Campaign("right", 0),
    "Equal chances, no scores": Campaign("none", 0),
    "Chances of 10% to 80%, wrong scores": Campaign("wrong", 0.7),
    "Chances of 10% to 80%, no scores, weights": Campaign("none", 0.7, is_weighted=True),
    "Chances of 3% to 93%, wrong scores": Campaign("wrong", 0.9),
    "Equal chances, no scores, 2% buy": Campaign("none", 0, rate=0.03),
    "Hidden outcomes, 10% explored, wrong scores": Lending(0.1),
}


def estimates(found, truth):
    """Each figure's name, its interval and its true value."""
    for name in truth.keys() - {"taken"}:
        figures = found["rule"] if name == "rule" else found["always"][name]
        yield name, figures["interval"], truth[name]
        yield f"{name}.taken_saves", figures["taken_saves"]["interval"], truth[name] - truth["taken"]
        if "rule" in truth and name != "rule":
            yield f"{name}.rule_saves", figures["rule_saves"]["interval"], truth[name] - truth["rule"]


def coverage(world, rows, trials, population=POPULATION):
    """By figure, the share of its intervals that hold the truth; and the share that were withheld."""
    random = np.random.default_rng(0)
    truth = world.draw(population, random)[2]
    costs, held, given, asked = api.load_costs(world.costs), Counter(), Counter(), 0
    for _ in range(trials):
        table, flags, _ = world.draw(rows, random)
        with warnings.catch_warnings(action="ignore", category=api.BayescostWarning):
            report = api.report(
                pd.DataFrame(table), costs, label="label", decided="taken", propensity="chance", **flags
            )
        for name, interval, value in estimates(report["counterfactual"], truth):
            asked += 1
            if interval:
                given[name] += 1
                held[name] += interval[0] <= value <= interval[1]
    return {name: held[name] / given[name] for name in given}, 1 - given.total() / asked


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--trials", type=int, default=1000)
    arguments = parser.parse_args()
    print("| Log | Least covered figure | Most covered | No interval |\n|---|--:|--:|--:|")
    for name, world in WORLDS.items():
        shares, withheld = coverage(world, arguments.rows, arguments.trials)
        print(
            f"| {name} | {min(shares.values()):.1%} | {max(shares.values()):.1%} | {withheld:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
