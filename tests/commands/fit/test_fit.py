import io

import numpy as np
import pandas as pd
import pytest

from bayescost_cli.core.errors import BayescostError

from support import Result, parse_csv

COSTS = "costs:\n  ok: {pass: 0, check: 1}\n  fraud: {pass: 6, check: 1}\n"


def history(rows=200):
    random = np.random.default_rng(0)
    is_fraud = random.random(rows) < 0.3
    return pd.DataFrame(
        {
            "amount": random.normal(50 + 20 * is_fraud, 15).round(2),
            "channel": np.where(random.random(rows) < 0.3 + 0.4 * is_fraud, "web", "shop"),
            "outcome": np.where(is_fraud, "fraud", "ok"),
        }
    )


def kinds(result):
    return {feature["name"]: feature.get("categories", "numeric") for feature in result.out["features"]}


def test_a_fitted_model_is_piped_into_decide(work):
    work.write("history.csv", history(400).to_csv(index=False))
    work.write("today.csv", "channel,amount\nshop,15\n WEB ,95\nphone,\n")
    work.write("costs.yaml", COSTS)
    result = work.run(
        "fit history.csv --label outcome | bayescost decide today.csv -c costs.yaml --model - -q"
    )
    assert [row["decision"] for row in parse_csv(result.out)] == ["pass", "check", "check"]
    assert result.err.startswith("Learnt from")
    assert "\x1b" not in result.err
    assert "warning" not in result.err


def test_held_out_posteriors_are_written_from_a_pipe(work):
    table = history().assign(note=[f"{row:03}" for row in range(200)])
    table.loc[0, "outcome"] = ""
    work.write("history.csv", table.to_csv(index=False))
    work.write("costs.yaml", COSTS)
    flags = "--label outcome --method lda --held-out held.csv -o m.json -q"
    assert work.shell(f"cat history.csv | bayescost fit {flags}") == Result(0, "", "")
    held = pd.read_csv(work.folder / "held.csv", dtype=str, keep_default_na=False)
    assert held.iloc[:, :4].to_csv(index=False) == work.read("history.csv")
    decided = work.run("decide history.csv -c costs.yaml --model m.json --add posteriors -q").out
    gaps = (
        pd.read_csv(io.StringIO(decided))["posterior_fraud"] - held["posterior_fraud"].astype(float)
    ).abs()
    assert gaps[0] == 0  # the model never saw the row without a label
    assert 0 < gaps[1:].min() <= gaps.max() < 0.15


def test_a_failure_leaves_no_file(work):
    work.write("history.csv", history(10).to_csv(index=False))
    assert "too few" in work.fail("fit history.csv --label outcome -o m.json --held-out held.csv")
    assert "needs --label" in work.fail("fit history.csv", status=2)
    assert work.files() == ["history.csv"]


def test_the_summary_lists_the_features_and_the_held_out_figures(fit):
    err = fit(history()).err
    assert "Numeric features: amount Categorical features: channel (2 values)" in err
    shares = history()["outcome"].value_counts(normalize=True)
    assert f"without features {-(shares * np.log(shares)).sum():.4f} {shares.min():.1%}" in err


def test_every_format_and_way_of_saving_gives_the_same_model(fit, work):
    table = history()
    table.loc[::9, "amount"] = np.nan
    expected = fit(table).out
    table.to_parquet(work.folder / "t.parquet")
    table.to_excel(work.folder / "t.xlsx", index=False)
    table.to_json(work.folder / "t.jsonl", orient="records", lines=True)
    table.to_csv(work.folder / "t.tsv.gz", sep="\t", na_rep="?")
    work.write(
        "t.csv", "\ufeffMarch export\r\n\r\n" + table.to_csv(sep=";", decimal=",", index=False, na_rep="NA")
    )
    for name in ("t.parquet", "t.xlsx", "t.jsonl", "t.tsv.gz", "t.csv"):
        assert fit(None, name=name).out == expected, name


def test_case_and_padding_make_no_new_class_or_category(fit):
    table = history()
    expected = fit(table).out
    table.loc[::5, "channel"] = " " + table["channel"].str.upper()
    table.loc[::7, "outcome"] = table["outcome"].str.title() + " "
    result = fit(table)
    assert result.out == expected
    assert 'the labels "fraud", "Fraud" are read as one class' in result.err


