"""The shortcuts that only a block of many rows takes give what the plain way gives."""

import csv
import io
import json
import random

import numpy as np
import pytest
from in_process import output

from bayescost_cli.commands.decide import passes

COSTS = "costs: {ok: {pass: 0}, fraud: {pass: amount}}\n"
ODD_COSTS = """
classes: [well, sick]
actions: [wait, 'treat, "now"', é]
costs: [[0, amount, 0.3 * amount], [4 * amount, -amount, 0.3 * amount]]
"""
LINES = {
    "plain.csv": lambda sick, amount: f"{sick},{amount},a\n",
    "quoted.csv": lambda sick, amount: f'"{sick}",{amount},"a{"," * (amount > 1)}"\r\n',
    "semicolons.csv": lambda sick, amount: f"{sick};{amount:.9e};a\n".replace(".", ","),
    "in.jsonl": lambda sick, amount: json.dumps({"sick": sick, "amount": amount, "note": ["a,"]}) + "\n",
}
HEADERS = {"semicolons.csv": "sick;amount;note\n", "in.jsonl": ""}


@pytest.mark.parametrize("largest", [8, 14])
def test_json_lines_get_each_cost_to_ten_digits(work, largest):
    random = np.random.default_rng(0)
    amounts = random.choice([-1, 0, 1], 3000) * 10 ** random.uniform(-9, largest, 3000)
    job = work.job("amount,p\n" + "".join(f"{amount!r},1\n" for amount in amounts.tolist()), COSTS)
    lines = work.run(f"decide {job} --prob fraud=p --output-format jsonl").out.splitlines()
    assert [json.loads(line)["expected_cost"] for line in lines] == [float(f"{a:.10g}") for a in amounts]


@pytest.mark.parametrize("quotes", [(1, 1, 1, 1), (2, 0, 1, 1), (0, 2, 2, 0), (1, 0, 0, 0)])
def test_needless_quotes_are_dropped_however_they_are_spread_over_the_rows(work, quotes):
    notes = ["a,b", '"a",b', '"a","b"']
    job = work.job("x,y,amount,p\n" + "".join(f"{notes[count]},7,1\n" for count in quotes), COSTS)
    out = work.run(f"decide {job} --prob fraud=p").out
    assert list(csv.reader(io.StringIO(out)))[1:] == [["a", "b", "7", "1", "pass", "7"]] * 4
    assert '"' not in out


@pytest.mark.parametrize("flags", ["", "--precision 4", "--add margin"])
@pytest.mark.parametrize("name", LINES)
def test_the_length_of_the_blocks_changes_no_byte(work, monkeypatch, name, flags):
    rng = random.Random(0)
    rows = [(rng.choice([rng.random(), 0, 7]), rng.random() * 10 ** rng.randint(-9, 8)) for _ in range(1500)]
    rows = rows if flags else [(sick % 7, amount) for sick, amount in rows]  # 7 makes a bad row
    content = HEADERS.get(name, "sick,amount,note\n") + "".join(LINES[name](*row) for row in rows)
    flags += f" --prob sick=sick --on-bad skip --trust scores --output-format {name.partition('.')[2]}"
    in_one_block = output(work, content, flags, name, ODD_COSTS)
    assert in_one_block.count("\n") == sum(sick < 7 for sick, _ in rows) + name.endswith("csv")
    assert all(action in in_one_block for action in ("wait", "treat", "é"))
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 400)
    assert output(work, content, flags, name, ODD_COSTS) == in_one_block


def test_a_report_does_not_count_the_blocks_that_have_gains(work, monkeypatch):
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 2)
    output(work, "sick,amount\n" + "0.5,3\n" * 9, "--prob sick=sick --report r.json", costs=ODD_COSTS)
    assert json.loads(work.read("r.json"))["tally"]["overall"]["gains"]["values"] == [1]
