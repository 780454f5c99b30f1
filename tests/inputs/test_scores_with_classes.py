"""Scores that carry their classes, in every format."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from in_process import output, refusal, run

from bayescost_cli import api

from support import parse_csv

CLASSES = ["cat", "dog", "sea lion"]
COSTS = "classes: [cat, dog, sea lion]\ncosts: zero-one\n"
SHARES = [0.1, 0.2, 0.7]
KEYED = {"sea lion": 0.7, "cat": 0.1, "dog": 0.2}
FLAGS = "--prob-vector p --add posteriors"


def shares_in(text, classes=CLASSES):
    return np.array([[float(row[f"posterior_{name}"]) for name in classes] for row in parse_csv(text)])


def table_of(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def from_parquet(work, columns, flags=""):
    pq.write_table(pa.table(columns), work.folder / "in.parquet")
    run(work, f"decide in.parquet -q -o out.csv {FLAGS} {flags}", COSTS)
    return shares_in(work.read("out.csv"))


def in_every_format(work, rows, prob_classes=None):
    flags = f"--prob-classes {prob_classes}" if prob_classes else ""
    frame = pd.DataFrame(rows)
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    yield shares_in(output(work, lines, f"{FLAGS} {flags} --output-format csv", "in.jsonl", COSTS))
    yield shares_in(output(work, frame.to_csv(index=False), f"{FLAGS} {flags}", costs=COSTS))
    yield from_parquet(work, pa.Table.from_pylist(rows), flags)
    costs = {"classes": CLASSES, "costs": "zero-one"}
    decided = api.decide(frame, costs, prob_vector="p", prob_classes=prob_classes, add=["posteriors"])
    yield decided[[f"posterior_{name}" for name in CLASSES]].to_numpy()


@pytest.mark.parametrize("shape", ["keyed", "labelled", "parallel"])
def test_any_order_and_any_top_k_in_every_format(work, shape):
    random = np.random.default_rng(0)
    rows, expected = [], []
    for shares in random.dirichlet([1, 1, 1], 12):
        kept = random.permutation(3)[: random.integers(1, 4)]
        names, scores = [CLASSES[at] for at in kept], shares[kept].tolist()
        rest = (1 - sum(scores)) / max(1, 3 - len(kept))
        expected.append([shares[at] if at in kept else rest for at in range(3)])
        pairs = list(zip(names, scores, strict=True))
        cells = {
            "keyed": dict(pairs),
            "labelled": [{"score": s, "tag": n} for n, s in pairs],
            "parallel": scores,
        }
        rows.append({"p": cells[shape], "names": names})
    for found in in_every_format(work, rows, "names" if shape == "parallel" else None):
        assert found == pytest.approx(np.array(expected))


def test_the_score_of_the_predicted_class(work):
    rows = [{"best": "Dog", "p": 0.8}, {"best": "sea lion", "p": 1.00001}]
    for found in in_every_format(work, rows, "best"):
        assert found == pytest.approx(np.array([[0.1, 0.8, 0.1], [0, 0, 1]]))


def test_a_decimal_comma_does_not_split_a_lone_score(work):
    text = output(work, "best;p\ndog;0,8\n", f"{FLAGS} --prob-classes best", costs=COSTS)
    assert text.endswith("0,1;0,8;0,1\n")


@pytest.mark.parametrize(
    "cell",
    [
        "{sea lion: 0.7, cat: 0.1, dog: 0.2}",
        "{sea lion=0.7, cat=0.1, dog=0.2}",
        "{sea lion -> 0.7, cat -> 0.1, dog -> 0.2}",
        "{np.str_('sea lion'): np.float32(0.7), 'cat': .1, \"dog\": 2e-1}",
        "{'sea lion': 0.7, 'cat': None, 'dog': '0.2'}",
        "[('sea lion', 0.7), ('cat', 0.1)]",
        "[{'label': 'sea lion', 'score': 0.7}\n {'label': 'cat', 'score': 0.1}]",
        '[[{"label": "sea lion", "score": 0.7}, {"label": "cat", "score": "0.1"}]]',
        "[Row(label='sea lion', score=0.7), Row(label='cat', score=0.1)]",
        "c('sea lion' = 0.7, cat = 0.1)",
        "(3,[0,1,2],[0.1,0.2,0.7])",
        "{'type': 1, 'size': None, 'indices': None, 'values': array([0.1, 0.2, 0.7])}",
    ],
)
def test_as_programs_print_them(work, cell):
    table = table_of(p=[cell, "[0.1, 0.2, 0.7]"])
    assert shares_in(output(work, table, FLAGS, costs=COSTS)) == pytest.approx(np.array([SHARES] * 2))


@pytest.mark.parametrize(
    "names",
    ["['sea lion' 'cat']", "{sea lion,cat}", 'c("sea lion", "cat")', "sea lion; cat", "[sea lion, cat]"],
)
def test_lists_of_classes_as_programs_print_them(work, names):
    text = output(
        work, table_of(p=["[0.7 0.1]"], names=[names]), f"{FLAGS} --prob-classes names", costs=COSTS
    )
    assert shares_in(text)[0] == pytest.approx(SHARES)


def test_a_parquet_map(work):
    cells = pa.array([list(KEYED.items()), [("dog", 0.5)]], pa.map_(pa.string(), pa.float32()))
    assert from_parquet(work, {"p": cells}) == pytest.approx(np.array([SHARES, [0.25, 0.5, 0.25]]))


def test_what_a_sparse_vector_leaves_out_is_zero(work):
    dense = {"type": 1, "size": None, "indices": None, "values": SHARES}
    sparse = {"type": 0, "size": 3, "indices": [2], "values": [0.99]}
    assert from_parquet(work, {"p": [dense, sparse]}) == pytest.approx(np.array([SHARES, [0, 0, 1]]))


def test_classes_that_are_numbers(work):
    line = '{"p": [{"prob": 0.8, "label": 1}, {"prob": 0.2, "label": 0}]}'
    text = output(work, line, f"{FLAGS} --output-format csv", "in.jsonl", "miss_cost: {0: 1, 1: 1}")
    assert shares_in(text, "01")[0] == pytest.approx([0.2, 0.8])


@pytest.mark.parametrize(
    ("cell", "flags", "words"),
    [
        ("{cat: 0.5, cow: 0.5}", "", '"cow" has a score'),
        ('{"cat": 0.5, "cat": 0.5}', "", '"cat" has more than one'),
        ("{cat: 0.5, dog: NaN}", "", "does not give a probability"),
        ("{cat: 0.5, dog: -0.1}", "", "does not give a probability"),
        ("{cat: 0,5, dog: 0,5}", "", "does not give a probability"),
        ("{cat: 0.5", "", "does not give a probability"),
        ("[{label: cat, score: 0.5, rank: 1}]", "", "does not give each score a class"),
        ("[{label: cat, score: 0.5, rank: 1}]", "", "no third key"),
        ("[{label: cat, score: null}]", "", "does not give a probability"),
        ("{cat: 70, dog: 20}", "--normalize", "leave out a class"),
        ("{cat: -0.1, dog: -3}", "--scores logit", "only probabilities may leave out"),
        ("(3,[1,1],[0.5,1])", "", "does not give a probability"),
        ("(3,[1,3],[1,0.5])", "", "does not give a probability"),
        ("(1e15,[1],[1])", "", "does not give a probability"),
        ("[" * 5000 + "a:", "", "does not give a probability"),
        ("0.9", "", "--prob-classes"),
        ("[0.5, 0.5]", "--prob-classes name", 'has 2 scores, but "name" names 1 class'),
    ],
)
def test_bad_cells(work, cell, flags, words):
    message = refusal(work, table_of(p=[cell], name=["cat"]), f"{FLAGS} {flags}", costs=COSTS)
    assert 'line 2, column "p"' in message
    assert words in message


def test_a_bad_cell_shifts_no_other_row(work):
    cells = ["[0.5]", "", "[0.7, 0.1]", "0.3", "[0.2, 0.7]"]
    names = ["[cat, dog]", "[dog]", "[sea lion, cat]", "", "[dog, sea lion]"]
    text = output(work, table_of(p=cells, n=names), f"{FLAGS} --prob-classes n --on-bad skip", costs=COSTS)
    assert shares_in(text) == pytest.approx(np.array([SHARES] * 2))