def test_numeric_labels_are_sorted_by_value(fit):
    assert fit("x,outcome\n1,10\n5,9\n3,9.0\n5,9\n2,10\n").out["classes"] == ["9", "10"]


def test_columns_that_are_no_features_are_left_out_and_named(fit):
    rows = np.arange(200)
    table = history().assign(
        serial=rows[::-1] + 1000,
        ticket=[f"T{row}" for row in rows],
        order_id=rows * 7,
        w=rows % 2 + 1,
        blank="",
        new_decision="pass",
        new_expected_cost=0.5,
        posterior_ok=0.5,
        income=rows * 7,
        fraction=rows + 0.5,
        margin=rows % 5,
    )
    result = fit(table, "--weight w")
    assert list(kinds(result)) == ["amount", "channel", "income", "fraction", "margin"]
    for note in (
        "serial (looks like an id)",
        "w (the weights)",
        "blank (is empty)",
        "posterior_ok (written by",
    ):
        assert note in result.err
    assert list(kinds(fit(table, "--features serial,posterior_ok"))) == ["serial", "posterior_ok"]


def test_flags_choose_features_and_their_types(fit):
    table = history().assign(zone=np.arange(200) % 3 * 5)
    assert kinds(fit(table, "--exclude AMOUNT,channel")) == {"zone": "numeric"}
    assert kinds(fit(table, "--features zone --categorical zone")) == {"zone": ["0", "5", "10"]}


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("--features amont", 'did you mean "amount"'),
        ("--features amount,outcome", "must not see"),
        ("--features amount --exclude amount", "both name"),
        ("--features amount --categorical channel", "which --features does not"),
        ("--exclude amount,channel", "no column to use"),
        ("--observed pass", "needs --decided"),
        ("--prefix new_", "--held-out"),
        ("--seed -1", "--seed must be"),
    ],
)
def test_flags_that_cannot_be_meant_are_refused(fit, flags, complaint):
    with pytest.raises(BayescostError, match=complaint):
        fit(history(), flags)


def test_a_label_that_hardly_repeats_is_refused(fit):
    with pytest.raises(BayescostError, match="different labels"):
        fit(history().assign(outcome=lambda table: "n" + table["amount"].astype(str)))


@pytest.mark.parametrize("rows", [[40], range(40, 140)])
def test_a_stray_word_among_numbers_stops_the_fit(fit, work, rows):
    table = history().astype(str)
    table.loc[rows, "amount"] = "tbd"
    with pytest.raises(
        BayescostError, match=r'(?s)line 42, column "amount": "tbd" .*--missing tbd .*--categorical amount'
    ):
        fit(table)
    assert "tbd" in kinds(fit(table, "--categorical amount"))["amount"]
    assert fit(table, "--on-bad skip --rejects bad.csv --held-out held.csv").out == fit(table.drop(rows)).out
    assert (len(parse_csv(work.read("bad.csv"))), len(parse_csv(work.read("held.csv")))) == (
        len(rows),
        200 - len(rows),
    )


def test_ambiguous_numbers_are_not_taken_for_categories(fit):
    table = history().assign(amount=["1,200", "2,500"] * 100)
    with pytest.raises(BayescostError, match="--decimal"):
        fit(table)
    assert kinds(fit(table, "--decimal ."))["amount"] == "numeric"


def test_rows_without_a_label_or_a_weight_teach_nothing(fit):
    table = history().assign(w=1)
    extra = pd.DataFrame({"amount": [1e6, 1e6], "channel": "fax", "outcome": ["NA", "other"], "w": [1, 0]})
    result = fit(pd.concat([table, extra]), "--weight w")
    assert result.out == fit(history()).out
    assert "Not used: 2 rows" in result.err


def test_very_many_categories_are_capped(fit):
    table = history(24_000).assign(shop=[f"s{row // 2}" for row in range(24_000)])
    result = fit(table)
    assert len(kinds(result)["shop"]) == 10_000
    assert "shop (10,000 values)" in result.err


