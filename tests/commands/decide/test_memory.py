import gc
import tracemalloc

import pandas as pd
import pyarrow as pa
import pytest
from in_process import run

from bayescost_cli import api
from bayescost_cli.commands.decide import passes
from bayescost_cli.inputs.doubts.doubt import Scales
from bayescost_cli.inputs.rows import Rows

from support import SICK_COSTS


def test_a_block_with_bad_rows_is_freed_without_waiting_for_the_collector():
    frame = pd.DataFrame(
        {"p": ["0.5", "x", "0.5", "0.5"], "size": [1, 1, None, 1], "y": ["a", "a", "a", "?"]}
    )
    gc.collect()
    gc.disable()
    try:
        with pytest.warns(api.BayescostWarning):
            api.report(frame, {"miss_cost": {"a": 1, "b": "size"}}, prob={"b": "p"}, label="y", on_bad="skip")
        assert not [thing for thing in gc.get_objects() if type(thing) is Rows]
    finally:
        gc.enable()


PRICED = "constraints: {few: {sum: action == 'treat', at_most: 9000, per: ward, price: 0.5, hard: true}}\n"


@pytest.mark.parametrize(
    ("flags", "more_costs"),
    [("", ""), ("--label y --by ward --versus old --sweep k=1,2", ""), ("--explore 5%", ""), ("", PRICED)],
    ids=["plain", "judged", "exploring", "priced"],
)
def test_what_is_held_does_not_grow_with_the_rows(work, monkeypatch, flags, more_costs):
    """A byte kept for each row would add 90 kB."""
    monkeypatch.setattr(passes, "MOST_BATCH_ROWS", 1000)
    held, finish = [], Scales.advise

    def measure_at_the_last_row(*arguments):
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes())
        finish(*arguments)

    monkeypatch.setattr(Scales, "advise", measure_at_the_last_row)
    for rows in (10, 10_000, 100_000):  # the first run loads the modules
        work.write("in.csv", "p,old,y,ward\n" + "0.1,0.3,well,a\n0.7,0.1,sick,b\n" * (rows // 2))
        tracemalloc.start()
        try:
            run(
                work,
                f"decide in.csv --prob sick=p -q -o out {flags}",
                f"params: {{k: 1}}\n{SICK_COSTS}{more_costs}",
            )
        finally:
            tracemalloc.stop()
    assert held[2] - held[1] < 60_000
