"""Every way to write the matrix."""

import json

import numpy as np
import pytest

from bayescost_cli.costs.compiled import CompiledCosts
from bayescost_cli.costs.file import parse_cost_file


def load(text):
    return parse_cost_file(text.encode(), "c.yaml")


def matrix(text):
    return CompiledCosts(load(text)).cells.fixed.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "costs:\n  ok: {ok: 0, bad: 1}\n  bad: {ok: 9, bad: 0}",
        "costs:\n  ok:\n    ok: 0\n    bad: 1\n  bad:\n    bad: 0\n    ok: 9",
        "costs:\n  ok: {ok: 0, bad: 1}\n  bad: {OK: 9, ' Bad ': 0}",
        "classes: [ok, bad]\nactions: [ok, bad]\ncosts:\n  bad: {bad: 0, ok: 9}\n  ok: {bad: 1, ok: 0}",
        "rows: action\ncosts:\n  ok: {ok: 0, bad: 9}\n  bad: {ok: 1, bad: 0}",
        "classes: [ok, bad]\ncosts: [[0, 1], [9, 0]]",
        "classes: [ok, bad]\nrows: action\ncosts:\n- [0, 9]\n- [1, 0]",
        "miss_cost: {ok: 1, bad: 9}",
        "params: {third: 3, miss: third ** 2}\nmiss_cost: {ok: 100%, bad: miss}",
        '{"classes": ["ok", "bad"], "costs": [[0, 1e0], [0.9E1, -0]]}',
        "costs:\n  ok: &row {ok: 0, bad: 1}\n  bad: {<<: *row, ok: 9, bad: 0}",
        "params:\nlimits:\nallow:\npriors:\nmiss_cost: {ok: 1, bad: 9}",
    ],
)
def test_one_matrix_in_every_spelling(text):
    assert load(text).classes == load(text).actions == ("ok", "bad")
    assert matrix(text) == [[0, 1], [9, 0]]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("zero-one", [[0, 1, 1], [1, 0, 1], [1, 1, 0]]),
        ("linear", [[0, 1, 2], [1, 0, 1], [2, 1, 0]]),
        ("quadratic", [[0, 1, 4], [1, 0, 1], [4, 1, 0]]),
    ],
)
def test_named_matrices(name, cells):
    assert matrix(f"classes: [a, b, c]\ncosts: {name}") == cells


def test_actions_may_reorder_a_named_matrix():
    assert matrix("classes: [a, b, c]\nactions: [c, a, b]\ncosts: linear") == [
        [2, 0, 1],
        [1, 1, 0],
        [0, 2, 1],
    ]


def test_rows_that_are_actions_need_not_be_square():
    file = load("rows: action\ncosts:\n  x: {a: 1, b: 2}\n  y: {a: 3, b: 4}\n  z: {a: 5, b: 6}")
    assert (file.classes, file.actions) == (("a", "b"), ("x", "y", "z"))
    assert file.grid.numbers.tolist() == [[1, 3, 5], [2, 4, 6]]


def test_abstain_is_a_last_action():
    text = "params: {fee: 0.2}\nmiss_cost: {a: 1, b: 5}\nabstain: fee / 2"
    assert load(text).actions == ("a", "b", "abstain")
    assert matrix(text) == [[0, 1, 0.1], [5, 0, 0.1]]


def test_names_stay_as_typed():
    names = ("no", "on", "01", "1.10", "null", "~", "1e3", "2024-01-01", "True")
    assert load(f"classes: [{', '.join(names)}]\ncosts: zero-one").classes == names
    assert load("miss_cost:\n" + "".join(f"  {name}: 1\n" for name in names)).classes == names


@pytest.mark.parametrize(
    ("cell", "value"),
    [("1e3", 1000), ("010", 10), ("-.5", -0.5), ("+2", 2), ("10%", 0.1), ("0,5", 0.5), ("1_000", 1000),
     ("1,234.50", 1234.5), ("−3", -3), ("1/4", 0.25), ("1e-300", 1e-300), ("2 - 1", 1)],
)  # fmt: skip
def test_spellings_of_a_number(cell, value):
    assert matrix(f"miss_cost:\n  a: {cell}\n  b: 1")[0][1] == value


def test_a_thousand_classes():
    classes = f"classes: {json.dumps([f'c{n}' for n in range(1000)])}\n"
    distance = np.abs(np.arange(1000)[:, None] - np.arange(1000))
    assert np.array_equal(load(classes + "costs: quadratic").grid.numbers, distance**2)
    weights = json.dumps({f"c{n}": n for n in range(1000)})
    assert np.array_equal(
        load(f"miss_cost: {weights}").grid.numbers, np.arange(1000)[:, None] * (distance > 0)
    )


def test_a_resolved_file_reads_back_as_itself():
    file = load(
        "currency: EUR\nparams: {fee: 2, loss: amount * fee}\nrows: action\nabstain: fee\n"
        "costs:\n  x: {a: 0, b: loss}\n  y: {a: 1, b: 0}\n"
        "priors: {train: uniform, deploy: {a: 75%, b: 1/4}}\n"
        "limits: {y: 1%}\nallow: {y: tier != 'gold'}\nobserved: [x]"
    ).with_params({"fee": "3"})
    resolved = file.resolved()
    assert resolved["params"] == {"fee": 3, "loss": "amount * fee"}
    assert resolved["costs"] == [[0, 1, "fee"], ["loss", 0, "fee"]]
    assert resolved["priors"] == {"train": {"a": 0.5, "b": 0.5}, "deploy": {"a": 0.75, "b": 0.25}}
    assert load(json.dumps(resolved)).resolved() == resolved
