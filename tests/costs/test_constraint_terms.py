"""Reading `constraints`, and what each row would use of them."""

import json
import pickle
from itertools import product

import numpy as np
import pytest
from costs.blocks import dense, faults, load, reader_of, rows_of

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.constraints import MOST_CONSTRAINTS
from bayescost_cli.costs.formula.cells import MOST_ROW_CELLS

CLASSES, ACTIONS = ["ok", "bad"], ["pass", "review", "bad"]
HEAD = """params: {budget: 50, big: x > 1}
costs: {ok: {pass: 0, review: 1, bad: 2}, bad: {pass: 9, review: 1, bad: 0}}
constraints:
"""
COLUMNS = {"x": [0.0, 2.0, 3.5], "last": ["pass", "review", "other"]}


def entry(**keys):
    return f"{HEAD}  c: {json.dumps(keys)}\n"


def terms(costs, columns=COLUMNS):
    rows = rows_of(columns)
    return reader_of(costs, columns).terms(rows)["c"], faults(rows)


def by_python(formula):
    values = [
        eval(formula, {"truth": truth, "action": action, "x": x, "last": last, "budget": 50, "big": x > 1})
        for truth, action in product(CLASSES, ACTIONS)
        for x, last in zip(*COLUMNS.values(), strict=True)
    ]
    return np.array(values, float).reshape(2, 3, 3)


@pytest.mark.parametrize(
    "formula",
    [
        'action == "review"', "truth != action", 'x * (truth == "bad") * (action != "pass")',
        'x + 1 if action in ["pass", "bad"] else budget', 'big and action == "pass"', 'action == "bad" or x',
        'x and action not in ["bad"] and truth == "ok"', 'x or action == "pass" or 0', "action == last",
        '(action == "pass") / (x + 1) - (truth == action) * x', "last != action", 'action in [last, "bad"]',
        'max(x, 3 * (action == "review")) ** (truth == "bad")', '(truth == "ok" and action == "pass") or big',
    ],
)  # fmt: skip
def test_terms_mean_what_they_do_in_python(formula):
    found, bad = terms(entry(sum=formula, at_most="budget"))
    assert (bad, found.among, found.bound.tolist()) == ({}, None, 50)
    assert len(found.value.fixed) == (2 if "truth" in formula else 1)
    assert np.broadcast_to(dense(found.value, 3), (2, 3, 3)).tolist() == by_python(formula).tolist()


def test_a_mean_is_weighted_by_among():
    found, _ = terms(entry(mean={"review": "x + 1"}, among='x * (truth == "bad")', at_least="x"))
    assert dense(found.among, 3).tolist() == by_python('x * (truth == "bad")').tolist()
    assert (
        dense(found.value, 3).tolist()
        == by_python('(action=="review") * (x+1) * x * (truth=="bad")').tolist()
    )
    assert found.bound.tolist() == COLUMNS["x"]
    assert terms(entry(mean={"pass": 1}, at_most="5%"))[0].among.fixed.tolist() == [[1, 1, 1]]


def test_only_the_cells_that_need_a_column_take_a_vector():
    classes = [f"c{number}" for number in range(150)]

    def compiled(formula):
        costs = {
            "classes": classes,
            "costs": "zero-one",
            "constraints": {"c": {"sum": formula, "at_most": 9}},
        }
        return CompiledCosts(load(costs)).terms["c"].value

    errors = compiled("truth != action")
    assert (errors.by_row, errors.fixed.tolist()) == ({}, (1 - np.eye(150)).tolist())
    assert list(compiled('x * (truth == "c7") * (action in ["c1", "c2"])').by_row) == [(7, 1), (7, 2)]
    with pytest.raises(BayescostError, match=f"limit of {MOST_ROW_CELLS:,}"):
        compiled("x * (truth != action)")


def test_a_row_is_bad_only_where_the_action_is_open():
    costs = entry(sum={"review": "x"}, at_most=5) + "allow: {review: staffed}"
    found, bad = terms(costs, {"x": ["", "", 4], "staffed": [1, 0, 1]})
    assert list(bad) == [2]
    assert found.value.varying[0, 1].tolist() == [0, 0, 4]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"mean": {"pass": 1}, "among": "x", "at_most": 0.5}, "among cannot be negative"),
        ({"sum": {"pass": "x"}, "at_most": 5, "hard": True}, "hard sum cannot be negative"),
        ({"sum": {"pass": 1}, "at_most": "log(x)"}, '"log(x)" (c.yaml, line 4) is not a finite number'),
    ],
)
def test_rows_that_a_constraint_cannot_take(keys, words):
    _, bad = terms(entry(**keys), {"x": [1, -2]})
    assert list(bad) == [3]
    assert words in bad[3]


def test_a_value_need_not_be_defined_where_among_is_0():
    costs = (
        "classes: [1, 2, 4]\ncosts: linear\nabstain: 0.4\nconstraints:\n"
        '  c: {mean: abs(truth - action), among: action != "abstain", at_most: 0.5}'
    )
    assert terms(costs)[0].value.fixed.tolist() == [[0, 1, 3, 0], [1, 0, 2, 0], [3, 2, 0, 0]]


