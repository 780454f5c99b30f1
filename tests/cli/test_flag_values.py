"""Flags that are given twice, and values that are easily misread."""

import json
import warnings
from contextlib import chdir

import pytest
from in_process import decided, run

from bayescost_cli.cli.app import run_app
from bayescost_cli.core.errors import UsageError

from support import SICK_COSTS

TABLE = "a,b,risk,old,y\n1,2,0.5,0.4,sick\n1,2,0.1,0.2,well\n"


@pytest.mark.parametrize(
    "flags",
    ["--weight a --weight b", "--on-bad skip --on-bad stop", "--precision 3 --precision 4", "-o other"],
)
def test_two_values_for_one_flag(work, flags):
    with pytest.raises(UsageError, match="given twice"):
        decided(work, TABLE, f"--prob sick=risk {flags}")


def test_the_same_value_twice_is_no_contradiction(work):
    with warnings.catch_warnings(action="error"):
        found = decided(work, TABLE, "--prob sick=risk --explore 0 --explore 0%")
    assert found == decided(work, TABLE, "--prob sick=risk")


def test_typed_gates_join_those_of_the_job_file(work):
    work.write("job.yaml", "prob: {sick: risk}\nfail-if: [rows < 10]\n")
    error = work.shell(f"bayescost report {work.job(TABLE)} --job job.yaml --fail-if 'rows > 1'").err
    assert "rows < 10 fired" in error
    assert "rows > 1 fired" in error


@pytest.mark.parametrize("name", ["x>", "<=50K", "a<b"])
def test_a_class_with_a_sign_in_its_name(work, name):
    costs = json.dumps({"miss_cost": {"other": 1, name: 2}})
    assert [action for action, _ in decided(work, TABLE, f"--prob '{name}=risk'", costs=costs)] == [
        name,
        "other",
    ]


def test_merge_knows_the_challengers_names(work):
    work.write("in.csv", TABLE)
    run(work, "report in.csv --prob sick=risk --versus old --label y -o r.json", SICK_COSTS)
    with chdir(work.folder), pytest.raises(UsageError, match='has no "odl"'):
        run_app(["merge", "r.json", "--fail-if", "versus.odl.changed > 0"])
