"""What decisions on `fit --truth number` cost, beside those on its peers, in synthetic worlds.

Stocking: one model serves every ratio of shortage to surplus, while LightGBM is fitted for each: with its
defaults, with early stopping, and with that on a log scale. The best of the three on the test rows counts.
Uplift: the share of the possible gain over the best single action.

docs/reference/measurements.md gives the results.
"""

import argparse
import warnings
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
from econml.dml import CausalForestDML
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor, Ridge

from bayescost_cli import api

FRACTILES = (0.2, 0.5, 0.8, 0.95)
FRESH_ROWS = 6000
MARGIN, FEE = 0.3, 0.5  # of what is spent, and for a mail


def independent(rows, draw):
    def world(random):
        x = random.normal(size=(6, rows + FRESH_ROWS))
        table = pd.DataFrame(x.T).add_prefix("x").assign(amount=np.round(draw(x, random)))
        return table[:rows], table[rows:]

    return world


def shop(random):
    """80 products over 240 days, with weekdays, promotions and a trend. The last 60 days are stocked."""
    day, product = (each.ravel() for each in np.indices((240, 80)))
    promoted = random.random(len(day)) < 0.12
    level, lift = random.normal(0.3, 1.2, 80), random.gamma(2, 0.3, 80)
    rate = level[product] + lift[product] * promoted + 0.5 * (day % 7 > 4) * (product % 3 - 0.5) + day / 800
    table = pd.DataFrame(
        {
            "day": pd.Timestamp("2025-01-06") + pd.to_timedelta(day, "D"),
            "product": pd.Categorical([f"p{each}" for each in product]),
            "promoted": promoted.astype(int),
            "amount": random.poisson(np.exp(rate) * random.gamma(5, 0.2, len(day))),
        }
    )
    return table[day < 180], table[day >= 180]


def chain(random):
    """3 numbered stores sell 6 items for 500 days: seasons, drift, closed Sundays, bulk orders, returns."""
    day, store, item = (each.ravel() for each in np.indices((500, 3, 6)))
    drift = random.normal(0, 0.012, (500, 6)).cumsum(axis=0)[day, item] + random.normal(0, 0.1, 500)[day]
    season = 0.3 * np.sin(2 * np.pi * day / 365 + random.uniform(0, 1.5, 6)[item]) + 0.4 * (day % 7 == 5)
    rate = np.exp(random.normal(2.5, 0.7, (3, 6))[store, item] + day / 2000 + drift + season)
    is_open, luck = (day % 7 < 6) | (store == 1), random.random(len(day))
    sold = random.poisson(rate * random.gamma(12, 1 / 12, len(day))) * is_open
    table = pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
            "store": pd.Categorical(store),
            "item": pd.Categorical(item),
            "amount": np.select([luck < 0.001, luck > 0.997], [10 * sold, -1], sold),
        }
    )
    return table[day < 440], table[day >= 440]


STOCKING = {
    "Skewed": independent(5000, lambda x, r: r.lognormal(3 + 0.5 * x[0] + 0.4 * np.sin(2 * x[1]), 0.8)),
    "Mostly zeros": independent(
        8000, lambda x, r: r.binomial(1, expit(1.3 * x[0] - 1.5)) * r.gamma(3, 8 * np.exp(0.5 * x[1]))
    ),
    "Spread by features": independent(
        5000, lambda x, r: r.normal(200 + 25 * x[0] + 10 * x[1] * x[2], 15 * np.exp(0.6 * x[3]))
    ),
    "300 rows": independent(300, lambda x, r: r.poisson(np.exp(3 + 0.4 * x[0] + 0.3 * (x[1] > 0)))),
    "Gains and losses": independent(
        5000, lambda x, r: 20 * x[0] + 30 * (x[1] > 0.5) * x[2] + 12 * r.standard_t(3, x.shape[1])
    ),
    "A shop, 60 days ahead": shop,
    "A chain, 60 days ahead": chain,
}


def paid(stocked, amounts, fractile):
    return np.maximum(fractile * (amounts - stocked), (1 - fractile) * (stocked - amounts)).mean()


def stock_with_bayescost(past, later):
    model = api.fit(past, "amount", truth="number")
    actions = f"{min(0, past['amount'].min()):.0f}:{past['amount'].quantile(0.999):.0f}:1"
    for fractile in FRACTILES:
        formula = f"max({fractile} * (truth - action), {1 - fractile} * (action - truth))"
        costs = {"truth": "number", "actions": actions, "costs": formula}
        stocked = api.decide(later.drop(columns="amount"), costs, model=model)["decision"].astype(float)
        yield paid(stocked.to_numpy(), later["amount"].to_numpy(), fractile)


