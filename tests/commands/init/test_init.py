"""`init`: a starter that runs as written, with the command that it shows."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from bayescost_cli.commands.init.starter import starter
from bayescost_cli.commands.init.survey import survey
from bayescost_cli.core import flags as declared
from bayescost_cli.core.errors import BayescostError
from bayescost_cli.costs.file import parse_cost_file
from bayescost_cli.tables.io.options import ReadOptions
from bayescost_cli.tables.io.table import Files

from support import PATIENTS, parse_csv

AWKWARD = [
    "no", "01", "1.10", "null", "a: b", "#x", "<<", "~", "a,b", "it's", '"q"', "“q”", "- x", "(", "{}", "é",
    "a\nb", "\\", "\u00a0x", "x\u2028",
]  # fmt: skip


def load(text):
    return parse_cost_file(text.encode(), "costs.yaml")


def shown_commands(text):
    return re.findall(r"^#   bayescost (.*)", text, re.MULTILINE)


@pytest.mark.parametrize("classes", [AWKWARD, AWKWARD[::-1][:3], [*AWKWARD, "one more"], ["a", "b" * 2000]])
def test_any_class_names_survive(classes):
    text = starter(classes, [])
    file = load(text)
    assert file.classes == file.actions == tuple(classes)
    assert np.array_equal(file.grid.numbers, 1 - np.eye(len(classes)))
    other_tool = yaml.safe_load(text)
    assert list(other_tool.get("classes", other_tool["costs"])) == classes


def test_up_to_twenty_classes_are_written_cell_by_cell():
    names = [f"c{n}" for n in range(21)]
    assert "costs: zero-one" not in starter(names[:20], [])
    assert "costs: zero-one" in starter(names, [])


def test_every_commented_key_works_once_uncommented():
    text = re.sub(r"^# (?=[a-z]+: \S)", "", starter(["no", "a: b"], []), flags=re.MULTILINE)
    keys = {"currency", "params", "priors", "limits", "constraints", "allow", "observed"}
    assert keys < set(load(text).resolved())
    assert load(text).actions[-1] == "abstain"


@pytest.mark.parametrize(
    ("table", "flags", "classes", "decisions"),
    [
        (PATIENTS, "", "well sick", "well well sick"),
        (PATIENTS, "--classes sick,well", "sick well", "well well sick"),
        ("fee,ok,bad,flag\n" + "0.01,0.9,0.1,0\n" * 4 + "0.01,0.2,0.8,1\n", "", "ok bad", "ok ok ok ok bad"),
        ("p_cat,age,p_car\n0.2,30,0.8\n", "", "cat car", "car"),
        ("P (y=no);P (y=yes)\n0,25;0,75\n", "", "no yes", "yes"),
        ("p10,p11,y\n0.7,0.3,11.0\n0.1,0.9,10.0\n", "--label y", "10 11", "10 11"),
        ("p_a,p_b,p_c,y\n0.7,0.2,0.1,A\n0.1,0.2,0.7,A\n0,1,0,\n", "--label y", "A b c", "A c b"),
        ("logit_a,logit_b\n-2,3\n", "", "a b", "b"),
        ("score_a,score_b\n0.9,0.8\n", "", "a b", "a"),
        (
            "p_fraud,y\n0.9,fraud\n0.1,OK \n0.2,ok\n0.3,ok\n0.4,NA\n",
            "--label y",
            "ok fraud",
            "fraud ok ok ok ok",
        ),
        ("0.1|0.9\n", "--header a,b --delimiter '|'", "a b", "b"),
    ],
)
def test_the_shown_command_runs_on_the_user_s_data(work, table, flags, classes, decisions):
    work.write("my data.csv", table)
    work.run(f"init 'my data.csv' {flags} -o 'my costs.yaml'")
    text = work.read("my costs.yaml")
    assert load(text).classes == tuple(classes.split())
    work.run(shown_commands(text)[-1])
    output = work.read("decisions.csv")
    rows = parse_csv(output, re.search("(.)decision", output)[1])
    assert [row["decision"] for row in rows] == decisions.split()


def test_features_lead_to_fit(work):
    work.write(
        "data.csv", "x1,x2,y\n" + "".join(f"{n % 2 + n / 99},{n % 3},{1 + n % 2}\n" for n in range(24))
    )
    work.run("init data.csv --label y -o costs.yaml")
    for command in shown_commands(work.read("costs.yaml")):
        work.run(command.replace("NEW_ROWS", "data.csv"))
    assert [row["decision"] for row in parse_csv(work.read("decisions.csv"))] == ["1", "2"] * 12


def test_a_pipe_is_read_to_its_last_label(work):
    work.write("data.csv", "x,y\n" + "1,common\n" * 200_000 + "2,rare\n")
    assert load(work.shell("cat data.csv | bayescost init --label y").out).classes == ("common", "rare")


@pytest.mark.parametrize(
    ("table", "flags", "status", "words"),
    [
        ("age,is_a,is_b\n30,0,1\n40,1,0\n", "", 1, "--label COLUMN"),
        ("p_a,p_b,q_a,q_b\n0.1,0.9,0.6,0.4\n", "", 1, "several sets"),
        ("x,y\n1,a\n2,a\n", "--label y", 1, 'only the label "a"'),
        ("x,y\n1,a\n2,c\n", "--label y --classes a,b", 1, 'line 3, column "y"'),
        ("x,y\n" + "".join(f"1,{n}\n" for n in range(50)), "--label y", 1, "50 different labels"),
        (PATIENTS, "--label outcome", 1, '"outcome"'),
        (PATIENTS, "--classes well", 2, "two classes"),
        (PATIENTS, "--classes well,well", 2, "twice"),
    ],
)
def test_classes_are_never_guessed(work, table, flags, status, words):
    work.write("data.csv", table)
    assert words in work.fail(f"init data.csv {flags}", status)


def test_an_existing_file_is_left_alone(work):
    work.write("costs.yaml", "my work")
    assert "already exists" in work.fail("init --classes a,b -o costs.yaml", 2)
    assert work.read("costs.yaml") == "my work"


def suggestion(work, name, content, label=None, classes=()):
    path = work.write(name, content) if isinstance(content, str) else work.folder / name
    if not isinstance(content, str):
        pq.write_table(content, path)
    found = survey(Files([str(path)], ReadOptions()), label, classes)
    return " ".join(found.classes), found.scores and " ".join(declared.words(declared.recorded(found.scores)))


@pytest.mark.parametrize(
    ("rows", "classes", "shown"),
    [
        ([{"p": {"b": 0.2, "a": 0.8}}], "b a", "--prob-vector p"),
        ([{"p": [{"label": name, "score": 0.7}]} for name in "aab" * 400 + "c"], "a b c", "--prob-vector p"),
        ([{"labels": ["b", "a"], "scores": [0.8, 0.2]}], "b a", "--prob-vector scores --prob-classes labels"),
        (
            [{"id": 1, "out": {"labels": ["b", "a"], "scores": [0.8, 0.2]}}],
            "b a",
            "--prob-vector out.scores --prob-classes out.labels",
        ),
        (
            [{"predicted": "a", "prediction": 0.6}, {"predicted": "b", "prediction": 0.9}],
            "a b",
            "--prob-vector prediction --prob-classes predicted",
        ),
    ],
)
def test_scores_that_carry_their_classes(work, rows, classes, shown):
    assert suggestion(work, "in.jsonl", "".join(json.dumps(row) + "\n" for row in rows)) == (classes, shown)


def test_the_order_of_a_vector_is_never_taken_from_the_labels(work):
    table = "probs,y\n[0.2 0.8],b\n[0.3 0.7],b\n[0.9 0.1],a\n"
    with pytest.raises(BayescostError, match="in that order"):
        suggestion(work, "in.csv", table, "y")
    assert suggestion(work, "in.csv", table, "y", ["a", "b"]) == ("a b", "--prob-vector probs")


def test_spark_s_metadata_gives_the_order(work):
    fields = {"fields": [{"name": "label", "metadata": {"ml_attr": {"vals": ["b", "a"]}}}]}
    table = pa.table(
        {"label": [0.0], "rawPrediction": [[0.7, -0.7]], "probability": [[0.8, 0.2]]},
        metadata={"org.apache.spark.sql.parquet.row.metadata": json.dumps(fields)},
    )
    assert suggestion(work, "in.parquet", table) == ("b a", "--prob-vector probability")


@pytest.mark.parametrize(
    ("table", "shown"),
    [
        ("R_a,R_b\n0.3,-0.3\n-0.1,0.1\n", None),
        ("logit_a,logit_b\n2,3\n", "--scores logit"),
        ("predicted,score\na,0.1\nb,0.9\n", None),
    ],
)
def test_no_flag_is_suggested_that_would_misread(work, table, shown):
    assert suggestion(work, "in.csv", table, classes=["a", "b"])[1] == shown


def test_a_first_row_of_scores_names_no_classes(work):
    with pytest.raises(BayescostError, match="--header"):
        suggestion(work, "in.csv", "0.99,0.01\n0.3,0.7\n")


@pytest.mark.parametrize("sides", [["1", "2"], ["_home", "_away", "_tie"]])
@pytest.mark.parametrize("outcome", ["prob{}_outcome", "won{}"])
def test_the_outcomes_beside_forecasts_are_not_the_scores(work, sides, outcome):
    random = np.random.default_rng(0)
    chances = random.dirichlet([3] * len(sides), 60)
    won = np.eye(len(sides))[random.integers(0, len(sides), 60)]
    won[0] = 1 / len(sides)
    columns = {}
    for at, side in enumerate(sides):
        columns |= {f"prob{side}": chances[:, at], outcome.format(side): won[:, at]}
    pq.write_table(pa.table(columns), work.folder / "games.parquet")
    found = survey(Files([str(work.folder / "games.parquet")], ReadOptions()), None, [])
    assert found.classes == [side.lstrip("_") for side in sides]
    assert found.scores.prob_pattern in (None, "prob{}", "prob_{}")


@pytest.mark.parametrize(
    ("amounts", "actions"),
    [
        ([*np.arange(3000) % 80, -2, 50_000], "0:79:1"),
        (np.arange(-50, 50), "-50:49:1"),
        (np.arange(60) / 100, "0:0.59:0.001"),
        ([0, 0], "0:100:1"),
    ],
)
def test_the_actions_for_an_amount_follow_neither_returns_nor_outliers(work, amounts, actions):
    work.write("data.csv", "x,y\n" + "".join(f"1,{amount}\n" for amount in amounts))
    text = work.run("init data.csv --label y --truth number").out
    assert load(text).resolved()["actions"] == actions
