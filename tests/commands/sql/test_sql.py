"""The `sql` command's flags and refusals. Its queries are run by contract.py."""

import sqlite3
from contextlib import closing

import pytest
import sqlglot

from support import SICK_COSTS, STORED

TABLE = "--table visits --columns id,well,sick"


@pytest.mark.parametrize("dialect", ["athena", "bigquery", "databricks", "redshift", "snowflake", "trino"])
def test_a_warehouse_s_dialect_gives_one_select(work, dialect):
    work.write(
        "costs.yaml",
        SICK_COSTS + "abstain: min(id ** 2, 3) / 2\nallow: {wait: id != 'ü' or id < '2026-03-01'}",
    )
    [query] = sqlglot.parse(work.run(f"sql -c costs.yaml {TABLE} --dialect {dialect}").out, dialect)
    assert query.named_selects == ["id", "well", "sick", "decision", "expected_cost"]


@pytest.mark.parametrize(
    ("typed", "quoted"),
    [
        ("my visits", '"my visits"'),
        ('main."a.b"', '"a.b"'),
        ("x; DROP TABLE y", '"x; DROP TABLE y"'),
        ('5"', '"5"""'),
    ],
)
def test_a_table_s_name_stays_a_name(work, typed, quoted):
    work.write("costs.yaml", SICK_COSTS)
    query = work.run(
        f"sql -c costs.yaml --table '{typed}' --columns well --columns sick --dialect sqlite"
    ).out
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {quoted} AS SELECT 1 AS well, 0 AS sick")
        assert database.execute(query).fetchall() == [(1, 0, "wait", 0)]


@pytest.mark.parametrize(
    ("more_costs", "flags", "status", "words"),
    [
        ("limits: {treat: 5}", TABLE, 1, "limits"),
        ("constraints: {c: {sum: {treat: 1}, at_most: 5}}", TABLE, 1, "bayescost price"),
        ("constraints: {c: {sum: {treat: 1}, at_most: 5, price: 1, hard: true}}", TABLE, 1, "every row"),
        ('constraints: {c: {sum: {treat: 1}, at_most: 5, per: g, price: {"*": 1}}}', TABLE, 1, '"g"'),
        ("priors: {train: uniform, deploy: estimate}", TABLE, 1, "estimate"),
        ("priors: {deploy: uniform}", TABLE, 1, "priors.train"),
        ("abstain: age", TABLE, 1, '"age"'),
        ("abstain: 1e307", TABLE, 1, "too large"),
        ("params: {id: 1}", TABLE, 1, "both a param and a column"),
        ("", f"{TABLE},Decision", 1, "--prefix"),
        ("", "--table visits --columns id,score", 1, "--prob"),
        ("", f"{TABLE},'${{x}}' --dialect spark", 1, "variable"),
        ("", f"{TABLE} --fallback trat", 1, 'did you mean "treat"'),
        ("", f"{TABLE} --missing -999", 2, "--missing"),
        ("", f"{TABLE} --decimal ,", 2, "--decimal"),
        ("", f"{TABLE} --explore 5%", 2, "--explore"),
        ("", f"{TABLE} --prob-vector id", 2, "--prob-vector"),
        ("", f"{TABLE} --limit treat=5", 2, "--limit"),
        ("", f"{TABLE},id", 2, "twice"),
        ("", f"{TABLE} --dialect postgre", 2, 'did you mean "postgres"'),
        ("", "--table a..b --columns well,sick", 2, "schema.table"),
    ],
)
def test_what_a_query_cannot_do_is_refused_by_name(work, more_costs, flags, status, words):
    work.write("costs.yaml", SICK_COSTS + more_costs)
    assert words in work.fail(f"sql -c costs.yaml {flags}", status)


def test_a_thousand_classes_are_refused(work):
    names = ",".join(f"c{n}" for n in range(1000))
    work.write("costs.yaml", f"classes: [{names}]\ncosts: zero-one")
    assert "limit of 1,600" in work.fail(f"sql -c costs.yaml --table t --columns {names}")


def rows_of(query, *rows):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE visits (id, well, sick)")
        database.executemany("INSERT INTO visits VALUES (?, ?, ?)", rows)
        return [row[-2:] for row in database.execute(query)]


def test_a_bad_row_gets_the_fallback_and_no_expected_cost(work):
    work.write("costs.yaml", SICK_COSTS)
    query = work.run(f"sql -c costs.yaml {TABLE} --dialect sqlite --fallback treat").out
    assert rows_of(query, (1, 1, 0), (2, None, 0), (3, 0.2, 0.2)) == [("wait", 0), *[("treat", None)] * 2]


def test_the_job_file_of_decide_serves_and_the_comment_says_what_it_held(work):
    work.write("costs.yaml", SICK_COSTS)
    work.write("job.yaml", "costs: costs.yaml\nprob: {sick: well, well: sick}\non-bad: skip\nprefix: a*/b\n")
    query = work.run(f"sql --job job.yaml {TABLE} --dialect sqlite").out
    comment = " ".join(query.partition("*/")[0].split())
    assert "Written by bayescost" in comment
    assert "--prob sick=well" in comment
    assert "--prefix a_/b" in comment
    assert rows_of(query, (1, 1, 0)) == [("treat", 1)]


def test_a_model_of_features_is_refused(work):
    work.write("costs.yaml", SICK_COSTS)
    model = STORED / "models/format_1/boosting.json"
    assert "only a --model from calibrate" in work.fail(f"sql -c costs.yaml {TABLE} --model {model}", 2)
