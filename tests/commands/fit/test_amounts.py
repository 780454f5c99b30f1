"""`fit --truth number`, on synthetic tables whose true distribution is known."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.models.file import dump_model, parse_model

LEVELS = np.array([0.1, 0.5, 0.9])
COLUMNS = [f"forecast_q{level}" for level in LEVELS]


@pytest.fixture
def learn(work, command):
    """Gives the held-out table, in which rows without a label have the model's own forecast."""

    def run(table, flags=""):
        flags = f"--label sold --truth number -o model.json --held-out held.csv {flags}"
        run.said = command("fit", table, flags, "past.csv").err
        return pd.read_csv(work.folder / "held.csv")

    return run


def counts(rows=200):
    random = np.random.default_rng(0)
    warmth = random.normal(size=rows)
    return pd.DataFrame({"warmth": warmth, "sold": random.poisson(np.exp(3 + 0.6 * warmth))})


def test_quantiles_follow_a_mean_and_a_spread_that_differ_by_row(learn, work):
    random = np.random.default_rng(0)
    x, is_wild = random.uniform(-2, 2, 1700), random.random(1700) < 0.5
    means, spreads = 10 * x, np.where(is_wild, 8, 2)
    table = pd.DataFrame({"x": x, "wild": is_wild, "sold": random.normal(means, spreads)})
    table.loc[1500:, "sold"] = np.nan
    found = learn(table)[COLUMNS].to_numpy()
    misses = np.abs(found - norm.ppf(LEVELS, means[:, None], spreads[:, None])) / spreads[:, None]
    assert misses[:1500].mean() < 0.2
    assert misses[1500:].mean() < 0.2
    stored = work.read("model.json")
    assert "spread" in json.loads(stored)
    assert json.loads(dump_model(parse_model(stored.encode(), "model.json"))) == json.loads(stored)


def test_counts_stay_whole_and_a_wild_one_bends_nothing(learn):
    plain = learn(counts())[COLUMNS]
    assert (plain % 1 == 0).all(axis=None)
    assert (plain >= 0).all(axis=None)
    wild = counts()
    wild.loc[0, "sold"] = 10**9
    assert (learn(wild)["forecast_q0.5"] / plain["forecast_q0.5"]).median() == pytest.approx(1, abs=0.15)


def test_an_odd_last_week_does_not_last(learn):
    random = np.random.default_rng(0)
    day, shop = (each.ravel() for each in np.indices((330, 4)))
    usual = 50.0 * (shop + 1)
    sold = random.poisson(usual * np.where((day >= 297) & (day < 300), 0.3, 1))
    table = pd.DataFrame({"day": np.datetime64("2024-02-01") + day, "shop": shop})
    later = learn(table.assign(sold=np.where(day < 300, sold, np.nan)))[day >= 300]
    assert (later["forecast_q0.5"] / usual[day >= 300]).mean() == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("flags", ["", "--exclude month"])
def test_a_fall_within_each_month_is_no_trend(learn, flags):
    days = pd.date_range("2024-10-01", "2025-08-31")
    usual, is_later = 130 - 2 * days.day.to_numpy(), days >= "2025-05-01"
    sold = np.random.default_rng(0).poisson(usual * np.where(days.month % 2, 1.3, 0.7))
    table = pd.DataFrame({"day": days, "month": days.month_name(), "sold": np.where(is_later, np.nan, sold)})
    assert learn(table, flags)["forecast_q0.5"][is_later].mean() == pytest.approx(usual.mean(), rel=0.2)


@pytest.mark.parametrize("origin", [100_000, -500])
def test_amounts_far_from_zero_are_learnt(learn, origin):
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    means = origin + 30 * np.abs(x)
    found = learn(pd.DataFrame({"x": x, "sold": means + 5 * noise}))
    assert np.abs(found["forecast_q0.5"] - means).mean() < 4


