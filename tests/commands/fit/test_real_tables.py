"""Synthetic training tables with the spellings of real ones, and what happens when they change later."""

import numpy as np
import pandas as pd
import pytest

from bayescost_cli.core.errors import BayescostError

ROWS = 240
AT = np.arange(ROWS)
IS_FRAUD = np.random.default_rng(0).random(ROWS) < 0.4
SIZE = np.random.default_rng(1).normal(1500 * IS_FRAUD, 900).round(2)


def table(is_fraud=IS_FRAUD, **columns):
    return pd.DataFrame(columns | {"outcome": np.where(is_fraud, "fraud", "ok")})


def today(**columns):
    return pd.DataFrame(columns).assign(ref="r")


def names(result):
    return [feature["name"] for feature in result.out["features"]]


@pytest.mark.parametrize(
    "spell",
    [
        lambda value: f"-£{-value:,.2f}" if value < 0 else f"£{value:,.2f}",
        lambda value: f"({-value:.2f})" if value < 0 else f"{value:.2f}",
        lambda value: f"{value:.2f} €",
    ],
)
def test_money_fits_as_its_numbers_do(fit, spell):
    assert fit(table(size=map(spell, SIZE))).out == fit(table(size=SIZE)).out


@pytest.mark.parametrize(
    ("gap", "flags"), [("n/a", ""), (r"\N", ""), ("-", ""), ("None", ""), ("-999", "--missing -999")]
)
def test_a_gap_in_any_spelling_is_a_gap(fit, gap, flags):
    def gappy(word):
        return table(size=np.where(AT % 6, SIZE.astype(str), word))

    assert fit(gappy(gap), flags).out == fit(gappy(""), flags).out


def test_a_word_that_is_a_gap_only_among_numbers_is_a_category_elsewhere(fit):
    found = fit(table(cover=["None", "Full", "#N/A", "unknown"] * 60), "--missing unknown").out
    assert found["features"][0]["categories"] == ["Full", "None"]


@pytest.mark.parametrize("bound", [">4", ">= 4", "4+", "≥4"])
def test_a_bound_is_its_number_with_a_note(fit, decide, bound):
    children = np.minimum(AT % 4 + 2 * IS_FRAUD, 4)
    plain = fit(table(children=children))
    assert not decide(today(children=[bound])).err
    result = fit(table(children=np.where(children == 4, bound, children.astype(str))))
    assert result.out["estimators"] == plain.out["estimators"]
    assert f"Read as plain numbers: children (such as {bound})" in result.err
    assert decide(today(children=[bound])).err == ""


@pytest.mark.parametrize("bands", [["<5", ">5"], ["<5", "5", ">5"], ["<18", "18-64", "65+"]])
def test_bands_are_categories(fit, bands):
    assert set(fit(table(band=np.resize(bands, ROWS))).out["features"][0]["categories"]) == set(bands)


@pytest.mark.parametrize("spellings", [("1", "0"), ("True", "False"), ("yes", "0"), ("t", "f")])
def test_yes_and_no_are_read_however_either_table_spells_them(fit, decide, spellings):
    fit(table(is_new=np.where(IS_FRAUD ^ (AT % 9 == 0), *spellings)))
    decided = decide(today(is_new=["TRUE", "no", "1", "f", "yes", "0.0"]))
    assert (list(decided.out["decision"]), decided.err) == (["fraud", "ok"] * 3, "")


def test_a_quantity_takes_no_yes(fit, decide):
    fit(table(size=SIZE))
    with pytest.raises(BayescostError, match='"yes" is not a number'):
        decide(today(size=["yes"]))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["low", "low", "low.", "high", "high", "high.", "#N/A", "n/a"], ["high", "low"]),
        (["True", "True", "1", "False", "False", "no"], ["False", "True"]),
        (["t", "f", "yes", "maybe"], ["f", "maybe", "t", "yes"]),
    ],
)
def test_spellings_of_one_label_are_one_class(fit, labels, classes):
    result = fit(table(size=SIZE).assign(outcome=np.resize(labels, ROWS)), "-q")
    assert result.out["classes"] == classes
    assert ("are read as one class" in result.err) == (len(classes) == 2)


def test_codes_that_are_the_same_number_stay_apart(fit, decide):
    codes = np.where(AT % 3, np.where(IS_FRAUD, "250.10", "250.1"), np.where(AT % 2, "7", "7.0"))
    found = fit(table(diagnosis=codes), "--categorical diagnosis").out["features"][0]["categories"]
    assert (len(found), found[1:]) == (3, ["250.1", "250.10"])
    decided = decide(today(diagnosis=["250.10", "250.1", "7.0"]))
    assert (list(decided.out["decision"][:2]), decided.err) == (["fraud", "ok"], "")
    assert 'holds "07", which the model never saw' in decide(today(diagnosis=["07"])).err


