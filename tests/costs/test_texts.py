"""Lists, dates, lookups and the matrix as one formula."""

import math
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from costs.blocks import dense, faults, load, reader_of, rows_of
from in_process import decided

from bayescost_cli import api
from bayescost_cli.core.errors import BayescostError, UsageError
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.document import MOST_ITEMS
from bayescost_cli.costs.file import load_cost_file
from bayescost_cli.inputs.doubts.doubt import Scales, Shown
from bayescost_cli.inputs.formulas import FormulaReader
from bayescost_cli.tables.header import Header

BAD = math.nan
LOOKUPS = {
    "margin": {"Gold": "20%", "7": 3, "*": 0.1},
    "team": {"a": "red", "b": "Red", "c": "blue"},
    "pay": {"red": 10, "blue": 20},
    "launch": {"a": "2026-03-01", "*": "1 April 2026"},
    "zone": {"a": "01", "b": "1"},
}


def read(formula, **columns):
    rows, costs = rows_of(columns), load({"miss_cost": {"a": 1, "b": 1}, "lookups": LOOKUPS})
    return FormulaReader(Header(list(columns)), formula, "--flag", costs).read(rows), rows


@pytest.mark.parametrize(
    ("formula", "cells", "expected"),
    [
        ('x in ["gold", "Silver"]', [" GOLD", "silver", "golden", ""], [1, 1, 0, 0]),
        ('x not in ("gold", "")', ["gold", "", "iron"], [0, 0, 1]),
        ("x in [1, -2.5, 2 * 2]", ["1.0", "-2.50", "4", "5", "abc"], [1, 1, 1, 0, BAD]),
        ('x == "7"', ["7", "7.0", "07", "7.00", "70"], [1, 1, 0, 0, 0]),
        ('x == "250.10"', ["250.10", "250.1"], [1, 0]),
        ('x == "2026-03-01"', ["2026-03-01 00:00:00", "2026-03-01T00:00:00.0", "2026-03-02"], [1, 1, 0]),
        ('x == "yes"', ["True", "t", "YES", "1", "1.0", "no", "y", ""], [1, 1, 1, 1, 1, 0, 0, 0]),
        ('x != "false"', ["0", "f", "No", "t"], [0, 0, 0, 1]),
        ('(x == "1") + 2 * (x == "t")', ["1", "t", "yes"], [1, 2, 0]),
        ('x < "2026-03-01"', ["2026-02-28T23:59:59", "1.3.2026", "2/3/2026", ""], [1, 0, BAD, BAD]),
        ('"2026-03" <= x <= "2026-03-02 12:00"', ["2026-02-28", "2026-03-01", "2026-03-02 12:01"], [0, 1, 0]),
        ('1 or x > "2026-03-01"', ["2026-01-01", "soon"], [1, BAD]),
        ("margin[x]", ["gold ", "7.0", "other", ""], [0.2, 3, 0.1, 0.1]),
        ('margin["gold"] * x', ["$1,200.00", "(45.00)"], [240, -9]),
        ("margin[x] == 0.1", ["gold", "iron"], [0, 1]),
        ("pay[team[x]]", ["a", "b", "c", "d"], [10, 10, 20, BAD]),
        ('team[x] == "red"', ["a", "b", "c", "d"], [1, 1, 0, BAD]),
        ('team[x] not in ["blue"]', ["a", "c"], [1, 0]),
        ('team[x] == team["b"]', ["a", "c"], [1, 0]),
        ('zone[x] == "01"', ["a", "b"], [1, 0]),
        ('pay[x] if x != "" else 0', ["red", "", "green"], [10, 0, BAD]),
    ],
)  # fmt: skip
def test_a_formula_on_text(formula, cells, expected):
    values, rows = read(formula, x=cells)
    np.testing.assert_allclose(values, expected)
    assert list(faults(rows)) == [line for line, value in enumerate(expected, 2) if math.isnan(value)]


def test_two_columns_meet_through_a_lookup():
    assert read("team[x] == team[y]", x=["a", "a"], y=["b", "c"])[0].tolist() == [1, 0]
    assert read("y != team[x]", x=["a", "a", "c"], y=["RED", "blue", "pink"])[0].tolist() == [0, 1, 1]
    assert read("y >= launch[x]", x=["a", "b"], y=["2026-03-15"] * 2)[0].tolist() == [1, 0]


def test_a_bad_row_names_the_cell_and_the_cure():
    assert 'column "x": pay[x] has no value for "green"' in faults(read("pay[x]", x=["green"])[1])[2]
    assert "--dates dmy" in faults(read('x < "2026-03-01"', x=["2/3/2026"])[1])[2]


