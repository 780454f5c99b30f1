"""A priced cost file as it is used: in a stream, in shards, in SQL, and under a hard bound."""

import json
import sqlite3
import subprocess
import warnings

import numpy as np
import pandas as pd
import pytest
from commands.price.histories import SCORES, WARD, decided, patients, run

from bayescost_cli import api
from bayescost_cli.commands.decide import passes

PRICED = f"""{WARD}constraints:
  time: {{sum: {{scan: length}}, at_most: 9000, per: [day:day, ward], price: {{EAST: 0.5, "*": 2}}}}
  missed: {{mean: truth == "sick", among: action == "wait", at_most: 90%, price: 7, aim: 1%}}
  study: {{sum: action == "admit", at_least: 1, price: 0.75}}
"""
HARD = WARD + "constraints: {time: {sum: {scan: length}, at_most: 60, per: ward, price: 0.5, hard: true}}\n"


def true_costs(table):
    return np.stack([table.p * table.harm, 2 + 6 * table.p, 9 - 6 * table.p])


def test_charges_move_the_decisions_and_are_no_part_of_the_costs(work):
    table = patients()
    charges = [
        7 * (table.p - 0.01),
        table.length * np.where(table.ward == "east", 0.5, 2),
        0 * table.p - 0.75,
    ]
    best = (true_costs(table) + charges).argmin(axis=0)
    with pytest.warns(api.BayescostWarning, match='no price for groups such as "west"'):
        found = api.decide(table, work.write("live.yaml", PRICED), prob=SCORES)
    assert found["decision"].tolist() == np.array(["wait", "scan", "admit"])[best].tolist()
    assert found["expected_cost"].to_numpy() == pytest.approx(true_costs(table)[best, range(len(table))])

    run(
        work,
        "sql -c live.yaml --table t --columns p,harm,length,ward,day --prob sick=p --dialect sqlite -o q.sql",
    )
    database = sqlite3.connect(":memory:")
    table.to_sql("t", database, index=False)
    assert pd.read_sql(work.read("q.sql"), database)["decision"].tolist() == found["decision"].tolist()
    database.close()


@pytest.mark.parametrize("rows", [1, 7, 1000])
def test_a_hard_bound_closes_an_action_in_input_order(work, monkeypatch, rows):
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", rows)
    table, used, expected = patients(150), {"east": 0, "west": 0}, []
    for row, (wait, scan, admit) in zip(table.itertuples(), true_costs(table).T, strict=True):
        fits = used[row.ward] + row.length <= 60 + 1e-9
        costs = {"wait": wait, "scan": scan + 0.5 * row.length if fits else np.inf, "admit": admit}
        expected.append(min(costs, key=costs.get))
        used[row.ward] += row.length * (expected[-1] == "scan")
    assert min(used.values()) > 58
    assert decided(table, work.write("live.yaml", HARD), whole=True).tolist() == expected


def test_a_frame_may_be_only_a_part_of_the_run(work):
    with pytest.raises(api.BayescostError, match="whole=True"):
        decided(patients(), work.write("live.yaml", HARD))


def test_a_slow_pipe_gets_each_decision_before_it_sends_the_next_row(work):
    work.write("live.yaml", HARD)
    line = "bayescost decide -c live.yaml --prob sick=p -q --keep ward"
    with work.start(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"ward,length,harm,p\n")
        answers = []
        for length in (2, 2, 57, 1):
            process.stdin.write(b"east,%d,50,0.2\n" % length)
            answers += [process.stdout.readline() for _ in range(1 if answers else 2)][-1:]
        process.stdin.close()
    assert [answer.split(b",")[1] for answer in answers] == [b"scan", b"scan", b"admit", b"scan"]


def merged(work, costs, parts):
    live = work.write("live.yaml", costs)
    for number, part in enumerate(parts):
        work.write(f"{number}.json", json.dumps(api.report(part, live, prob=SCORES, label="y")))
    run(work, "merge 0.json 1.json -o all.json")
    return json.loads(work.read("all.json"))


@pytest.mark.filterwarnings("ignore::bayescost_cli.api.BayescostWarning")
def test_shards_add_up_to_the_one_run(work):
    table = patients()
    found = merged(work, PRICED, [table[::2], table[1::2]])
    whole = api.report(table, work.folder / "live.yaml", prob=SCORES, label="y")
    for name, figures in whole["constraints"].items():
        for key in ("expected", "realized", "bound", "met", "price"):
            assert found["constraints"][name][key] == pytest.approx(figures[key])


def test_merge_checks_a_hard_bound_again(work, capsys):
    assert merged(work, HARD, [patients()[:300], patients()[300:]])["constraints"]["time"]["met"] is False
    assert "each run kept it alone" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("bound", "warns"),
    [("at_most: 95", False), ("at_most: 60", True), ("at_least: 110", False), ("at_least: 150", True)],
)
def test_only_a_miss_beyond_chance_warns(work, bound, warns):
    live = work.write("live.yaml", WARD + f"constraints: {{n: {{sum: {{scan: 1}}, {bound}, price: 0}}}}\n")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        report = api.report(pd.DataFrame({"p": [0.2] * 100, "harm": 30}), live, prob=SCORES)
    assert report["constraints"]["n"]["met"] is False
    assert any("beyond chance" in str(each.message) for each in caught) == warns


def test_labels_that_belie_a_guarantee_warn(work):
    entry = '{mean: truth == "sick", among: action == "wait", at_most: 2%, confidence: 95%, price: 1}'
    live = work.write("live.yaml", WARD + f"constraints: {{missed: {entry}}}\n")
    with pytest.warns(api.BayescostWarning, match="unlike those that it was priced on"):
        api.report(patients().assign(p=0.01), live, prob=SCORES, label="y")