def test_repeated_whole_numbers_are_categories_under_the_name_of_a_code(fit):
    result = fit(table(merchant_id=AT % 7, StoreId=AT % 5 * 1.0, zip=AT % 3, paid=AT % 7, order_id=AT * 3))
    assert {each["name"]: len(each.get("categories", ())) for each in result.out["features"]} == {
        "merchant_id": 7, "StoreId": 5, "zip": 3, "paid": 0,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("cells", "reason", "may_cost"),
    [
        ([f"rang about order {row}" for row in AT], "free text", True),
        ([f"{size} kg" for size in SIZE], "numbers with a unit", True),
        (SIZE.argsort().argsort(), "counts the rows", True),
        ([f"A-{row // 1.01:.0f}" for row in AT], "looks like an id", False),
        (AT + 100, "looks like an id", False),
    ],
)
def test_what_is_left_out_is_named_truthfully_and_under_q_where_it_may_cost(fit, cells, reason, may_cost):
    history = table(size=SIZE, extra=cells)
    assert f"extra ({reason})" in fit(history).err
    quiet = fit(history, "-q")
    assert names(quiet) == ["size"]
    assert f'leaves out "extra" ({reason})' in quiet.err if may_cost else quiet.err == ""


def test_quantities_that_become_categories_are_warned_of(fit):
    assert "numbers with a unit" in fit(table(term=[f"{row % 40} months" for row in AT]), "-q").err


TIMES = pd.Timestamp("2025-01-01") + pd.to_timedelta(
    np.random.default_rng(2).integers(0, 365 * 86400, 1500), "s"
)


@pytest.mark.parametrize(
    ("is_fraud", "later"),
    [
        (TIMES.hour > 19, ["2026-05-06 22:10", "2026-05-06 09:10"]),
        (TIMES.day_of_week == 6, ["2026-05-10 12:00", "2026-05-09 12:00"]),
        (TIMES.month.isin([2, 11]), ["2026-11-04 12:00", "2026-12-02 12:00"]),
    ],
)
def test_each_part_of_a_time_is_learnt(fit, decide, is_fraud, later):
    result = fit(table(is_fraud, ts=TIMES), "--method logistic")
    assert "Times: ts (order, hour, weekday, month)" in result.err
    decided = decide(today(ts=later * 50))
    assert (list(decided.out["decision"][:2]), decided.err) == (["fraud", "ok"], "")


def test_a_trend_in_time_stops_where_the_training_rows_do(fit, decide):
    days = pd.Timestamp("2025-03-03") + pd.to_timedelta(np.clip(SIZE // 1500, -1, 2) * 7, "D")
    assert "Times: day (order, month)" in fit(table(day=days), "--method logistic").err
    found = decide(today(day=["2025-03-03", "2025-03-17", "2075-03-17"]), "--add posteriors").out[
        "posterior_fraud"
    ]
    assert float(found[0]) + 0.3 < float(found[1]) == float(found[2])


def test_an_unclear_date_is_refused_until_a_flag_settles_it(fit):
    history = table(TIMES.hour > 19, ts=TIMES.strftime("%d/%m/%Y %H:%M:%S"))
    with pytest.raises(BayescostError, match=r'(?s)line 2, column "ts".*--dates dmy.*--categorical ts'):
        fit(history)
    assert fit(history, "--dates dmy").out == fit(history.assign(ts=TIMES), "--dates dmy").out


def test_a_time_of_day_is_its_hour(fit, decide):
    assert "Times: at (hour)" in fit(table(TIMES.hour > 19, at=TIMES.strftime("%H:%M"))).err
    assert list(decide(today(at=["9:15 pm", "09:15:30"])).out["decision"]) == ["fraud", "ok"]
    with pytest.raises(BayescostError, match="not a time of day"):
        decide(today(at=["noon"]))


def test_gaps_are_warned_of_only_beyond_those_of_training(fit, decide):
    shop = np.where(AT % 2, "a", "b")
    fit(table(size=np.where(AT % 5, SIZE, np.nan), shop=shop))
    assert decide(today(size=np.where(AT % 4, SIZE, np.nan), shop=shop)).err == ""
    assert decide(today(size=[np.nan], shop=[""])).err == ""
    err = decide(today(size=np.where(AT % 3, np.nan, SIZE), shop=shop)).err
    assert '"size"' in err
    assert '"shop"' not in err


def test_unseen_categories_are_warned_of_only_beyond_what_rare_ones_foretell(fit, decide):
    shop = np.where(AT % 2, "a", "b")
    fit(table(shop=shop, town=np.where(AT % 4, "big", AT.astype(str)) + "ton"))
    err = decide(today(shop=np.where(AT % 5, shop, "c"), town=np.where(AT % 5, "bigton", "newton"))).err
    assert '"shop"' in err
    assert "town" not in err


def test_a_disputed_number_is_no_bound(fit, decide):
    fit(table(size=SIZE))
    with pytest.raises(BayescostError, match=r'"2.500" is ambiguous'):
        decide(today(size=["7.25", "2.500"], other=["1", "0,5"]))