def test_a_flag_takes_a_columns_very_name():
    columns = {"p (taken)": [0.25]}
    rows, reader = rows_of(columns), FormulaReader(Header(list(columns)), "p (taken)", "--flag", None)
    assert reader.read(rows)[0] == 0.25
    assert (reader.columns, rows.bad) == ({"p (taken)": 0}, None)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("x in []", "needs a list"),
        ("x in y", "needs a list"),
        ("x in [1,000, 2,000]", "comma inside a number"),
        ('x < "2/3/2026"', "not plainly a date"),
        ('x < "2026-02-30"', "not plainly a date"),
        ('x + 1 < "2026-03-01"', "compare a date with a column"),
        ("margn[x]", 'did you mean "margin"'),
        ("team[x] * 2", 'it can be "red"'),
        ('team[x] == "rde"', 'team[x] is never "rde"'),
        ('team["z"] == "red"', "which team lacks"),
        ("team[x] == launch[x]", "no value in common"),
        ("margin[x + 1]", "a key is a column"),
        ("min(x, 1,000)", "has 1,000"),
        ("min(2,500.50,x)", "has 2,500"),
        ("max(x,y,12,000 * x)", "has 12,000"),
        ("min(x, 1,050)", "like 1000"),
        ("max(x * 0,5, 10)", "has 0,5"),
    ],
)
def test_refusals(formula, words):
    with pytest.raises(UsageError) as caught:
        read(formula, x=[1], y=[1])
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "formula",
    [
        "min(x/2,500)",
        "max(0,5*x)",
        "min(x, 1, 500)",
        "min(x,1,2)",
        "max(0.5,100,x)",
        "min(x1,500,x)",
        "max(0,5*x, x)",
    ],
)
def test_commas_between_values_stay(formula):
    assert read(formula, x=[4000], x1=[900])[0].tolist() == [eval(formula, {"x": 4000, "x1": 900})]


@pytest.mark.parametrize(
    ("formula", "blocks", "words"),
    [
        ('x == "glod"', [["iron"], ["Gold"]], '"glod", which no row has in the column "x"; did you mean'),
        ('x in ["new york", "rome"]', [["New_York", "rome"]], '"new_york"'),
        ('x == "1"', [["01", "02"]], '"01"'),
        ('x == "zurich"', [["Zürich"]], '"zürich"'),
        ("margin[x]", [["golde"]], '"golde"'),
        ('x == "f"', [["m", "0"]], '"0" counts as "f"'),
        ('x == "gold"', [["golf"], ["gold"]], None),
        ('x == "gold" or x == "golf"', [["golf"]], None),
        ('x == "east"', [["west"]], None),
        ('x == "male"', [["female"]], None),
        ('x == "2026-03-01"', [["2026-03-02"]], None),
        ('x == "-1"', [["1", "11"]], None),
        ('x == "yes"', [["True", "False", "", "NA"]], None),
    ],
)  # fmt: skip
def test_a_text_that_nearly_matches_is_warned_of(formula, blocks, words):
    scales, warnings = Scales(()), []
    for cells in blocks:
        scales.add(Shown(len(cells), read(formula, x=cells)[1].shown))
    scales.advise(warnings.append)
    assert [words in warning for warning in warnings] == ([True] if words else [])


def test_a_decimal_column_is_compared_by_value(work):
    table = pa.table({"ok": [0.5] * 2, "bad": [0.5] * 2, "tier": [Decimal(1), Decimal("2.25")]})
    pq.write_table(table, sink := pa.BufferOutputStream())
    costs = 'miss_cost: {ok: 1, bad: 9}\nallow: {bad: tier == "1"}'
    found = decided(work, sink.getvalue().to_pybytes(), name="in.parquet", costs=costs)
    assert found == [("bad", 0.5), ("ok", 4.5)]
    assert api.decide(table.to_pandas(), yaml.safe_load(costs))["decision"].tolist() == ["bad", "ok"]


