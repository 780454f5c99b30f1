"""How sums merge, and when they become unknown."""

import json

import numpy as np
import pytest

from bayescost_cli.report import tally as module
from bayescost_cli.report.contents import SUMS
from bayescost_cli.report.tally import Keyed, Over, Tally, sums_over

RULES = {
    **SUMS,
    **sums_over(Over.ALL_ROWS, "of_all", "budget", "use"),
    **sums_over(Over.ALL_ROWS, "bound", blocks=np.fmax),
    **sums_over(Over.LABELLED_ROWS, "of_labelled"),
}


def tally(rows=1, labelled=0, tables=None, **sums):
    counts = {"decisions": np.array([[rows]], float), "labelled_by_class": np.array([[labelled]], float)}
    return Tally(Keyed.of([""], counts), {k: np.array(v, float) for k, v in sums.items()}, tables or {})


def budget(**groups):
    use, bound = np.array(list(groups.values()), float).T
    return tally(tables={"budget/mail": Keyed.of(list(groups), {"use": use, "bound": bound})})


def added(*tallies, are_runs=True):
    total = Tally(rules=RULES)
    for each in tallies:
        total.add(each, are_runs)
    return total


@pytest.mark.parametrize("place", range(3))
def test_a_sum_that_any_run_lacks_is_unknown(place):
    tallies = [tally(1, 1, of_all=2, of_labelled=3) for _ in range(2)]
    tallies.insert(place, tally(1, 1))
    assert added(*tallies).overall == {}


@pytest.mark.parametrize("order", [1, -1])
def test_a_run_without_such_rows_leaves_a_sum_known(order):
    tallies = [tally(1, 1, of_all=2, of_labelled=3), tally(1, 0, of_all=5), tally(0, 0)]
    assert added(*tallies[::order]).overall == {"of_all": 7, "of_labelled": 3}


def test_sums_of_unlike_shapes_are_unknown():
    assert added(tally(of_all=[1]), tally(of_all=[1, 2]), tally(of_all=[1])).overall == {}


@pytest.mark.parametrize(("are_runs", "bound"), [(False, -5), (True, -10)])
def test_a_keyed_table_merges_by_name_as_declared(are_runs, bound):
    total = added(budget(north=(1, -5), south=(2, 7)), budget(east=(4, -1), north=(3, -5)), are_runs=are_runs)
    table = Tally.from_json(json.loads(json.dumps(total.to_json([]))), [], RULES).tables["budget/mail"]
    assert {name: table.group(name) for name in table.groups} == {
        "north": {"use": 4, "bound": bound},
        "south": {"use": 2, "bound": 7},
        "east": {"use": 4, "bound": -1},
    }


def test_a_keyed_table_with_too_many_groups_stays_unknown(monkeypatch):
    monkeypatch.setattr(module, "MOST_GROUPS", 2)
    assert added(budget(a=(1, 1), b=(1, 1)), budget(c=(1, 1)), budget(a=(1, 1))).tables == {}


def test_the_checksum_covers_keyed_tables():
    stored = budget(north=(1, 5)).to_json([])
    stored["tables"]["budget/mail"]["groups"] = ["south"]
    with pytest.raises(ValueError, match="checksum"):
        Tally.from_json(stored, [], RULES)


def test_a_later_versions_sum_is_passed_over():
    assert Tally.from_json(tally(of_all=1, unheard_of=2).to_json([]), [], RULES).overall == {"of_all": 1}
