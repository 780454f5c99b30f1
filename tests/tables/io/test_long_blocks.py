"""A long block is read and written in quicker ways than a short one, to the same bytes."""

import json
import random

import pytest
from in_process import output

from bayescost_cli.commands.decide import passes

COSTS = """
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


@pytest.mark.parametrize("flags", ["", "--precision 4", "--add margin"])
@pytest.mark.parametrize("name", LINES)
def test_the_length_of_the_blocks_changes_no_byte(work, monkeypatch, name, flags):
    rng = random.Random(0)
    rows = [(rng.choice([rng.random(), 0, 7]), rng.random() * 10 ** rng.randint(-9, 8)) for _ in range(1500)]
    rows = rows if flags else [(sick % 7, amount) for sick, amount in rows]  # 7 makes a bad row
    content = HEADERS.get(name, "sick,amount,note\n") + "".join(LINES[name](*row) for row in rows)
    flags += f" --prob sick=sick --on-bad skip --trust scores --output-format {name.partition('.')[2]}"
    in_one_block = output(work, content, flags, name, COSTS)
    assert in_one_block.count("\n") == sum(sick < 7 for sick, _ in rows) + name.endswith("csv")
    assert all(action in in_one_block for action in ("wait", "treat", "é"))
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 400)
    assert output(work, content, flags, name, COSTS) == in_one_block


def test_a_report_does_not_count_the_blocks_that_have_gains(work, monkeypatch):
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 2)
    output(work, "sick,amount\n" + "0.5,3\n" * 9, "--prob sick=sick --report r.json", costs=COSTS)
    assert json.loads(work.read("r.json"))["tally"]["overall"]["gains"]["values"] == [1]