class TestFiles:
    def load(self, tmp_path, content, name="t.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        (tmp_path / "c.yaml").write_text(f"classes: [a, b]\ncosts: zero-one\nlookups: {{t: {name}}}\n")
        return load_cost_file(str(tmp_path / "c.yaml"))

    @pytest.mark.parametrize(
        ("content", "expected"),
        [
            ("tier,margin\ngold,0.5\n*,10%\n", {"gold": 0.5, "*": 0.1}),
            ("\ufefftier;margin\r\n gold ;0,5\r\n\r\niron;1.200,5 €\r\n", {"gold": 0.5, "iron": 1200.5}),
            ("Margins,,\n,,\ntier,margin,\ngold,0.5,\n", {"gold": 0.5}),
            ("gold,0.5\niron,2\n", {"gold": 0.5, "iron": 2}),
            ("intent,team\nx,red\ny,blue\ny,blue\n", {"x": "red", "y": "blue"}),
            ("x,red\ny,red\n", {"x": "red", "y": "red"}),
            ("a,red\nb,blue\n", {"a": "red", "b": "blue"}),
        ],
    )
    def test_as_people_save_them(self, tmp_path, content, expected):
        file = self.load(tmp_path, content)
        assert file.files == (str(tmp_path / "t.csv"),)
        assert file.resolved()["lookups"] == {"t": expected}
        assert load(file.resolved()).resolved() == file.resolved()

    @pytest.mark.parametrize(
        ("content", "words"),
        [
            ("k,v,w\na,1,2\n", "two columns"),
            ("k,v\n", "is empty"),
            ("k,v\ngold,1\nGold,2\n", 'line 3: the lookup t has a second value for "Gold"'),
            ("k,v\ngold,\n", 'line 2: the lookup t has no value for "gold"'),
            ("k,v\niron,1\ngold,1,5\n", "line 3: in the lookup t"),
            ("k,v\nzürich,1\n".encode("cp1252"), "in UTF-8"),
        ],
    )
    def test_refusals(self, tmp_path, content, words):
        with pytest.raises(BayescostError) as caught:
            self.load(tmp_path, content)
        assert words in str(caught.value)

    def test_too_many_keys(self, tmp_path):
        with pytest.raises(BayescostError, match=f"limit of {MOST_ITEMS:,}"):
            self.load(tmp_path, "k,v\n" + "x,1\n" * (MOST_ITEMS + 1))

    def test_costs_from_a_report_open_no_file(self):
        with pytest.raises(BayescostError, match="written out"):
            load({"miss_cost": {"a": 1, "b": 1}, "lookups": {"t": __file__}})


class TestOneFormula:
    HEAD = "classes: [a, b, c]\nparams: {far: 5}\nlookups: {team: {a: red, b: red, c: blue}}\n"

    def test_teams(self):
        file = load(
            self.HEAD
            + "costs: 0 if truth == action else 1 if team[truth] == team[action] else far\nabstain: 2"
        )
        assert CompiledCosts(file).cells.fixed.tolist() == [[0, 1, 5, 2], [1, 0, 5, 2], [5, 5, 0, 2]]
        again = load(file.with_params({"far": "7"}).resolved())
        assert CompiledCosts(again).cells.fixed.tolist() == [[0, 1, 7, 2], [1, 0, 7, 2], [7, 7, 0, 2]]

    def test_with_columns_and_other_actions(self):
        costs = self.HEAD + 'actions: [red, blue]\ncosts: col("action") * (team[truth] != action)\nabstain: x'
        columns = {"action": [3], "x": [1]}
        matrix = reader_of(costs, columns).read(rows_of(columns))
        assert dense(matrix, 1)[:, :, 0].tolist() == [[0, 3, 1], [0, 3, 1], [3, 0, 1]]
        assert load(load(costs).resolved()).resolved()["abstain"] == "x"

    def test_classes_that_are_numbers(self):
        costs = "classes: [1, 2, 5]\ncosts: max(truth - action, 0) * 3 + (action == 5)"
        assert CompiledCosts(load(costs)).cells.fixed.tolist() == [[0, 0, 1], [3, 0, 1], [12, 9, 1]]

    @pytest.mark.parametrize(
        ("text", "words"),
        [
            ("costs: zero_one", 'did you mean "zero-one"'),
            ("actions: [x, y]\ncosts: truth != action", "no value in common"),
            ("actions: [a, x]\ncosts: team[truth] != team[action]", 'team[action] has no value for "x"'),
            ('costs: (truth == "d") * (action == "a")', "not one of the classes"),
            ("costs: 1 / (truth != action)", 'for the action "a" when the truth is "a"'),
        ],
    )
    def test_refusals(self, text, words):
        with pytest.raises(BayescostError) as caught:
            CompiledCosts(load(self.HEAD + text))
        assert words in str(caught.value)


def test_an_unscored_class_needs_no_prior():
    head = "classes: [a, other, b]\ncosts: zero-one\n"
    file = load(head + "unscored: [Other]\npriors: {train: {a: 0.5, b: 0.5}, deploy: {a: 0.9, b: 0.1}}")
    assert (file.unscored, file.priors.deploy.tolist()) == ((1,), [0.9, 0, 0.1])
    assert load(file.resolved()).resolved() == file.resolved()
    for slip, words in (("[othr]", 'did you mean "other"'), ("[a, b]", "at least two")):
        with pytest.raises(BayescostError, match=words):
            load(f"{head}unscored: {slip}")