def test_later_days_are_not_taken_for_the_last_of_training(learn, work, command):
    day, item = (each.ravel() for each in np.indices((28, 12)))
    sold = np.random.default_rng(0).poisson(item + 1)
    table = pd.DataFrame({"day": np.datetime64("2024-02-01") + day, "item_id": item, "sold": sold})
    learn(table[day < 14])
    work.write("costs.yaml", "{truth: number, actions: '0:30:1', costs: abs(truth - action)}")
    for rows, is_known in ((day < 14, True), (day >= 14, False)):
        said = command("report", table[rows], "-c costs.yaml --model model.json --label sold", "t.csv").err
        assert ("fitted on some of these very rows" in said) == is_known


def test_numbered_items_are_learnt_one_by_one_and_a_closed_day_gets_nothing(learn):
    random = np.random.default_rng(0)
    day, item = (each.ravel() for each in np.indices((28, 100)))
    usual = random.lognormal(6, 1, 100)[item] * (day % 7 < 6)
    table = pd.DataFrame({"day": np.datetime64("2024-01-01") + day, "item": item, "aisle": item % 5})
    later = learn(table.assign(sold=np.where(day < 21, random.poisson(usual), np.nan)))["forecast_q0.5"]
    assert "warning" not in learn.said
    assert (later / usual)[(day >= 21) & (usual > 0)].between(0.85, 1.15).mean() > 0.9
    assert later[day == 27].median() == 0


def test_each_action_gets_its_mean(learn):
    random = np.random.default_rng(0)
    is_new, is_mailed = random.random((2, 2000)) < 0.5
    sold = (random.random(2000) < 0.5) * random.gamma(9, np.where(is_new & is_mailed, 4, 2))
    log = pd.DataFrame({"new": is_new, "arm": np.where(is_mailed, "mail", "none"), "sold": sold.round(2)})
    means = learn(log, "--treatment arm").groupby("new")[["forecast_none", "forecast_mail"]].mean()
    assert means.to_numpy() == pytest.approx(np.array([[9, 9], [9, 18]]), rel=0.15)
    assert "row by row" in learn.said


@pytest.mark.parametrize("cell", ["many", "inf", ">40", "1e300"])
def test_a_label_that_is_no_amount_makes_a_bad_row(learn, cell):
    table = counts(60).astype(str)
    table.loc[5, "sold"] = cell
    with pytest.raises(BayescostError, match='line 7, column "sold"'):
        learn(table)
    assert len(learn(table, "--on-bad skip")) == 59


def test_an_empty_label_takes_the_default(learn):
    table = counts(60).astype(str)
    table.loc[:29, "sold"] = ""
    learn(table, "--label-default 0")
    assert "50.0% are 0" in learn.said


@pytest.mark.parametrize(
    ("table", "flags", "complaint"),
    [
        (counts(20), "", "takes 30 labelled rows"),
        (counts().assign(sold=3), "", 'every label is "3"'),
        (counts(), "--method lda", "are for classes"),
        (counts(), "--label-default none", "is not a number"),
    ],
)
def test_what_cannot_be_learnt_is_refused(learn, table, flags, complaint):
    with pytest.raises(BayescostError, match=complaint):
        learn(table, flags)


@pytest.mark.parametrize(
    "labels",
    [
        counts()["sold"],
        np.append(np.zeros(185), np.arange(15) + 0.99),
        [f"${each}.50" for each in np.arange(200) % 12],
    ],
)
def test_amounts_are_classes_only_on_request(fit, labels):
    table = counts().assign(outcome=labels).drop(columns="sold")
    with pytest.raises(BayescostError) as caught:
        fit(table)
    assert "--truth number" in caught.value.hint
    assert len(fit(table, "--truth class").out["classes"]) == table["outcome"].nunique()


@pytest.mark.parametrize("labels", [np.arange(200) % 25, np.arange(200) % 5 / 2])
def test_codes_and_grades_are_classes(fit, labels):
    assert len(fit(counts().assign(outcome=labels)).out["classes"]) == len(set(labels))


@pytest.mark.parametrize(
    ("key", "damage"),
    [("weights", [0.5]), ("values", [[1.0]]), ("mean_knots", [1, 0]), ("power", 7), ("decimals", -1)],
)
def test_a_damaged_model_is_refused_by_its_key(learn, work, key, damage):
    learn(counts(40))
    document = json.loads(work.read("model.json"))
    document["residuals"][key] = damage
    with pytest.raises(BayescostError, match=key):
        parse_model(json.dumps(document).encode(), "model.json")
