"""`--group` and `--time`, on synthetic tables in which a fit that peeks finds a signal that is not there."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from bayescost_cli.core.errors import BayescostError


def visits(people=120):
    """Five nearly equal rows for each person, whose outcome is a toss of a coin."""
    random = np.random.default_rng(0)
    person = random.permutation(np.arange(people).repeat(5))
    traits = random.normal(size=(people, 3))[person] + random.normal(0, 1e-3, (len(person), 3))
    outcome = random.choice(["ok", "fraud"], people)[person]
    return pd.DataFrame(traits, columns=list("xyz")).assign(person=person, outcome=outcome)


def held_out_loss(work):
    held = pd.read_csv(work.folder / "held.csv").dropna(subset="posterior_ok")
    return log_loss(held["outcome"] == "ok", held["posterior_ok"])


@pytest.mark.parametrize("method", ["auto", "boosting"])
def test_a_group_is_never_judged_by_its_own_rows(fit, decide, work, method):
    fit(visits(), f"--method {method} --held-out held.csv")
    assert held_out_loss(work) < 0.3
    result = fit(visits(), f"--method {method} --held-out held.csv --group person")
    assert held_out_loss(work) > 0.66
    assert "person (the groups)" in result.err
    assert "gives the label away" not in result.err
    assert decide(visits(), "--add posteriors").out["posterior_ok"].astype(float).std() < 0.2


def test_a_feature_that_repeats_and_settles_the_label_is_offered_to_group(fit):
    err = fit(visits(), "-q").err
    assert "pass --group person" in err
    assert "leak" not in err


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        (visits(), "--exclude person"),
        (visits(), "--features x,y"),
        (visits().rename(columns={"person": "person_id"}), ""),
        (visits().groupby("person").transform("first").assign(hour=np.arange(600) / 25), ""),
        (visits().groupby("person").transform("first"), ""),
    ],
    ids=["excluded", "not named", "an id", "no id", "copies"],
)
def test_plain_groups_stay_in_one_fold_and_no_feature_is_blamed(fit, work, table, flags):
    err = fit(table, f"-q --method boosting --held-out held.csv {flags}").err
    assert held_out_loss(work) > 0.66
    assert "held out together" in err
    assert "leak" not in err
    assert "--exclude" not in err


def test_shops_that_differ_are_learnt(fit, work):
    random = np.random.default_rng(0)
    shop = np.arange(2000) % 40
    is_ok = random.random(2000) < np.where(shop % 2, 0.95, 0.05)
    table = pd.DataFrame({"shop_id": shop, "size": shop * 1.5, "outcome": np.where(is_ok, "ok", "fraud")})
    assert "pass --group shop_id" in fit(table, "--held-out held.csv").err
    assert held_out_loss(work) < 0.3


def test_a_repeating_id_that_says_nothing_or_a_strong_quantity_is_no_group(fit):
    table = visits().assign(shop_id=np.arange(600) % 100)
    assert "group" not in fit(table.drop(columns="person"), "-q").err
    assert "group" not in fit(table.assign(outcome=np.where(table["person"] < 60, "ok", "fraud")), "-q").err


def test_groups_are_matched_as_ids_and_a_gap_joins_none(fit, work):
    def held_out(people):
        fit(visits().assign(person=people), "--held-out held.csv --keep outcome --group person")
        return work.read("held.csv")

    people = visits()["person"].astype(str)
    assert held_out(np.where(np.arange(600) % 2, people, people + ".0")) == held_out(people)
    assert held_out([""] * 600) == held_out(range(600))


def weeks():
    """Each week's offer has an outcome of its own. The rows are not in order."""
    random = np.random.default_rng(1)
    week = random.permutation(np.arange(30).repeat(20))
    return pd.DataFrame(
        {
            "week": week,
            "day": pd.Timestamp("2025-01-06") + pd.to_timedelta(7 * week, "D"),
            "offer": [f"offer {number}" for number in week],
            "outcome": np.where((week % 2 == 0) ^ (random.random(600) < 0.1), "ok", "fraud"),
        }
    )


@pytest.mark.parametrize("method", ["auto", "logistic", "naive-bayes --calibrate"])
@pytest.mark.parametrize("time", ["day", "week"])
def test_in_time_a_row_is_judged_by_earlier_rows_only(fit, work, method, time):
    flags = f"--method {method} --features offer --held-out held.csv"
    fit(weeks(), flags)
    assert held_out_loss(work) < 0.45
    assert "The earliest 100 rows cannot be judged" in fit(weeks(), f"{flags} --time {time}").err
    assert held_out_loss(work) > 0.68
    held = pd.read_csv(work.folder / "held.csv")
    assert (held["posterior_ok"].isna() == (held["week"] < 5)).all()


@pytest.mark.parametrize("method", ["auto", "boosting", "logistic", "qda"])
def test_the_model_learns_from_the_latest_rows_even_of_a_class_that_only_they_have(fit, decide, method):
    random = np.random.default_rng(2)
    label = np.where(np.arange(300) < 260, np.arange(300) % 2, 2)
    table = pd.DataFrame(
        {"at": range(300), "x": random.normal(6 * label), "outcome": np.array(list("abc"))[label]}
    )
    fit(table, f"--method {method} --time at --features x")
    assert list(
        decide("x,y\n0,0\n6,0\n12,0\n", costs="classes: [a, b, c]\ncosts: zero-one\n").out["decision"]
    ) == list("abc")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--time offer", "not a date or time"),
        ("--group outcome", "cannot name the label"),
        ("--group weak", '"week"'),
    ],
)
def test_a_column_that_cannot_be_meant_is_refused(fit, flags, complaint):
    with pytest.raises(BayescostError, match=complaint):
        fit(weeks(), flags)
