import gc

import pandas as pd
import pytest

from bayescost_cli import api
from bayescost_cli.reading.rows import Rows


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