def test_every_key_is_read_and_resolved():
    entries = """\
  a: {sum: {review: x}, at_most: budget, per: [ts:day, g], price: {n: 1.5, "": 2, "*": 0}, hard: yes}
  b: {mean: truth == "bad", among: action == "pass", at_most: 2%, confidence: 95%, price: 3, aim: 1%}
  c: {sum: action == "review" and big, at_least: 3, per: g}
"""
    file = load(HEAD + entries)
    a, b, c = file.constraints.values()
    assert (a.per, a.price, a.hard, a.is_yes_or_no) == (
        ("ts:day", "g"),
        {"n": 1.5, "": 2, "*": 0},
        True,
        False,
    )
    assert (b.is_mean, b.reads_truth, b.confidence, b.price, b.aim) == (True, True, 0.95, 3, 0.01)
    assert (c.is_at_most, c.is_yes_or_no, c.price, c.per, c.place.line) == (False, True, None, ("g",), 6)
    assert not file.with_params({"big": "x"}).constraints["c"].is_yes_or_no
    assert file.resolved()["constraints"]["c"] == {
        "sum": 'action == "review" and big',
        "at_least": 3,
        "per": ["g"],
    }
    assert load(file.resolved()).resolved() == file.resolved()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("5", "must be given"),
        ("{at_most: 5}", "sum or mean is missing"),
        ("{sum: {pass: 1}}", "at_most or at_least is missing"),
        ("{sum: {pass: 1}, mean: {pass: 1}, at_most: 1}", "only one of sum and mean"),
        ("{sum: {pass: 1}, at_most: 5, at_least: 1}", "two constraints"),
        ("{sum: {pass: 1}, atmost: 5}", 'did you mean "at_most"'),
        ("{sum: {reveiw: 1}, at_most: 5}", 'did you mean "review"'),
        ('{sum: action == "reveiw", at_most: 5}', 'did you mean "review"'),
        ("""{sum: 'action in ["pass", "reveiw"]', at_most: 5}""", 'did you mean "review"'),
        ('{mean: truth == "bda", among: {pass: 1}, at_most: 5%}', "not one of the classes"),
        ("{sum: action == review, at_most: 5}", "without quotes"),
        ("{sum: action == 1, at_most: 5}", "not one of the actions"),
        ("{sum: action * 2, at_most: 5}", "as a number"),
        ("{sum: x, at_most: 5}", "whatever is decided"),
        ("{sum: {pass: 1}, among: x, at_most: 5}", "only with a mean"),
        ("{sum: {pass: 1}, at_most: 5%}", "mean in place of sum"),
        ("{mean: {pass: 1}, at_most: 5}", "as in 5%"),
        ('{sum: {pass: 1}, at_most: action == "pass"}', "cannot depend"),
        ("{sum: {pass: 1}, at_most: 1 / 0}", "not a finite number"),
        ("{sum: {pass: x + 1 / 0}, at_most: 1}", 'not a finite number for the action "pass"'),
        ("{mean: {pass: 1}, among: -1, at_most: 5%}", "among cannot be negative"),
        ("{sum: {pass: -1}, at_most: 5, hard: true}", "cannot be negative"),
        ("{sum: {pass: 1}, at_least: 5, hard: true}", "hard goes only"),
        ("{mean: {pass: 1}, at_most: 5%, hard: true}", "hard goes only"),
        ("{sum: {pass: 1}, at_most: 5, hard: very}", "true or false"),
        ("{sum: {pass: 1}, at_most: 5, price: -1}", "is not a price"),
        ("{sum: {pass: 1}, at_most: 5, price: cheap}", "is not a price"),
        ("{sum: {pass: 1}, at_most: 5, price: [1]}", "single value"),
        ('{sum: {pass: 1}, at_most: 5, price: {"*": 1}}', "need per"),
        ("{sum: {pass: 1}, at_most: 5, per: g, price: {n: 1}}", 'lack "*"'),
        ('{sum: {pass: 1}, at_most: 5, per: g, price: {n: -1, "*": 1}}', "is not a price"),
        ('{sum: {pass: 1}, at_most: 5, per: g, price: {n: 1, N: 2, "*": 1}}', "a second price"),
        ("{sum: {pass: 1}, at_most: 5, price: 1, aim: 2}", "aim goes only"),
        ("{mean: {pass: 1}, at_most: 5%, confidence: 95%}", "reads truth"),
        ('{mean: truth == "bad", among: {pass: x}, at_most: 5%, confidence: 95%}', "yes-or-no"),
        ('{mean: truth == "bad", among: {pass: 1}, at_most: 5%, confidence: 95}', "not a confidence"),
    ],
)
def test_a_malformed_constraint_is_refused_by_name_and_line(text, words):
    with pytest.raises(BayescostError) as caught:
        CompiledCosts(load(f"{HEAD}  mine: {text}\n"))
    assert str(caught.value).startswith('c.yaml, line 4: in the constraint "mine", ')
    assert words in str(caught.value)


def test_too_many_constraints():
    lines = "".join(f"  c{n}: {{sum: {{pass: 1}}, at_most: 5}}\n" for n in range(MOST_CONSTRAINTS + 1))
    with pytest.raises(BayescostError, match=f"limit of {MOST_CONSTRAINTS}"):
        load(HEAD + lines)


def test_a_cost_file_can_reach_a_clusters_workers():
    file = load(entry(sum="(action == last) * rate[last]", at_most=5) + 'lookups: {rate: {"*": 2}}')
    assert pickle.loads(pickle.dumps(file)).resolved() == file.resolved()
