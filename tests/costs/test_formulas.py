"""The formula language, against Python's own arithmetic."""

import json
import math

import numpy as np
import pytest

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.file import parse_cost_file
from bayescost_cli.costs.formula.evaluate import RowValues

NAN = math.nan


class Columns(dict):
    def numbers(self, name):
        return np.array(self[name], float)

    def by_text(self, read):
        return np.array([read.values.get(cell.lower(), read.otherwise) for cell in self[read.name]])


def compiled(formula, **more):
    document = {"miss_cost": {"a": formula, "b": 1}, **more}
    return CompiledCosts(parse_cost_file(json.dumps(document, ensure_ascii=False).encode(), "c.yaml"))


def values(formula, columns, **more):
    rows = len(next(iter(columns.values())))
    found = compiled(formula, **more)
    return RowValues(found.params, Columns(columns), rows).of(found.cells.by_row[0, 1]).tolist()


@pytest.mark.parametrize(
    "formula",
    [
        "x + y * 2 - 3", "x - (y - 1) - x / 4", "-x ** 2", "2 ** -x", "+x / y / 2", "7 / 2 * x",
        "min(x, y, 1) + max(x, y)", "abs(x) + sqrt(y) + log(y) + exp(x)", "(x > 0) + (x >= y) * 2",
        "0 <= x < y", "x == 2 or x != y", "x and y", "x or y", "not x", "x and y and 5", "0 or x or 7",
        "1 / x if x else -1", "x > 0 and log(x)", "x <= 0 or sqrt(x)", "1 if x < 0 else 2 if x < y else 3",
    ],
)  # fmt: skip
def test_a_formula_means_what_it_does_in_python(formula):
    columns = {"x": [-1.5, 0, 2, 3], "y": [1, 2, 2, 0.5]}
    rows = zip(*columns.values(), strict=True)
    expected = [float(eval(formula, vars(math) | {"x": x, "y": y})) for x, y in rows]
    assert values(formula, columns) == pytest.approx(expected)


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u3000"])
def test_any_space_parts_words_but_quoted_text_is_kept(space):
    formula = 'x + 1 if tier == "a b" else 0'.replace(" ", space)
    assert values(formula, {"x": [2, 2], "tier": [f"a{space}b", "ab"]}) == [3, 0]


@pytest.mark.parametrize(
    "formula",
    ["1 / x", "x / x", "log(x)", "sqrt(x - 1)", "(x - 1) ** 0.5", "x ** -1", "exp(1000 + x)", "1 / (1 / x)",
     "min(1 / x, 5)", "1 / x > 0", "(1 / x) ** 0", "0 * log(x)", "not log(x)", "1 if log(x) else 2",
     "log(x) or 1", "log(x) and 0"],
)  # fmt: skip
def test_an_undefined_step_is_never_hidden(formula):
    assert math.isnan(values(formula, {"x": [0]})[0])


def test_an_unreadable_cell_spoils_the_branch_not_taken_too():
    found = values("1 if x else extra", {"x": [1, 1, 1], "y": [2, NAN, math.inf]}, params={"extra": "y"})
    assert found == pytest.approx([1, NAN, NAN], nan_ok=True)


def test_text_and_awkward_names():
    columns = {"tier": ["gold", "tin"], "Credit (#)": [10, 20], "µg": [1, 2]}
    assert values('col("Credit (#)") * (tier == "gold") + ("gold" != tier) * µg', columns) == [10, 2]
    assert values("µ * µg", columns, params={"µ": 3}) == [3, 6]


def test_only_the_params_in_use_read_columns():
    found = compiled("near", params={"rate": 0.5, "far": "x * rate", "near": "far + 1", "idle": "y"})
    assert [read.name for read in found.reads] == ["x"]
    assert found.param_values() == {"rate": 0.5, "far": "x * rate", "near": "far + 1", "idle": "y"}
    assert RowValues(found.params, Columns(x=[4]), 1).of(found.cells.by_row[0, 1]).tolist() == [3]


def test_allow_is_open_where_the_condition_holds():
    found = compiled(1, allow={"a": "true", "b": "x > 1"})
    rows = RowValues(found.params, Columns(x=[0, 2, NAN]), 3)
    assert found.allowed(rows)[:, :2].tolist() == [[True, True], [False, True]]
    assert math.isnan(rows.of(found.file.allow[1])[2])


def test_a_long_sum_is_not_nesting():
    assert values(" + ".join(["x"] * 500), {"x": [2]}) == [1000]


def test_a_long_chain_of_params_is_not_nesting():
    params = {"p0": "x"} | {f"p{n}": f"p{n - 1} + p{n - 1} * 0 + 1" for n in range(1, 2000)}
    assert values("p1999", {"x": [1]}, params=params) == [2000]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("x ^ 2", "**"), ("x % 2", "operator"), ("x // 2", "operator"), ("x > 1 & y > 1", "join"),
        ("ln(x)", "functions are"), ("log(x, 2)", "one value"), ("min(x)", "two values"),
        ("col(x)", "quoted name"), ("x + 'a'", "text as a number"), ("x < 'a'", "not plainly a date"),
        ("x == True", '"true"'), ("x.real", "cannot"), ("x[0]", "not a lookup"), ("(lambda: 1)()", "cannot"),
        ("open('f')", "unknown function"), ("(x := 1)", "cannot"), ("2 x", "neither"), ("x * 0,5", "comma"),
        ("x# note", "comment"), ("x * 1e999", "finite"), ("x * 2j", "cannot"), ("x * 5%", "0.05"),
        ("Claim amount", 'col("Claim amount")'), ("1 if x else 0.2 * Order Value", 'col("Order Value")'),
        ("x if y", "a formula has"),
    ],
)  # fmt: skip
def test_anything_else_is_refused(formula, words):
    with pytest.raises(BayescostError) as raised:
        compiled(formula)
    assert words in str(raised.value)


@pytest.mark.parametrize("date", ["2026-10-12", "2026-03-01", "2026/10/12"])
def test_a_date_without_quotes_is_no_arithmetic(date):
    with pytest.raises(BayescostError, match=f'write "{date}"'):
        compiled(f"5 if day < {date} else 1")


def test_a_dotted_name_is_pointed_to_col():
    with pytest.raises(BayescostError, match=r'write col\("order.total"\)'):
        compiled("2 * order.total")
