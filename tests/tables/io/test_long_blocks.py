"""The shortcuts that only a block of many rows takes give what the plain way gives."""

import csv
import io
import json

import numpy as np
import pytest

COSTS = "costs: {ok: {pass: 0}, fraud: {pass: amount}}\n"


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