def test_leaks_copies_and_lone_labels_are_warned_of(fit):
    table = history()
    assert (
        '"refund" gives the label away'
        in fit(table.assign(refund=table["amount"] * (table["outcome"] != "ok"))).err
    )
    wide = table.assign(noise=np.random.default_rng(1).random(200))
    assert "held out together" in fit(pd.concat([wide, wide])).err
    table.loc[3, "outcome"] = "frud"
    assert 'only one row has the label "frud"' in fit(table).err


def test_held_out_columns_do_not_overwrite_the_inputs(fit, work):
    table = history().assign(posterior_ok=0.5)
    with pytest.raises(BayescostError, match="--prefix"):
        fit(table, "--held-out held.parquet")
    fit(table, "--held-out held.parquet --prefix cv_ --keep outcome")
    assert list(pd.read_parquet(work.folder / "held.parquet")) == [
        "outcome",
        "cv_posterior_fraud",
        "cv_posterior_ok",
    ]


def test_late_outcomes_are_joined_and_hidden_ones_left_out(fit, work):
    table = history().assign(ref=np.arange(200) * 3, taken=["pass", "check", "block", "pass"] * 50)
    work.write("late.csv", table[table["outcome"] == "fraud"][["ref", "outcome"]].to_csv(index=False))
    past, joined = table.drop(columns="outcome"), "--labels late.csv --id ref"
    with pytest.raises(BayescostError, match=r'(?s)every label is "fraud".*--label-default'):
        fit(past, joined)
    joined += " --label-default ok --decided taken"
    assert "--observed" in fit(past, joined).err
    with pytest.raises(BayescostError, match=r'(?s)"chekc", which no row took.*"check"'):
        fit(past, f"{joined} --observed pass,chekc")
    result = fit(past, f"{joined} --observed pass,check,review")
    assert 'biased: none is known after "block" (50 rows)' in result.err
    assert result.out == fit(history()[table["taken"] != "block"]).out


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("x,outcome\n", "no rows"),
        ("x,outcome\n1,\n4,NA\n", "no row has a label"),
        ("x,outcome\n1,a\n4\n", "line 3"),
    ],
)
def test_a_table_with_nothing_to_learn_is_refused(fit, table, complaint):
    with pytest.raises(BayescostError, match=complaint):
        fit(table)


@pytest.mark.parametrize(("name", "form"), [("ID", "{}"), ("index", "{}"), ("ref", "A-{}")])
def test_an_id_of_which_some_repeat_is_no_feature(fit, name, form):
    ids = [form.format(each) for each in np.random.default_rng(0).integers(0, 600, 200)]
    assert f"{name} (looks like an id)" in fit(history().assign(**{name: ids})).err


@pytest.mark.parametrize("marked", ["fraud", "ok"])
@pytest.mark.parametrize("unset", [0, np.nan])
@pytest.mark.parametrize("most", [1, 500])
def test_a_column_that_is_set_in_most_rows_of_one_class_alone_is_a_likely_leak(fit, marked, unset, most):
    random = np.random.default_rng(0)
    outcome = np.where(random.random(2000) < 0.2, "fraud", "ok")
    refund = random.integers(1, most + 1, 2000)
    for elsewhere, is_leak in ((0, True), (0.2, False)):
        is_set = random.random(2000) < np.where(outcome == marked, 0.9, elsewhere)
        table = pd.DataFrame({"refund": np.where(is_set, refund, unset), "outcome": outcome})
        assert ('"refund" gives the label away' in fit(table, "-q").err) == is_leak


def test_held_out_lines_up_with_the_input_under_on_bad_blank(fit, work):
    lines = history().to_csv(index=False).splitlines()
    fit("\n".join(lines), "--held-out whole.csv --on-bad blank")
    fit("\n".join([lines[0], ",,", *lines[1:50], ",,", *lines[50:]]), "--held-out held.csv --on-bad blank")
    held = work.read("held.csv").splitlines()
    assert [held.pop(51).strip(","), held.pop(1).strip(",")] == ["", ""]
    assert held == work.read("whole.csv").splitlines()


def test_a_class_that_the_costs_lack_may_be_an_outcome_still_to_come(work):
    rows = "".join(f"{row},{('well', 'sick', 'open')[row % 3]}\n" for row in range(30))
    job = work.job("x,y\n" + rows)
    work.run("fit table.csv --label y --features x --method lda -o m.json")
    assert "--missing" in work.fail(f"decide {job} --model m.json")
