"""Costs that are typed on the command line, or kept in a table."""

import json
import shlex
from contextlib import chdir

import openpyxl
import pytest

from bayescost_cli import api
from bayescost_cli.cli.app import run_app
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.costs.document import MOST_ITEMS
from bayescost_cli.costs.file import load_cost_file, parse_cost_file

from support import parse_csv

MATRIX = "truth,pass,check\nok,0,2.5\nfraud,amount,2.5\n"
ROWS = "amount,ok,fraud\n100,0.9,0.1\n10,0.9,0.1\n"
INLINE = "{costs: {ok: {pass: 0, check: 2.5}, fraud: {pass: amount, check: 2.5}}}"


@pytest.fixture
def command(work):
    work.write("in.csv", ROWS)
    (work.folder / "kept").mkdir()

    def run(line):
        with chdir(work.folder):
            assert run_app(shlex.split(line)) == 0

    return run


def actions(work):
    return [row["decision"] for row in parse_csv(work.read("out.csv"))]


@pytest.mark.parametrize(
    "table",
    [
        MATRIX,
        "Action;ok;fraud;\npass;0;amount;\ncheck;2,5;2,5;\n",
        "Costs for 2026\n\n TRUTH ,pass,check\nok,$0.00,$2.50\n\nfraud,amount,250%\n",
    ],
)
def test_a_table_is_the_same_matrix(work, table):
    found = load_cost_file(str(work.write("costs.csv", table)))
    assert found.resolved() == parse_cost_file(INLINE.encode(), "c.yaml").resolved()


def test_a_workbook_under_a_cost_files_params_and_order(work):
    book = openpyxl.Workbook()
    for row in (["truth", "pass", "check"], [0, 0, "fee"], [1, 40.5, "fee"]):
        book.active.append(row)
    book.save(work.folder / "matrix.xlsx")
    path = work.write("c.yaml", "params: {fee: 2}\nactions: [check, pass]\ncosts: matrix.xlsx\n")
    found = load_cost_file(str(path)).resolved()
    assert (found["classes"], found["costs"]) == (["0", "1"], [["fee", 0], ["fee", 40.5]])


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (",ok,fraud\nok,0,1\nfraud,9,0\n", "truth or action"),
        ("truth/action,ok,fraud\nok,0,1\nfraud,9,0\n", "truth or action"),
        ("truth,ok,ok\nok,0,1\nfraud,9,0\n", 'the column "ok" is repeated'),
        ("truth,ok,fraud\nok,0,1\nok,9,0\n", 'line 3: in the matrix, the row "ok" is repeated'),
        ("truth,ok,fraud\nok,0,\nfraud,9,0\n", 'line 2, column "fraud": a cost is empty'),
        ("truth,ok,fraud,\nok,0,1,7\nfraud,9,0,\n", "no name"),
        ('truth,ok,fraud\nok,0,1\nfraud,"9,000",0\n', "ambiguous"),
        ("truth;ok;fraud\nok;0,5;1,5\nfraud;2.500;0\n", "ambiguous"),
        ("truth,ok,fraud\n", "no rows"),
    ],
)
def test_what_a_table_leaves_open_is_refused(work, table, words):
    with pytest.raises(BayescostError) as caught:
        load_cost_file(str(work.write("costs.csv", table)))
    assert words in str(caught.value)


def test_rows_may_not_contradict_the_corner(work):
    work.write("m.csv", MATRIX)
    with pytest.raises(BayescostError, match="contradicts the corner"):
        load_cost_file(str(work.write("c.yaml", "costs: m.csv\nrows: action\n")))


@pytest.mark.parametrize("costs", [shlex.quote(INLINE), "kept/m.csv", "kept/c.yaml"])
def test_prices_are_written_as_a_cost_file_that_works_elsewhere(work, command, costs):
    work.write("kept/m.csv", MATRIX)
    work.write("kept/c.yaml", "costs: m.csv\n")
    command(f"price in.csv -c {costs} --limit check=1 -q -o live.yaml")
    command("decide in.csv -c live.yaml -q -o out.csv")
    assert actions(work) == ["check", "pass"]


@pytest.mark.parametrize("costs", ["m.csv", "{costs: m.csv}", "'{costs: m.csv}'"])
def test_a_job_files_paths_start_from_its_folder(work, command, costs):
    work.write("kept/m.csv", MATRIX)
    work.write("kept/job.yaml", f"costs: {costs}\n")
    command("decide in.csv --job kept/job.yaml -q -o out.csv")
    assert actions(work) == ["check", "pass"]


@pytest.mark.parametrize("line", ["decide in.csv -c m.csv", "decide in.csv -c c.yaml", "explain -c c.yaml"])
def test_no_output_replaces_the_table(work, command, line):
    work.write("m.csv", MATRIX)
    work.write("c.yaml", "costs: m.csv\n")
    with pytest.raises(BayescostError, match="would destroy"):
        command(f"{line} -o m.csv")


def test_the_api_takes_both(work):
    assert api.load_costs(INLINE).actions == api.load_costs(work.write("m.csv", MATRIX)).actions


@pytest.mark.parametrize(
    ("formula", "hint"),
    [
        ("IF(x > 1, 5, 0)", "A if CONDITION else B"),
        ('=IF(tier="gold";5;0)', "A if CONDITION else B"),
        ("2 * if(x, 1, 0)", "A if CONDITION else B"),
        ("=x * 2", "drop the leading ="),
        ("MIN(x, 5)", 'did you mean "min"'),
        ("AND(x, y)", "in small letters"),
        ("x <> 1", "!="),
        ("1 if (x = 1) else 0", "compare with =="),
    ],
)
def test_a_spreadsheets_formula_is_shown_our_spelling(formula, hint):
    with pytest.raises(BayescostError) as caught:
        api.load_costs({"miss_cost": {"a": formula, "b": 1}})
    assert hint in caught.value.hint


def test_json_may_escape_an_emoji():
    names = ["\U0001f600", r"\ud83d\ude00"]
    text = json.dumps({"miss_cost": dict.fromkeys(names, 1)})
    assert list(parse_cost_file(text.encode(), "c.json").classes) == names


@pytest.mark.parametrize(("word", "value"), [("yes", "1"), ("No", "0"), ("TRUE", "1"), ("t", "t")])
def test_a_condition_may_be_a_plain_answer(word, value):
    found = parse_cost_file(f"miss_cost: {{ok: 1, bad: 9}}\nallow: {{ok: {word}}}".encode(), "c.yaml")
    assert found.allow[0].text == value


def test_a_long_list_is_refused_before_its_end_is_read():
    with pytest.raises(BayescostError, match=f"limit of {MOST_ITEMS:,}"):
        parse_cost_file(b"costs: [" + b"1," * (MOST_ITEMS + 999) + b"}", "c.yaml")


def test_a_matrix_may_have_a_blank_margin(tmp_path):
    (tmp_path / "m.csv").write_text(",,,\n,truth,ok,bad\n,ok,0,1\n,bad,9,0\n")
    assert load_cost_file(str(tmp_path / "m.csv")).grid.numbers.tolist() == [[0, 1], [9, 0]]
