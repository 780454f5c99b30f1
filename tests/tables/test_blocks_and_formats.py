"""Neither the size of the blocks nor the file's format changes a decision or a refusal."""

import random
import re

import numpy as np
import pandas as pd
import pytest
from in_process import run, save

from bayescost_cli.core.errors import BayescostError
from bayescost_cli.tables import history
from bayescost_cli.tables.io import table

from support import parse_csv

BY_FEE = "costs: {well: {wait: 0, treat: 40}, sick: {wait: fee, treat: 0}}\n"
COLUMNS = ["name", "fee", "well", "sick"]
FEES = [
    "2.500",
    "2.500",
    "2,500",
    "12.5",
    "12,5",
    "1.250.000",
    "$2,500",
    "$30",
    "3.000 €",
    "(45)",
    ".a",
    "-9",
    "x",
]
SCORES = [("0.9", "0.1"), ("0,25", "0,75"), ("1.000", "0.000"), ("50%", "50%"), ("n/a", "1")]
HAS_HEADER_LINE = {"csv": True, "xlsx": True, "jsonl": False, "parquet": False}


def random_table(rng):
    """Mostly whole numbers, which show no decimal mark, with a few spellings strewn in."""
    fees = ["7", "950", "120"] * 2 + rng.sample(FEES, rng.randint(0, 4))
    scores = [("1", "0"), ("0", "1")] * 3 + rng.sample(SCORES, rng.randint(0, 2))
    rows = [[f"c{row}", rng.choice(fees), *rng.choice(scores)] for row in range(rng.randint(2, 14))]
    if rng.random() < 0.2:
        rows.insert(rng.randint(1, len(rows)), rng.choice([COLUMNS, rng.sample(COLUMNS, 4)]))
    if rng.random() < 0.3:
        total = sum(int(fee) for _, fee, *_ in rows if fee.isdigit())
        rows.insert(len(rows) - rng.choice([0, 0, 1]), ["Total", str(total), "0", "1"])
    return pd.DataFrame(rows, columns=COLUMNS)


def outcome(work, suffix, flags):
    """The rows that are written, or the refusal with its lines counted from the first row."""
    try:
        run(work, f"decide in.{suffix} -q -o out {flags}", BY_FEE)
    except BayescostError as error:
        words = error.headline.removeprefix(f"in.{suffix}")
        return re.sub(r"(?:line|row) (\d+)", lambda at: f"#{int(at[1]) - HAS_HEADER_LINE[suffix]}", words)
    return parse_csv(work.read("out"))


@pytest.mark.parametrize("seed", range(20))
def test_one_outcome(work, monkeypatch, seed):
    rng = random.Random(seed)
    frame = random_table(rng)
    flags = rng.choice(["", "--on-bad skip", "--on-bad blank"]) + rng.choice(["", "", " --missing fee=-9"])
    monkeypatch.setattr(history, "_TOP_ROWS", rng.choice([2, 100]))
    monkeypatch.setattr(history, "_ROWS_TRIED", 2)
    for suffix in HAS_HEADER_LINE:
        save(frame, work.folder / f"in.{suffix}")
    expected = outcome(work, "csv", flags)
    for suffix, rows in [("csv", 1), *((suffix, rng.choice([1, 2, 3, 5, 99])) for suffix in HAS_HEADER_LINE)]:
        monkeypatch.setattr(table, "_MOST_BATCH_CELLS", rows * len(COLUMNS))
        assert outcome(work, suffix, flags) == expected, (suffix, rows, flags, frame.to_csv())


def doubtful_table(rng, rows=160):
    """A sound table, and then one or two faults of which the evidence builds up over the rows."""
    risk = rng.beta(1, 2, rows).round(3)
    is_sick = rng.random(rows) < risk
    frame = pd.DataFrame({"id": np.arange(rows), "p_sick": risk, "fee": rng.integers(1, 900, rows)})
    frame["y"], frame["predicted"] = np.where([is_sick, risk > 0.5], "sick", "well")
    faults = [
        {"p_sick": np.maximum(risk, 1 - risk).round(3)},
        {"y": np.where(is_sick, "well", "sick")},
        {"p_well": ((1 - risk) / 2).round(3)},
        {"fee": frame["fee"].where(is_sick)},
        {"fee": frame["fee"].where(frame["id"] != rng.integers(rows))},
    ]
    for fault in rng.choice(faults, rng.integers(1, 3)):
        frame = frame.assign(**fault)
    return pd.concat([frame, frame.sample(int(rng.random() < 0.2), random_state=rng)])


@pytest.mark.parametrize("seed", range(10))
def test_one_doubt(work, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    frame = doubtful_table(rng)
    flags = "--prob sick=p_sick --label y --id id --keep id " + rng.choice(["", "--on-bad skip"])
    outcomes = []
    for suffix, rows in zip(HAS_HEADER_LINE, rng.permutation([7, 33, 100, 999]), strict=True):
        monkeypatch.setattr(table, "_MOST_BATCH_CELLS", rows * frame.shape[1])
        save(frame, work.folder / f"in.{suffix}")
        outcomes.append(outcome(work, suffix, flags))
    assert outcomes == outcomes[:1] * len(outcomes)
