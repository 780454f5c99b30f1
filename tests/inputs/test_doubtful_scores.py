"""Scores that are valid one by one, but are probably not what they are taken for."""

import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from in_process import decided, output, piped, refusal, run

from bayescost_cli.core.errors import BayescostError

from support import parse_csv

NUMBERED = "miss_cost: {0: 1, 1: 1}\n"
THREE = "classes: [a, b, c]\ncosts: zero-one\n"


@pytest.fixture
def warnings(work, capfd):
    def of(table, flags="", **more):
        output(
            work, table if isinstance(table, str) else pd.DataFrame(table).to_csv(index=False), flags, **more
        )
        return capfd.readouterr().err

    return of


@pytest.mark.parametrize("first", ["1,0", "1.0,0.0", "1e+00,0e+00", "0.00,1.00", "1.0,0.0,x", "0.0,1.0e0"])
def test_a_row_of_scores_is_no_header(work, first):
    table = f"{first}\n0.2,0.8{',y' * first.endswith('x')}\n"
    message = refusal(work, table, costs=NUMBERED)
    assert "line 1" in message
    assert "--header" in message
    assert len(decided(work, table, "--prob-pattern {}", costs=NUMBERED)) == 1


def test_a_row_of_three_logits_is_no_header(work):
    costs = "classes: [0, 1, 2]\ncosts: zero-one"
    assert "--header" in refusal(work, "2.0,0.0,1.0\n1.5,0.2,0.1\n", "--scores logit", costs=costs)


def test_every_input_s_header_is_checked(work):
    work.write("second.csv", "1.0,0.0\n0.2,0.8\n")
    assert "second.csv, line 1" in refusal(work, "0,1\n0.2,0.8\n", "second.csv", costs=NUMBERED)


@pytest.mark.parametrize(
    ("table", "flags", "is_doubted"),
    [
        ("0,1\n0.2,0.8\n", "", False),
        ("0.0,1.0\n0.2,0.8\n", "", True),
        ("1,0\n0.2,0.8\n", "--trust scores", False),
        ("0.2,0.8\n", "--header 1.0,0.0", False),
        ("id,1.0,0.0\n7,0.2,0.8\n", "", False),
        ("note,1.0,0.0\n,0.2,0.8\n", "--prob 1=1.0", False),
    ],
)
def test_numbered_headers(warnings, table, flags, is_doubted):
    assert ("--header" in warnings(table, flags, costs=NUMBERED)) == is_doubted


@pytest.mark.parametrize("nest", [False, True])
def test_a_list_of_classes_in_another_order_is_not_ignored(work, nest):
    rows = [{"labels": list(order), "scores": [0.5, 0.3, 0.2]} for order in ["abc"] * 50 + ["cab"]]
    lines = [json.dumps({"out": row} if nest else row) + "\n" for row in rows]
    path = "out." * nest
    flags = f"--prob-vector {path}scores"
    assert len(decided(work, "".join(lines[:-1]), flags, "in.jsonl", THREE)) == 50
    (work.folder / "out").unlink()
    message = refusal(work, "".join(lines), flags, "in.jsonl", THREE)
    assert "line 51" in message
    assert f"--prob-classes {path}labels" in message


def test_rows_in_another_order_are_not_just_skipped(work):
    table = 'whatever,p\n"[a, b, c]",[.5 .3 .2]\n"[b, a, c]",[.5 .3 .2]\n'
    assert "--prob-classes whatever" in refusal(work, table, "--prob-vector p --on-bad skip", costs=THREE)


def test_looking_at_the_first_rows_of_a_pipe_loses_none(work):
    with piped(b"id,p\n" + b"1,[0.2 0.5 0.3]\n" * 100) as path:
        run(work, f"decide {path} --prob-vector p -q -o out.csv", THREE)
    assert len(parse_csv(work.read("out.csv"))) == 100


@pytest.mark.parametrize(
    ("indexed", "is_refused"),
    [
        ({"label": ["b", "a", "c"]}, True),
        ({"y": ["b", "a", "c", "__unknown"]}, True),
        ({"label": ["a", "b", "c"], "grade": ["c", "b", "a"]}, False),
        ({"city": ["y", "x", "z"]}, False),
    ],
)
def test_the_order_in_spark_s_metadata(work, indexed, is_refused):
    fields = [{"name": name, "metadata": {"ml_attr": {"vals": values}}} for name, values in indexed.items()]
    metadata = {"org.apache.spark.sql.parquet.row.metadata": json.dumps({"fields": fields})}
    table = pa.table({"p": [{"type": 1, "values": [0.5, 0.3, 0.2]}]}, metadata=metadata)
    pq.write_table(table, work.folder / "in.parquet")
    command = "decide in.parquet --prob-vector p -q -o out.csv"
    if is_refused:
        with pytest.raises(BayescostError, match=r'classes: \["b", "a", "c"\]'):
            run(work, command, THREE)
    run(work, command, THREE.replace("a, b", "b, a") if is_refused else THREE)
    assert parse_csv(work.read("out.csv"))[0]["decision"] == ("b" if is_refused else "a")


@pytest.mark.parametrize(
    ("table", "flags", "cure"),
    [
        ("well,sick\n-1.2,2.4\n0.3,-0.7\n", "", "--scores logit"),
        ("well,sick\n0.4,2.4\n0.3,-1.7\n", "", "--scores logit"),
        ("well,sick\n-0.51,-0.92\n", "", "--scores logit"),
        ("p\n-2.5\n0.3\n", "--prob sick=p", "--scores logit"),
        ("p\n[-1.2 2.4]\n", "--prob-vector p", "--scores logit"),
        ("well,sick\n0.3,-0.3\n-0.8,0.8\n", "", "residuals"),
        ("p\n-0.25\n0.7\n", "--prob sick=p", "residuals"),
        ("resid\n-2.5\n0.3\n", "--prob sick=resid", "residuals"),
        ("well,sick\n60,40\n", "", "percentages: pass --normalize"),
        ("p\n37.5\n0.4\n", "--prob sick=p", "percentages"),
        ("p\n640\n712\n", "--prob sick=p", "fix the cell"),
        ("p\n0.2\n-9\n", "--prob sick=p", "fix the cell"),
    ],
)
def test_a_hint_fits_the_numbers(work, table, flags, cure):
    message = refusal(work, table, flags)
    assert cure in message
    assert ("logit" in message) == ("logit" in cure)


def test_a_score_for_each_action_may_always_pass_a_half(warnings):
    assert not warnings("p_wait,p_treat\n" + "0.9,0.8\n" * 30, "--prob 'sick=p_{action}'")


def test_a_lone_log_probability_is_not_passed_off_as_a_logit(work):
    assert "not for a lone log-probability" in refusal(work, "p\n-0.1\n-2.3\n", "--prob sick=p")
    assert "log-probabilit" not in refusal(work, "p\n-0.1\n2.3\n", "--prob sick=p")


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ("True,False\n0.9,0.1\n", ""),
        ("prob_no,prob_yes\n0.1,0.9\n", ""),
        ("m_True\n0.9\n", "--prob-pattern m_{}"),
        ("p_no,p_yes,m_0,m_1\n0.9,0.1,0.1,0.9\n", ""),
    ],
)
def test_score_columns_may_spell_yes_and_no_their_own_way(work, table, flags):
    assert decided(work, table, flags, costs=NUMBERED) == [("1", 0.1)]


def test_a_feature_of_yes_and_no_is_no_score(work):
    assert "found no score columns" in refusal(work, "smokes_no,smokes_yes\n0.2,0.8\n", costs=NUMBERED)