def stock_with_lightgbm(past, later):
    def features(table):
        if "day" in table:
            days, order = table["day"].dt, (table["day"] - past["day"].min()).dt.days
            table = table.assign(weekday=days.day_of_week, month=days.month, day=order)
        return table.drop(columns="amount")

    x, y, is_held = features(past), past["amount"], np.arange(len(past)) >= 0.8 * len(past)

    def forecast(settings, y, rounds=None):
        if rounds is None:
            settings = settings | {"learning_rate": 0.05, "num_leaves": 15}
            train, held = (lightgbm.Dataset(x[rows], y[rows]) for rows in (~is_held, is_held))
            stop = lightgbm.early_stopping(30, verbose=False)
            rounds = lightgbm.train(settings, train, 1000, [held], callbacks=[stop]).best_iteration
        return lightgbm.train(settings, lightgbm.Dataset(x, y), rounds).predict(features(later))

    for fractile in FRACTILES:
        plain = {"objective": "quantile", "alpha": fractile, "verbose": -1, "num_threads": 1}
        forecasts = forecast(plain, y, 100), forecast(plain, y), np.sinh(forecast(plain, np.arcsinh(y)))
        yield min(paid(each.round(), later["amount"], fractile) for each in forecasts)


UPLIFT = {  # the chance to buy and the mean basket, without a mail (0) or with one (1)
    "Straight effects": lambda x, m: (
        expit(x[0] - 1.5 + 0.4 * m * x[1]),
        np.exp(3.4 + 0.3 * x[2] + m * (0.15 + 0.25 * x[3])),
    ),
    "Thresholds": lambda x, m: (
        expit(np.sin(2 * x[0]) - 1.2 + 0.9 * m * (x[1] > 0.5)),
        np.exp(3.4 + 0.4 * np.abs(x[2]) - 0.3 * m * (x[3] < -0.5)),
    ),
    "Everyone spends": lambda x, m: (1, 60 + 10 * x[0] + 6 * np.abs(x[1]) + m * (2 + 4 * x[2] * (x[3] > 0))),
    "3% buy": lambda x, m: (expit(0.8 * x[0] - 4 + m * (0.3 + 0.5 * x[1])), np.exp(5 + 0.3 * x[2])),
}


def mail_with_bayescost(x, mailed, spend, later):
    log = pd.DataFrame(x).add_prefix("x").assign(arm=np.where(mailed, "mail", "none"), spend=spend)
    model = api.fit(log, "spend", truth="number", treatment="arm")
    costs = {"truth": "number", "costs": {"none": f"-{MARGIN} * truth", "mail": f"{FEE} - {MARGIN} * truth"}}
    return api.decide(pd.DataFrame(later).add_prefix("x"), costs, model=model)["decision"] == "mail"


def for_each_action(make):
    def decide(x, mailed, spend, later):
        none, mail = (make().fit(x[mailed == arm], spend[mailed == arm]).predict(later) for arm in (0, 1))
        return MARGIN * (mail - none) > FEE

    return decide


def trees():
    return HistGradientBoostingRegressor(random_state=0)


def mail_with_one_model(x, mailed, spend, later):
    model = trees().fit(np.c_[x, mailed], spend)
    none, mail = (model.predict(np.c_[later, np.full(len(later), arm)]) for arm in (0, 1))
    return MARGIN * (mail - none) > FEE


def mail_with_econml(x, mailed, spend, later):
    forest = CausalForestDML(
        model_y=trees(),
        model_t=DummyClassifier(),
        discrete_treatment=True,
        min_samples_leaf=50,
        n_jobs=1,
        random_state=0,
    )
    return MARGIN * forest.fit(spend, mailed, X=x).effect(later) > FEE


MAILERS = {
    "bayescost": mail_with_bayescost,
    "Trees for each action": for_each_action(trees),
    "Trees, action as a feature": mail_with_one_model,
    "Ridge for each": for_each_action(Ridge),
    "Poisson for each": for_each_action(lambda: PoissonRegressor(alpha=1e-3)),
    "EconML forest": mail_with_econml,
}


def shares_of_gain(rows, world, random):
    x, later = random.normal(size=(rows, 6)), random.normal(size=(FRESH_ROWS, 6))
    mailed = random.integers(0, 2, rows)
    chance, basket = world(x.T, mailed)
    spend = ((random.random(rows) < chance) * basket * random.gamma(4, 0.25, rows)).round(2)
    none, mail = (np.multiply(*world(later.T, arm)) for arm in (0, 1))
    gains = MARGIN * (mail - none) - FEE
    constant = max(gains.mean(), 0)
    found = [(gains * decide(x, mailed, spend, later)).mean() for decide in MAILERS.values()]
    return (np.array(found) - constant) / (gains.clip(0).mean() - constant)


def cost_ratios(world, random):
    past, later = world(random)
    return np.divide(list(stock_with_bayescost(past, later)), list(stock_with_lightgbm(past, later)))


def show(title, columns, worlds, measure, seeds):
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    results = {}
    for name, world in worlds.items():
        results[name] = np.mean([measure(world, np.random.default_rng(s)) for s in range(seeds)], axis=0)
    results["Mean of those"] = np.mean(list(results.values()), axis=0)
    for name, figures in results.items():
        print(f"| {name} | {' | '.join(f'{each:z.2f}' for each in figures)} |")
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000, help="of each experiment; 0 skips them")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", api.BayescostWarning)
    fractiles = [f"{each:.0%}" for each in FRACTILES]
    show("Cost against LightGBM's, by fractile", fractiles, STOCKING, cost_ratios, arguments.seeds)
    if arguments.rows:
        shares = partial(shares_of_gain, arguments.rows)
        show("Share of the possible gain", MAILERS, UPLIFT, shares, arguments.seeds)


if __name__ == "__main__":
    main()
